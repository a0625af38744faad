"""The client of Chaos's bridge."""

from logging import Logger
from typing import Any
from urllib.parse import quote

import aiohttp

from .messages import Reply
from .options import Options

_POLL_SECONDS = 25


class Unreachable(Exception):
    """Chaos did not take the call, and may take it later."""


class Bridge:
    def __init__(self, http: aiohttp.ClientSession, options: Options, log: Logger) -> None:
        self._http = http
        self._options = options
        self._log = log
        self._trouble = "not called yet"

    async def submit(self, body: bytes) -> str:
        """Chaos's own status, or `full`, `too_large` or `rejected`."""
        status, answer = await self._call("POST", "/v1/messages", (202, 400, 413, 429), 60, data=body)
        if status == 202:
            return str(answer.get("status"))
        if status == 429:
            return "full"
        self._log.warning(f"Chaos turned a message down with HTTP {status}: {answer.get('reason')}")
        return "too_large" if status == 413 else "rejected"

    async def replies(self) -> list[Reply]:
        # After trouble, ask without waiting, so that the log says at once that it is over.
        wait = 0 if self._trouble else _POLL_SECONDS
        _, answer = await self._call("GET", f"/v1/outbox?wait={wait}", (200,), _POLL_SECONDS + 15)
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
        self._trouble = trouble
        return Unreachable(trouble)
