"""What a reasoner proposes, and what Chaos makes of it once checked."""

from dataclasses import dataclass, field
from typing import Any, Literal

from chaos.domain.evidence import CodeHit, Issue
from chaos.domain.text import Language

Intent = Literal["bug", "feature", "question", "follow_up", "chatter"]
Mode = Literal["model", "builtin"]


@dataclass(frozen=True)
class Proposal:
    """A reasoner's result. Nothing in it is trusted."""

    intent: Intent | None = None
    reply: str = ""
    supported: bool = True
    security: bool = False
    amends: bool | None = None
    duplicate_of: str = ""
    related: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    title: str = ""
    summary: str = ""
    steps: tuple[str, ...] = ()
    expected: str = ""
    version: str = ""
    system: str = ""


@dataclass(frozen=True)
class Report:
    """The checked facts of a bug or a feature request, from which a draft is written."""

    intent: Intent
    language: Language
    title: str
    words: tuple[str, ...]
    """What the reporter wrote, quoted and attached."""
    summary: str = ""
    steps: tuple[str, ...] = ()
    expected: str = ""
    version: str = ""
    system: str = ""
    code: tuple[CodeHit, ...] = ()
    commit: str = ""
    related: tuple[str, ...] = ()

    @property
    def gist(self) -> str:
        """Enough of it to recognise the same problem by."""
        return "\n".join([self.title, *self.words])[:600]


@dataclass(frozen=True)
class Draft:
    title: str
    body: str
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Verdict:
    intent: Intent
    reply: str
    mode: Mode
    related: tuple[Issue, ...] = ()
    code: tuple[CodeHit, ...] = ()
    report: Report | None = None
    """What this message alone says. It is something to file only when `is_new`."""
    is_new: bool = False
    match: Issue | None = None
    """The known issue that is probably the same problem. Only the reporter can confirm that."""
    has_own_title: bool = False
    """A model wrote the report's title, which is otherwise just the message's first sentence."""
    amends: bool | None = None
    """A model's word on whether the message adds to the sender's draft."""
    unanswered: bool = False
    withheld: bool = False
    """The report looks like a vulnerability, and must get no public option."""


@dataclass
class Run:
    """How a verdict was reached, filled in along the way."""

    route: Literal["rule", "model", "builtin"] = "rule"
    model: str = ""
    evidence: dict[str, list[str]] = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    steps: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    unanswered: bool = False
    """A question to which Chaos had to say that it does not know."""

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens
