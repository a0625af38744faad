"""All that the workflows know of a platform, and all that a platform knows of them."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import Literal, Protocol, runtime_checkable

from chaos.domain.choices import Click
from chaos.domain.messages import Chat, Message
from chaos.domain.outgoing import Origin

Admission = Literal["queued", "duplicate", "stale", "refused", "full", "overheard"]
Hearing = Literal["up", "awaited", "down", "offline"]
"""`awaited`: the program that connects to Chaos has not yet done so, and is often started later. `offline`: it is
connected, but the bot's account is signed out."""


@dataclass(frozen=True)
class Toast:
    """The answer to a click, which only the person who clicked sees."""

    accepted: bool
    text: str


class Inbox(Protocol):
    async def admit(self, message: Message) -> Admission:
        """`queued` means committed. It raises when the store cannot write, and then nothing may be acknowledged."""

    def serves(self, chat: Chat, sender: str = "") -> bool:
        """Whether a chat has been let in. For a direct chat, that depends on the sender."""

    def shadows(self, chat: Chat) -> bool:
        """Whether a chat is read, though nothing may be written to it."""

    def is_paused(self, chat: Chat) -> bool:
        """For a platform that turns a message away by itself: a paused chat is not told why."""

    def click(self, click: Click) -> Toast:
        """Commit a button's choice, or refuse it. The card's new view follows through the outbox."""


class Platform(Protocol):
    name: str
    """As `PLATFORMS` has it."""
    channel: str
    """The queue of the outbox that it sends from. Two platforms may share one."""
    shows_progress: bool
    """Whether it marks a message that is being worked on, so that Chaos need not say so."""

    @property
    def hearing(self) -> Hearing:
        """`up` if a message sent to the bot would be heard now."""

    def running(self) -> AbstractAsyncContextManager[None]:
        """Receive messages, and deliver this channel's outbox, while inside."""

    async def take_up(self, message: Message, is_shadow: bool) -> Message:
        """Work on a message is starting: fetch whatever its event only pointed to. In shadow, show no sign."""


@runtime_checkable
class Summoner(Protocol):
    """A platform on which the development bot can be called."""

    async def summon(self, origin: Origin, request: str, key: str) -> bool:
        """Whether the summons was surely sent. `key` names this attempt, for platforms that drop repeats."""
