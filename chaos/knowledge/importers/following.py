"""The folders and sites that were imported, and are read again to keep memory current."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.entries import ImportedEntries
from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.importers.records import Followed, Records
from chaos.knowledge.importers.web.addresses import is_address, public
from chaos.knowledge.memory.library import Memory

REFRESH_SECONDS = 24 * 3600


class Following:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._records = Records(memory.home)

    def sources(self) -> list[Followed]:
        return self._records.followed()

    def due(self) -> list[Followed]:
        """A time in the future comes from a clock that was wrong."""
        return [each for each in self.sources() if not 0 <= time.time() - each.read_at < REFRESH_SECONDS]

    def refresh(self, source: Followed, progress: Callable[[int, int], None] = lambda *_: None) -> list[Outcome]:
        if source.is_site:
            from chaos.knowledge.importers.sites import import_site

            outcomes = list(import_site(source.origin, ImportedEntries(self._memory, is_refresh=True), progress))
        else:
            from chaos.knowledge.importers.documents import refresh_folder

            outcomes = []
            for outcome in refresh_folder(Path(source.origin), self._memory):
                outcomes.append(outcome)
                progress(len(outcomes), max(len(outcomes), outcome.total))
        self.put_off(source, any(outcome.is_held for outcome in outcomes))
        return outcomes

    def put_off(self, source: Followed, is_held: bool = False) -> None:
        """Until tomorrow. The operator may have changed or dropped it meanwhile."""
        if current := self._records.following(source.origin):
            self._records.follow(replace(current, read_at=time.time(), is_held=is_held))

    def unfollow(self, typed: str) -> list[str]:
        """Stop following a source and those below it, and name them."""
        origins = [each.origin for each in self.sources() if _holder(typed)(each.origin)]
        for origin in origins:
            self._records.unfollow(origin)
        return origins

    def remove(self, typed: str) -> Iterator[Outcome]:
        """Remove the entries that came from a source, and their copies."""
        entries, holds = ImportedEntries(self._memory), _holder(typed)
        for name, record in self._records.all().items():
            if holds(record.origin):
                yield entries.withdraw(name, record.origin, keeps_copy=False)
        yield from entries.conflicts()


def changes(outcomes: Sequence[Outcome]) -> dict[str, int]:
    counts = Counter(each.change or "unchanged" for each in outcomes if each.change or each.count)
    return {name: counts[name] for name in ("added", "changed", "removed", "unchanged")}


def _holder(typed: str) -> Callable[[str], bool]:
    """Tells whether an origin is, or lies below, what the operator typed."""
    if not is_address(typed):
        if not typed:
            raise ChaosError("Name a file, a folder or an address.")
        return lambda origin: Path(origin).is_relative_to(os.path.realpath(typed))
    from chaos.knowledge.importers.web.scope import Scope

    scope = Scope(public(typed))
    return lambda origin: bool(scope.inside(origin))
