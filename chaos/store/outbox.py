"""The outbox. An item is `waiting`, then `leased` to whoever sends it, and ends `sent`, `unknown` or `abandoned`."""

import asyncio
import logging
import time
from collections import defaultdict
from contextlib import suppress

from pydantic import TypeAdapter

from chaos.domain.outgoing import Delivery, Outgoing, Settlement
from chaos.store.database import Database

log = logging.getLogger(__name__)

LEASE_SECONDS = 60
LONGEST_BACKOFF_SECONDS = 300
GIVE_UP_SECONDS = 24 * 3600
BATCH = 50

_OUTGOING = TypeAdapter(Outgoing)


class Outbox:
    """Use it from the event loop's thread."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._news: dict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def add(self, item: Outgoing) -> None:
        """Queue an item. Call it inside the transaction that records what the item says."""
        now = time.time()
        self._db.execute(
            "INSERT INTO outbox (id, channel, conversation, item, state, created_at, due_at, request, revision)"
            " VALUES (?, ?, ?, ?, 'waiting', ?, ?, ?, ?)",
            item.id,
            item.to.chat.channel,
            item.to.conversation,
            _OUTGOING.dump_json(item).decode(),
            now,
            now,
            item.request_id or None,
            item.revision,
        )
        self._news[item.to.chat.channel].set()

    async def lease(self, channel: str, wait: float, conversation: str = "") -> list[Outgoing]:
        """The items that are due, in order, waiting up to `wait` seconds for one."""
        deadline = time.monotonic() + wait
        while not (items := self._lease(channel, conversation)) and (left := deadline - time.monotonic()) > 0:
            self._news[channel].clear()
            # Backoffs and leases run out unannounced, and other processes add items too.
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, 0.5)):
                    await self._news[channel].wait()
        return items

    def _lease(self, channel: str, conversation: str) -> list[Outgoing]:
        now = time.time()
        rows = self._db.rows(
            "SELECT position, item FROM outbox AS this INDEXED BY outbox_due"
            " WHERE channel = ?1 AND state IN ('waiting', 'leased') AND due_at <= ?2 AND NOT EXISTS ("
            "  SELECT 1 FROM outbox WHERE conversation = this.conversation AND state = 'waiting'"
            "  AND position < this.position AND due_at > ?2"
            " ) AND ?4 IN ('', conversation) ORDER BY position LIMIT ?3",
            channel,
            now,
            BATCH,
            conversation,
        )
        if rows:
            with self._db.transaction():
                for row in rows:
                    due = now + LEASE_SECONDS
                    self._db.execute("UPDATE outbox SET state = 'leased', due_at = ? WHERE position = ?", due, row[0])
        return [_OUTGOING.validate_json(row["item"]) for row in rows]

    def release(self, channel: str) -> None:
        """Make a channel's unsent items due now. For a sender that starts, and so knows that no other holds them."""
        self._db.execute("UPDATE outbox SET due_at = 0 WHERE channel = ? AND state IN ('waiting', 'leased')", channel)

    def settle(self, item_id: str, delivery: Settlement) -> bool:
        """Record how a send ended. A repeat changes nothing. False when there is no such item."""
        now = time.time()
        with self._db.transaction():
            rows = self._db.rows("SELECT state, failures, created_at, item FROM outbox WHERE id = ?", item_id)
            if not rows:
                return False
            state, failures, created_at, item = rows[0]
            if state != "leased" and (state != "waiting" or delivery == "failed"):
                return True
            if delivery == "failed":
                state, failures = "waiting" if now - created_at < GIVE_UP_SECONDS else "abandoned", failures + 1
            else:
                state = delivery
            due = now + min(2 ** min(failures, 20) / 2, LONGEST_BACKOFF_SECONDS)
            self._db.execute(
                "UPDATE outbox SET state = ?, failures = ?, due_at = ?, settled_at = ? WHERE id = ?",
                *(state, failures, due, now, item_id),
            )
        if delivery != "sent":
            to = _OUTGOING.validate_json(item).to
            facts = {"item": item_id, "chat": to.chat.address, "reply_to": to.message_id, "state": state}
            log.warning("a send was not confirmed", extra=facts)
        return True

    async def acknowledge(self, item_id: str, delivery: Delivery) -> bool:
        """`settle`, for a sender that reports many items at once."""
        return await self._db.commit(lambda: self.settle(item_id, delivery))

    def delivered_revision(self, request_id: str, by: float) -> int:
        """The last revision of a draft that had surely reached its chat at a given time, or 0."""
        sql = "SELECT max(revision) FROM outbox WHERE request = ? AND state = 'sent' AND settled_at <= ?"
        return int(self._db.value(sql, request_id, by) or 0)

    def is_showing(self, request_id: str, revision: int) -> bool:
        """Whether a revision has reached its chat or is on its way."""
        sql = "SELECT 1 FROM outbox WHERE request = ? AND revision = ? AND state IN ('waiting', 'leased', 'sent')"
        return bool(self._db.value(sql, request_id, revision))

    def latest_texts(self, conversation: str) -> list[str]:
        sql = "SELECT json_extract(item, '$.text') FROM outbox WHERE conversation = ? ORDER BY position DESC LIMIT 10"
        return [row[0] for row in self._db.rows(sql, conversation)]

    def counts(self) -> dict[str, int]:
        """The last week's items, by state."""
        sql = "SELECT state, count(*) FROM outbox WHERE created_at > ? GROUP BY state"
        return {row[0]: row[1] for row in self._db.rows(sql, time.time() - 7 * 24 * 3600)}
