"""The outbox. An item is `waiting`, then `leased` to whoever sends it, and ends `sent`, `unknown` or `abandoned`."""

import asyncio
import logging
import math
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass

import orjson
from pydantic import TypeAdapter

from chaos.domain.context import News
from chaos.domain.messages import Message
from chaos.domain.outgoing import Later, Outgoing, Settlement
from chaos.domain.requests import State
from chaos.store.database import Database
from chaos.store.locks import LockedError
from chaos.store.outages import Outages

log = logging.getLogger(__name__)

LEASE_SECONDS = 60
LONGEST_BACKOFF_SECONDS = 300
GIVE_UP_SECONDS = 24 * 3600
BATCH = 50

_OUTGOING = TypeAdapter(Outgoing)
_KIND = "json_extract(item, '$.kind')"
_BEGUN = "EXISTS (SELECT 1 FROM platform_notes WHERE key = 'progress:' || id AND json_extract(value, '$.position'))"
"""OneBot has sent a part of the item, or may have. Any other sender would repeat that part."""


@dataclass(frozen=True)
class Share:
    """The part of a channel that one sender takes, where two may serve it."""

    accounts: Collection[str] = ()
    """Read anew at each look, so it may change during a wait."""
    inverted: bool = False
    """Take the items of all other accounts."""
    on_lease: Callable[[Outgoing, bool], None] | None = None
    """Called in the lease's transaction with each item, and whether an earlier lease on it ran out."""


EVERYTHING = Share(inverted=True)


