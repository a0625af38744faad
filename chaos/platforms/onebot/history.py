"""Find the mentions that were sent during a gap. No implementation keeps events for a client that is away."""

import asyncio
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from typing import Any

from chaos.config.settings import Settings
from chaos.domain.messages import Chat
from chaos.platforms.onebot.link import Link
from chaos.platforms.onebot.reception import Reception
from chaos.platforms.onebot.segments import PLATFORM, MessageEvent, as_number
from chaos.store.chats import Chats

MESSAGES = 200
"""Of each group, in one call: the implementations do not agree on how to ask for a next page."""
SECONDS = 15
"""Longer than for other look-ups: NapCat resolves the quotes, forwards and pictures of each message."""
KNOWN_GROUPS = 500
AT_ONCE = 8

Start = Callable[[Coroutine[Any, Any, None]], asyncio.Task[None]]


class History:
    """One account's groups, each read once after one gap."""

    def __init__(
        self, settings: Settings, chats: Chats, reception: Reception, start: Start, account: str, link: Link
    ) -> None:
        self._settings = settings
        self._chats = chats
        self._reception = reception
        self._start = start
        self._account = account
        self._link = link
        self._readings: dict[Chat, asyncio.Task[None]] = {}

    async def catch_up_everywhere(self) -> None:
        slots = asyncio.Semaphore(AT_ONCE)

        async def in_turn(chat: Chat) -> None:
            async with slots:
                await self.catch_up(chat)

        await asyncio.gather(*map(in_turn, await self._groups()))

    async def catch_up(self, chat: Chat) -> None:
        """Return when a group's missed mentions are in. It does not wait for the other groups."""
        if chat not in self._readings:
            self._readings[chat] = self._start(self._read(chat))
        await asyncio.wait([self._readings[chat]])

    async def _read(self, chat: Chat) -> None:
        """Oldest first. Some were admitted before: an id is the same in history, so the gates know them."""
        wanted = {"group_id": as_number(chat.id), "count": MESSAGES}
        found = await self._link.look_up("get_group_msg_history", SECONDS, **wanted)
        missed = sorted(self._unanswered(list(_events(found, chat))), key=lambda event: event.time)
        await asyncio.gather(*map(self._reception.take, missed))

    async def _groups(self) -> list[Chat]:
        """Those that the account lists, and those that have written to it: the list is empty just after a sign-in."""
        account, listed = self._account, await self._link.look_up("get_group_list")
        ids = (
            [str(each.get("group_id")) for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        )
        known = self._chats.labels(self._chats.groups(KNOWN_GROUPS))
        ids += [label.id for key, label in known.items() if key == Chat(PLATFORM, account, "group", label.id).key]
        chats = (Chat(PLATFORM, account, "group", group) for group in dict.fromkeys(ids))
        return [chat for chat in chats if self._reception.serves(chat)]

    def _unanswered(self, events: list[MessageEvent]) -> list[MessageEvent]:
        """A reply in the group counts too, since the database may have been restored from a backup."""
        answered = {quoted for event in events if event.user_id == event.self_id for quoted in event.quoted_ids}
        since = time.time() - self._settings.message_max_age_seconds
        fresh = (event for event in events if event.time > since and event.message_id not in answered)
        return [event for event in fresh if self._reception.is_for_chaos(event)]


def _events(found: object, chat: Chat) -> Iterator[MessageEvent]:
    messages = found.get("messages") if isinstance(found, dict) else None
    where = {"self_id": chat.account, "message_type": "group", "group_id": chat.id}
    for message in messages if isinstance(messages, list) else ():
        with suppress(ValueError):
            if isinstance(message, dict) and message.get("time"):
                yield MessageEvent.model_validate({**message, **where})
