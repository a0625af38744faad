"""Who said what, and where."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from chaos.domain.errors import ChaosError

MAX_MESSAGE_CHARACTERS = 200_000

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


@dataclass(frozen=True)
class Message:
    chat: Chat
    id: str
    sender_id: str
    sender_name: str
    text: str
    sent_at: float
    thread: str = ""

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


def check_text(text: str) -> None:
    if not text.strip():
        raise ChaosError("The message is empty. Describe a problem, or ask a question.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise ChaosError(f"The message has {len(text):,} characters; the limit is {MAX_MESSAGE_CHARACTERS:,}.")
