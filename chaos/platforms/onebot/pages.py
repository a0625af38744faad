"""Read a chat's history backwards, a page at a time, in a way that suits all three clients."""

from collections.abc import Callable
from contextlib import suppress

from chaos.domain.messages import Chat
from chaos.platforms.onebot.link import Json, Link
from chaos.platforms.onebot.segments import MessageEvent, as_number

MOST_MESSAGES = 200
PAGE_SIZES = 16, 4, 2, 1
"""A page is small because NapCat remembers only 5,000 ids, and each message that it lists takes one. After an error
or a timeout the next size is tried: Lagrange fails a page that is longer than the group, or whose sender has left."""
PAGE_SECONDS = 10
"""Longer than for other look-ups: NapCat resolves the quotes, forwards and pictures of each message."""


class Listed(MessageEvent):
    message_seq: int | str | None = None
    is_blank: bool
    """NapCat lists a recalled message under its id, with nothing in it."""


async def read_back(link: Link, chat: Chat, is_enough: Callable[[list[Listed]], bool]) -> list[Listed]:
    """A chat's latest messages, oldest first, until they are enough or the client gives no more."""
    events = await _page(link, chat, None)
    while events and len(events) < MOST_MESSAGES and not is_enough(events):
        known = {event.message_id for event in events}
        if not (earlier := [event for event in await _page(link, chat, events[0]) if event.message_id not in known]):
            break
        events = earlier + events
    return events


async def _page(link: Link, chat: Chat, last: Listed | None) -> list[Listed]:
    """The page that ends with `last`, or else the latest one. It is empty if no size works."""
    is_group = chat.type == "group"
    action, target = ("get_group_msg_history", "group_id") if is_group else ("get_friend_msg_history", "user_id")
    where: Json = {target: as_number(chat.id)}
    if last:  # Lagrange goes by the id, and the others by `message_seq`. NapCat would page forwards without the flag.
        where |= {"message_id": as_number(last.message_id), "message_seq": last.message_seq, "reverseOrder": True}
    for count in PAGE_SIZES:
        found = await link.look_up(action, PAGE_SECONDS, count=count, **where) if link.is_open else None
        if isinstance(found, dict) and (page := _parsed(found.get("messages"), chat)):
            # LLOneBot takes the flag to mean newest first. Times are whole seconds, so they may not show that.
            is_reversed = page[0].message_id == last.message_id if last else page[0].time > page[-1].time
            return page[::-1] if is_reversed else page
    return []


def _parsed(messages: object, chat: Chat) -> list[Listed]:
    where = {"self_id": chat.account, "message_type": chat.type, "group_id": chat.id}
    events = []
    for message in messages if isinstance(messages, list) else ():
        with suppress(ValueError):
            if isinstance(message, dict) and message.get("time"):
                events.append(
                    Listed.model_validate({**message, **where, "is_blank": message.get("message") in ([], "")})
                )
    return events
