"""The HTTP bridge that the AstrBot plugin posts messages to and collects answers from."""

import asyncio
import logging
import sqlite3
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler

from chaos.config.tokens import bridge_token
from chaos.domain.messages import Message
from chaos.domain.outgoing import Later
from chaos.domain.platforms import BRIDGED, capabilities
from chaos.platforms.bridge.payloads import RefusalError, parse_ack, parse_message, parse_recall, render_item
from chaos.platforms.ports import serving
from chaos.platforms.protocol import Hearing, Host
from chaos.platforms.token_guard import TokenGuard, bearer_token
from chaos.store.locks import LockedError
from chaos.store.outbox import Share

log = logging.getLogger(__name__)

MAX_BODY_BYTES = 32 * 1024 * 1024
SMALL_BODY_BYTES = 2048
"""Below this, handing the parsing to a thread costs more than the parsing."""
LONGEST_WAIT_SECONDS = 60
BETWEEN_POLLS_SECONDS = 15
LATER = Later(5)


def _refuse(status: int, reason: str) -> web.Response:
    return web.json_response({"reason": reason}, status=status)


class Bridge:
    name = "qq"
    account = ""
    shows_progress = False

    def __init__(self, host: Host) -> None:
        settings = host.settings
        self._share = Share(host.direct_accounts, inverted=True)
        self._inbox = host.inbox
        self._outbox = host.outbox
        self._address = settings.qq_bridge_host, settings.qq_bridge_port
        self._token_guard = TokenGuard(bridge_token(host.home, settings, host.mask))
        self._next_poll_by = 0.0
        self._is_signed_out = False
        self._watched = [chat for chat in settings.watched_chats if capabilities(chat.partition(":")[0]) == BRIDGED]

    @property
    def hearing(self) -> Hearing:
        if time.monotonic() < self._next_poll_by:
            return "offline" if self._is_signed_out else "up"
        return "down" if self._next_poll_by else "awaited"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[self._guard])
        app.router.add_post("/v1/messages", self._post_message)
        app.router.add_post("/v1/recalls", self._post_recall)
        app.router.add_get("/v1/outbox", self._get_outbox, allow_head=False)
        app.router.add_post("/v1/outbox/{id}/ack", self._post_ack)
        # A poll whose client has gone must be cancelled, or it would lease items to nobody.
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.2)
        host, port = self._address
        async with serving(runner, host, port, "The QQ bridge", "QQ_BRIDGE"):
            log.info("the QQ bridge is listening", extra={"address": f"{host}:{port}"})
            yield

    async def take_up(self, message: Message, is_shadow: bool) -> Message:
        return message

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            if not await self._token_guard.accepts(request, bearer_token(request)):
                return _refuse(401, "The token is missing or wrong. It must equal Chaos's QQ_BRIDGE_TOKEN.")
            if (request.content_length or 0) > MAX_BODY_BYTES:
                raise web.HTTPRequestEntityTooLarge(MAX_BODY_BYTES, request.content_length or 0)
            return await handler(request)
        except RefusalError as refusal:
            return _refuse(refusal.status, str(refusal))
        except web.HTTPRequestEntityTooLarge:
            return _refuse(413, "The body may have 32 MB at most.")
        except web.HTTPException as error:
            return _refuse(error.status, error.reason)
        except LockedError as error:
            log.error("the store cannot write", extra={"error": error})
            return _refuse(503, "Another process has locked Chaos's database. Nothing was accepted; try again later.")
        except sqlite3.Error:
            log.exception("the store cannot write")
            return _refuse(503, "Chaos cannot write to its disk. Nothing was accepted; try again later.")

    async def _post_message(self, request: web.Request) -> web.Response:
        body = await request.read()
        is_quick = len(body) < SMALL_BODY_BYTES and b'"data"' not in body  # A small archive may unpack into much.
        message = parse_message(body) if is_quick else await asyncio.to_thread(parse_message, body)
        status = await self._inbox.admit(message)
        if status == "full":
            return _refuse(429, "Too many messages are waiting. Try again later.")
        return web.json_response({"status": status}, status=202)

    async def _post_recall(self, request: web.Request) -> web.Response:
        await self._inbox.recall(*parse_recall(await request.read()))
        return web.json_response({"status": "withdrawn"}, status=202)

    async def _get_outbox(self, request: web.Request) -> web.Response:
        wait = request.query.get("wait", "0")
        if not wait.replace(".", "", 1).isdecimal():
            return _refuse(400, "wait: must be a number of seconds.")
        seconds = min(float(wait), LONGEST_WAIT_SECONDS)
        self._next_poll_by = due = time.monotonic() + seconds + BETWEEN_POLLS_SECONDS
        self._is_signed_out = request.query.get("offline") == "1"
        try:
            items = await self._outbox.lease(BRIDGED.channel, seconds, share=self._share)
        except asyncio.CancelledError:
            if self._next_poll_by == due:  # The plugin has hung up, and no later poll has taken over.
                self._next_poll_by = time.monotonic() + BETWEEN_POLLS_SECONDS
            raise
        shadow = self._inbox.in_shadow()
        chats = {name: chats for name, chats in (("watched", self._watched), ("shadow", shadow)) if chats}
        return web.json_response({"items": [render_item(item) for item in items], **chats})

    async def _post_ack(self, request: web.Request) -> web.Response:
        status = parse_ack(await request.read())
        if not await self._outbox.acknowledge(request.match_info["id"], LATER if status == "later" else status):
            return _refuse(404, "There is no such item.")
        return web.json_response({"status": status})
