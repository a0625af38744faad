"""What Chaos has to say to a chat."""

import uuid
from dataclasses import dataclass, field
from typing import Literal

from chaos.domain.messages import Chat, Message

Kind = Literal["answer", "request", "notice", "acknowledgement"]
"""An `acknowledgement` says only that an answer is on its way."""

Delivery = Literal["sent", "failed", "unknown"]
"""`failed` means surely not sent. It is the only outcome that is tried again."""

Settlement = Delivery | Literal["abandoned"]
"""`abandoned` means that it was not sent, and never can be."""


@dataclass(frozen=True)
class Later:
    """Nothing was sent, because the platform wants a pause. It counts as no failure."""

    seconds: float


@dataclass(frozen=True)
class Origin:
    """Where a message stands, which is all that is needed to reply to it later."""

    chat: Chat
    conversation: str
    message_id: str

    @classmethod
    def of(cls, message: Message) -> "Origin":
        return cls(message.chat, message.conversation, message.id)


@dataclass(frozen=True)
class Outgoing:
    to: Origin
    kind: Kind
    text: str
    mentions: tuple[str, ...] = ()
    request_id: str = ""
    """Set when the text is a view of that request. A platform with cards shows the card in its place."""
    revision: int = 0
    """The revision of the draft that the text holds, if it holds one."""
    issue_id: str = ""
    """Set when it is news of that issue."""
    is_comment: bool = False
    """That news is a maintainer's comment."""
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    """Random, since receivers remember ids for longer than a database may live."""
