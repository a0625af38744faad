"""Each platform's one description: its settings, what it can do, and where its code is.

The descriptions are here and not beside the adapters, because the console and the commands read chats and settings
with no adapter loaded. Workflows ask what a chat can do, and never for its platform's name.
"""

from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

from pydantic import BaseModel, Field, model_validator

from chaos.domain.setting_values import Key, Port, Token, Url, WebSocketUrl, check_token


@dataclass(frozen=True)
class Capabilities:
    channel: str
    """The queue of the outbox from which its messages are sent. Two platforms may share one."""
    has_cards: bool = False
    """A request is one card with buttons, which changes in place."""
    has_threads: bool = False
    can_summon: bool = False
    """The development bot can be called in its groups."""
    shows_markdown: bool = False
    is_reachable: bool = True
    """Its people can be told something later."""
    is_local: bool = False
    """The operator speaks, and a command's own process does the work."""
    can_publish: bool = True
    """False in a trial, where all is shown as in any chat, but nothing said reaches the tracker or the maintainers."""


@dataclass(frozen=True)
class Description:
    name: str
    """As `PLATFORMS` and `templates/platforms/` have it."""
    capabilities: Capabilities
    adapter: str
    """The class that runs it. It is imported only when the platform is enabled."""
    ids: str = ""
    """The pattern of the ids in its addresses. Empty if no address starts with its name."""
    account_prefix: str = ""
    """Tells its own chats from those that the bridge brings from the same platform."""
    check: str = ""
    """The function that `doctor` calls with the settings."""
    is_check_free: bool = True
    """False if the check uses up a quota, so that `doctor` runs it only for an option of its own."""

    @property
    def channel(self) -> str:
        return self.capabilities.channel


BRIDGED = Capabilities("qq")
"""QQ, directly or through AstrBot, and each other platform that AstrBot brings."""


class Described(BaseModel):
    """A platform. Its fields are its settings."""

    description: ClassVar[Description]


class _Feishu(Described):
    description = Description(
        "feishu",
        Capabilities("feishu", has_cards=True, has_threads=True, can_summon=True, shows_markdown=True),
        adapter="chaos.platforms.feishu.adapter:Feishu",
        ids=r"o[cu]_[\w-]+",
        check="chaos.platforms.feishu.identity:check",
        is_check_free=False,
    )

    feishu_app_id: str | None = Field(None, description="The Feishu app.")
    feishu_app_secret: Key | None = Field(None, description="Its secret.")
    feishu_domain: Url = Field("https://open.feishu.cn", description="For Lark, `https://open.larksuite.com`.")
    feishu_bot_open_id: str | None = Field(None, description="The bot's own id, for when looking it up fails.")
    synergy_bot_open_id: Annotated[str, Field(pattern=r"^ou_[A-Za-z0-9_-]+$")] | None = Field(
        None, description="The development bot to summon. Unset, the summons is not offered."
    )


class _OneBot(Described):
    description = Description("onebot", BRIDGED, adapter="chaos.platforms.onebot.adapter:OneBot")

    onebot_host: str = Field("127.0.0.1", description="The address of the reverse WebSocket, which is at `/ws`.")
    onebot_port: Port = Field(18090, description="Its port.")
    onebot_token: Key | None = Field(
        None, description="The OneBot access token. Unset, one is generated and kept in `state/onebot_token`."
    )
    onebot_url: WebSocketUrl | None = Field(
        None, description="A forward WebSocket to dial instead, such as `ws://127.0.0.1:3001`."
    )
    onebot_pause_seconds: Annotated[float, Field(ge=0, le=60)] = Field(
        1, description="The pause between two messages in one chat."
    )
    onebot_direct_messages: bool = Field(False, description="Also answer private messages, which need no mention.")

    @model_validator(mode="after")
    def _check_onebot_token(self) -> Self:
        if self.onebot_token and not self.onebot_url:  # With ONEBOT_URL it is the other server's token.
            check_token(self.onebot_token, "ONEBOT_TOKEN")
        return self


class _Bridge(Described):
    description = Description("qq", BRIDGED, adapter="chaos.platforms.bridge.adapter:Bridge", ids=r"\d+")

    qq_bridge_host: str = Field("127.0.0.1", description="The address that the AstrBot plugin calls.")
    qq_bridge_port: Port = Field(18080, description="Its port.")
    qq_bridge_token: Token | None = Field(None, description="Its token. Unset, one is generated and kept in `state/`.")


class _Telegram(Described):
    description = Description(
        "telegram",
        Capabilities("telegram", has_cards=True),
        adapter="chaos.platforms.telegram.adapter:Telegram",
        ids=r"-?\d+(?:#\d+)?",  # AstrBot adds the topic.
        account_prefix="bot:",
        check="chaos.platforms.telegram.identity:check",
    )

    telegram_bot_token: Key | None = Field(None, description="The Telegram bot's token, from BotFather.")
    telegram_api_url: Url = Field("https://api.telegram.org", description="The Bot API's server, or a relay to it.")


class PlatformSettings(_Telegram, _Bridge, _OneBot, _Feishu):
    """Its bases are the list of platforms. Pydantic reads them from the last to the first."""


PLATFORMS = {
    base.description.name: base.description for base in PlatformSettings.__bases__[::-1] if issubclass(base, Described)
}

API, WEBHOOKS = "chaos.api", "chaos.webhooks"
"""The dot keeps them apart from every name that a client of the bridge may give its platform."""

OPERATOR = "operator"
"""The one person at the terminal."""

TRIAL = "trial"
"""The terminal's account for Try it, `once --chat` and the demo."""

_OTHER_WAYS_IN = {
    "terminal": Capabilities("terminal", shows_markdown=True, is_reachable=False, is_local=True),
    API: Capabilities("api", shows_markdown=True, is_reachable=False),
    WEBHOOKS: Capabilities("webhook", is_reachable=False),
}


def capabilities(platform: str, account: str = "") -> Capabilities:
    if (known := PLATFORMS.get(platform)) and account.startswith(known.account_prefix):
        return known.capabilities
    usual = _OTHER_WAYS_IN.get(platform, BRIDGED)
    return replace(usual, can_publish=False) if usual.is_local and account == TRIAL else usual
