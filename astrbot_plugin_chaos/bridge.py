"""The client of Chaos's bridge."""

from dataclasses import asdict
from logging import Logger
from typing import Any
from urllib.parse import quote

import aiohttp

from .messages import Chat, Reply
from .options import Options

_POLL_SECONDS = 25
_OFFLINE_POLL_SECONDS = 5


class Unreachable(Exception):
    """Chaos did not take the call, and may take it later."""


class Bridge:
    def __init__(self, http: aiohttp.ClientSession, options: Options, log: Logger) -> None:
        self._http = http
        self._options = options
        self._log = log
        self._trouble = "not called yet"
        self._watched: frozenset[str] | None = None
        self._in_shadow: frozenset[str] = frozenset()

    def watches(self, chat: Chat) -> bool:
        """Only by Chaos's latest word, so that no group's talk is passed on unasked."""
        return chat.chat_type == "group" and chat.address in (self._watched or ())

    def shadows(self, chat: Chat) -> bool:
        """By Chaos's latest word, which holds while Chaos cannot be reached."""
        return chat.address in self._in_shadow

    async def submit(self, body: bytes) -> str:
        """Chaos's own status, or `full`, `too_large` or `rejected`."""
        status, answer = await self._call("POST", "/v1/messages", (202, 400, 413, 429), 60, data=body)
        if status == 202:
            return str(answer.get("status"))
        if status == 429:
            return "full"
        self._log.warning(f"Chaos turned a message down with HTTP {status}: {answer.get('reason')}")
        return "too_large" if status == 413 else "rejected"

    async def recall(self, chat: Chat, message_id: str) -> None:
        """A Chaos of an earlier release has no such route, and the mentions behind this recall must still go."""
        await self._call("POST", "/v1/recalls", (202, 400, 404), 10, json={**asdict(chat), "message_id": message_id})

    async def replies(self, is_offline: bool) -> list[Reply]:
        # After trouble, ask without waiting, so that the log says at once that it is over, and watching resumes.
        wait = 0 if self._watched is None else _POLL_SECONDS
        # While QQ is offline, ask often, so that Chaos soon hears that it is back.
        query = f"wait={min(wait, _OFFLINE_POLL_SECONDS)}&offline=1" if is_offline else f"wait={wait}"
        _, answer = await self._call("GET", f"/v1/outbox?{query}", (200,), _POLL_SECONDS + 15)
        self._watched = frozenset(answer.get("watched") or ())
        self._in_shadow = frozenset(answer.get("shadow") or ())
        return [Reply.of(item) for item in answer["items"]]

    async def acknowledge(self, reply_id: str, status: str) -> None:
        path = f"/v1/outbox/{quote(reply_id, safe='')}/ack"
        await self._call("POST", path, (200, 202, 204, 404), 10, json={"status": status})

    async def _call(
        self, method: str, path: str, expected: tuple[int, ...], seconds: float, **body: Any
    ) -> tuple[int, dict[str, Any]]:
        headers = {"Authorization": f"Bearer {self._options.token}", "Content-Type": "application/json"}
        timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=10)
        try:
            async with self._http.request(
                method, self._options.url + path, headers=headers, timeout=timeout, allow_redirects=False, **body
            ) as response:
                status = response.status
                # A proxy in between refuses in HTML.
                answer = await response.json() if response.content_type == "application/json" else {}
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            raise self._failed(f"no answer ({type(error).__name__}). Is `chaos listen` running there?") from error
        if status == 401:
            raise self._failed("the token was refused. Set the plugin's token to Chaos's QQ_BRIDGE_TOKEN.")
        if status not in expected:
            raise self._failed(f"HTTP {status}. {(answer or {}).get('reason', '')}")
        if self._trouble:
            self._trouble = ""
            self._log.info(f"Chaos: connected to {self._options.url}")
        return status, answer or {}

    def _failed(self, trouble: str) -> Unreachable:
        if trouble != self._trouble:
            self._log.warning(f"Chaos at {self._options.url}: {trouble} Mentions are kept and retried.")
        self._trouble, self._watched = trouble, None
        return Unreachable(trouble)
