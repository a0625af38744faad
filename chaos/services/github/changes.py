"""Reading what changed in a list of issues that goes on changing meanwhile.

An update moves an issue to the end of the list, and so moves another from page 2 to a page 1 that was read already.
Each request therefore asks for a first page, starting at the time where the last one ended.
"""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from chaos.services.github.api import Api
from chaos.services.github.errors import Inconclusive
from chaos.services.github.replies import Page
from chaos.services.github.shapes import Updated, read

LAG_SECONDS = 3600
"""How late a change may show in the list and still be found."""


@dataclass(frozen=True)
class Changes:
    items: list[dict[str, Any]]
    """Issues and pull requests, as raw JSON. One may come more than once."""
    resume: float
    """Once these are stored, starting again from here misses nothing."""


class ChangeReader:
    """One pass over the list. Every time in it is GitHub's own."""

    def __init__(self, api: Api, since: float) -> None:
        self._api = api
        self._since = self._resume = since
        self._began: float | None = None

    def in_order(self) -> Iterator[Changes]:
        seen: set[int] = set()
        while True:
            known = len(seen)
            last, count = yield from self._walk(seen)
            # Only page numbers lead through a crowd of changes in one second: repeat until none has slipped by.
            if count > 1 and len(seen) > known:
                continue
            if not last.items and seen:
                raise Inconclusive("GitHub's list of issues broke off. The next sync goes on from there.")
            if not last.items:
                return
            self._since = max(self._since, *map(_updated_at, last.items))
            yield self._advance(self._since if last.has_more else self._since + 1)
            if not last.has_more:
                return

    def in_any_order(self) -> Iterator[Changes]:
        """For Gitea, which ignores the order asked for, so that only a whole pass moves the bookmark."""
        newest = 0.0
        for page in self._pages():
            newest = max([newest, *map(_updated_at, page.items)])
            yield Changes(page.items, self._resume)
        yield self._advance(newest)

    def _walk(self, seen: set[int]) -> Generator[Changes, None, tuple[Page, int]]:
        """Read up to the first page that gets past the starting second. Returns it, and the number of pages."""
        count = 0
        for page in self._pages():
            count += 1
            entries = [read(Updated, item) for item in page.items]
            seen.update(entry.number for entry in entries)
            yield Changes(page.items, self._resume)
            if any(entry.updated_at.timestamp() > self._since for entry in entries):
                break
        return page, count

    def _pages(self) -> Iterator[Page]:
        query = {"state": "all", "sort": "updated", "direction": "asc"}
        if self._since:
            query["since"] = f"{datetime.fromtimestamp(self._since, UTC):%Y-%m-%dT%H:%M:%SZ}"
        for page in self._api.pages("/issues", query, sparing=True):
            self._began = self._began or page.served_at
            yield page

    def _advance(self, reached: float) -> Changes:
        settled = (self._began or reached) - LAG_SECONDS
        self._resume = max(self._resume, min(reached, settled))
        return Changes([], self._resume)


def _updated_at(item: dict[str, Any]) -> float:
    return read(Updated, item).updated_at.timestamp()
