"""A message on any platform but OneBot, as AstrBot parsed it."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from astrbot.api import logger
from astrbot.api import message_components as parts
from astrbot.api.event import AstrMessageEvent

from . import discord
from .messages import MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS, Attachment, Chat, Mention, at_name, download_failure

_READ = parts.Plain | parts.At | parts.Reply | parts.Face | parts.Poke | parts.Image | parts.File
_UNREAD = {parts.Record: "voice", parts.Video: "video"}


def mentions_bot(event: AstrMessageEvent) -> bool:
    if event.get_platform_name() == "discord":
        return discord.mentions_bot(event.message_obj.raw_message, str(event.get_self_id()))
    return any(_names_bot(part, event) for part in event.get_messages())


def _names_bot(part: Any, event: AstrMessageEvent) -> bool:
    # The official QQ adapter sometimes puts its own name for the bot's id.
    return isinstance(part, parts.At) and str(part.qq) in (str(event.get_self_id()), "qq_official")


def chat_of(event: AstrMessageEvent) -> Chat:
    kind = "direct" if event.is_private_chat() else "group"
    # `unique_session` makes the event's own `session_id` name a person. The message's still names the chat.
    return Chat(event.get_platform_name(), event.get_platform_id(), kind, event.message_obj.session_id)


async def mention(event: AstrMessageEvent) -> Mention:
    own = event.get_messages()
    quotes = [part for part in own if isinstance(part, parts.Reply)]
    posts = [(own, True), *((quote.chain or (), str(quote.sender_id) == event.get_sender_id()) for quote in quotes)]
    brought = [(part, is_own) for post, is_own in posts for part in post]
    files = [(part, is_own) for part, is_own in brought if isinstance(part, parts.Image | parts.File)]
    unread = [_unread(part, is_own) for part, is_own in brought if not isinstance(part, _READ)]
    return replace(
        overheard(event),
        mentioned=True,
        sender_name=event.get_sender_name() or "",
        quote="\n\n".join(_as_typed(quote.message_str, event) for quote in quotes if quote.message_str),
        quote_is_own={str(quote.sender_id) for quote in quotes} == {event.get_sender_id()},
        attachments=[*await asyncio.gather(*(_attachment(index, *file) for index, file in enumerate(files))), *unread],
    )


def overheard(event: AstrMessageEvent) -> Mention:
    """As much of a message as may be overheard."""
    message = event.message_obj
    words = [
        part.text if isinstance(part, parts.Plain) else at_name(part.name or part.qq)
        for part in event.get_messages()
        if isinstance(part, parts.Plain | parts.At) and not _names_bot(part, event)
    ]
    return Mention(
        chat_of(event),
        message_id=str(message.message_id),
        sender_id=str(event.get_sender_id()),
        sender_name="",
        text=_as_typed(" ".join(words), event),
        # Some adapters count in milliseconds.
        timestamp=int(message.timestamp / 1000 if message.timestamp > 1e11 else message.timestamp),
        sender_is_bot=_is_from_bot(message.raw_message),
        mentioned=False,
    )


def _as_typed(text: str, event: AstrMessageEvent) -> str:
    if event.get_platform_name() == "discord":
        text = discord.with_names(text, event.message_obj.raw_message, str(event.get_self_id()))
    elif event.get_platform_name() == "telegram":  # Its adapter puts this before a reply to the bot.
        text = text.removeprefix("/ ")
    return text.strip()


def _is_from_bot(raw: Any) -> bool:
    for flag in ("author.bot", "effective_user.is_bot"):  # Discord's and Telegram's
        with suppress(AttributeError):
            return attrgetter(flag)(raw) is True
    return False


def _unread(part: Any, is_own: bool) -> Attachment:
    return Attachment.unread_as(_UNREAD.get(type(part), "unsupported"), is_own)


async def _attachment(index: int, part: Any, is_own: bool) -> Attachment:
    is_file = isinstance(part, parts.File)
    name = (part.name or "file") if is_file else f"image-{index + 1}"
    if index < MAX_ATTACHMENTS:
        try:
            path = Path(await asyncio.wait_for(part.get_file() if is_file else part.convert_to_file_path(), 30))
            if path.stat().st_size <= MAX_ATTACHMENT_BYTES:
                return Attachment(name, path.read_bytes(), is_own)
        except Exception as error:
            logger.warning(download_failure(error))
    return Attachment(name, None, is_own)
