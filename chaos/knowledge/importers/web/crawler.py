"""Visiting each page of a site once, by its sitemap and its links. Nothing is stored here."""

import mimetypes
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, urlsplit

from chaos.domain.errors import ChaosError
from chaos.domain.text import decode
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.readers import read_document
from chaos.knowledge.importers.web.addresses import public
from chaos.knowledge.importers.web.client import Client, Response, UnavailableError
from chaos.knowledge.importers.web.content import Page, read_page
from chaos.knowledge.importers.web.directions import Directions
from chaos.knowledge.importers.web.scope import Scope, identity, is_file, suffix_of
from chaos.knowledge.memory.entries import MAX_FILE_BYTES
from chaos.knowledge.memory.ids import digest

MAX_PAGES = 5_000
MAX_TEXT_CHARACTERS = 100_000_000
_MAX_REDIRECTS, _MAX_FAILURES_IN_A_ROW = 10, 10
_PERMANENT = (301, 308)
_NARROWER = "Import its parts one by one, such as one version or one language."

Progress = Callable[[int, int], None]
"""Is told how many addresses were visited, and how many are known."""


@dataclass(frozen=True)
class Visit:
    url: str
    document: Document | None = None
    fingerprint: str = ""
    passed_over: str = ""
    """Why there is no document, in a few words."""
    error: str = ""
    redirect: str = ""
    is_gone: bool = False
    """The site says that the page was removed, or moved for good."""


@dataclass
class Crawl:
    visits: dict[str, Visit] = field(default_factory=dict)
    """By each address's identity."""
    linked: set[str] = field(default_factory=set)
    """What the site's pages and sitemaps name."""
    stopped: str = ""
    """The limit at which it ended early."""

    def end_of(self, url: str) -> Visit | None:
        """The visit at which an address's redirects end."""
        visit = self.visits.get(identity(url))
        for _ in range(_MAX_REDIRECTS):
            visit = visit and self.visits.get(identity(visit.redirect), visit)
        return visit


class Crawler:
    def __init__(self, client: Client, typed: str) -> None:
        self._client, self._scope = client, Scope(typed)
        self._query = urlsplit(typed.strip()).query
        self._directions = Directions(client, self._scope)
        self._crawl = Crawl()
        self._waiting: deque[str] = deque()
        self._seen: set[str] = set()
        self._links: set[str] = set()
        self._fingerprints: set[str] = set()

    def crawl(self, known: Iterable[str], progress: Progress) -> Crawl:
        """The `known` pages are asked for last, if nothing has led to them."""
        self._add([self._scope.start])
        listed = [] if self._scope.is_file else self._directions.listed_pages()
        self._add_links(filter(self._directions.allows, listed))
        if len(self._waiting) > MAX_PAGES:
            raise ChaosError(f"Its sitemap lists more than the limit of {MAX_PAGES:,} pages. {_NARROWER}")
        visits, known, size, failures = self._crawl.visits, list(known), 0, 0
        while self._waiting:
            if len(visits) >= MAX_PAGES or size > MAX_TEXT_CHARACTERS:
                limit = f"{MAX_PAGES:,} pages" if len(visits) >= MAX_PAGES else f"{MAX_TEXT_CHARACTERS:,} characters"
                self._crawl.stopped = f"The crawl stopped at the limit of {limit}. {_NARROWER}"
                break
            url = self._waiting.popleft()
            try:
                visit, failures = self.visit(url), 0
            except ChaosError as error:
                visit, failures = Visit(url, error=str(error)), failures + isinstance(error, UnavailableError)
                if not visits or failures >= _MAX_FAILURES_IN_A_ROW:
                    raise
            visits[identity(url)] = visit
            size += len(visit.document.markdown) if visit.document else 0
            if not self._waiting:
                self._add(known)
                known = []
            progress(len(visits), len(visits) + len(self._waiting))
        return self._crawl

    def visit(self, url: str) -> Visit:
        asked = f"{url}?{self._query}" if self._query else url
        for _ in range(_MAX_REDIRECTS):
            if not self._directions.allows(url):
                return Visit(url, passed_over="forbidden by robots.txt")
            response = self._client.get(asked, MAX_FILE_BYTES if self._scope.is_file else 0)
            page = self._page(url, response)
            if not (location := response.location or page.redirect):
                return self._arrived(url, response.status, page if response.body or response.is_html else None)
            target = self._scope.inside(location)
            if not target or identity(target) != identity(url):
                self._add([target] if target else [])
                why, is_gone = "redirect" if target else "redirect elsewhere", response.status in _PERMANENT
                return Visit(url, passed_over=why, redirect=_shown(location), is_gone=is_gone)
            url, query = target, urlsplit(location).query
            asked = f"{url}?{query}" if query else url
        raise ChaosError("It redirects to itself.")

    def _page(self, url: str, response: Response) -> Page:
        if response.is_html:
            body, charset = response.body, response.charset
            text = body.decode(charset, "replace").removeprefix("\ufeff") if charset else decode(body, "The page")
            return read_page(text, url, parse_qsl(self._query, keep_blank_values=True))
        if not response.body:
            return Page()
        document = read_document(response.body, suffix_of(url))
        return Page(document, digest(document.markdown))

    def _arrived(self, url: str, status: int, page: Page | None) -> Visit:
        if status != 200:
            return Visit(url, passed_over=f"HTTP {status}", is_gone=status in (404, 410))
        if not page or page.is_login:
            return Visit(url, passed_over="login page" if page else "not a web page")
        self._seen.update(map(identity, filter(None, page.indexes)))
        # A site that serves one page at every address would lead on for ever through that page's relative links.
        if not self._scope.is_file and page.fingerprint not in self._fingerprints:
            self._add_links(page.links)
        self._fingerprints.update(filter(None, [page.fingerprint]))
        return Visit(url, page.document, page.fingerprint, "" if page.document else "no text")

    def _add_links(self, links: Iterable[str]) -> None:
        new = [link for link in links if link not in self._links]  # Each page repeats the site's menu.
        self._links.update(new)
        pages = [url for link in new if (url := self._scope.inside(link)) and _may_be_a_page(url)]
        self._crawl.linked.update(map(identity, pages))
        self._add(pages)

    def _add(self, urls: Iterable[str]) -> None:
        for url in urls:
            if (key := identity(url)) not in self._seen:
                self._seen.add(key)
                self._waiting.append(url)


def _may_be_a_page(url: str) -> bool:
    """Pictures, archives and the like are not asked for, nor the source code that Sphinx adds to a manual."""
    kind = mimetypes.types_map.get(suffix_of(url), "text/html")
    return (kind.startswith("text/") or kind.endswith("javascript")) and not is_file(url) and "/_modules/" not in url


def _shown(location: str) -> str:
    try:
        return public(location)
    except ChaosError:
        return "an address that is not on the web"
