"""What a crawl found at each address, and which pages the site itself asks to leave out. No I/O."""

import re
from dataclasses import dataclass, field

from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.web.scope import identity

MAX_REDIRECTS = 10


@dataclass(frozen=True)
class Visit:
    url: str
    document: Document | None = None
    passed_over: str = ""
    """Why there is no document, in a few words."""
    error: str = ""
    redirect: str = ""
    is_gone: bool = False
    """The site says that the page was removed, moved for good, or is not to be listed."""
    links: tuple[str, ...] = ()
    robots: str = ""
    canonical: str = ""
    docsify: str = ""
    """The scripts, if the page is only the frame in which Docsify shows Markdown."""

    @property
    def fingerprint(self) -> int:
        """Of its words, and so the same at whichever address it is served. Without a document it is 0."""
        return hash(re.sub(r"\]\(\S*", "", self.document.markdown)) if self.document else 0

    def says(self, rule: str) -> bool:
        """Whether it tells crawlers `noindex` or `nofollow`. `none` means both."""
        return bool(re.search(rf"(?i){rule}|(?:^|,) *none", self.robots))


@dataclass
class Crawl:
    visits: dict[str, Visit] = field(default_factory=dict)
    """By each address's identity."""
    stopped: str = ""
    """The limit at which it ended early."""
    notes: list[str] = field(default_factory=list)

    def end_of(self, url: str) -> Visit | None:
        """The visit at which an address's redirects end."""
        visit = self.visits.get(identity(url))
        for _ in range(MAX_REDIRECTS):
            visit = visit and self.visits.get(identity(visit.redirect), visit)
        return visit

    def leave_out_unlisted(self) -> None:
        """Honour `noindex` and canonical links, unless a template's mistake would leave no manual."""
        read = [visit for visit in self.visits.values() if visit.document]
        listed = [page for page in read if not page.says("noindex")]
        if read and not listed:
            self.notes.append("Every page is marked noindex. They were imported, since you asked for this site.")
        pages = listed or read
        copies = {page for page in pages if page.canonical and self.end_of(page.canonical) is not page}
        # A template may name one page for all, which the first page then names too.
        originals = set(pages[1:]) - copies - {self.end_of(page.canonical) for page in pages[:1]}
        doubtful = {page for page in copies if self.end_of(page.canonical) not in originals}
        if doubtful and 2 * len(doubtful) >= len(pages):
            self.notes.append("Most pages name the home page or another site as canonical. They were imported too.")
            copies -= doubtful
        for why, left_out in ("noindex", set(read) - set(pages)), ("not canonical", copies):
            self.visits |= {identity(page.url): Visit(page.url, passed_over=why, is_gone=True) for page in left_out}
