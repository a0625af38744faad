"""What became of the things that Chaos had to say, read from the outbox."""

import sqlite3
import time
from dataclasses import dataclass

from pydantic import TypeAdapter

from chaos.domain.messages import Message
from chaos.domain.outgoing import Outgoing
from chaos.domain.platforms import WEBHOOKS, capabilities
from chaos.store.database import Database

WEBHOOK = capabilities(WEBHOOKS).channel
"""The channel of events. They share the outbox, but are nobody's replies.

It also starts the name of each of their conversations.
"""

_OUTGOING = TypeAdapter(Outgoing)
_SENDS = "SELECT item, state, failures, coalesce(settled_at, created_at) FROM outbox"


@dataclass(frozen=True)
class Send:
    item: Outgoing
    state: str
    """`waiting`, `retrying`, `sent`, `unknown` or `abandoned`."""
    failures: int
    at: float


class Deliveries:
    def __init__(self, database: Database) -> None:
        self._db = database

    def at(self, position: int) -> Send | None:
        return next(map(_send, self._db.rows(f"{_SENDS} WHERE position = ?", position)), None)

    def replying_to(self, message: Message) -> list[Send]:
        """Oldest first: the answer, the draft, and later news of it."""
        sql = f"{_SENDS} WHERE conversation = ? AND json_extract(item, '$.to.message_id') = ? ORDER BY position"
        return list(map(_send, self._db.rows(sql, message.conversation, message.id)))

    def since(self, message: Message, moment: float) -> list[tuple[float, Outgoing]]:
        """What has been said in a message's chat and conversation since a time, and when. Oldest first."""
        sql = "SELECT created_at, item FROM outbox WHERE conversation = ? AND created_at >= ? ORDER BY position"
        said = [(at, _OUTGOING.validate_json(item)) for at, item in self._db.rows(sql, message.conversation, moment)]
        return [(at, item) for at, item in said if item.to.chat == message.chat]

    def retrying(self, channel: str) -> int:
        sql = "SELECT count(*) FROM outbox WHERE channel = ? AND state IN ('waiting', 'leased') AND failures"
        return int(self._db.value(sql, channel))

    def counts(self) -> dict[str, int]:
        """The last week's items for chats, by state."""
        # The subquery lets both halves be read from indexes alone.
        sql = (
            "SELECT state, count(*) FROM outbox WHERE created_at > ?"
            f" AND position NOT IN (SELECT position FROM outbox WHERE conversation GLOB '{WEBHOOK} *') GROUP BY state"
        )
        return {row[0]: row[1] for row in self._db.rows(sql, time.time() - 7 * 24 * 3600)}

    def give_up(self, channel: str) -> None:
        """For a channel that is switched off, whose items would otherwise wait for ever."""
        sql = "UPDATE outbox SET state = 'abandoned' WHERE channel = ? AND state IN ('waiting', 'leased')"
        self._db.execute(sql, channel)


def _send(row: sqlite3.Row) -> Send:
    item, state, failures, at = row
    if state in ("waiting", "leased"):
        state = "retrying" if failures else "waiting"
    return Send(_OUTGOING.validate_json(item), state, failures, at)
