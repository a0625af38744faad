"""Telegram's Bot API, through python-telegram-bot's client. Polling is Chaos's own, since it must commit first."""

import asyncio
import logging
import re
import warnings
from collections.abc import Awaitable
from datetime import timedelta
from typing import Any, TypeVar

import httpx
from telegram import Bot
from telegram.error import BadRequest, Forbidden, NetworkError, RetryAfter, TelegramError
from telegram.request import HTTPXRequest
from telegram.warnings import PTBUserWarning

from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.text import clip

log = logging.getLogger(__name__)

CALL_SECONDS = 30
COURTESY_SECONDS = 5

T = TypeVar("T")

_NEVER_LEFT = httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout, httpx.ProxyError


class Api:
    def __init__(self, settings: Settings) -> None:
        token, url = settings.secrets.get("TELEGRAM_BOT_TOKEN", ""), settings.telegram_api_url
        if not re.fullmatch(r"\d+:[\w-]+", token, re.ASCII):
            raise ChaosError(
                "Set TELEGRAM_BOT_TOKEN to the token that BotFather gave, which looks like 123456:ABC-def."
            )
        # The library's own log quotes whole answers, and its warnings are advice for programmers.
        logging.getLogger("telegram").setLevel(logging.CRITICAL + 1)
        warnings.filterwarnings("ignore", category=PTBUserWarning)
        self.account = f"bot:{token.partition(':')[0]}"
        self._http = HTTPXRequest(read_timeout=CALL_SECONDS, write_timeout=CALL_SECONDS)
        self.bot = Bot(token, f"{url}/bot", f"{url}/file/bot", self._http, self._http)

    async def updates(self, offset: int | None, seconds: int) -> list[dict[str, Any]]:
        """Unparsed, because `get_updates` gives none of them if one is malformed."""
        wanted = {"offset": offset, "timeout": seconds, "allowed_updates": ["message", "callback_query"]}
        return list(await self.bot.do_api_request("getUpdates", wanted, read_timeout=seconds + CALL_SECONDS))

    async def download(self, file_id: str) -> bytes:
        """Always over HTTP. The library's own download would read a local path, if the server named one."""
        return await self._http.retrieve((await self.bot.get_file(file_id)).file_path or "")

    async def aclose(self) -> None:
        await self._http.shutdown()


async def if_possible(call: Awaitable[T]) -> T | None:
    """For a call that nothing depends on."""
    try:
        return await asyncio.wait_for(call, COURTESY_SECONDS)
    except (TelegramError, TimeoutError) as error:
        log.info("a call to Telegram was given up", extra={"reason": reason(error)})
        return None


def reason(error: Exception) -> str:
    """Only Telegram's own words are quoted. The token is in every address, which others' errors may repeat."""
    if isinstance(error.__cause__, TelegramError):
        return "the answer was not from the Bot API"
    return type(error.__cause__).__name__ if error.__cause__ else clip(str(error), 200)


def is_in_doubt(error: TelegramError) -> bool:
    """Whether the call may have had its effect all the same."""
    is_unanswered = type(error) is TelegramError or (isinstance(error, NetworkError) and type(error) is not BadRequest)
    return is_unanswered and not isinstance(error.__cause__, _NEVER_LEFT)


def is_final(error: TelegramError) -> bool:
    """Telegram itself, and not a relay, has refused it."""
    return isinstance(error, BadRequest | Forbidden) and error.__cause__ is None


def pause_after(error: TelegramError) -> float:
    asked = error.retry_after if isinstance(error, RetryAfter) else 0
    return asked.total_seconds() if isinstance(asked, timedelta) else asked
