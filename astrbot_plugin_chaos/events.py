"""What OneBot's notices say of mutes and recalls."""

import asyncio
import math
from contextlib import suppress

from .messages import Chat
from .onebot import Call
from .relay import Relay
from .segments import Json

_ROLE_SECONDS = 10
_EVERYONE = "0"


async def take_notice(event: Json, relay: Relay, call: Call) -> None:
    account, group, user = str(event["self_id"]), str(event.get("group_id")), str(event.get("user_id") or _EVERYONE)
    match event["notice_type"]:
        case "group_recall":
            relay.recall(Chat("qq", account, "group", group), str(event["message_id"]))
        case "friend_recall":
            relay.recall(Chat("qq", account, "direct", user), str(event["message_id"]))
        case "group_ban" if user in (account, _EVERYONE):
            chat, is_whole = Chat("qq", account, "group", group), user == _EVERYONE
            seconds = float(event.get("duration") or 0)
            if event.get("sub_type") != "lift_ban":
                # A whole group's mute has no end, which the clients give as -1 or 0.
                relay.mute(chat, is_whole, seconds if seconds > 0 else math.inf)
            if event.get("sub_type") == "lift_ban" or (is_whole and await _is_admin(event, call)):
                relay.mute(chat, is_whole, 0)


async def _is_admin(event: Json, call: Call) -> bool:
    """An admin may still speak when the whole group is muted. With no answer, the account counts as none."""
    where = {"self_id": event["self_id"], "group_id": event["group_id"], "user_id": event["self_id"]}
    with suppress(Exception):
        async with asyncio.timeout(_ROLE_SECONDS):
            return (await call("get_group_member_info", no_cache=True, **where))["role"] in ("admin", "owner")
    return False
