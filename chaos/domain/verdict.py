"""What a reasoner proposes, and what Chaos makes of it once checked."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from chaos.domain.evidence import CodeHit, Intent, Issue, MemoryHit
from chaos.domain.text import Language

Mode = Literal["model", "builtin"]
Stage = Literal["try", "ask", "file", "solved"]
"""Where a reply leaves a problem: with something to try, with a question, ready for its draft, or solved."""


@dataclass(frozen=True)
class Second:
    """Another bug or feature in the same message, and the person's words about it."""

    intent: Intent
    title: str
    words: str
    duplicate_of: str = ""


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
class Proposal:
    """A reasoner's result. Nothing in it is trusted."""

    intent: Intent | None = None
    reply: str = ""
    supported: bool = True
    security: bool | None = None
    amends: bool | None = None
    stage: Stage | None = None
    second: Second | None = None
    duplicate_of: str = ""
    related: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    title: str = ""
    summary: str = ""
    steps: tuple[str, ...] = ()
    expected: str = ""
    version: str = ""
    system: str = ""
    fields: tuple[Answer, ...] = ()
    private: tuple[str, ...] = ()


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
    is_sure: bool = False
    """Whether `match` is a model's word or a strong hit, and not just the search's best guess."""
    being_filed: tuple[str, ...] = ()
    """As in `Evidence`."""
    sources: tuple[MemoryHit, ...] = ()
    has_own_title: bool = False
    """A model wrote the report's title, which is otherwise just the message's first sentence."""
    amends: bool | None = None
    """A model's word on whether the message adds to the sender's draft."""
    answers_form: bool = False
    """By rule, the message replies to what the form of the sender's draft asks."""
    stage: Stage | None = None
    is_fragment: bool = False
    """With no model: it may be a mere detail, whatever its intent."""
    lead: str = ""
    """A shorter reply, for when the request's own message follows and names the match."""
    is_held: bool = False
    """A chat is not shown the draft yet."""
    also: "Verdict | None" = None
    """On a second problem in the same message."""
    unanswered: bool = False
    withheld: bool = False
    """The report looks like a vulnerability, and must get no public option."""
    draft: Draft | None = None
    """The public text of a new report, once the decision is made."""

    @property
    def gives_help(self) -> bool:
        """An answer, something to try or a known issue, and not just a draft or a question back."""
        is_answer = self.intent == "question" and self.stage != "ask"
        has_help = is_answer or self.stage == "try" or (self.match is not None and self.is_sure)
        return has_help and not (self.unanswered or self.withheld)

    @property
    def shown_draft(self) -> Draft | None:
        """A person is first helped, and asked about the known issue, however unsure the match."""
        return None if self.is_held or (self.match and not self.is_sure) else self.draft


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
