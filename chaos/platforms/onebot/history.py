"""Catch up with a chat after a gap. No implementation keeps events for a client that is away."""

import asyncio
import sqlite3
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from chaos.domain.messages import Chat
from chaos.platforms.onebot.link import Link
from chaos.platforms.onebot.reception import Reception
from chaos.platforms.onebot.segments import PLATFORM, MessageEvent, as_number
from chaos.store.chats import Chats

MESSAGES = 200
"""Of each chat, in one call: the implementations do not agree on how to ask for a next page."""
SECONDS = 15
"""Longer than for other look-ups: NapCat resolves the quotes, forwards and pictures of each message."""
KNOWN_GROUPS = 500
AT_ONCE = 8
LATEST_IDS = 30

Start = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


class History:
    """One account's chats since one gap. In each, what was missed comes before any live message and any send."""

    def __init__(self, chats: Chats, reception: Reception, start: Start, account: str, link: Link) -> None:
        self.link = link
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

    async def read(self, chat: Chat) -> list[MessageEvent]:
        """A chat's latest messages, oldest first. There are none if the call fails."""
        is_group = chat.type == "group"
        action, target = ("get_group_msg_history", "group_id") if is_group else ("get_friend_msg_history", "user_id")
        found = await self.link.look_up(action, SECONDS, **{target: as_number(chat.id), "count": MESSAGES})
        messages = found.get("messages") if isinstance(found, dict) else None
        where = {"self_id": chat.account, "message_type": chat.type, "group_id": chat.id}
        events = []
        for message in messages if isinstance(messages, list) else ():
            with suppress(ValueError):
                if isinstance(message, dict) and message.get("time"):
                    events.append(MessageEvent.model_validate({**message, **where}))
        # Times are whole seconds, so within one second only the order of the list tells what came first.
        return events[::-1] if events and events[0].time > events[-1].time else events

    def _reading(self, chat: Chat) -> asyncio.Task[None]:
        if chat not in self._readings:
            self._held.setdefault(chat, [])
            self._readings[chat] = self._start(self._catch_up(chat))
        return self._readings[chat]

    async def _catch_up(self, chat: Chat) -> None:
        """A direct chat is not read: its messages may have other ids in the history, and would be answered twice."""
        events = await self.read(chat) if chat.type == "group" and self._reception.serves(chat) else []
        self.latest_ids[chat].extend(event.message_id for event in events)
        try:
            missed = await self._reception.missed(chat, events)
        except sqlite3.Error:
            del self._readings[chat]  # The next message tries again.
            raise
        if taking := [self._start(self._reception.take(event)) for event in (*missed, *self._held.pop(chat))]:
            await asyncio.wait(taking)

    async def _groups(self) -> list[Chat]:
        """Those that the account lists, and those that have written to it: the list is empty just after a sign-in."""
        account, listed = self._account, await self.link.look_up("get_group_list")
        ids = (
            [str(each.get("group_id")) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        )
        known = self._chats.labels(self._chats.groups(KNOWN_GROUPS))
        ids += [label.id for key, label in known.items() if key == Chat(PLATFORM, account, "group", label.id).key]
        return [Chat(PLATFORM, account, "group", group) for group in dict.fromkeys(ids)]
