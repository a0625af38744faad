"""Supervise the process that holds the long connection, and pass its events on, each in a task of its own."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import aclosing, suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from tenacity import AsyncRetrying, TryAgain, retry_never, wait_exponential

from chaos.platforms.feishu.api import Credentials
from chaos.services.child_process import ChildError, ChildProcess

log = logging.getLogger(__name__)

LOADING_SECONDS = 600
"""A starved machine that is cut short while it loads the SDK would never connect."""
SILENCE_SECONDS = 60
"""The child's heartbeat stops in a discovery, which has no timeout of its own."""
ACK_SECONDS = 5
LONGEST_PAUSE_SECONDS = 60

Acknowledge = Callable[[int, dict[str, Any] | None], Awaitable[None]]
"""Answer a frame with a code and, for a click, a body. It returns once that is written, or cannot be."""


class Connection:
    def __init__(
        self, credentials: Credentials, receive: Callable[[str, Acknowledge], Coroutine[Any, Any, None]]
    ) -> None:
        self._credentials = credentials
        self._receive = receive
        self._has_connected = False
        self.connected = False

    async def keep(self) -> None:
        """Stay connected until cancelled."""
        async with asyncio.TaskGroup() as handlers:
            async for attempt in AsyncRetrying(wait=wait_exponential(max=LONGEST_PAUSE_SECONDS), retry=retry_never):
                with attempt:
                    self._has_connected = False
                    try:
                        await self._run_child(handlers)
                    except (ChildError, OSError) as error:
                        self._lost(str(error))
                    if self._has_connected:
                        attempt.retry_state.attempt_number = 1  # The pauses start again.
                    raise TryAgain

    async def _run_child(self, handlers: asyncio.TaskGroup) -> None:
        # It gets this proxy and no other, since each library in the child has its own rules for choosing one.
        proxy = self._credentials.proxy
        environment = {"http_proxy": proxy, "https_proxy": proxy} if proxy else {}
        async with aclosing(ChildProcess("chaos.platforms.feishu.child", environment=environment)) as child:
            child.send(json.dumps(asdict(self._credentials)).encode())
            acks, patience = _Acks(child), LOADING_SECONDS
            try:
                while True:
                    self._hear(json.loads(await child.in_thread(child.receive, patience)), acks, handlers)
                    patience = SILENCE_SECONDS
            finally:
                self.connected = False

    def _hear(self, news: dict[str, Any], acks: "_Acks", handlers: asyncio.TaskGroup) -> None:
        match news["kind"]:
            case "event":
                handlers.create_task(self._receive(news["payload"], partial(acks.acknowledge, news["frame"])))
            case "acked":
                acks.written(news["frame"])
            case "connected":
                self.connected = self._has_connected = True
                log.info("Feishu is connected")
            case "lost":
                self._lost(news["reason"])

    def _lost(self, reason: str) -> None:
        self.connected = False
        log.warning("Feishu is not connected; trying again", extra={"reason": reason})


class _Acks:
    """The acknowledgements for one child. Frame numbers mean nothing to its successor."""

    def __init__(self, child: ChildProcess) -> None:
        self._child = child
        self._unwritten: dict[int, asyncio.Event] = {}

    async def acknowledge(self, frame: int, code: int, answer: dict[str, Any] | None) -> None:
        self._unwritten[frame] = written = asyncio.Event()
        self._child.send_soon(json.dumps({"frame": frame, "code": code, "answer": answer}).encode())
        with suppress(TimeoutError):
            async with asyncio.timeout(ACK_SECONDS):
                await written.wait()

    def written(self, frame: int) -> None:
        self._unwritten.pop(frame).set()
