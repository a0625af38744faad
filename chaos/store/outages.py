"""The one record of what is failing, whichever process or kind of call found it out."""

import time
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from chaos.domain.github import Created, NotCreated, Outcome
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database

Part = Literal["platform", "delivery", "model", "embedding", "github"]
"""A delivery is named by its channel. GitHub has `read` and `write`, as a token that reads may be unable to write."""

FAILURES_IN_A_ROW = 3
"""Fewer may be the fault of one message."""


@dataclass(frozen=True)
class Outage:
    cause: str
    detail: str
    """It may quote a provider, and through it a person."""
    since: float
    latest: float = 0
    """When it last failed."""
    failures: int = 1


_OUTAGE = TypeAdapter(Outage)


class Outages:
    """Each part has a bookmark, `PART:NAME`, which holds its outage and is empty while it works."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._marks = Bookmarks(database)

    def of(self, part: Part) -> dict[str, Outage | None]:
        """By name, with None for what worked when it was last used. What was never used is left out."""
        stored = Bookmarks(self._db, f"{part}:").all()
        return {name: _OUTAGE.validate_json(value) if value else None for name, value in stored.items()}

    def get(self, part: Part, name: str, failed_after: float = 0) -> Outage | None:
        outage = self.of(part).get(name)
        return outage if outage and outage.latest >= failed_after else None

    def fail(self, part: Part, name: str, cause: str, detail: str = "") -> None:
        with self._db.transaction():
            now, known = time.time(), self.get(part, name)
            outage = Outage(cause, detail, known.since if known else now, now, known.failures + 1 if known else 1)
            self._marks.put(f"{part}:{name}", _OUTAGE.dump_json(outage).decode())

    def recover(self, part: Part, name: str) -> None:
        """It writes only when that is news, so it can follow every call."""
        if self._marks.get(f"{part}:{name}") != "":
            self._marks.put(f"{part}:{name}", "")

    def note_write(self, outcome: Outcome) -> None:
        """A refusal of one text says nothing of the next. An outage or a bad token is over when a read succeeds."""
        if isinstance(outcome, Created):
            self.recover("github", "read")
            self.recover("github", "write")
        elif isinstance(outcome, NotCreated) and outcome.cause not in ("invalid", "unconfigured"):
            call = "write" if outcome.cause in ("forbidden", "disabled", "not_found") else "read"
            self.fail("github", call, outcome.cause, outcome.detail)

    def forget(self, part: Part, name: str | None = None) -> None:
        """Forget one of a part's names, or all of them. The next call will tell."""
        for each in self.of(part) if name is None else [name]:
            self._marks.remove(f"{part}:{each}")
