"""What a message says and brings, as far as that can be read with no look-up."""

import base64
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from chaos.domain.attachments import MAX_ATTACHMENTS, read_attachment
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, WORDLESS_QUOTE, Attachment, Message, Unfetched
from chaos.domain.redaction.masking import shorten_masked
from chaos.domain.text import clip, mention_of
from chaos.platforms.onebot.cards import card_text
from chaos.platforms.onebot.segments import MessageEvent, Said, Segment, forwarded

MAX_DEPTH = 5
"""Of forwards inside forwards."""
_WORDS = ("text", "markdown", "at", "reply")
_GESTURES = ("face", "mface", "dice", "rps", "poke", "shake", "keyboard")
_STICKER_SUBTYPES = ("1", "2", "3", "7")
"""Saved, popular, from a sticker battle, and suggested. Any other picture may be a screenshot."""
_UNREAD: dict[str, Unfetched] = {"record": "voice", "video": "video", "forward": "quote"}


class File(BaseModel):
    place: int
    """Among the message's attachments."""
    url: str = ""
    id: str = ""


class References(BaseModel):
    """What is still to be fetched. It is stored with the message, so a restart loses none of it."""

    quotes: list[str] = []
    forwards: list[str] = []
    files: list[File] = []
    authors: set[str] = set()
    """Of all that is quoted and forwarded so far."""


class Content:
    """Collects the quotes and attachments of one message."""

    def __init__(self, message: Message) -> None:
        self._message = message
        self._quotes = [message.quote]
        self.attachments = list(message.attachments)
        self._unread = {(file.unfetched, file.is_own) for file in message.attachments}
        self.references = References.model_validate_json(message.references or "{}")

    def message(self) -> Message:
        references, attachments = self.references, self.attachments
        kept, rest = attachments[:MAX_ATTACHMENTS], attachments[MAX_ATTACHMENTS:]
        if names := ", ".join(file.name for file in rest if not file.unfetched):
            # One more place names the rest, so that the person hears of them.
            attachments = [*kept, *(file for file in rest if file.unfetched), read_attachment(names, None)]
        quote = shorten_masked("\n\n".join(filter(None, self._quotes)), MAX_MESSAGE_CHARACTERS)
        has_gap = any(file.unfetched and not file.is_own for file in attachments)
        is_whole = not (references.quotes or references.forwards or references.files)
        return replace(
            self._message,
            quote=quote or WORDLESS_QUOTE * has_gap,
            quote_is_own=references.authors == {self._message.sender_id},
            attachments=tuple(attachments),
            references="" if is_whole else references.model_dump_json(),
        )

    def add_quote(self, said: Said) -> None:
        self.references.authors.add(said.author)
        self._quotes += [words(said.segments, self._message.chat.account), self._brought(said, said.author, 0)]

    def add_forward(self, messages: Sequence[Said]) -> None:
        self._quotes.append(self._transcript(messages, 1))

    def add_unreadable(self) -> None:
        self.references.authors.add("")
        self._note_unread("quote", is_own=False)

    def add_own(self, event: MessageEvent) -> None:
        self.references.quotes += event.quoted_ids[:1]
        self._quotes.append(self._brought(event, event.user_id, 0))

    def _brought(self, said: Said, author: str, depth: int) -> str:
        """Note all that is not words or a gesture. The result is the text of cards, and of forwards that came whole."""
        texts, is_own = [], author == self._message.sender_id
        for segment in said.segments:
            if segment.type in _WORDS or _is_gesture(segment):
                continue
            if segment.type in ("image", "file"):
                self._attach(segment, is_own)
            elif segment.type == "forward" and depth < MAX_DEPTH:
                if isinstance(nodes := (segment.data or {}).get("content"), list) and nodes:
                    texts.append(self._transcript(forwarded(nodes), depth + 1))
                else:
                    self.references.forwards.append(segment.get("id"))
            elif card := card_text(segment):
                self.references.authors.add(author)
                texts.append(card)
            else:
                self._note_unread(_UNREAD.get(segment.type, "unsupported"), is_own)
        return "\n".join(texts)

    def _transcript(self, messages: Sequence[Said], depth: int) -> str:
        self.references.authors.update(said.author for said in messages)
        lines = []
        for said in messages:
            texts = words(said.segments, self._message.chat.account), self._brought(said, said.author, depth)
            if text := "\n".join(filter(None, texts)):
                lines.append(f"{said.name}: {text}")
        return "\n".join(lines)

    def _note_unread(self, reason: Unfetched, is_own: bool) -> None:
        """Once for each reason, so that a forward full of voice messages leaves room for its log."""
        if (reason, is_own) not in self._unread:
            self._unread.add((reason, is_own))
            self.attachments.append(Attachment(reason, "unreadable", unfetched=reason, is_own=is_own))

    def _attach(self, segment: Segment, is_own: bool) -> None:
        """Never from a path: one in a message names nothing on this machine that its sender may read."""
        place, source, data = len(self.attachments), segment.get("url", "file"), None
        is_file = segment.type == "file"
        name = segment.get("file_name", "name", "file") if is_file else f"image-{place + 1}"
        if place < MAX_ATTACHMENTS:
            if source.startswith("base64://"):
                data = _decoded(source.removeprefix("base64://"))
            elif source.startswith(("http://", "https://")):
                self.references.files.append(File(place=place, url=source))
            elif is_file:
                self.references.files.append(File(place=place, id=segment.get("file_id", "id")))
        attachment = read_attachment("" if name.startswith("base64://") else name, data)
        self.attachments.append(replace(attachment, is_own=is_own))


def _decoded(text: str) -> bytes | None:
    try:
        return base64.b64decode(text)
    except ValueError:
        return None


def words(segments: Sequence[Segment], bot: str) -> str:
    return "".join(_word(segment, bot) for segment in segments).strip()


def _word(segment: Segment, bot: str) -> str:
    if segment.type == "at":
        return " " if segment.get("qq") == bot else f"{mention_of(segment.get('name', 'qq'))} "
    if segment.type in ("text", "markdown"):
        return segment.get("text", "content")
    return ""


def _is_gesture(segment: Segment) -> bool:
    """NapCat gives a sticker of the shop as a picture, and all three clients so give one that the sender saved."""
    is_sticker = segment.get("emoji_id") != "" or segment.get("sub_type", "subType") in _STICKER_SUBTYPES
    return segment.type in _GESTURES or (segment.type == "image" and is_sticker)


def overheard(event: MessageEvent) -> Message:
    """Its own words alone: no name, no quote and no file."""
    text = words(event.segments, event.self_id)
    return Message(event.chat, event.message_id, event.user_id, "", text, event.time, mentioned=False)


def mention(event: MessageEvent) -> Message:
    name, quoted_id = clip(event.name, 100), next(iter(event.quoted_ids), "")
    content = Content(replace(overheard(event), mentioned=True, sender_name=name, quoted_id=quoted_id))
    content.add_own(event)
    return content.message()
