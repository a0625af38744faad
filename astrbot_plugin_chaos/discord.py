"""Discord's mentions, of which AstrBot's adapter makes no `At`. They are read from the message that Pycord gives."""

import re
from typing import Any

from .messages import at_name

_MENTION = re.compile(r"<@[!&]?(\d+)>")
_CALL = re.compile(r"@(?=everyone|here)|(?<=<)@(?=[!&]?\d)")


def _bots_ids(message: Any, bot: str) -> set[str]:
    """Its own, and that of the role which Discord made for it and offers under the same name."""
    roles = getattr(message, "role_mentions", ())
    return {bot, *(str(role.id) for role in roles if role.tags and str(role.tags.bot_id) == bot)}


def mentions_bot(message: Any, bot: str) -> bool:
    """By its text: Discord also lists the bot as mentioned in a reply to it. A slash command has no text."""
    named = {found[1] for found in _MENTION.finditer(getattr(message, "content", ""))}
    return not named.isdisjoint(_bots_ids(message, bot))


def with_names(text: str, message: Any, bot: str) -> str:
    """Without the mentions of the bot, and with a name for each other."""
    names = {str(user.id): user.display_name for user in getattr(message, "mentions", ())}
    names |= {str(role.id): role.name for role in getattr(message, "role_mentions", ())}
    own = _bots_ids(message, bot)
    return _MENTION.sub(lambda found: "" if found[1] in own else at_name(names.get(found[1], found[1])) + " ", text)


def inert(text: str) -> str:
    """Discord would call whoever a text names, everyone too. A zero-width space after the @ keeps it text."""
    return _CALL.sub("@\u200b", text)
