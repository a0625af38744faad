"""Who said what, and where."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from chaos.domain.errors import Refusal
from chaos.domain.platforms import OPERATOR, Capabilities, capabilities
from chaos.domain.redaction.recognised import excerpt
from chaos.domain.text import Language, language_of, well_formed

MAX_MESSAGE_CHARACTERS = 200_000

WORDLESS_QUOTE = "[…]"
"""Stands for another's post that gave no text, so that a "yes" to that post confirms no draft. It has no language."""

ChatType = Literal["group", "direct"]

Unfetched = Literal["external_group", "forbidden", "forwarded", "failed", "voice", "video", "quote", "unsupported"]
"""Why something that a message brings was not fetched. The sender is told `unfetched_REASON` of the replies.

`quote` is a quote or a forward that could not be looked up, and `unsupported` a part that Chaos does not know.
"""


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
        account = "" if self.capabilities.is_local else self.account  # A trial has the memory of its terminal chat.
        return f"{self.platform}-{self.type}-{_digest(self.platform, account, self.type, self.id)}"

    @property
    def address(self) -> str:
        """As settings name it."""
        return f"{self.platform}:{self.id}"

    @property
    def capabilities(self) -> Capabilities:
        return capabilities(self.platform, self.account)

    @property
    def channel(self) -> str:
        return self.capabilities.channel


@dataclass(frozen=True)
class Attachment:
    name: str
    kind: Literal["text", "image", "unreadable"]
    content: str = ""
    """A text file's text, or an image as a `data:` URL."""
    recognised: str | None = None
    """The masked text of an image, once that has been read."""
    unfetched: Unfetched | None = None
    """Set when it is unreadable for a reason other than a file's type or size."""
    is_own: bool = True
    """False when it came with a quote or a forward that the sender is not known to have posted."""
    left_out: str = ""
    """The names of an archive's members that were not read."""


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
    conversation_language: Language | None = None
    """Set once its conversation has been read."""
    mentioned: bool = True
    """False for what is only overheard in a group."""
    quote_is_own: bool = False
    """Whether the sender is known to have written all of `quote`. Only then may it be published."""
    quoted_id: str = ""
    """The id of the message that it quotes, so that a recall of that one reaches this one."""

    @property
    def others_quote(self) -> str:
        """The text of all that the sender brought of other people's posts. A file with no text gives its name."""
        files = (file for file in self.attachments if not file.is_own)
        texts = [(file.content if file.kind == "text" else file.recognised) or file.name for file in files]
        return "\n\n".join(filter(None, ["" if self.quote_is_own else self.quote, *texts]))

    @property
    def own(self) -> "Message":
        """As much of it as its sender may publish."""
        if not self.others_quote:
            return self
        files = tuple(file for file in self.attachments if file.is_own)
        return replace(self, quote=self.quote if self.quote_is_own else "", attachments=files)

    @property
    def sender(self) -> str:
        """As settings name a person."""
        return f"{self.chat.platform}:{self.sender_id}"

    @property
    def material(self) -> str:
        """All the text that the sender brought, and the lines that matter of their pictures."""
        return "\n\n".join(filter(None, [self._written, *map(excerpt, self.recognised)]))

    @property
    def _written(self) -> str:
        files = [attachment.content for attachment in self.attachments if attachment.kind == "text"]
        return "\n\n".join(filter(None, [self.text, self.quote, *files]))

    @property
    def recognised(self) -> list[str]:
        return [attachment.recognised for attachment in self.attachments if attachment.recognised]

    @property
    def language(self) -> Language:
        """That of its conversation, or else of its own words. With neither, it is the platforms' main language."""
        signs = "" if self.attachments else self.text  # A "?" beside a picture or a voice message only points at it.
        words = next(filter(has_words, (self.text, self._written)), signs)
        return self.conversation_language or (language_of(words) if words else "zh")

    @property
    def images(self) -> list[str]:
        """As `data:` URLs. A picture that no model may see has lost its content, and is not among them."""
        return [file.content for file in self.attachments if file.kind == "image" and file.content]

    @property
    def has_pictures(self) -> bool:
        return any(file.kind == "image" for file in self.attachments)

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
                replace(
                    file,
                    name=clean(file.name),
                    content=clean(file.content) if file.kind == "text" else file.content,
                    left_out=clean(file.left_out),
                )
                for file in self.attachments
            ),
        )

    @property
    def conversation(self) -> str:
        """A thread where the platform has them, else one person's turns in one chat."""
        person = OPERATOR if self.chat.capabilities.is_local else self.sender_id
        return _digest(self.chat.key, *(("thread", self.thread) if self.thread else ("person", person)))


def has_words(text: str) -> bool:
    return any(map(str.isalpha, text))


def check_text(text: str) -> None:
    if not text.strip():
        raise Refusal("The message is empty. Describe a problem, or ask a question.", "empty_message")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        why = f"The message has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARACTERS:,}."
        raise Refusal(why, "long_message", limit=MAX_MESSAGE_CHARACTERS)
