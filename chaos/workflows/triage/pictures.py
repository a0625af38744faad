"""What a message's pictures add to it: their text, and how a report and a reply speak of that."""

import asyncio
import base64
from dataclasses import dataclass, replace
from functools import partial

from chaos.config.wording import Wording
from chaos.domain.messages import Attachment, Message
from chaos.domain.redaction.masking import Masker
from chaos.domain.redaction.recognised import GAP, excerpt, failure_in, lines_with_keys, without_keys
from chaos.domain.text import Language, shorten, well_formed
from chaos.services.recognition.recogniser import Recognised, Recogniser
from chaos.store.messages import KEPT_CHARACTERS_OF_A_FILE

_SHORTEST_TITLE = 24
"""In bytes. Fewer words, such as "报错了" or "what is this?", only point at the picture."""


@dataclass(frozen=True)
class PictureReader:
    """Gives a message the masked text of its pictures, and leaves of each picture only what a model may see."""

    recogniser: Recogniser | None
    """None without the `ocr` extra."""
    mask: Masker
    llm_images: bool | None

    async def read(self, message: Message) -> Message:
        if not message.images:
            return message
        results = iter(await self._recognised(message.images))

        def as_read(file: Attachment) -> Attachment:
            return self._as_read(file, next(results)) if file.kind == "image" and file.content else file

        return replace(message, attachments=await asyncio.to_thread(tuple, map(as_read, message.attachments)))

    async def _recognised(self, urls: list[str]) -> list[Recognised]:
        if self.recogniser is None:
            return [Recognised() for _ in urls]
        pictures = await asyncio.to_thread(lambda: [base64.b64decode(url.partition(",")[2]) for url in urls])
        return await self.recogniser.read(pictures, partial(lines_with_keys, mask=self.mask))

    def _as_read(self, file: Attachment, result: Recognised) -> Attachment:
        content = result.painted or (file.content if self.llm_images else "")
        return replace(file, content="" if self.llm_images is False else content, recognised=self._masked(result))

    def _masked(self, result: Recognised) -> str | None:
        text = without_keys(well_formed("\n".join(result.lines)), self.mask)
        if not result.is_whole:
            # The line above was not read, and may be the label that marks this one as a password.
            if not (rest := text.partition("\n")[2]):
                return None
            text = f"{GAP}\n{rest}"
        return shorten(text, KEPT_CHARACTERS_OF_A_FILE)


def picture_words(message: Message, wording: Wording, language: Language) -> list[str]:
    """For a report: what matters of each picture, marked as recognised."""
    return [f"{wording.render(f'issues/{language}/recognised')}\n{excerpt(text)}" for text in message.recognised]


def title_source(message: Message) -> str:
    """The text from which rules take a title."""
    if len(message.text.encode()) >= _SHORTEST_TITLE:
        return message.material
    return failure_in("\n".join(message.recognised)) or message.material


def attachment_notes(message: Message, wording: Wording, language: Language, saw_images: bool) -> tuple[str, ...]:
    return *_unread_note(message, wording, language, saw_images), *unreadable_notes(message, wording, language)


def _unread_note(message: Message, wording: Wording, language: Language, saw_images: bool) -> list[str]:
    """What to tell the sender of the pictures that no model saw and that were not read."""
    if message.has_pictures and not (saw_images or message.recognised):
        return [wording.say(language, "cannot_see_images")]
    unseen = (file for file in message.attachments if file.kind == "image" and not (saw_images and file.content))
    unread = sum(file.recognised is None for file in unseen)
    return [wording.say(language, "pictures_unread", count=unread)] if unread else []


def unreadable_notes(message: Message, wording: Wording, language: Language) -> list[str]:
    """Why attachments could not be opened at all. Each reason is given once."""
    files = [file for file in message.attachments if file.kind == "unreadable"]
    reasons = dict.fromkeys(file.unfetched for file in files if file.unfetched)
    notes = [wording.say(language, f"unfetched_{reason}") for reason in reasons]
    if names := [file.name for file in files if not file.unfetched]:
        notes.append(wording.say(language, "cannot_read_files", names=names))
    partly_read = (file for file in message.attachments if file.left_out)
    return notes + [wording.say(language, "members_left_out", file=file) for file in partly_read]
