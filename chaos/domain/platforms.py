"""What each platform can do. Workflows ask this, and never a platform's name.

It is a table and not a part of each adapter, because the console and the commands read chats with no adapter running.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Capabilities:
    channel: str
    """The queue of the outbox from which its messages are sent."""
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


BRIDGED = Capabilities("qq")
"""QQ, directly or through AstrBot, and each other platform that AstrBot brings."""

API, WEBHOOKS = "chaos.api", "chaos.webhooks"
"""The dot keeps them apart from every name that a client of the bridge may give its platform."""

OPERATOR = "operator"
"""The one person at the terminal."""

TRIAL = "trial"
"""The terminal's account for Try it, `once --chat` and the demo."""

OWN_PLATFORMS = {
    "feishu": Capabilities("feishu", has_cards=True, has_threads=True, can_summon=True, shows_markdown=True),
    "terminal": Capabilities("terminal", shows_markdown=True, is_reachable=False, is_local=True),
    API: Capabilities("api", shows_markdown=True, is_reachable=False),
    WEBHOOKS: Capabilities("webhook", is_reachable=False),
}


def capabilities(platform: str, account: str = "") -> Capabilities:
    usual = OWN_PLATFORMS.get(platform, BRIDGED)
    return replace(usual, can_publish=False) if usual.is_local and account == TRIAL else usual
