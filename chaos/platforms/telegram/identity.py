"""Who the bot is, and what keeps it from hearing."""

import asyncio
import logging
from contextlib import aclosing

from telegram import User
from telegram.error import Conflict, InvalidToken, TelegramError

from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.findings import Finding
from chaos.platforms.telegram.api import Api, reason

log = logging.getLogger(__name__)

_PRIVACY = Finding(
    "telegram",
    "warn",
    "privacy mode is on, so the bot gets no @-mentions in groups where it is not an administrator",
    "Send /setprivacy to BotFather and choose Disable. Then remove the bot from each group and add it again.",
)
_NO_GROUPS = Finding(
    "telegram", "warn", "the bot cannot be added to groups", "Send /setjoingroups to BotFather and choose Enable."
)
_WEBHOOK = Finding(
    "telegram",
    "fail",
    "the bot has a webhook, so Telegram gives Chaos no messages",
    "Give Chaos a bot of its own, or remove the webhook as docs/telegram.md shows.",
)


async def look_up(api: Api) -> User:
    bot = await api.bot.get_me()
    if not bot.can_read_all_group_messages:
        log.warning(f"Telegram's {_PRIVACY.detail}", extra={"fix": _PRIVACY.fix})
    return bot


def check(settings: Settings) -> list[Finding]:
    """For `doctor`. It blocks. It does not poll, which would interrupt a running `listen`."""

    async def ask() -> tuple[User, bool]:
        async with aclosing(Api(settings)) as api:
            return await api.bot.get_me(), bool((await api.bot.get_webhook_info()).url)

    try:
        bot, has_webhook = asyncio.run(ask())
    except TelegramError as error:
        raise ChaosError(explain(error)) from None
    faults = {_WEBHOOK: has_webhook, _PRIVACY: not bot.can_read_all_group_messages, _NO_GROUPS: not bot.can_join_groups}
    return [each for each, holds in faults.items() if holds] or [Finding("telegram", "ok", f"@{bot.username}")]


def explain(error: TelegramError) -> str:
    """Why a call failed, and the fix."""
    if isinstance(error, InvalidToken):
        return f"Telegram refused the token ({reason(error)}). Check TELEGRAM_BOT_TOKEN."
    if isinstance(error, Conflict):
        return (
            f"Another program receives this bot's messages ({reason(error)}). "
            "Stop it or remove its webhook, or give Chaos a bot of its own: see docs/telegram.md."
        )
    return f"Telegram did not answer: {reason(error)}. Check TELEGRAM_API_URL, and the network or HTTPS_PROXY."
