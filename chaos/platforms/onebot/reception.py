"""Take messages in. OneBot has no acknowledgement and no redelivery, so what cannot be stored yet waits here."""

import asyncio
import logging
import sqlite3
import time
from collections import OrderedDict
from dataclasses import replace
from weakref import WeakValueDictionary

from tenacity import AsyncRetrying, RetryError, retry_if_exception_type, retry_if_result, stop_after_delay, wait_fixed

from chaos.domain.messages import Chat, Message
from chaos.domain.requests import State
from chaos.platforms.onebot import content
from chaos.platforms.onebot.accounts import Accounts
from chaos.platforms.onebot.pages import Listed
from chaos.platforms.onebot.segments import MessageEvent, as_number
from chaos.platforms.protocol import Host
from chaos.platforms.records import record
from chaos.store.counters import Counters
from chaos.store.notes import Notes

log = logging.getLogger(__name__)

RETRY_SECONDS = 2
MOST_HELD = 1000
MEMBER_SECONDS = 2
KNOWN_MEMBERS = 10_000


class Reception:
    def __init__(self, host: Host, accounts: Accounts) -> None:
        self._settings = host.settings
        self._inbox = host.inbox
        self._accounts = accounts
        self._database = host.database
        self._outbox = host.outbox
        self._ledger = host.ledger
        self._counters = Counters(host.database)
        self._unserved = Notes(host.database).unserved
        self._doors: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._is_robot: OrderedDict[str, bool] = OrderedDict()
        self._held = 0

    def serves(self, chat: Chat) -> bool:
        return self._inbox.serves(chat)

    def reads(self, chat: Chat) -> bool:
        return self._inbox.serves(chat) or self._inbox.shadows(chat)

    def chats_with_drafts(self) -> set[str]:
        return {request.origin.chat.key for request in self._ledger.in_states([State.OFFERED])}

    def answers_since(self, chat: Chat) -> float:
        return max(time.time() - self._settings.message_max_age_seconds, self._unserved.get(chat.key) or 0)

    def is_known_mention(self, event: MessageEvent) -> bool:
        return self.is_for_chaos(event) and self._counters.has_seen(content.overheard(event))

    def is_for_chaos(self, event: MessageEvent) -> bool:
        is_addressed = event.mentions_bot if event.chat.type == "group" else self._settings.onebot_direct_messages
        return is_addressed and event.user_id != event.self_id

    async def missed(self, chat: Chat, history: list[Listed]) -> list[Listed]:
        """The mentions of a gap that are still to be answered. An id is the same in the history as it was live."""
        if chat.type == "group" and not self.serves(chat):
            await record(self._database, lambda: self._unserved.write(chat.key, time.time()))
            return []
        for event in history:
            if event.is_blank and self._counters.has_seen(content.overheard(event)):
                await self.recall(chat, event.message_id)
        mentions = [event for event in history if self.is_for_chaos(event)]
        is_seen, since = list(map(self.is_known_mention, mentions)), self.answers_since(chat)
        last_seen = max((place for place, seen in enumerate(is_seen) if seen), default=None)
        # The history must reach back to before the gap, and no mention in the gap may be too old to be taken.
        if last_seen is None or any(event.time <= since for event in mentions[last_seen + 1 :]):
            await record(self._database, lambda: self._outbox.forget_previews(chat.key))
        # A reply in the group counts too, since the database may have been restored from a backup.
        answered = {quoted for event in history if event.user_id == event.self_id for quoted in event.quoted_ids}
        unseen = (event for event, seen in zip(mentions, is_seen, strict=True) if not seen)
        return [event for event in unseen if event.time > since and event.message_id not in answered]

    async def recall(self, chat: Chat, message_id: str) -> None:
        await AsyncRetrying(
            retry=retry_if_exception_type(sqlite3.OperationalError),
            wait=wait_fixed(RETRY_SECONDS),
            before_sleep=lambda _: log.warning("a recall could not be stored yet", extra={"chat": chat.address}),
        )(self._inbox.recall, chat, message_id)

    async def take(self, event: MessageEvent) -> None:
        try:
            await self._take(event)
        except ValueError:  # Its text would quote the message.
            log.warning("a malformed OneBot event was ignored")

    async def _take(self, event: MessageEvent) -> None:
        if self.is_for_chaos(event):
            # A look-up or a long text takes time, and the sender's next message must not overtake this one.
            async with self._doors.setdefault(f"{event.chat.key} {event.user_id}", asyncio.Lock()):
                await self._take_mention(event)
        elif self._settings.watches(event.chat) and event.user_id not in self._accounts:
            message = content.overheard(event)
            await self._inbox.admit(replace(message, from_bot=self._is_robot.get(event.user_id, False)))

    async def _take_mention(self, event: MessageEvent) -> None:
        is_light = all(segment.type in ("at", "text", "reply") for segment in event.segments)
        message = content.mention(event) if is_light else await asyncio.to_thread(content.mention, event)
        message = replace(message, from_bot=await self._is_from_bot(message))
        if (admission := await self._admit(message)) == "stale":
            await self._inbox.apologise(message)
        elif admission == "refused" and message.chat.type == "group":
            await record(self._database, lambda: self._mark_seen(message))

    def _mark_seen(self, message: Message) -> None:
        """What was turned away must not come back with the history, after a pause or once its group is allowed."""
        if not self._counters.has_seen(message):
            self._counters.mark_seen(message, at_least=2 * self._settings.message_max_age_seconds)

    async def _is_from_bot(self, message: Message) -> bool:
        """Two bots that answer each other would never stop."""
        chat, sender, link = message.chat, message.sender_id, self._accounts.link(message.chat.account)
        if sender in self._accounts:
            return True
        if sender not in self._is_robot and link and chat.type == "group" and self.reads(chat):
            where = {"group_id": as_number(chat.id), "user_id": as_number(sender)}
            member = await link.look_up("get_group_member_info", MEMBER_SECONDS, **where)
            if isinstance(member, dict):
                self._is_robot[sender] = member.get("is_robot") is True
            if len(self._is_robot) > KNOWN_MEMBERS:
                self._is_robot.popitem(last=False)
        return self._is_robot.get(sender, False)

    async def _admit(self, message: Message) -> str:
        """While the disk or the queue is full, try until the message would be stale."""
        is_stale = stop_after_delay(self._settings.message_max_age_seconds)
        facts = {"chat": message.chat.address}
        retrying = AsyncRetrying(
            retry=retry_if_exception_type(sqlite3.Error) | retry_if_result(lambda admission: admission == "full"),
            stop=lambda state: self._held >= MOST_HELD or is_stale(state),
            wait=wait_fixed(RETRY_SECONDS),
            before_sleep=lambda _: log.warning("a message could not be stored yet", extra=facts),
            sleep=self._hold,
        )
        try:
            return await retrying(self._inbox.admit, message)
        except RetryError:
            log.error("a message could not be stored, and is lost", extra=facts)
            return "full"

    async def _hold(self, seconds: float) -> None:
        self._held += 1
        try:
            await asyncio.sleep(seconds)
        finally:
            self._held -= 1
