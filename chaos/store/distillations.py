"""How far each conversation has been distilled, and the entries that are decided but not yet written."""

import time
from dataclasses import dataclass

from chaos.domain.messages import Message
from chaos.store.database import Database
from chaos.store.messages import COMMAND, MESSAGE

# A message that a terminal command has held this long was left by a command that died.
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Said:
    seq: int
    message: Message
    intent: str
    reply: str
    at: float


@dataclass(frozen=True)
class Stretch:
    """The next part of a conversation: what follows `after`, up to and including `through`."""

    conversation: str
    after: int
    through: int
    earlier: list[Said]
    new: list[Said]


class Distillations:
    def __init__(self, database: Database) -> None:
        self._db = database

    def newest(self) -> int:
        return int(self._db.value("SELECT coalesce(max(seq), 0) FROM messages"))

    def behind(self, after: int, through: int) -> dict[str, float]:
        """The conversations with an undistilled message in this range, and when the latest of them came."""
        rows = self._db.rows(
            "SELECT conversation, received_at FROM messages LEFT JOIN distillations USING (conversation)"
            " WHERE seq > ? AND seq <= ? AND seq > coalesce(through_seq, 0) ORDER BY seq",
            after,
            through,
        )
        return {row[0]: row[1] for row in rows}

    def stretch(self, conversation: str, most: int, earlier: int) -> Stretch | None:
        """None when all is distilled. It ends before a message that is still to be answered, so it may be empty."""
        after = self._db.value("SELECT through_seq FROM distillations WHERE conversation = ?", conversation) or 0
        select = "SELECT seq, message, intent, reply, received_at, state FROM messages WHERE conversation = ?"
        rows = self._db.rows(f"{select} AND seq > ? ORDER BY seq LIMIT ?", conversation, after, most)
        if not rows:
            return None
        through = after
        for row in rows:
            is_held = row["state"] == "terminal" and time.time() - row["received_at"] < _ABANDONED_SECONDS
            if row["state"] == "waiting" or is_held:
                break
            through = row["seq"]
        before = self._db.rows(f"{select} AND seq <= ? ORDER BY seq DESC LIMIT ?", conversation, after, earlier)
        said = [
            Said(row["seq"], MESSAGE.validate_json(row["message"]), row["intent"], row["reply"], row["received_at"])
            for row in [*reversed(before), *rows]
            if row["seq"] <= through and row["state"] == "answered" and row["intent"] != COMMAND
        ]
        old = sum(turn.seq <= after for turn in said)
        return Stretch(conversation, after, through, said[:old], said[old:])

    def advance(self, stretch: Stretch, proposed: str | None) -> None:
        """Record a stretch as distilled, with what it taught. Nothing changes if another process was first."""
        self._db.execute(
            "INSERT INTO distillations (conversation, through_seq, proposed) VALUES (?, ?, ?)"
            " ON CONFLICT (conversation) DO UPDATE SET through_seq = excluded.through_seq, proposed = excluded.proposed"
            " WHERE through_seq = ? AND proposed IS NULL",
            stretch.conversation,
            stretch.through,
            proposed,
            stretch.after,
        )

    def unwritten(self) -> list[str]:
        return [row[0] for row in self._db.rows("SELECT conversation FROM distillations WHERE proposed IS NOT NULL")]

    def proposed(self, conversation: str) -> str | None:
        found: str | None = self._db.value("SELECT proposed FROM distillations WHERE conversation = ?", conversation)
        return found

    def mark_written(self, conversation: str) -> None:
        self._db.execute("UPDATE distillations SET proposed = NULL WHERE conversation = ?", conversation)
