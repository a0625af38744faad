"""The figures of the latest scored replay, for the console. They hold no words of any message or reply."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database

_NAME = "latest replay"


@dataclass(frozen=True)
class ReplaySummary:
    finished_at: float
    file: str
    """Its name, without the folder."""
    model: str
    """Empty when no model answered."""
    is_judged: bool
    right: int
    harmless_lines: tuple[int, ...]
    misleading_lines: tuple[int, ...]
    """Line numbers in the file."""
    unscored: int
    calls: float
    tokens: float
    """Means for one message."""
    written: int = 0
    """How many of the scored lines a model wrote."""
    model_failures: int = 0
    """How many lines the built-in reasoner answered in a model's place."""


_SUMMARY = TypeAdapter(ReplaySummary)


class Replays:
    def __init__(self, database: Database) -> None:
        self._bookmarks = Bookmarks(database)

    def keep(self, summary: ReplaySummary) -> None:
        self._bookmarks.put(_NAME, _SUMMARY.dump_json(summary).decode())

    def latest(self) -> ReplaySummary | None:
        stored = self._bookmarks.get(_NAME)
        return _SUMMARY.validate_json(stored) if stored else None
