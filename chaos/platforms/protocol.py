"""All that the workflows know of a platform, and all that a platform knows of them."""

from contextlib import AbstractAsyncContextManager
from typing import Literal, Protocol

from chaos.domain.messages import Message

Admission = Literal["queued", "duplicate", "stale", "refused", "full"]


class Inbox(Protocol):
    async def admit(self, message: Message) -> Admission:
        """`queued` means committed. It raises when the store cannot write, and then nothing may be acknowledged."""


class Platform(Protocol):
    channel: str

    def running(self) -> AbstractAsyncContextManager[None]:
        """Receive messages, and deliver this channel's outbox, while inside."""

    async def take_up(self, message: Message) -> Message:
        """Work on a message is starting: fetch whatever its event only pointed to."""
