"""A report and its draft, what Chaos made of a message, and how it got there."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from chaos.domain.evidence import CodeHit, Intent, Issue, MemoryHit
from chaos.domain.text import Language


@dataclass(frozen=True)
class Answer:
    """To a question of the repository's issue form, by that question's name."""

    question: str
    text: str
    quote: str = ""
    """The person's words for which a model chose an option."""


@dataclass(frozen=True)
class Blank:
    """A required question of the form that has no answer yet."""

    name: str
    options: tuple[str, ...] = ()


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
    answers: tuple[Answer, ...] = ()
    """Oldest first. `words` holds them too, as they were said."""
    removed: tuple[str, ...] = ()
    """Words that the reporter took out, or that a model called private. They stay out of every later revision."""
    others: tuple[str, ...] = ()
    """Those of `words` that someone else wrote. Only a withheld report has any."""

    @property
    def gist(self) -> str:
        """Enough of it to recognise the same problem by."""
        return "\n".join([self.title, *self.words])[:600]

    def hiding(self, words: Iterable[str]) -> "Report":
        return replace(self, removed=tuple(dict.fromkeys([*self.removed, *words])))


@dataclass(frozen=True)
class Draft:
    title: str
    body: str
    labels: tuple[str, ...] = ()
    type: str = ""
    form: str = ""
    """The name of the issue form that it follows."""
    blanks: tuple[Blank, ...] = ()


@dataclass(frozen=True)
class Verdict:
    """The result of a message, as commands and programs are given it. No decision reads it."""

    intent: Intent
    reply: str
    mode: Literal["model", "builtin"]
    related: tuple[Issue, ...] = ()
    code: tuple[CodeHit, ...] = ()
    sources: tuple[MemoryHit, ...] = ()
    withheld: bool = False
    """The report looks like a vulnerability, and must get no public option."""
    draft: Draft | None = None
    """The public text of a new report."""
    shown_draft: Draft | None = None
    """The same, unless the person is first helped or asked about a known issue."""


@dataclass
class Copies:
    """What a run read and drafted, as it was then. It is large and quotes people, so it is stored apart."""

    passages: tuple[MemoryHit, ...] = ()
    results: list[str] = field(default_factory=list)
    """One for each tool call."""
    draft: Draft | None = None
    """Where none is sent."""


@dataclass
class Run:
    """How a verdict was reached, filled in along the way."""

    route: Literal["rule", "model", "builtin"] = "rule"
    model: str = ""
    evidence: dict[str, list[str]] = field(default_factory=dict)
    tools: list[dict[str, Any]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    cut_by: str = ""
    """The model whose server read only a part of the prompt."""
    steps: int = 0
    prompt_tokens: int = 0
    cached_tokens: int = 0
    completion_tokens: int = 0
    seconds: float = 0.0
    false_citations: list[str] = field(default_factory=list)
    """Those for which a model's reply was rejected. They are kept out of the fault, which an alert may quote."""
    unanswered: bool = False
    """A question to which Chaos had to say that it does not know."""
    sourced: bool = False
    """The reply rests on a passage, an issue or code that was found."""
    private: tuple[str, ...] = ()
    """Words that a model said must not be published. A later message may still make a draft of this one."""
    copies: Copies = field(default_factory=Copies)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens
