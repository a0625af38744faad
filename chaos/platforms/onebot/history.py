"""Catch up with a chat after a gap. No implementation keeps events for a client that is away."""

import asyncio
import logging
import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine
from functools import cached_property, partial
from typing import Any

from chaos.domain.messages import Chat
from chaos.platforms.onebot.link import Link
from chaos.platforms.onebot.mutes import Mutes
from chaos.platforms.onebot.pages import MOST_MESSAGES, Listed, read_back
from chaos.platforms.onebot.reception import Reception
from chaos.platforms.onebot.segments import PLATFORM, MessageEvent
from chaos.store.chats import Chats

log = logging.getLogger(__name__)

KNOWN_GROUPS = 500
AT_ONCE = 8
LATEST_IDS = 30

Start = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


class History:
    """One account's chats since one gap. In each, what was missed comes before any live message and any send."""

    def __init__(self, chats: Chats, reception: Reception, start: Start, account: str, link: Link) -> None:
        self.link = link
        self.mutes = Mutes(link)
        self.latest_ids: dict[Chat, deque[str]] = defaultdict(lambda: deque(maxlen=LATEST_IDS))
        """Of each chat's messages, the bot's own among them. They mark a moment in the history without a clock."""
        self._chats = chats
        self._reception = reception
        self._start = start
        self._account = account
        self._readings: dict[Chat, asyncio.Task[None]] = {}
        self._held: dict[Chat, list[MessageEvent]] = {}
        """The live messages that wait for their chat's history."""

    def receive(self, event: MessageEvent) -> None:
        chat = event.chat
        if self._reception.is_for_chaos(event):
            self._reading(chat)
        if chat in self._readings and event.message_id not in self.latest_ids[chat]:
            self.latest_ids[chat].append(event.message_id)
        if chat in self._held:
            self._held[chat].append(event)
        else:
            self._start(self._reception.take(event))

    async def catch_up_everywhere(self) -> None:
        slots = asyncio.Semaphore(AT_ONCE)

        async def in_turn(chat: Chat) -> None:
            async with slots:
                await self.catch_up(chat)

        await asyncio.gather(*map(in_turn, await self._groups()))

    async def catch_up(self, chat: Chat) -> None:
        """Return when a chat's missed mentions are in. It does not wait for the other chats."""
        await asyncio.wait([self._reading(chat)])

    def _reading(self, chat: Chat) -> asyncio.Task[None]:
        if chat not in self._readings:
            self._held.setdefault(chat, [])
            self._readings[chat] = self._start(self._catch_up(chat))
        return self._readings[chat]

    async def _catch_up(self, chat: Chat) -> None:
        """A direct chat is not read: its messages may have other ids in the history, and would be answered twice."""
        is_read = chat.type == "group" and self._reception.serves(chat)
        try:
            events = await read_back(self.link, chat, partial(self._is_enough, chat)) if is_read else []
            self.latest_ids[chat].extend(event.message_id for event in events)
            if len(events) >= MOST_MESSAGES and events[0].time > self._reception.answers_since(chat):
                log.warning(
                    "a gap was too long to read, so mentions may have been missed", extra={"chat": chat.address}
                )
            missed = await self._reception.missed(chat, events)
        except sqlite3.Error:
            del self._readings[chat]  # The next message tries again.
            raise
        if taking := [self._start(self._reception.take(event)) for event in (*missed, *self._held.pop(chat))]:
            await asyncio.wait(taking)

    def _is_enough(self, chat: Chat, events: list[Listed]) -> bool:
        """An older mention would not be answered. It still matters to an open draft, which it may have changed."""
        if events[0].time > self._reception.answers_since(chat):
            return False
        return chat.key not in self._with_drafts or any(map(self._reception.is_known_mention, events))

    @cached_property
    def _with_drafts(self) -> set[str]:
        return self._reception.chats_with_drafts()

    async def _groups(self) -> list[Chat]:
        """Those that the account lists, and those that have written to it: the list is empty just after a sign-in."""
        account, listed = self._account, await self.link.look_up("get_group_list")
        ids = (
            [str(each.get("group_id")) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        )
        known = self._chats.labels(self._chats.groups(KNOWN_GROUPS))
        ids += [label.id for key, label in known.items() if key == Chat(PLATFORM, account, "group", label.id).key]
        return [Chat(PLATFORM, account, "group", group) for group in dict.fromkeys(ids)]
