"""What the console is given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Literal

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.console.health import Health
from chaos.console.listing import Listing
from chaos.knowledge.memory.library import Memory
from chaos.store.database import Database
from chaos.workflows.inbox.access import ChatAccess
from chaos.workflows.inbox.conversation import Conversations
from chaos.workflows.maintainers.problems import Problems
from chaos.workflows.maintainers.questions import Questions
from chaos.workflows.requests.filing import Filing
from chaos.workflows.requests.lifecycle import Requests
from chaos.workflows.requests.problem_filing import ProblemFiling
from chaos.workflows.requests.withheld import WithheldReports


@dataclass(frozen=True)
class Dependencies:
    database: Database
    """A connection of the console's own, so that a long search keeps no message waiting."""
    health: Health
    access: ChatAccess
    memory: Memory
    listing: Listing
    commit: Callable[[Callable[[], Any]], Awaitable[Any]]
    """Runs a workflow's change in a transaction of the workflows' own connection."""
    filing: Filing
    """Tells the reporter."""
    silent_filing: Filing
    """For a maintainer's own request."""
    requests: Requests
    withheld: WithheldReports
    questions: Questions
    problems: Problems
    problem_filing: ProblemFiling
    look_up_issue: Callable[[int], object]
    """Fetches one issue afresh. It blocks."""
    settings: Settings
    not_set_up: Callable[[], list[str]]
    """What the settings leave out."""
    mask: Callable[[str], str]
    wording: Wording
    conversations: Conversations | None
    """None when the agent cannot run."""
    sandbox: Literal["on", "off", "failed"]
    fault: str = ""
    """Why the agent cannot run."""
