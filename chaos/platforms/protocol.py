"""All that the workflows know of a platform, and all that a platform knows of them."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Literal, Protocol, runtime_checkable

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.choices import Click
from chaos.domain.messages import Chat, Message
from chaos.domain.outgoing import Origin
from chaos.domain.redaction.masking import Masker
from chaos.platforms.views import Views
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.outbox import Outbox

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
        """`queued` means committed. It raises when the store cannot write, and then nothing may be acknowledged.

        A conversation's messages are queued in the order of the calls. The sender of one that is too long is told.
        """

    async def recall(self, chat: Chat, message_id: str) -> None:
        """Withdraw a message, its unsent replies and its unconfirmed draft. It commits and raises as `admit` does."""

    def serves(self, chat: Chat, sender: str = "") -> bool:
        """Whether a chat has been let in. For a direct chat, that depends on the sender."""

    def shadows(self, chat: Chat) -> bool:
        """Whether a chat is read, though nothing may be written to it."""

    def in_shadow(self) -> list[str]:
        """The addresses of those chats."""

    async def apologise(self, message: Message) -> None:
        """Ask for a `stale` message again. It is for one that came in time, but could not be stored in time."""

    def click(self, click: Click) -> Toast:
        """Commit a button's choice, or refuse it. The card's new view follows through the outbox."""


@dataclass(frozen=True)
class Host:
    """What an adapter is built from."""

    settings: Settings
    home: Home
    mask: Masker
    inbox: Inbox
    database: Database
    outbox: Outbox
    ledger: Ledger
    views: Views
    direct_accounts: set[str] = field(default_factory=set)
    """The accounts that an adapter serves at the moment, and whose replies the bridge therefore leaves alone."""


class Platform(Protocol):
    name: str
    """As `PLATFORMS` has it."""
    account: str
    """The bot's account, if the settings name exactly one. Chaos can then be the first to speak in a chat."""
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
