"""What the console is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from chaos.config.wording import Wording
from chaos.console.health import Health
from chaos.console.listing import Listing
from chaos.domain.verdict import Draft, Verdict
from chaos.knowledge.memory.library import Memory
from chaos.store.database import Database
from chaos.workflows.conversation import Conversations
from chaos.workflows.filing import Filing


@dataclass(frozen=True)
class Parts:
    database: Database
    """A connection of the console's own, so that a long search keeps no message waiting."""
    health: Health
    memory: Memory
    listing: Listing
    filing: Filing
    wording: Wording
    draft_of: Callable[[Verdict], Draft | None]
    conversations: Conversations | None
    """None when the agent cannot run."""
    sandbox: Literal["on", "off", "failed"]
    fault: str = ""
    """Why the agent cannot run."""
