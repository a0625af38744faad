"""Feishu's REST API.

It is called with aiohttp and not through the SDK, which holds the interpreter for seconds at import, fetches tokens
on the caller's loop, and neither retries nor tells a refusal from an outcome in doubt.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote, urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import orjson
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

from chaos.config.settings import Settings
from chaos.domain.attachments import MAX_ATTACHMENT_BYTES
from chaos.domain.bounded_json import bounded
from chaos.domain.errors import ChaosError
from chaos.domain.text import clip

log = logging.getLogger(__name__)

CALL_SECONDS = 15
PAUSES = (0.25, 0.5, 1.0)
LONGEST_PAUSE_SECONDS = 60

EXTERNAL_GROUP = 234009
NOT_PERMITTED = 230027
NO_SCOPE = 99991672
LASTING_REFUSALS = {
    230013: "the person is outside the app's availability; widen it and publish a version",
    230018: "the group's settings do not let the bot speak",
    230029: "the person has left their organisation",
    230035: "the bot is muted or blocked in this chat",
    230038: "a direct chat with someone from another organisation is not allowed",
    230053: "the person has stopped the bot's messages",
    232009: "the group has been dissolved",
}
"""The bot may not write to the chat, in any form, until a person changes something."""

_BAD_TOKEN = (99991661, 99991663)
_THROTTLED = (99991400, 230020)
_QUOTA_SPENT = 99991403
_STILL_SENDING = 230049
_MEANINGS = {
    **LASTING_REFUSALS,
    EXTERNAL_GROUP: "Feishu does not allow this in an external group",
    NOT_PERMITTED: "a permission is missing, or Feishu does not allow this in an external group",
    NO_SCOPE: "a permission is missing",
    _QUOTA_SPENT: "the organisation's monthly quota of API calls is spent",
}
_ABOUT_A_SCOPE = {
    NO_SCOPE: "the Feishu app lacks a permission; add it and publish a version",
    NOT_PERMITTED: "the Feishu app lacks a permission, or Feishu does not allow the call in an external group",
}


class FeishuError(ChaosError):
    """A call that did not succeed. Unless it is `in_doubt`, it surely had no effect."""

    def __init__(self, reason: str, code: int = 0) -> None:
        super().__init__(reason)
        self.code = code
        self.in_doubt = False


class RejectedError(FeishuError):
    """Feishu understood the call and said no."""


class CredentialsError(FeishuError):
    """Feishu gives the app no token."""


class UnavailableError(FeishuError):
    """The same call may succeed later."""

    def __init__(self, reason: str, code: int = 0, in_doubt: bool = False, wait: float = 0) -> None:
        super().__init__(reason, code)
        self.in_doubt = in_doubt
        self.wait = min(wait, LONGEST_PAUSE_SECONDS)


@dataclass(frozen=True)
class Credentials:
    domain: str
    app_id: str
    secret: str

    @classmethod
    def of(cls, settings: Settings) -> "Credentials":
        if not (settings.feishu_app_id and settings.feishu_app_secret):
            raise ChaosError(
                "Feishu needs FEISHU_APP_ID and FEISHU_APP_SECRET, from the app's credentials page in the developer "
                "console. Set both, or take feishu out of PLATFORMS."
            )
        return cls(settings.feishu_domain, settings.feishu_app_id, settings.feishu_app_secret.get_secret_value())

    @property
    def proxy(self) -> str | None:
        """The environment's proxy for this domain. Calls and the long connection both use it."""
        url = urlsplit(self.domain)
        return None if proxy_bypass(url.netloc) else getproxies().get(url.scheme)

    def __repr__(self) -> str:
        return f"Credentials({self.app_id})"


@dataclass(frozen=True)
class _Response:
    status: int
    headers: Mapping[str, str]
    content: bytes
    """Cut just past the size of the largest attachment."""

    def checked(self) -> dict[str, Any]:
        """The body, if it tells of success. An error may come with any HTTP status, 200 included."""
        body: Any = None
        with suppress(ValueError):
            body = orjson.loads(bounded(self.content.decode()))
        if not (isinstance(body, dict) and isinstance(body.get("code"), int)):
            body = {"code": -1, "msg": "not an answer of Feishu's API"}
        if (code := body["code"]) == 0:
            return dict(body)
        words = _MEANINGS.get(code) or clip(str(body.get("msg")), 200)
        reason = f"HTTP {self.status}, code {code}: {words}"
        if code in _THROTTLED or self.status == 429:
            reset = self.headers.get("x-ogw-ratelimit-reset", "")
            raise UnavailableError(reason, code, wait=int(reset) if reset.isdecimal() else 1)
        if code in (*_BAD_TOKEN, _QUOTA_SPENT):
            raise UnavailableError(reason, code)
        if code in (-1, _STILL_SENDING) or self.status >= 500:
            raise UnavailableError(reason, code, in_doubt=True)
        raise RejectedError(reason, code)


