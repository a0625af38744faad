"""A documentation site into trusted, shared memory, one file a page. It is read whole before anything is changed."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.importers.keeping.entries import ImportedEntries
from chaos.knowledge.importers.keeping.parts import Outline
from chaos.knowledge.importers.keeping.records import Followed, Record
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.importers.web.addresses import credentials
from chaos.knowledge.importers.web.client import Client
from chaos.knowledge.importers.web.crawler import Crawl, Crawler, Progress, Visit
from chaos.knowledge.importers.web.judging import Plan, judge
from chaos.knowledge.importers.web.scope import Scope, identity, is_file
from chaos.knowledge.memory.entries import Entry

_ONE_PAGE = "Only one page was found below this address. For a whole manual, import the address that its pages share."
_NOT_FOLLOWED = (
    "The site needs the login or the query in its address, which Chaos never stores. "
    "It is not followed: import it again to refresh it."
)


def import_site(typed: str, entries: ImportedEntries, progress: Progress) -> Iterator[Outcome]:
    scope = Scope(typed)
    hide = Masker(credentials(typed))
    if entries.memory.mask(scope.start) != scope.start:
        yield Outcome(entries.memory.mask(scope.start), 0, "The address's path holds a key, which links would show.")
        return
    records = pages_of(scope, entries)
    known = {key: record for key, record in records.items() if entries.memory.path(_name(entries, key)).exists()}
    try:
        with closing(Client(typed)) as client:
            crawl = Crawler(client, typed).crawl([record.origin for record in known.values()], progress)
        # A page behind a login is not public, though it has an address, so its passwords are masked too.
        new = _entries_of(crawl, entries, hide if _has_login(typed) else hide.key_shapes)
        before = {key: record.outline for key, record in known.items()}
        plan = judge(crawl, scope.start, before, {key: Outline.of(entry.text) for key, entry in new.items()})
    except ChaosError as error:
        yield Outcome(scope.start, 0, f"{error} Nothing was changed." if known else str(error))
        return
    yield from _apply(plan, new, known, entries, hide)
    if len(new) == 1 and scope.folder and not (scope.is_file or entries.is_refresh):
        yield Outcome(scope.start, 0, notes=(_ONE_PAGE,), is_document=False)
    if crawl.stopped:
        yield Outcome(scope.start, 0, crawl.stopped)
    if not entries.is_refresh:
        yield from _follow(typed, scope, crawl, entries)


def pages_of(scope: Scope, entries: ImportedEntries) -> dict[str, Record]:
    """The records of what was imported from there, by identity."""
    records = (each for each in entries.records.all().values() if is_file(each.origin) == scope.is_file)
    return {identity(record.origin): record for record in records if scope.inside(record.origin)}


def _entries_of(crawl: Crawl, entries: ImportedEntries, hide: Callable[[str], str]) -> dict[str, Entry]:
    return {
        key: entries.entry(Document(hide(visit.document.markdown), hide(visit.document.title)), visit.url, visit.url)
        for key, visit in crawl.visits.items()
        if visit.document
    }


def _apply(
    plan: Plan, new: dict[str, Entry], known: dict[str, Record], entries: ImportedEntries, hide: Masker
) -> Iterator[Outcome]:
    for key, visit in plan.visits.items():
        if (shown := hide(entries.memory.mask(visit.url))) != visit.url:
            yield Outcome(shown, 0, passed_over="a key in its address")
        elif key in plan.gone:
            yield entries.withdraw(_name(entries, key), known[key])
        else:
            yield _put(entries, visit, new[key]) if visit.document else _left_out(visit, key in known)


def _name(entries: ImportedEntries, key: str) -> str:
    return entries.name(PurePosixPath(key).stem, key)


def _put(entries: ImportedEntries, visit: Visit, entry: Entry) -> Outcome:
    try:
        outcome = entries.put(_name(entries, identity(visit.url)), visit.url, entry)
    except ChaosError as error:
        return Outcome(visit.url, 0, str(error))
    return outcome or Outcome(visit.url, 0, passed_over="no text")


def _left_out(visit: Visit, is_known: bool) -> Outcome:
    if visit.error:
        return Outcome(visit.url, 0, visit.error)
    notes = (f"It could not be read ({visit.passed_over}), so its entry stays as it was.",) if is_known else ()
    return Outcome(visit.url, 0, notes=notes, passed_over=visit.passed_over)


def _follow(typed: str, scope: Scope, crawl: Crawl, entries: ImportedEntries) -> Iterator[Outcome]:
    if _has_login(typed) and not _is_public(scope, crawl):
        entries.records.unfollow(scope.start)
        yield Outcome(scope.start, 0, notes=(_NOT_FOLLOWED,), is_document=False)
        return
    for earlier in entries.records.followed():
        if earlier.is_site and identity(earlier.origin) == identity(scope.start):
            entries.records.unfollow(earlier.origin)
    entries.records.follow(Followed(scope.start, time.time()))


def _has_login(typed: str) -> bool:
    parts = urlsplit(typed.strip())
    return "@" in parts.netloc or bool(parts.query)


def _is_public(scope: Scope, crawl: Crawl) -> bool:
    """Whether a page is the same without the login and the query."""
    first = next(visit for visit in crawl.visits.values() if visit.document)
    try:
        with closing(Client(scope.start)) as client:
            return Crawler(client, scope.start).visit(first.url).fingerprint == first.fingerprint
    except ChaosError:
        return False
