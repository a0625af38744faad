"""What a message says and brings, and whether it is meant for the bot."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

import orjson
from telegram import Document, MessageEntity, PhotoSize, User
from telegram import Message as Post
from telegram.error import TelegramError

from chaos.domain.attachments import MAX_ATTACHMENT_BYTES, read_attachment
from chaos.domain.messages import WORDLESS_QUOTE, Attachment, Chat, Message, has_words
from chaos.domain.text import Language, mention_of
from chaos.platforms.telegram.api import Api, reason
from chaos.platforms.telegram.places import Place
from chaos.platforms.telegram.posts import brings_something, is_by, quoted_by, sender_of, text_of, unread_in

log = logging.getLogger(__name__)

DOWNLOAD_SECONDS = 60


def message_of(post: Post, album: Sequence[Post], chat: Chat, bot: User) -> Message:
    """`album` has the posts whose files came with this one. A forward is someone else's words, and calls nobody."""
    sender_id, person = sender_of(post), None if post.sender_chat else post.from_user
    text, is_called = ("", False) if post.forward_origin else _words(post, bot)
    language = _language_of_app(person)
    if text.split()[:1] == ["/start"]:  # Telegram sends it when someone opens the bot's chat.
        text = "/帮助" if language == "zh" else "/help"
    quoted = post if post.forward_origin else quoted_by(post)
    is_own = bool(quoted and is_by(quoted, sender_id))
    is_called |= bool(quoted and quoted.from_user == bot)
    quote = post.quote.text if post.quote else _words(quoted, bot)[0] if quoted else ""
    files = [_file(each, sender_id) for each in (post, *album, quoted_by(post)) if each and brings_something(each)]
    return Message(
        chat,
        str(Place.of(post)),
        sender_id,
        person.first_name if person else "",
        text,
        post.date.timestamp(),
        quote=quote or (WORDLESS_QUOTE if (quoted or post.external_reply) and not is_own else ""),
        quote_is_own=is_own,
        attachments=tuple(attachment for attachment, _ in files),
        references=orjson.dumps([key for _, key in files]).decode() if any(key for _, key in files) else "",
        conversation_language=None if has_words(text + quote) else language,
        from_bot=bool(person and person.is_bot),
        mentioned=chat.type == "direct" or (is_called and not _is_for_another(post, bot)),
    )


def _language_of_app(person: User | None) -> Language | None:
    code = person.language_code if person else None
    return None if not code else "zh" if code.startswith("zh") else "en"


def _marked(post: Post) -> dict[MessageEntity, str]:
    return post.parse_entities() or post.parse_caption_entities()


def _addressee(marked: str) -> str:
    return marked.partition("@")[2].lower()


def _is_for_another(post: Post, bot: User) -> bool:
    commands = (text for each, text in _marked(post).items() if each.type == "bot_command" and each.offset == 0)
    return any(_addressee(each) not in ("", _addressee(bot.name)) for each in commands)


def _words(post: Post, bot: User) -> tuple[str, bool]:
    """The text without the bot's name, and whether that was in it. Offsets count UTF-16 units."""
    wide, pieces, position, is_called = text_of(post).encode("utf-16-le"), [], 0, False
    for entity, marked in sorted(_marked(post).items(), key=lambda each: each[0].offset):
        if entity.type in ("mention", "bot_command") and _addressee(marked) == _addressee(bot.name):
            marked, is_called = marked.partition("@")[0], True
        elif entity.user:
            marked, is_called = ("", True) if entity.user == bot else (mention_of(marked), is_called)
        elif entity.url:
            marked = f"{marked} ({entity.url})"
        else:
            continue
        pieces += [wide[2 * position : 2 * entity.offset].decode("utf-16-le"), marked]
        position = entity.offset + entity.length
    return "".join([*pieces, wide[2 * position :].decode("utf-16-le")]).strip(), is_called


def _file(post: Post, sender_id: str) -> tuple[Attachment, str]:
    """As unreadable, with the id by which it can be fetched, if it is worth fetching."""
    unread = unread_in(post)
    is_own = is_by(post, sender_id) and unread != "quote"
    file = max(post.photo, key=lambda size: (_fits(size), size.width), default=None) or post.document
    if not file or unread == "video":  # An animation is a `document` as well.
        return Attachment(unread or "", "unreadable", unfetched=unread, is_own=is_own), ""
    name = (file.file_name or "") if isinstance(file, Document) else f"image-{post.message_id}"
    return replace(read_attachment(name, None), is_own=is_own), file.file_id if _fits(file) else ""


def _fits(file: PhotoSize | Document) -> bool:
    return (file.file_size or 0) <= MAX_ATTACHMENT_BYTES


async def with_files(message: Message, api: Api) -> Message:
    """A file that cannot be fetched stays unreadable, and the rest goes on."""

    async def fetch(noted: Attachment, file_id: str) -> Attachment:
        if not file_id:
            return noted
        try:
            data = await asyncio.wait_for(api.download(file_id), DOWNLOAD_SECONDS)
        except (TelegramError, TimeoutError) as error:
            facts = {"chat": message.chat.address, "reason": reason(error)}
            log.warning("a picture or file could not be fetched from Telegram", extra=facts)
            return replace(noted, unfetched="failed")
        return replace(await asyncio.to_thread(read_attachment, noted.name, data), is_own=noted.is_own)

    if not message.references:
        return message
    fetched = await asyncio.gather(*map(fetch, message.attachments, orjson.loads(message.references)))
    return replace(message, attachments=tuple(fetched), references="")
