"""Who the bot is. Only a mention of its own open_id or app id wakes it in a group."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass

from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.findings import Finding
from chaos.domain.text import well_formed
from chaos.platforms.feishu.api import Api, Credentials, CredentialsError, FeishuError, RejectedError, field


@dataclass(frozen=True)
class Bot:
    open_id: str
    name: str


async def look_up(api: Api) -> Bot:
    body = await api.call("GET", "bot/v3/info")
    return Bot(field(body, "bot", "open_id"), well_formed(str(body["bot"].get("app_name") or "the bot")))


def check(settings: Settings) -> Finding:
    """For `doctor`. It blocks."""
    credentials = Credentials.of(settings)

    async def ask() -> Bot:
        async with aclosing(Api(credentials)) as api:
            return await look_up(api)

    try:
        bot = asyncio.run(ask())
    except FeishuError as error:
        raise ChaosError(explain(error, credentials.domain)) from None
    unused = settings.feishu_bot_open_id not in (None, bot.open_id)
    if settings.synergy_bot_open_id == bot.open_id:
        raise ChaosError("SYNERGY_BOT_OPEN_ID is Chaos's own open_id. Set it to the development bot's.")
    advice = "; FEISHU_BOT_OPEN_ID differs, so correct or unset it" if unused else ""
    return Finding("feishu", "ok", f"{bot.name} ({bot.open_id}){advice}")


def explain(error: FeishuError, domain: str) -> str:
    """Why a look-up failed, and the fix."""
    if isinstance(error, CredentialsError):
        return (
            f"{domain} refused the app's credentials ({error}). Check FEISHU_APP_ID and FEISHU_APP_SECRET; "
            "an app on Lark also needs FEISHU_DOMAIN."
        )
    if isinstance(error, RejectedError):
        return f"Feishu does not name the app's bot ({error}). Add the bot capability and publish a version."
    return f"Feishu did not answer at {domain}: {error}. Check FEISHU_DOMAIN and the network."