def path(*segments: str) -> str:
    return "/".join(quote(segment, safe="") for segment in segments)


def field(body: Any, *names: str) -> str:
    """A string that a successful answer must hold."""
    for name in names:
        body = body.get(name) if isinstance(body, dict) else None
    if not (body and isinstance(body, str)):
        raise UnavailableError(f"the answer has no {'.'.join(names)}")
    return body


def retrying(pauses: Sequence[float], is_passing: Callable[[BaseException], bool]) -> AsyncRetrying:
    """Try once more after each pause, and wait longer when Feishu asks for that."""
    planned = wait_chain(*map(wait_fixed, pauses))

    def wait(state: RetryCallState) -> float:
        error = state.outcome and state.outcome.exception()
        return max(planned(state), error.wait if isinstance(error, UnavailableError) else 0)

    stop = stop_after_attempt(len(pauses) + 1)
    return AsyncRetrying(retry=retry_if_exception(is_passing), stop=stop, wait=wait, reraise=True)


def _is_passing(error: BaseException) -> bool:
    return isinstance(error, UnavailableError) and error.code != _QUOTA_SPENT


class Api:
    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._token = ""
        self._token_until = 0.0
        self._renewing = asyncio.Lock()
        self._missing_scopes: set[str] = set()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=CALL_SECONDS), proxy=self._credentials.proxy)

    async def aclose(self) -> None:
        await self._session.close()

    async def call(self, method: str, route: str, body: object = None, *, scope: str = "", **query: str) -> Any:
        """The answer's body, after a few tries if need be. `scope` is the permission to log if the app lacks it."""
        return (await self._persist(method, route, body, query, scope)).checked()

    async def call_once(self, method: str, route: str, body: object, *, scope: str) -> Any:
        """For a call that cannot be repeated as it is."""
        return (await self._attempt(method, route, body, {}, scope)).checked()

    async def download(self, route: str, *, scope: str, **query: str) -> bytes:
        return (await self._persist("GET", route, None, query, scope, is_file=True)).content

    async def _persist(
        self, method: str, route: str, body: object, query: dict[str, str], scope: str, is_file: bool = False
    ) -> _Response:
        in_doubt = False

        async def attempt() -> _Response:
            nonlocal in_doubt
            try:
                return await self._attempt(method, route, body, query, scope, is_file)
            except FeishuError as error:
                in_doubt = error.in_doubt = in_doubt or error.in_doubt
                raise

        return await retrying(PAUSES, _is_passing)(attempt)

    async def _attempt(
        self, method: str, route: str, body: object, query: dict[str, str], scope: str, is_file: bool = False
    ) -> _Response:
        try:
            response = await self._exchange(method, route, body, query, await self._current_token())
            # A file that someone attached may itself be the JSON of an error.
            if not (is_file and response.status == 200):
                response.checked()
        except FeishuError as error:
            self._learn_from(error, scope)
            raise
        return response

    def _learn_from(self, error: FeishuError, scope: str) -> None:
        if error.code in _BAD_TOKEN:
            self._token_until = 0
        if error.code in _ABOUT_A_SCOPE and scope and scope not in self._missing_scopes:
            self._missing_scopes.add(scope)
            log.warning(_ABOUT_A_SCOPE[error.code], extra={"scope": scope})

    async def _current_token(self) -> str:
        async with self._renewing:
            if time.time() >= self._token_until:
                await self._renew_token()
            return self._token

    async def _renew_token(self) -> None:
        app = {"app_id": self._credentials.app_id, "app_secret": self._credentials.secret}
        try:
            body = (await self._exchange("POST", "auth/v3/tenant_access_token/internal", app, {}, "")).checked()
        except RejectedError as error:
            raise CredentialsError(str(error), error.code) from None
        except UnavailableError as error:
            error.in_doubt = False  # The call that needed the token was never made.
            raise
        self._token = field(body, "tenant_access_token")
        life = body["expire"] if isinstance(body.get("expire"), int) else 600
        self._token_until = time.time() + life * 0.9

    async def _exchange(self, method: str, route: str, body: object, query: dict[str, str], token: str) -> _Response:
        headers = {"Content-Type": "application/json; charset=utf-8"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        url, data = f"{self._credentials.domain}/open-apis/{route}", None if body is None else orjson.dumps(body)
        try:
            async with self._session.request(
                method, url, params=query, data=data, headers=headers, allow_redirects=False
            ) as response:
                content = bytearray()
                while len(content) <= MAX_ATTACHMENT_BYTES and (chunk := await response.content.readany()):
                    content += chunk
                return _Response(response.status, response.headers, bytes(content))
        except aiohttp.ClientConnectorError as error:
            raise UnavailableError(f"no connection ({type(error).__name__})") from None
        except (aiohttp.ClientError, TimeoutError) as error:
            raise UnavailableError(f"no answer ({type(error).__name__})", in_doubt=True) from None
