"""What passes between a chat and Chaos."""

import base64
import json
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import asdict, astuple, dataclass, field
from typing import Any, Literal

import aiohttp

MAX_ATTACHMENTS = 10
MAX_ATTACHMENT_BYTES = 10_000_000
# In base64, with the text, this stays under the bridge's 32 MB.
_MAX_ATTACHED_BYTES = 21_000_000
_MAX_QUOTE = 50_000
# Stands for another's post that gave no text, so that a "yes" to that post confirms no draft. It has no language.
_GAP = "[…]"


@dataclass(frozen=True)
class Chat:
    platform: str
    account: str
    """The bot's QQ number or, on other platforms, the id of AstrBot's adapter: enough to send after a restart."""
    chat_type: str
    chat_id: str

    @classmethod
    def of(cls, fields: Mapping[str, Any]) -> "Chat":
        return cls(fields["platform"], fields["account"], fields["chat_type"], fields["chat_id"])

    @property
    def address(self) -> str:
        """As Chaos's settings name it."""
        return f"{self.platform}:{self.chat_id}"

    def key(self, message_id: str) -> str:
        return json.dumps([*astuple(self), message_id])


@dataclass(frozen=True)
class Attachment:
    name: str
    data: bytes | None = None
    """None when too large or not to be had; Chaos then tells the person."""
    is_own: bool = False
    """Whether the sender is known to have posted it. Only then may it be published."""
    unread: str = ""
    """What it is if it is no file: `voice`, `video`, a `quote` that could not be looked up, or `unsupported`."""

    @classmethod
    def unread_as(cls, reason: str, is_own: bool) -> "Attachment":
        return cls(reason, None, is_own, reason)


def at_name(name: object) -> str:
    """A mention as text. With no-break spaces it is one word, which Chaos can hide whole in public text."""
    return "@" + re.sub(r"[\s，。；！？/\\+(){}`]+", "\xa0", str(name).lstrip("@")).strip()


def download_failure(error: Exception) -> str:
    """A line for the log. The error's own text would give away the file's signed address."""
    status = f", HTTP {error.status}" if isinstance(error, aiohttp.ClientResponseError) else ""
    return f"Chaos: a picture or file could not be downloaded ({type(error).__name__}{status})"


@dataclass(frozen=True)
class Mention:
    chat: Chat
    message_id: str
    sender_id: str
    sender_name: str
    text: str
    timestamp: int
    quote: str = ""
    sender_is_bot: bool = False
    attachments: list[Attachment] = field(default_factory=list)
    mentioned: bool = True
    """False for what is overheard in a watched group."""
    quote_is_own: bool = False
    """Whether the sender wrote all of `quote`."""
    quoted_id: str = ""

    def body(self) -> bytes:
        """The bridge's JSON, within its limits."""
        quote = self.quote or _GAP * any(file.unread and not file.is_own for file in self.attachments)
        fields = {
            **asdict(self.chat),
            "message_id": self.message_id,
            "sender_id": self.sender_id,
            "sender_name": self.sender_name[:100],
            "text": self.text,
            "timestamp": self.timestamp,
            "quote": quote if len(quote) <= _MAX_QUOTE else quote[:_MAX_QUOTE] + "…",
            "quote_is_own": self.quote_is_own,
            **({"quoted_id": self.quoted_id[:200]} if self.quoted_id else {}),
            "sender_is_bot": self.sender_is_bot,
            "attachments": _encoded(self.attachments),
            **({} if self.mentioned else {"mentioned": False}),
        }
        return json.dumps(fields).encode()


def _encoded(attachments: list[Attachment]) -> list[dict[str, object]]:
    # Each reason comes once and ahead of the files, so that it is never among those that are only named.
    unread = dict.fromkeys(file for file in attachments if file.unread)
    attachments = [*unread, *(file for file in attachments if not file.unread)]
    if len(attachments) > MAX_ATTACHMENTS:
        # The last place names the rest, so that the person hears of them.
        rest = attachments[MAX_ATTACHMENTS - 1 :]
        last = Attachment(", ".join(file.name for file in rest), None, all(file.is_own for file in rest))
        attachments = [*attachments[: MAX_ATTACHMENTS - 1], last]
    room, encoded = _MAX_ATTACHED_BYTES, []
    for attachment in attachments:
        entry = {"name": attachment.name[:100], "is_own": attachment.is_own}
        if attachment.unread:
            entry["unread"] = attachment.unread
        elif attachment.data is not None and len(attachment.data) <= min(room, MAX_ATTACHMENT_BYTES):
            room -= len(attachment.data)
            entry["data"] = base64.b64encode(attachment.data).decode()
        encoded.append(entry)
    return encoded


@dataclass(frozen=True)
class Reply:
    id: str
    chat: Chat
    reply_to: str
    text: str
    mentions: tuple[str, ...] = ()
    is_quoting: bool = True
    """Whether to show the message `reply_to`. An official QQ bot needs that id even when it shows no quote."""
    received: float = field(default_factory=time.time, compare=False)

    @property
    def quoted(self) -> str:
        return self.reply_to if self.is_quoting else ""

    @classmethod
    def of(cls, item: Mapping[str, Any]) -> "Reply":
        mentions = tuple(item.get("mentions") or ())
        return cls(item["id"], Chat.of(item), item.get("reply_to") or "", item["text"], mentions)


Outcome = Literal["sent", "refused", "link_refused", "offline", "unknown"]
"""Of one send. All but `sent` and `unknown` mean that surely nothing was posted."""

Send = Callable[[Reply], Awaitable[Outcome]]
