"""Telegram's Bot API.

It is called with httpx alone. python-telegram-bot would hold back httpx's version, and aiogram pydantic's. The token
is in every address, so no error here quotes one.
"""

import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

import httpx
import orjson
from pydantic import AliasPath, BaseModel, Field, ValidationError

from chaos.config.settings import Settings
from chaos.domain.attachments import MAX_ATTACHMENT_BYTES
from chaos.domain.errors import ChaosError
from chaos.domain.text import clip

log = logging.getLogger(__name__)

CALL_SECONDS = 30
COURTESY_SECONDS = 5

_JSON = "application/json"


class _Answer(BaseModel):
    ok: bool
    result: Any = None
    error_code: int = 0
    description: str = ""
    retry_after: int = Field(0, validation_alias=AliasPath("parameters", "retry_after"))
    upgraded_to: int = Field(0, validation_alias=AliasPath("parameters", "migrate_to_chat_id"))


class TelegramError(ChaosError):
    """A call that did not succeed. Unless it is `in_doubt`, it surely had no effect."""

    def __init__(self, answer: _Answer, in_doubt: bool) -> None:
        super().__init__(clip(answer.description, 200))
        self.in_doubt = in_doubt
        self.code = answer.error_code
        """0 when the answer was not Telegram's own."""
        self.retry_after = answer.retry_after
        self.upgraded_to = answer.upgraded_to


def _unanswered(reason: str, in_doubt: bool) -> TelegramError:
    return TelegramError(_Answer(ok=False, description=reason), in_doubt)


class Api:
    def __init__(self, settings: Settings) -> None:
        self._token = settings.secrets.get("TELEGRAM_BOT_TOKEN", "")
        if not re.fullmatch(r"\d+:[\w-]+", self._token, re.ASCII):
            raise ChaosError(
                "Set TELEGRAM_BOT_TOKEN to the token that BotFather gave, which looks like 123456:ABC-def."
            )
        self.account = f"bot:{self._token.partition(':')[0]}"
        self._http = httpx.AsyncClient(base_url=settings.telegram_api_url, timeout=CALL_SECONDS)

    async def call(
        self,
        method: str,
        seconds: float = CALL_SECONDS,
        on_leaving: Callable[[], Awaitable[None]] | None = None,
        /,
        **parameters: object,
    ) -> Any:
        """`on_leaving` is awaited at the last moment, once the connection stands. A parameter of None is left out."""
        data, has_left = orjson.dumps({name: value for name, value in parameters.items() if value is not None}), False

        async def body() -> AsyncIterator[bytes]:
            nonlocal has_left
            if on_leaving:
                await on_leaving()
            has_left = True
            yield data

        route, headers = f"/bot{self._token}/{method}", {"Content-Type": _JSON, "Content-Length": str(len(data))}
        try:
            response = await self._http.post(route, content=body(), headers=headers, timeout=seconds)
            answer = _Answer.model_validate_json(response.content)
        except httpx.HTTPError as error:
            raise _unanswered(type(error).__name__, in_doubt=has_left) from None
        except ValidationError:
            reason = f"HTTP {response.status_code}, and not from the Bot API"
            raise _unanswered(reason, response.is_success or response.is_server_error) from None
        if not answer.ok:
            raise TelegramError(answer, in_doubt=answer.error_code >= 500)
        return answer.result

    async def try_to(self, method: str, /, **parameters: object) -> Any:
        """For a call that nothing depends on. It gives None if that fails."""
        try:
            return await self.call(method, COURTESY_SECONDS, **parameters)
        except TelegramError as error:
            log.info("a call to Telegram was given up", extra={"method": method, "reason": str(error)})
            return None

    async def download(self, file_id: str) -> bytes | None:
        """None when it is too large."""
        path, data = (await self.call("getFile", file_id=file_id)).get("file_path"), bytearray()
        try:
            async with self._http.stream("GET", f"/file/bot{self._token}/{path}") as response:
                async for chunk in response.raise_for_status().aiter_bytes():
                    data += chunk
                    if len(data) > MAX_ATTACHMENT_BYTES:
                        return None
        except httpx.HTTPError as error:
            raise _unanswered(type(error).__name__, in_doubt=False) from None
        return bytes(data)

    async def aclose(self) -> None:
        await self._http.aclose()
