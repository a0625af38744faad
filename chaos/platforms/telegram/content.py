"""What a message says and brings, and whether it is meant for the bot."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

import orjson

from chaos.domain.attachments import MAX_ATTACHMENT_BYTES, read_attachment
from chaos.domain.messages import Attachment, Chat, Message
from chaos.domain.text import mention_of, well_formed
from chaos.platforms.telegram.api import Api, TelegramError
from chaos.platforms.telegram.places import Place
from chaos.platforms.telegram.updates import Entity, File, Post, User

log = logging.getLogger(__name__)

DOWNLOAD_SECONDS = 60

_GAP = "[…]"
"""Stands for another's post that has no text, so that a "yes" to that post confirms no draft."""


def message_of(post: Post, album: Sequence[Post], chat: Chat, bot: User) -> Message:
    """`album` has the posts whose files came with this one. A forward is someone else's words, and calls nobody."""
    text, is_called = ("", False) if post.forward_origin else _words(post, bot)
    if text.split()[:1] == ["/start"]:  # Telegram sends it when someone opens the bot's chat.
        text = "/帮助" if post.user.language_code.startswith("zh") else "/help"
    quoted = post if post.forward_origin else post.quoted
    is_own = bool(quoted and quoted.is_by(post.sender_id))
    is_called |= bool(quoted and quoted.user.id == bot.id)
    quote = post.excerpt or (_words(quoted, bot)[0] if quoted else "")
    posts = [post, *album, *filter(None, [post.quoted])]
    files = [_file(each, post.sender_id) for each in posts if each.photo or each.document or each.unread]
    return Message(
        chat,
        str(Place.of(post)),
        post.sender_id,
        "" if post.sender_chat else post.user.first_name,
        text,
        post.date,
        quote=quote or (_GAP if (quoted or post.external_reply) and not is_own else ""),
        quote_is_own=is_own,
        attachments=tuple(attachment for attachment, _ in files),
        references=orjson.dumps([key for _, key in files]).decode() if any(key for _, key in files) else "",
        from_bot=post.user.is_bot and not post.sender_chat,
        mentioned=chat.type == "direct" or (is_called and not _is_for_another(post, bot)),
    )


def _is_for_another(post: Post, bot: User) -> bool:
    commands = (each for each in post.entities if each.type == "bot_command" and each.offset == 0)
    return any(_addressee(post, each) not in ("", bot.username.lower()) for each in commands)


def _cut(text: str, start: int, end: int | None = None) -> str:
    return text.encode("utf-16-le")[2 * start : end and 2 * end].decode("utf-16-le", "replace")


def _addressee(post: Post, entity: Entity) -> str:
    return _cut(post.text, entity.offset, entity.offset + entity.length).partition("@")[2].lower()


def _words(post: Post, bot: User) -> tuple[str, bool]:
    """The text without the bot's name, and whether that was in it."""
    pieces, position, is_called = [], 0, False
    for entity in sorted(post.entities, key=lambda each: each.offset):
        marked = _cut(post.text, entity.offset, entity.offset + entity.length)
        if entity.type in ("mention", "bot_command") and _addressee(post, entity) == bot.username.lower():
            marked, is_called = marked.partition("@")[0], True
        elif entity.user:
            marked, is_called = ("", True) if entity.user.id == bot.id else (mention_of(marked), is_called)
        elif entity.url:
            marked = f"{marked} ({entity.url})"
        else:
            continue
        pieces += [_cut(post.text, position, entity.offset), marked]
        position = entity.offset + entity.length
    return well_formed("".join([*pieces, _cut(post.text, position)])).strip(), is_called


def _file(post: Post, sender_id: str) -> tuple[Attachment, str]:
    """As unreadable, with the id by which it can be fetched, if it is worth fetching."""
    is_own = post.is_by(sender_id) and post.unread != "quote"
    file = max(post.photo, key=lambda size: (_fits(size), size.width), default=post.document)
    if not file or post.video:  # An animation is a `document` as well.
        return Attachment(post.unread or "", "unreadable", unfetched=post.unread, is_own=is_own), ""
    noted = read_attachment(f"image-{post.message_id}" if post.photo else file.file_name, None)
    return replace(noted, is_own=is_own), file.file_id if _fits(file) else ""


def _fits(file: File) -> bool:
    return file.file_size <= MAX_ATTACHMENT_BYTES


async def with_files(message: Message, api: Api) -> Message:
    """A file that cannot be fetched stays unreadable, and the rest goes on."""

    async def fetch(noted: Attachment, file_id: str) -> Attachment:
        if not file_id:
            return noted
        try:
            data = await asyncio.wait_for(api.download(file_id), DOWNLOAD_SECONDS)
        except (TelegramError, TimeoutError) as error:
            facts = {"chat": message.chat.address, "reason": repr(error)}
            log.warning("a picture or file could not be fetched from Telegram", extra=facts)
            return replace(noted, unfetched="failed")
        return replace(await asyncio.to_thread(read_attachment, noted.name, data), is_own=noted.is_own)

    if not message.references:
        return message
    fetched = await asyncio.gather(*map(fetch, message.attachments, orjson.loads(message.references)))
    return replace(message, attachments=tuple(fetched), references="")
