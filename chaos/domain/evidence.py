"""What Chaos found out about a message before anyone reasons about it.

Hits come best first. A hit's `strength`, from 0 to 1, says how well it accounts for the query and, unlike a rank,
means the same from one query to the next: at `STRONG` or above it is worth naming to a person.
"""

from dataclasses import dataclass
from typing import Literal

from chaos.domain.messages import Turn

STRONG = 0.5
PLAUSIBLE = 0.25
"""Enough to be offered as a guess."""
MAX_CANDIDATES = 10

Trust = Literal["trusted", "unverified"]


@dataclass(frozen=True)
class Issue:
    id: str
    title: str
    body: str = ""
    state: str = ""
    """`open`, `closed`, or empty when the source did not say."""
    url: str = ""
    labels: tuple[str, ...] = ()
    state_reason: str = ""
    """Why it was closed, as GitHub says it: `completed`, `not_planned` or `duplicate`."""
    closed_at: float | None = None
    released_in: str = ""
    """The tag of the first release that is known, on evidence, to hold its fix."""


@dataclass(frozen=True)
class IssueHit:
    issue: Issue
    strength: float


@dataclass(frozen=True)
class MemoryHit:
    path: str
    """The entry's file, relative to `memory/`."""
    title: str
    text: str
    source: str
    trust: Trust
    strength: float


@dataclass(frozen=True)
class CodeHit:
    path: str
    """Relative to the repository."""
    line: int
    symbol: str = ""
    excerpt: str = ""
    """A few numbered lines around `line`."""
    strength: float = 0.0


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    text: str


@dataclass(frozen=True)
class Evidence:
    issues: tuple[IssueHit, ...] = ()
    memory: tuple[MemoryHit, ...] = ()
    code: tuple[CodeHit, ...] = ()
    turns: tuple[Turn, ...] = ()
    skills: tuple[Skill, ...] = ()
    leanings: tuple[tuple[str, float], ...] = ()
    """How likely each intent is, by what was learned from the tracker's labels. Empty when nothing was."""
