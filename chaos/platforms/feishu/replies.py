"""Reply to a message at most once, and show that it is being worked on."""

import asyncio
import logging
import sqlite3
import time

from chaos.domain.outgoing import Origin
from chaos.platforms.feishu.api import Api, FeishuError, RejectedError, field, path
from chaos.platforms.feishu.rendering import Body
from chaos.store.locks import when_unlocked
from chaos.store.notes import Notes

log = logging.getLogger(__name__)

UUID_SECONDS = 55 * 60
"""Feishu drops a repeated uuid for an hour. The rest is room for one call and its retries."""
REACTION_SECONDS = 5
CLOSING_SECONDS = 2

_NO_THREAD = (230019, 230071, 230072)
_REACTING = "im:message.reactions:write_only"


class LapsedError(FeishuError):
    """An earlier send may have gone out, and it is too late for Feishu to recognise a repeat."""

    def __init__(self) -> None:
        super().__init__("an earlier send is in doubt")
        self.in_doubt = True


class Replies:
    def __init__(self, api: Api, notes: Notes) -> None:
        self._api = api
        self._attempts = notes.attempts

    def may_have_sent(self, key: str) -> bool:
        return self._attempts.get(key) is not None

    async def send(self, to: Origin, body: Body, key: str) -> None:
        """All sends with one key make one message at most, so a fallback takes the key of what it replaces."""
        first = self._attempts.get(key)
        if first is None:
            await self._attempts.put(key, time.time())
        elif time.time() - first > UUID_SECONDS:
            raise LapsedError
        try:
            await self._reply(to, body, key, in_thread=to.chat.type == "group")
        except FeishuError as error:
            error.in_doubt |= first is not None
            if not error.in_doubt:
                await when_unlocked(lambda: self._attempts.drop(key))
            raise

    async def _reply(self, to: Origin, body: Body, key: str, in_thread: bool) -> None:
        reply = {"msg_type": body.type, "content": body.content, "reply_in_thread": in_thread, "uuid": key}
        route = f"im/v1/messages/{path(to.message_id)}/reply"
        if not to.message_id:  # Nothing to reply to: a word to the maintainers' chat.
            route, in_thread = "im/v1/messages?receive_id_type=chat_id", False
            reply = {"receive_id": to.chat.id, "msg_type": body.type, "content": body.content, "uuid": key}
        try:
            await self._api.call("POST", route, reply, scope="im:message:send_as_bot")
        except RejectedError as error:
            if not (in_thread and error.code in _NO_THREAD):
                raise
            try:
                await self._reply(to, body, key, in_thread=False)
            except FeishuError as second:
                second.in_doubt |= error.in_doubt
                raise


class Reactions:
    """A courtesy: it never fails, and never holds up an answer."""

    def __init__(self, api: Api, notes: Notes) -> None:
        self._api = api
        self._ids = notes.reactions
        self._adding: dict[str, asyncio.Task[None]] = {}

    def add(self, message_id: str) -> None:
        if message_id not in self._adding:
            task = self._adding[message_id] = asyncio.create_task(self._add(message_id))
            task.add_done_callback(lambda _: self._adding.pop(message_id))

    async def remove(self, message_id: str) -> None:
        if adding := self._adding.get(message_id):
            await adding
        try:
            if reaction := self._ids.get(message_id):
                route = f"im/v1/messages/{path(message_id, 'reactions', reaction)}"
                await asyncio.wait_for(self._api.call("DELETE", route, scope=_REACTING), REACTION_SECONDS)
                await when_unlocked(lambda: self._ids.drop(message_id))
        except (FeishuError, TimeoutError, sqlite3.Error) as error:
            log.info("a reaction could not be removed", extra={"reason": str(error)})

    async def aclose(self) -> None:
        if self._adding:
            await asyncio.wait(self._adding.values(), timeout=CLOSING_SECONDS)

    async def _add(self, message_id: str) -> None:
        route, typing = f"im/v1/messages/{path(message_id)}/reactions", {"reaction_type": {"emoji_type": "Typing"}}
        try:
            if not self._ids.get(message_id):
                body = await asyncio.wait_for(self._api.call("POST", route, typing, scope=_REACTING), REACTION_SECONDS)
                await self._ids.put(message_id, field(body, "data", "reaction_id"))
        except (FeishuError, TimeoutError, sqlite3.Error) as error:
            log.info("a reaction could not be added", extra={"reason": str(error)})
