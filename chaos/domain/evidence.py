"""What Chaos found out about a message before anyone reasons about it.

Hits come best first. A hit's `strength`, from 0 to 1, says how well it accounts for the query and, unlike a rank,
means the same from one query to the next: at `STRONG` or above it is given without a doubt being added.
"""

from dataclasses import dataclass, replace
from typing import Literal

from chaos.domain.issue_body import own_words
from chaos.domain.turns import Turn

STRONG = 0.5
PLAUSIBLE = 0.28
"""Enough to name an issue, and ask whether it is the same."""
WEAK = 0.05
"""Enough to show a passage, and ask whether it helps. That costs a person less than a wrong issue does."""
MAX_SOURCES = 8
MAX_CANDIDATES = 10
QUERY_CHARACTERS = 20_000

Intent = Literal["bug", "feature", "question", "follow_up", "chatter"]
Trust = Literal["trusted", "unverified"]


@dataclass(frozen=True)
class Comment:
    """A comment on an issue, as plain text."""

    id: int
    issue: str
    text: str
    url: str
    is_maintainers: bool
    """By an owner, a member or a collaborator. Only such a comment speaks for the project."""
    is_workaround: bool
    created_at: float
    updated_at: float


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
    fixed_by: str = ""
    """The commit, pull request or release that shows a fix. "Completed" alone shows none."""
    created_at: float | None = None
    last_word: Comment | None = None
    """The last comment by a maintainer."""
    workaround: Comment | None = None

    @property
    def own_words(self) -> str:
        """The start of its body, without the form around it."""
        return own_words(self.body[:6000])


@dataclass(frozen=True)
class IssueHit:
    issue: Issue
    strength: float
    comment: Comment | None = None
    """The comment that matched, if one did."""
    is_remote: bool = False
    """It is among the best only because nothing is near. A search by words alone cannot tell."""


@dataclass(frozen=True)
class MemoryHit:
    path: str
    """The entry's file, relative to `memory/`."""
    title: str
    text: str
    source: str
    trust: Trust
    strength: float
    url: str = ""
    """The address of its page and section, if the document is published."""
    is_maintainers: bool = False
    """A maintainer wrote it as an answer, or corrected it."""
    place: int = 0
    """How many of its entry's passages come before it."""
    is_last: bool = True
    anchor: str = ""
    """Its section's id, if `url` ends in one."""
    is_remote: bool = False
    """As for an issue."""

    @property
    def page_url(self) -> str:
        """Docsify has the page after `#`, and the section after `?id=`."""
        return self.url[: max(self.url.rfind("#"), self.url.rfind("?id="))] if self.anchor else self.url


@dataclass(frozen=True)
class CodeHit:
    path: str
    """Relative to the repository."""
    line: int
    symbol: str = ""
    excerpt: str = ""
    """A few numbered lines around `line`."""
    strength: float = 0.0
    is_pinpointed: bool = False
    """A stack trace or an exact error in the message points here, and not just words in common."""


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    text: str


@dataclass(frozen=True)
class OpenProblem:
    """A problem with no issue, or an unanswered question. It may come from any chat, so it has only a general title."""

    number: int
    title: str
    is_question: bool
    report: int
    """One of its reports, by which it is found again even if it has been merged meanwhile."""


@dataclass(frozen=True)
class Placing:
    """What a model said of a report's problem. The defaults are for a report that no model has read."""

    title: str = ""
    same_as: int | None = None
    """A report of the open problem that the model named."""
    looked_at: float = 0.0
    """When the open problems that it was shown were read."""


UNPLACED = Placing()


@dataclass(frozen=True)
class Guesses:
    """What the classifiers make of a message. They stand only where no model says otherwise."""

    intent: Intent = "question"
    first_intent: Intent = "question"
    """The likeliest intent other than a follow-up."""
    asks: float = 0.5
    """The probability that it is a question."""
    continues: float = 0.0
    """The probability that it is a detail or a follow-up."""
    is_vulnerability: bool = False
    continues_withheld: bool = False


@dataclass(frozen=True)
class Evidence:
    issues: tuple[IssueHit, ...] = ()
    memory: tuple[MemoryHit, ...] = ()
    code: tuple[CodeHit, ...] = ()
    turns: tuple[Turn, ...] = ()
    skills: tuple[Skill, ...] = ()
    guesses: Guesses = Guesses()
    is_cleared: bool = False
    """It says nothing beyond a report that a maintainer has released. That overrides a model's judgement."""
    recent: tuple[Issue, ...] = ()
    """Lately reported issues that the search did not match. A model may still recognise one. They are no evidence."""
    reported_lately: tuple[str, ...] = ()
    """The topics of all recent reports, matched or not."""
    being_filed: tuple[str, ...] = ()
    """The topics of requests that have no issue yet and may be the same problem."""
    problems: tuple[OpenProblem, ...] = ()
    """For a model, the nearest first."""
    looked_at: float = 0.0
    by_meaning: bool = False
    """False when the search went by words alone."""
    subject: Turn | None = None
    """The earlier turn, the sender's or another's, that the message follows up."""
    query: str = ""
    """What was searched for: the message, after its subject."""

    def was_tried(self, title: str) -> bool:
        """Whether the sender was shown this passage: since they raised the subject, or else just now."""
        turns = [turn for turn in self.turns if turn.seq >= self.subject.seq] if self.subject else self.turns[-1:]
        return any(turn.gave(title) for turn in turns)

    @property
    def best(self) -> "Evidence":
        """Without the further candidates that are found for a model."""
        return replace(self, issues=self.issues[:MAX_CANDIDATES], memory=self.memory[:MAX_SOURCES])

    @property
    def has_support(self) -> bool:
        """Whether anything here could be the source of an answer. A search by meaning always finds something."""
        issues = any(hit.strength >= PLAUSIBLE for hit in self.issues)
        return (
            issues or any(hit.strength >= WEAK for hit in self.memory) or any(hit.strength >= WEAK for hit in self.code)
        )
