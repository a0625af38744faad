"""A documentation site into trusted, shared memory, one file a page. It is read whole before anything is changed."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from chaos.config.loading import crawler_contact
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.importers.entries import ImportedEntries
from chaos.knowledge.importers.losses import MOST_LOST, held_back, share_lost
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.outcome import EXCLUDED, Outcome
from chaos.knowledge.importers.records import Followed, Record, is_excluded
from chaos.knowledge.importers.web.addresses import credentials
from chaos.knowledge.importers.web.client import Client
from chaos.knowledge.importers.web.crawler import Crawler, Progress
from chaos.knowledge.importers.web.scope import Scope, identity
from chaos.knowledge.importers.web.visits import Crawl, Visit
from chaos.knowledge.memory.entries import Entry

_ONE_PAGE = (
    "Only one page with text was found. Chaos follows only links below the address, and runs no JavaScript. "
    "For a whole manual, import the address that its pages share, or the folder of their sources with --url."
)
_ADVICE = {
    "HTTP 401": " If it needs a login, import https://NAME:PASSWORD@HOST/PATH.",
    "no text": " If JavaScript draws its pages, import the folder of their sources with --url.",
}
_NOT_FOLLOWED = (
    "The site needs the login or the query in its address, which Chaos never stores. "
    "It is not followed: import it again to refresh it."
)


def import_site(
    typed: str, entries: ImportedEntries, progress: Progress, exclude: Sequence[str] = (), replaces: bool = False
) -> Iterator[Outcome]:
    """Without `exclude`, an earlier import's holds. With `replaces`, the site may lose most of its text."""
    scope, hide, contact = Scope(typed), Masker(credentials(typed)), crawler_contact(entries.memory.home)
    has_login = "@" in urlsplit(typed.strip()).netloc or bool(scope.private)
    if entries.memory.mask(scope.start) != scope.start:
        yield Outcome(entries.memory.mask(scope.start), 0, "The address's path holds a key, which links would show.")
        return
    earlier = [each for each in entries.records.followed() if identity(each.origin) == identity(scope.start)]
    exclude = exclude or [glob for each in earlier for glob in each.exclude]

    def is_left_out(url: str) -> bool:
        base = scope.on_host(scope.folder)
        return is_excluded(exclude, base, identity(url).removeprefix(identity(base)).lstrip("/"))

    known = {name: record.origin for name, record in entries.records.all().items() if scope.holds(record.origin)}
    before = entries.texts(name for name, url in known.items() if not is_left_out(url))
    try:
        with closing(Client(typed, contact)) as client:
            crawl = Crawler(client, scope, is_left_out).crawl([known[name] for name in before], progress)
        visits = {
            _name(entries, key): Visit(visit.url, passed_over=EXCLUDED) if is_left_out(visit.url) else visit
            for key, visit in crawl.visits.items()
        }
        # A page behind a login is not public, though it has an address, so its passwords are masked too.
        if not (new := _entries_of(visits, entries, hide if has_login else hide.key_shapes)):
            raise ChaosError(_why_empty(crawl.end_of(scope.start)))
    except ChaosError as error:
        yield Outcome(scope.start, 0, f"{error} Nothing was changed." if before else str(error))
        return
    texts = {name: entry.text for name, entry in new.items()}
    visits = _without_copies(visits, crawl, texts, before)
    after = {name: text for name, text in before.items() if name not in visits}
    if not replaces and (held := held_back(scope.start, before, after | texts)):
        yield held
        return
    for name, visit in visits.items():
        if (shown := hide(entries.memory.mask(visit.url))) != visit.url:
            yield Outcome(shown, 0, passed_over="a key in its address")
        elif visit.document and name in new:
            yield entries.put(name, Record(visit.url), new[name])
        elif name in before and (replaces or visit.is_gone) and not crawl.stopped:
            yield entries.withdraw(name, visit.url)
        else:
            yield _left_out(visit, name in before)
    yield from (entries.withdraw(name, url) for name, url in known.items() if is_left_out(url))
    yield from entries.conflicts()
    is_alone = sum(bool(visit.document) for visit in visits.values()) == 1 and not scope.is_file
    if notes := (*crawl.notes, *([_ONE_PAGE] if is_alone and not entries.is_refresh else [])):
        yield Outcome(scope.start, 0, notes=notes, is_document=False)
    if crawl.stopped:
        yield Outcome(scope.start, 0, crawl.stopped)
    if not entries.is_refresh:
        for each in earlier:
            entries.records.unfollow(each.origin)
        if has_login and not _is_public(scope, crawl, contact):
            yield Outcome(scope.start, 0, notes=(_NOT_FOLLOWED,), is_document=False)
        else:
            entries.records.follow(Followed(scope.start, time.time(), exclude=list(exclude)))


def _without_copies(
    visits: dict[str, Visit], crawl: Crawl, texts: dict[str, str], before: dict[str, str]
) -> dict[str, Visit]:
    """Of pages with the same words one is kept: if possible, the one that had them before."""
    result, seen = dict(visits), set[int]()
    for name in sorted(texts, key=lambda name: (texts[name] != before.get(name), name not in before)):
        if visits[name].fingerprint in seen:
            result[name] = Visit(visits[name].url, passed_over="same as another page", is_gone=True)
        seen.add(visits[name].fingerprint)
    for name in before.keys() & visits.keys():
        # A redirect that calls itself temporary is a move too, if the page's text is where it leads.
        end = crawl.end_of(visits[name].url) if visits[name].redirect else None
        if end and end.document and share_lost({name: before[name]}, {"": end.document.markdown}) <= MOST_LOST:
            result[name] = replace(visits[name], is_gone=True)
    return result


def _entries_of(visits: dict[str, Visit], entries: ImportedEntries, hide: Callable[[str], str]) -> dict[str, Entry]:
    return {
        name: entries.entry(Document(hide(visit.document.markdown), hide(visit.document.title)), visit.url, visit.url)
        for name, visit in visits.items()
        if visit.document
    }


def _why_empty(start: Visit | None) -> str:
    if start and start.passed_over == "redirect elsewhere":
        return f"It redirects to {start.redirect}, which is not below it. If that is the site, import that address."
    if not start or start.error:
        return start.error if start else "No page could be read."
    why = start.passed_over or "no text"
    return f"No page could be read ({why}).{_ADVICE.get(why, '')}"


def _name(entries: ImportedEntries, key: str) -> str:
    return entries.name(PurePosixPath(key).stem, key)


def _left_out(visit: Visit, is_known: bool) -> Outcome:
    if visit.error:
        return Outcome(visit.url, 0, visit.error)
    why = visit.passed_over or "no text"
    notes = (f"It could not be read ({why}), so its entry stays as it was.",) if is_known else ()
    return Outcome(visit.url, 0, notes=notes, passed_over=why)


def _is_public(scope: Scope, crawl: Crawl, contact: str) -> bool:
    """Whether a page is the same without the login and the private part of the query."""
    first = next(visit for visit in crawl.visits.values() if visit.document)
    try:
        with closing(Client(scope.start, contact)) as client:
            return Crawler(client, Scope(scope.start)).visit(first.url).fingerprint == first.fingerprint
    except ChaosError:
        return False
