"""The process that holds the long connection. Only it imports the SDK, which prints credentials.

Its messages are JSON. In: the credentials, then `{frame, code, answer}` for each event.
Out: `{kind, ...}`, the kinds being `alive`, `connected`, `lost`, `event` and `acked`.

The SDK discovers, connects, pings, and reads and joins frames. Three of its habits are replaced, through its private
methods since it has no public way: it runs handlers one at a time on the socket's loop, it stops reconnecting
for good after one refusal, and its socket ignores the environment's proxy.
"""

import asyncio
import base64
import itertools
import json
import os
import re
import sys
import time
from contextlib import suppress
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any

from tenacity import AsyncRetrying, TryAgain, retry_never, wait_exponential, wait_random_exponential

from chaos.services.parent_process import ParentProcess

HEARTBEAT_SECONDS = 5
PONG_GRACE_SECONDS = 30
STEADY_SECONDS = 10
PAUSES = wait_exponential(0.25, max=30) + wait_random_exponential(0.25, max=30)
"""They double from half a second to a minute, and up to half of each is left out at random."""


class Parent(ParentProcess):
    def __init__(self) -> None:
        super().__init__()
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}

    def tell(self, kind: str, **facts: object) -> None:
        self.send(json.dumps({"kind": kind, **facts}).encode())

    async def ask(self, payload: bytes) -> dict[str, Any]:
        number = next(self._numbers)
        self._waiting[number] = asyncio.Future()
        self.tell("event", frame=number, payload=payload.decode(errors="replace"))
        return await self._waiting[number]

    async def hear_verdicts(self) -> None:
        while True:
            verdict = json.loads(await asyncio.to_thread(self.receive))
            self._waiting.pop(verdict["frame"]).set_result(verdict)


class Link:
    def __init__(self, parent: Parent, client: Any) -> None:
        self._parent = parent
        self._client = client
        self._heard_at = 0.0
        self._on_control = client._handle_control_frame
        client._handle_control_frame = self._control
        client._handle_data_frame = self._data

    async def keep(self) -> None:
        async for attempt in AsyncRetrying(wait=PAUSES, retry=retry_never):
            with attempt:
                try:
                    await self._client._connect()
                    if await self._hold() > STEADY_SECONDS:
                        attempt.retry_state.attempt_number = 1  # The pauses start again.
                    reason = "the socket closed or fell silent"
                except Exception as error:  # The SDK passes on whatever its own libraries raise.
                    reason = describe(error)
                self._parent.tell("lost", reason=reason)
                with suppress(Exception):
                    await self._client._disconnect()
                raise TryAgain

    async def _hold(self) -> float:
        """Return, with the connection's age, once it is closed or its pings go unanswered."""
        client = self._client
        began = self._heard_at = time.monotonic()
        self._parent.tell("connected")
        pings = asyncio.create_task(client._ping_loop())
        try:
            while client._conn and time.monotonic() - self._heard_at < client._ping_interval + PONG_GRACE_SECONDS:
                with suppress(TimeoutError):
                    await asyncio.wait_for(client._conn.wait_closed(), HEARTBEAT_SECONDS)
                    break
        finally:
            pings.cancel()
        return time.monotonic() - began

    async def _control(self, frame: Any) -> None:
        self._heard_at = time.monotonic()
        await self._on_control(frame)

    async def _data(self, frame: Any) -> None:
        began = self._heard_at = time.monotonic()
        headers, payload = {header.key: header.value for header in frame.headers}, frame.payload
        if (parts := int(headers.get("sum", 1))) > 1:
            payload = self._client._combine(headers["message_id"], parts, int(headers["seq"]), payload)
            if payload is None:
                return
        verdict = await self._parent.ask(payload)
        ack = {"code": verdict["code"]}
        if verdict["answer"] is not None:
            ack["data"] = base64.b64encode(json.dumps(verdict["answer"]).encode()).decode()
        frame.headers.add(key="biz_rt", value=str(round(1000 * (time.monotonic() - began))))
        frame.payload = json.dumps(ack).encode()
        try:
            await self._client._write_message(frame.SerializeToString())
        finally:
            self._parent.tell("acked", frame=verdict["frame"])


def describe(error: Exception) -> str:
    """Only Feishu's own words are quoted, since other errors may hold the socket's address."""
    if type(error).__module__.startswith("lark_oapi"):
        return re.sub(r"\S*(://|=)\S*", "…", str(error))[:200]
    return type(error).__name__


async def beat(parent: Parent) -> None:
    while True:
        parent.tell("alive")
        await asyncio.sleep(HEARTBEAT_SECONDS)


def import_client() -> Any:
    """The SDK's WebSocket client, without the 10,000 modules of its REST API, which take seconds to load.

    Two modules would import them: the package's `__init__`, and the event dispatcher, which `Link` replaces.
    """
    if package := find_spec("lark_oapi"):
        sys.modules[package.name] = module_from_spec(package)
    dispatcher = ModuleType("lark_oapi.event.dispatcher_handler")
    vars(dispatcher)["EventDispatcherHandler"] = object
    sys.modules[dispatcher.__name__] = dispatcher
    from lark_oapi.ws import client

    direct = client._ws_connect_kwargs
    client._ws_connect_kwargs = lambda headers: {**direct(headers), "proxy": True}
    return client.Client


def main() -> None:
    # The SDK adopts the current loop when it is imported.
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    parent = Parent()
    try:
        client = import_client()
        parent.tell("alive")
        given = json.loads(parent.receive())
        link = Link(parent, client(given["app_id"], given["secret"], domain=given["domain"], auto_reconnect=False))
        loop.run_until_complete(asyncio.gather(link.keep(), beat(parent), parent.hear_verdicts()))
    except Exception as error:  # Standard error goes nowhere, so this is the only trace.
        parent.tell("lost", reason=f"lark-oapi cannot run ({describe(error)}); reinstall Chaos's requirements")
    finally:
        os._exit(1)


if __name__ == "__main__":
    main()
