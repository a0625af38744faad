"""Who said what, and where."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from chaos.domain.errors import ChaosError
from chaos.domain.text import Language, language_of, well_formed

MAX_MESSAGE_CHARACTERS = 200_000

OWN_PLATFORMS = ("feishu", "terminal")

ChatType = Literal["group", "direct"]


def _digest(*parts: str) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Chat:
    platform: str
    account: str
    type: ChatType
    id: str

    @cached_property
    def key(self) -> str:
        """The chat's name in the database and on disk. It is safe as a folder name and does not reveal the id."""
        return f"{self.platform}-{self.type}-{_digest(self.platform, self.account, self.type, self.id)}"

    @property
    def address(self) -> str:
        """As settings name it."""
        return f"{self.platform}:{self.id}"

    @property
    def channel(self) -> str:
        """The adapter that serves the chat. The QQ bridge serves all of AstrBot's platforms."""
        return self.platform if self.platform in OWN_PLATFORMS else "qq"


@dataclass(frozen=True)
class Attachment:
    name: str
    kind: Literal["text", "image", "unreadable"]
    content: str = ""
    """A text file's text, or an image as a `data:` URL."""


@dataclass(frozen=True)
class Message:
    chat: Chat
    id: str
    sender_id: str
    sender_name: str
    text: str
    sent_at: float
    thread: str = ""
    quote: str = ""
    """What the sender quoted or forwarded."""
    context: str = ""
    """What others said in the thread. It informs the answer and is never published."""
    attachments: tuple[Attachment, ...] = ()
    from_bot: bool = False
    references: str = ""
    """The platform's own pointers to what is still to be fetched: ids and file keys, never text."""

    @property
    def sender(self) -> str:
        """As settings name a person."""
        return f"{self.chat.platform}:{self.sender_id}"

    @property
    def material(self) -> str:
        """All the text that the sender brought."""
        files = [attachment.content for attachment in self.attachments if attachment.kind == "text"]
        return "\n\n".join(filter(None, [self.text, self.quote, *files]))

    @property
    def language(self) -> Language:
        """The sender's own words decide. With no words at all, it is the platforms' main language."""
        return language_of(self.text or self.material) if self.material else "zh"

    @property
    def images(self) -> list[str]:
        return [attachment.content for attachment in self.attachments if attachment.kind == "image"]

    def masked(self, mask: Callable[[str], str]) -> "Message":
        """The message as Chaos may keep it and show it to a model."""

        def clean(text: str) -> str:
            return mask(well_formed(text)).strip()

        return replace(
            self,
            sender_name=clean(self.sender_name),
            text=clean(self.text),
            quote=clean(self.quote),
            context=clean(self.context),
            attachments=tuple(
                Attachment(clean(file.name), file.kind, clean(file.content) if file.kind == "text" else file.content)
                for file in self.attachments
            ),
        )

    @property
    def conversation(self) -> str:
        """A thread where the platform has them, else one person's turns in one chat."""
        return _digest(self.chat.key, *(("thread", self.thread) if self.thread else ("person", self.sender_id)))


@dataclass(frozen=True)
class Turn:
    """An earlier message of a conversation, and what Chaos answered."""

    text: str
    reply: str
    intent: str
    language: Language


def check_text(text: str) -> None:
    if not text.strip():
        raise ChaosError("The message is empty. Describe a problem, or ask a question.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise ChaosError(f"The message has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARACTERS:,}.")
