"""What a platform must remember across a restart. Expired notes are purged with the other short-lived rows."""

import time
from dataclasses import dataclass
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from chaos.store.database import Database
from chaos.store.locks import when_unlocked

DAY = 24 * 3600

Value = TypeVar("Value")


@dataclass(frozen=True)
class Card:
    id: str
    step: int
    """The step of the request that the card is known to show."""
    sequence: int = 0
    """The highest that an update may have used."""
    sent: bool = False
    lapsed: bool = False
    """Its sending stayed in doubt for too long to be repeated, so the chat may or may not have it."""


@dataclass(frozen=True)
class Progress:
    """Of an outbox item that is sent in parts, on a platform that does not drop a repeat."""

    position: int = 0
    """How many of its characters have gone out, or may have."""
    in_doubt: bool = False
    refusals: int = 0
    misses: int = 0
    """How often a part of unknown outcome was found missing from the chat's history."""


@dataclass(frozen=True)
class Doubt:
    """The part that is being sent to a chat, until its outcome is known or the history has been asked."""

    item: str
    before: Progress
    end: int
    """The item's position after this part."""
    fingerprint: str
    earlier_ids: tuple[str, ...]
    """Of the chat's latest messages before the send."""


class NoteKind(Generic[Value]):
    def __init__(self, database: Database, name: str, shape: type[Value], life: float) -> None:
        self._db = database
        self._prefix = f"{name}:"
        self._shape = TypeAdapter(shape)
        self._life = life

    def get(self, key: str) -> Value | None:
        stored = self._db.value("SELECT value FROM platform_notes WHERE key = ?", self._prefix + key)
        return None if stored is None else self._shape.validate_json(stored)

    async def put(self, key: str, value: Value) -> None:
        """It waits out another writer, since a note often records what a platform has just done."""
        await when_unlocked(lambda: self.write(key, value))

    def write(self, key: str, value: Value) -> None:
        row = self._prefix + key, self._shape.dump_json(value).decode(), time.time() + self._life
        self._db.execute("INSERT OR REPLACE INTO platform_notes VALUES (?, ?, ?)", *row)

    def drop(self, key: str) -> None:
        self._db.execute("DELETE FROM platform_notes WHERE key = ?", self._prefix + key)

    def names(self) -> list[str]:
        rows = self._db.rows("SELECT key FROM platform_notes WHERE key GLOB ?", f"{self._prefix}*")
        return [row["key"].removeprefix(self._prefix) for row in rows]


class Notes:
    def __init__(self, database: Database) -> None:
        self.cards = NoteKind(database, "card", Card, 15 * DAY)
        """By request."""
        self.reactions = NoteKind(database, "reaction", str, 2 * DAY)
        """The id of Chaos's reaction, by message."""
        self.attempts = NoteKind(database, "attempt", float, 30 * DAY)
        """When a send that may have gone out was first tried, by its key."""
        self.progress = NoteKind(database, "progress", Progress, 30 * DAY)
        """By outbox item."""
        self.doubts = NoteKind(database, "doubt", Doubt, 30 * DAY)
        """By chat."""
        self.unserved = NoteKind(database, "unserved", float, 30 * DAY)
        """When a group's history was last left unread because the group was not served, by chat."""
