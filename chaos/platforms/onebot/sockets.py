"""The two ways to a OneBot implementation: it dials Chaos (reverse), or Chaos dials it (forward)."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import aiohttp
from aiohttp import web
from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from chaos.platforms.duties import on_duty
from chaos.platforms.onebot.link import MAX_FRAME_BYTES, PING_SECONDS, Link, WrongTokenError
from chaos.platforms.ports import serving
from chaos.platforms.token_guard import TokenGuard

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 10

_UNREACHABLE = aiohttp.ClientError, OSError, WrongTokenError

Serve = Callable[[Link, str], Awaitable[None]]
"""Takes a link, and its account if the handshake names one. It returns when the link has closed."""


def _given_token(request: web.Request) -> str:
    """After `Bearer` or, in old implementations, `Token`; or else in the address."""
    in_header = request.headers.get("Authorization", "").partition(" ")[2].strip()
    return in_header or request.query.get("access_token", "")


@asynccontextmanager
async def listening(host: str, port: int, token: str, serve: Serve) -> AsyncIterator[None]:
    guard = TokenGuard(token)

    async def accept(request: web.Request) -> web.StreamResponse:
        if not await guard.accepts(request, _given_token(request)):
            log.warning("a OneBot client's token is missing or wrong", extra={"from": request.remote})
            raise web.HTTPUnauthorized(text="The token is missing or wrong. It must equal Chaos's ONEBOT_TOKEN.")
        if request.headers.get("X-Client-Role", "Universal").lower() != "universal":
            log.warning("a OneBot client was refused: its role must be Universal", extra={"from": request.remote})
            raise web.HTTPBadRequest(text="Connect one socket for both events and calls, with the role Universal.")
        socket = web.WebSocketResponse(max_msg_size=MAX_FRAME_BYTES, heartbeat=PING_SECONDS, compress=False)
        await socket.prepare(request)
        await serve(Link(socket), request.headers.get("X-Self-ID", ""))
        return socket

    app = web.Application()
    app.router.add_get("/ws", accept)
    app.router.add_get("/ws/", accept)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    async with serving(runner, host, port, "OneBot", "ONEBOT"):
        log.info("OneBot is listening", extra={"address": f"ws://{host}:{port}/ws"})
        yield


@asynccontextmanager
async def dialling(url: str, token: str, serve: Serve) -> AsyncIterator[None]:
    timeout = aiohttp.ClientTimeout(total=None, sock_connect=10, sock_read=2 * PING_SECONDS)
    http = aiohttp.ClientSession(headers={"Authorization": f"Bearer {token}"}, timeout=timeout)
    async with http, on_duty("OneBot", partial(_keep_dialling, http, url, serve)):
        yield


async def _keep_dialling(http: aiohttp.ClientSession, url: str, serve: Serve) -> None:
    while True:
        await _dial(http, url, serve)
        await asyncio.sleep(FIRST_PAUSE_SECONDS)


async def _dial(http: aiohttp.ClientSession, url: str, serve: Serve) -> None:
    """Try until a link has been served to its end. A reason is logged only when it changes."""
    told = ""
    wait = wait_exponential(2 * FIRST_PAUSE_SECONDS, max=LONGEST_PAUSE_SECONDS)
    async for attempt in AsyncRetrying(retry=retry_if_exception_type(_UNREACHABLE), wait=wait):
        with attempt:
            try:
                async with http.ws_connect(url, max_msg_size=MAX_FRAME_BYTES, heartbeat=PING_SECONDS) as socket:
                    await serve(Link(socket), "")
            except _UNREACHABLE as error:
                if (reason := _why(error)) != told:
                    log.warning("ONEBOT_URL cannot be reached, and is tried again", extra={"reason": reason})
                told = reason
                raise


def _why(error: Exception) -> str:
    """Without the address, which may hold the token."""
    if isinstance(error, aiohttp.ClientResponseError):
        hint = "The token must equal ONEBOT_TOKEN." if error.status in (401, 403) else "Is it a WebSocket server?"
        return f"It answered {error.status}. {hint}"
    if isinstance(error, WrongTokenError):
        return str(error)
    return getattr(error, "strerror", None) or type(error).__name__