class Outbox:
    """Use it from the event loop's thread."""

    def __init__(self, database: Database, may_send: Callable[[Outgoing], bool] = lambda item: True) -> None:
        self._db = database
        self._may_send = may_send
        self._latest = 0.0
        self._outages = Outages(database)
        self._confirmed_at: dict[str, float] = defaultdict(float)
        self._news: dict[str, asyncio.Event] = defaultdict(asyncio.Event)

    def add(self, item: Outgoing) -> None:
        """Queue an item. Call it inside the transaction that records what the item says."""
        now = time.time()
        if item.kind == "answer":  # "Hold on" is of no use beside the answer, and must not hold it up.
            self._db.execute(
                f"DELETE FROM outbox WHERE conversation = ? AND state = 'waiting' AND {_KIND} = 'acknowledgement'",
                item.to.conversation,
            )
        self._db.execute(
            "INSERT INTO outbox (id, channel, conversation, item, state, created_at, due_at, request, revision)"
            " VALUES (?, ?, ?, ?, 'waiting', ?, ?, ?, ?)",
            item.id,
            item.to.chat.channel,
            item.to.conversation,
            _OUTGOING.dump_json(item).decode(),
            now,
            0,  # Not the time, which would hold it up if the clock were set back.
            item.request_id or None,
            item.revision,
        )
        self._news[item.to.chat.channel].set()

    def add_once(self, item: Outgoing) -> None:
        """`add`, unless an item with its id has been queued before."""
        with suppress(sqlite3.IntegrityError):
            self.add(item)

    def withdraw_answers(self, message: Message) -> None:
        """Drop those that are not known to be sent. A sender that holds one asks `is_unsettled` before it sends."""
        self._db.execute(
            "DELETE FROM outbox WHERE conversation = ? AND state IN ('waiting', 'leased') AND request IS NULL"
            " AND json_extract(item, '$.to.message_id') = ?",
            *(message.conversation, message.id),
        )

    def withdraw_views(self, request_id: str) -> None:
        self._db.execute("DELETE FROM outbox WHERE request = ? AND state IN ('waiting', 'leased')", request_id)

    async def lease(
        self, channel: str, wait: float, conversation: str = "", share: Share = EVERYTHING
    ) -> list[Outgoing]:
        """The items that are due, in order, waiting up to `wait` seconds for one."""
        deadline = time.monotonic() + wait
        while not (items := self._lease_now(channel, conversation, share)):
            if (left := deadline - time.monotonic()) <= 0:
                break
            self._news[channel].clear()
            # Backoffs and leases run out unannounced, and other processes add items too.
            with suppress(TimeoutError):
                async with asyncio.timeout(min(left, 0.5)):
                    await self._news[channel].wait()
        return items

    def _lease_now(self, channel: str, conversation: str, share: Share) -> list[Outgoing]:
        try:
            return self._lease(channel, conversation, share)
        except LockedError:
            return []

    def _lease(self, channel: str, conversation: str, share: Share) -> list[Outgoing]:
        now = time.time()
        if now < self._latest - 1:  # The clock was set back, so the leases and backoffs seem far longer than they are.
            self._db.execute(
                "UPDATE outbox SET due_at = due_at - ? WHERE state IN ('waiting', 'leased')", self._latest - now
            )
        self._latest = now
        rows, items = self._due(channel, conversation, share, now), []
        if not rows:
            return []
        with self._db.transaction():
            for row in rows:
                due, item = now + LEASE_SECONDS, _OUTGOING.validate_json(row["item"])
                self._db.execute("UPDATE outbox SET state = 'leased', due_at = ? WHERE position = ?", due, row[0])
                if self._is_stale(row, item, now) or (share.inverted and row["is_begun"]) or not self._may_send(item):
                    self.settle(item.id, "abandoned", was_tried=False)
                    continue
                # A sender that has confirmed anything during the lease is only slow.
                if row["state"] == "leased" and self._confirmed_at[channel] < row["due_at"] - LEASE_SECONDS:
                    self._outages.fail("delivery", channel, "unconfirmed")
                items.append(item)
                if share.on_lease:
                    share.on_lease(item, row["state"] == "leased")
        return items or self._lease(channel, conversation, share)

    def _due(self, channel: str, conversation: str, share: Share, now: float) -> list[sqlite3.Row]:
        return self._db.rows(
            f"SELECT position, item, state, created_at, due_at, {_BEGUN} AS is_begun"
            " FROM outbox AS this INDEXED BY outbox_due"
            " WHERE channel = ?1 AND state IN ('waiting', 'leased') AND due_at <= ?2 AND NOT EXISTS ("
            "  SELECT 1 FROM outbox WHERE conversation = this.conversation AND state = 'waiting'"
            "  AND position < this.position AND due_at > ?2"
            " ) AND ?4 IN ('', conversation)"
            " AND (json_extract(item, '$.to.chat.account') IN (SELECT value FROM json_each(?5))) != ?6"
            f" AND NOT (?6 AND is_begun AND created_at > ?2 - {GIVE_UP_SECONDS}) ORDER BY position LIMIT ?3",
            *(channel, now, BATCH, conversation, orjson.dumps(list(share.accounts)).decode(), share.inverted),
        )

    def _is_stale(self, row: sqlite3.Row, item: Outgoing, now: float) -> bool:
        """When a platform returns after days, old answers would flood its groups. The latest news is still of use."""
        if row["state"] != "waiting" or now - row["created_at"] < GIVE_UP_SECONDS:
            return False
        later = f"SELECT 1 FROM outbox WHERE conversation = ? AND position > ? AND {_KIND} = 'notice'"
        return item.kind != "notice" or bool(self._db.value(later, item.to.conversation, row["position"]))

    def release(self, channel: str) -> None:
        """Make a channel's unsent items due now. For a sender that starts, and so knows that no other holds them."""
        self._db.execute("UPDATE outbox SET due_at = 0 WHERE channel = ? AND state IN ('waiting', 'leased')", channel)

    def settle(self, item_id: str, delivery: Settlement | Later, was_tried: bool = True) -> bool:
        """Record how a send ended. A repeat changes nothing. False when there is no such item."""
        now = time.time()
        with self._db.transaction():
            rows = self._db.rows("SELECT state, failures, created_at, item, channel FROM outbox WHERE id = ?", item_id)
            if not rows:
                return False
            state, failures, created_at, item, channel = rows[0]
            if isinstance(delivery, Later):
                sql = "UPDATE outbox SET state = 'waiting', due_at = ? WHERE id = ? AND state = 'leased'"
                self._db.execute(sql, now + delivery.seconds, item_id)
                return True
            if state != "leased" and (state != "waiting" or delivery == "failed"):
                return True
            if delivery == "sent":
                self._confirmed_at[channel] = now
                self._outages.recover("delivery", channel)
            elif was_tried and not (failures and created_at < self._confirmed_at[channel]):
                # An item that goes on failing after others got through says more of its chat than of the platform.
                self._outages.fail("delivery", channel, "failed")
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

    def is_unsettled(self, item_id: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM outbox WHERE id = ? AND state IN ('waiting', 'leased')", item_id))

    async def acknowledge(self, item_id: str, delivery: Settlement | Later) -> bool:
        """`settle`, for a sender that reports many items at once."""
        return await self._db.commit(lambda: self.settle(item_id, delivery))

    def delivered_revision(self, request_id: str, by: float) -> int:
        """The last revision of a draft that had surely reached its chat at a given time, or 0."""
        sql = "SELECT max(revision) FROM outbox WHERE request = ? AND state = 'sent' AND settled_at NOT BETWEEN ? AND ?"
        # One that seems to arrive in the future came before the clock was set back.
        return int(self._db.value(sql, request_id, math.nextafter(by, math.inf), time.time() + 1) or 0)

    def forget_previews(self, chat: str) -> None:
        """Have a chat's drafts shown again before they can be published. A change to one may have been missed."""
        self._db.execute(
            "UPDATE outbox SET revision = 0 WHERE request IN (SELECT id FROM requests WHERE chat = ? AND state = ?)"
            f" AND (state = 'sent' OR {_BEGUN})",
            *(chat, State.OFFERED),
        )

    def is_showing(self, request_id: str, revision: int) -> bool:
        """Whether a revision has reached its chat or is on its way."""
        sql = "SELECT 1 FROM outbox WHERE request = ? AND revision = ? AND state IN ('waiting', 'leased', 'sent')"
        return bool(self._db.value(sql, request_id, revision))

    def has_answered_about(self, request_id: str) -> bool:
        """Whether a typed choice, or a question about a request, got a message of its own."""
        sql = f"SELECT 1 FROM outbox WHERE request = ? AND revision = 0 AND {_KIND} = 'answer'"
        return bool(self._db.value(sql, request_id))

    def latest_texts(self, conversation: str) -> list[str]:
        sql = "SELECT json_extract(item, '$.text') FROM outbox WHERE conversation = ? ORDER BY position DESC LIMIT 10"
        return [row[0] for row in self._db.rows(sql, conversation)]

    def news(self, conversation: str, since: float) -> list[News]:
        rows = self._db.rows(
            "SELECT json_extract(item, '$.issue_id'), json_extract(item, '$.is_comment'), json_extract(item, '$.text'),"
            " created_at, conversation FROM outbox"
            " WHERE conversation = ? AND created_at > ? AND json_extract(item, '$.issue_id') != ''",
            *(conversation, since),
        )
        return [News(row[0], bool(row[1]), *row[2:]) for row in rows]
