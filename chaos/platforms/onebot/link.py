"""One WebSocket to a OneBot implementation: its events, and calls to it."""

import asyncio
import itertools
import logging
import re
import uuid
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any, Literal

from aiohttp import ClientWebSocketResponse, WSMsgType, web

from chaos.domain.errors import ChaosError
from chaos.platforms.onebot.segments import parse_frame

log = logging.getLogger(__name__)

MAX_FRAME_BYTES = 32 * 1024 * 1024
SMALL_FRAME_CHARACTERS = 100_000
"""Below this, handing the parsing to a thread costs more than the parsing."""
FRAMES_A_TURN = 16
"""Frames that have arrived are read without waiting, so a burst would otherwise keep the event loop to itself."""
PING_SECONDS = 30
LOOKUP_SECONDS = 5
SEND_SECONDS = 30
_WRONG_TOKEN = 1403
_MUTED_CODE = 120
"""QQ's code for a muted account, which Lagrange passes on."""
_MUTED_TEXT = re.compile(r'被禁言|\(code=120\)|"result": 120\b')
_BAD_CALL_CODES = 400, 404, 1400, 1404
_REFUSAL_TEXT = re.compile(r"发送消息失败 \(code=|^EventChecker Failed(?!.*(?:网络|超时|(?i:time[d ]*out)))", re.DOTALL)
"""How LLOneBot and NapCat say that QQ said no. They give every other error the same code."""

Json = dict[str, Any]
Outcome = Literal["sent", "muted", "refused", "unknown", "unanswered"]
"""Of one send. `muted` and `refused` mean that surely nothing was posted, and `unknown` is any other error."""


class WrongTokenError(ChaosError):
    """NapCat and LLOneBot accept the socket first, and then say so in a frame."""


class Link:
    def __init__(self, socket: web.WebSocketResponse | ClientWebSocketResponse) -> None:
        self._socket = socket
        self._calls: dict[str, asyncio.Future[Json]] = {}
        self._has_ended = False
        self._written = self._read = self._last_send = 0
        """Numbers of calls. The client reads them in order, so one answer shows that it has read all before."""

    async def events(self) -> AsyncGenerator[Json]:
        """Until the socket closes. Take each without waiting, since the answers to calls arrive the same way."""
        try:
            count = itertools.count(1)
            async for frame in self._socket:
                if next(count) % FRAMES_A_TURN == 0:
                    await asyncio.sleep(0)
                if frame.type == WSMsgType.ERROR:
                    log.warning("a OneBot connection broke", extra={"reason": str(frame.data)})
                elif (body := await _parsed(frame.data)) is None:
                    log.warning("a OneBot frame was ignored: it is malformed or has too many values")
                elif "post_type" in body:
                    yield body
                elif (call := self._calls.get(str(body.get("echo")))) and not call.done():
                    call.set_result(body)
                elif body.get("retcode") == _WRONG_TOKEN:
                    raise WrongTokenError("It refused the token, which must equal ONEBOT_TOKEN.")
        finally:
            self._has_ended = True
            for call in self._calls.values():
                if not call.done():
                    call.set_exception(ConnectionResetError())

    @property
    def is_open(self) -> bool:
        return not (self._has_ended or self._socket.closed)

    async def look_up(self, action: str, seconds: float = LOOKUP_SECONDS, **parameters: object) -> Any:
        """Something that Chaos can do without: None if it is refused or does not come."""
        try:
            answer = await self._call(action, parameters, seconds)
        except (TimeoutError, ConnectionError) as error:
            log.warning("a OneBot look-up got no answer", extra={"action": action, "reason": type(error).__name__})
            return None
        return answer.get("data") if answer.get("retcode") == 0 else None

    async def answers(self) -> bool:
        with suppress(TimeoutError, ConnectionError):
            return bool(await self._call("get_status", {}, LOOKUP_SECONDS))
        return False

    async def has_read_every_send(self) -> bool:
        return self._read >= self._last_send or await self.answers()

    async def send(self, action: str, parameters: Json) -> tuple[Outcome, str]:
        """The outcome, and the new message's id if the client gives one."""
        if not self.is_open:
            return "refused", ""
        self._last_send = self._written + 1
        try:
            answer = await self._call(action, parameters, SEND_SECONDS)
        except (TimeoutError, ConnectionError):
            return "unanswered", ""
        data = answer.get("data")
        message_id = data.get("message_id") if isinstance(data, dict) else None
        return outcome_of(answer), "" if message_id is None else str(message_id)

    async def _call(self, action: str, parameters: Json, seconds: float) -> Json:
        if not self.is_open:
            raise ConnectionResetError
        self._written += 1
        number, echo = self._written, uuid.uuid4().hex
        self._calls[echo] = asyncio.get_running_loop().create_future()
        try:
            async with asyncio.timeout(seconds):
                await self._socket.send_json({"action": action, "params": parameters, "echo": echo})
                answer = await self._calls[echo]
        finally:
            del self._calls[echo]
        self._read = max(self._read, number)
        return answer


def outcome_of(answer: Json) -> Outcome:
    """An error may follow a send that went out, so only a known refusal is one. Lagrange's `status` tells nothing."""
    if (code := answer.get("retcode")) == 0:
        return "sent"
    said = str(answer.get("message"))
    if code == _MUTED_CODE or _MUTED_TEXT.search(said):
        return "muted"
    return "refused" if code in _BAD_CALL_CODES or _REFUSAL_TEXT.search(said) else "unknown"


async def _parsed(data: str | bytes) -> Json | None:
    try:
        body = parse_frame(data) if len(data) < SMALL_FRAME_CHARACTERS else await asyncio.to_thread(parse_frame, data)
    except ValueError:
        return None
    return body if isinstance(body, dict) else None
