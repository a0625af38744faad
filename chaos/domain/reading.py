"""The one interpretation of a message. Both reasoners lead to it, and nothing changes it afterwards."""

from dataclasses import dataclass
from typing import Literal

from chaos.domain.evidence import UNPLACED, CodeHit, Intent, Issue, MemoryHit, Placing
from chaos.domain.verdict import Report

Act = Literal["question", "report", "wish", "detail", "worked", "failed", "me_too", "small_talk"]

Target = Literal["nothing", "unknown", "turn", "request", "issue", "withheld", "other"]
"""What a message is about. `unknown` is something earlier of which Chaos has no record, `turn` is the sender's last
subject where that made no request, and `other` is what someone else in the group has just reported or asked."""

Stage = Literal["try", "ask", "file"]
"""Where a reply leaves a problem: with something to try, with a question, or with nothing more to try."""

_INTENTS: dict[Act, Intent] = {"report": "bug", "wish": "feature", "small_talk": "chatter"}


@dataclass(frozen=True)
class Candidates:
    """What the search found, with the reasoner's choices first."""

    issues: tuple[Issue, ...] = ()
    code: tuple[CodeHit, ...] = ()
    passages: tuple[MemoryHit, ...] = ()
    considered: tuple[str, ...] = ()
    """The issues that the reasoner could rule out. They are not proposed for this report later."""
    being_filed: tuple[str, ...] = ()
    """The topics of requests that have no issue yet and may be the same problem."""


@dataclass(frozen=True)
class Reading:
    act: Act
    reply: str
    """The reasoner's words. Empty when it has nothing to say beyond what the act leads to."""
    report: Report
    """What this message alone says."""
    target: Target = "nothing"
    issue: Issue | None = None
    """The target, if that is an issue. Otherwise the known issue that may be the same problem."""
    is_sure: bool = False
    """Whether `issue` is more than the search's best guess."""
    stage: Stage | None = None
    title: str = ""
    """One that the reasoner wrote. The report's title is otherwise the message's first sentence."""
    is_described: bool = True
    """False for a "same here" or a quote of someone else, where the sender's own words name no subject."""
    is_bare_answer: bool = False
    """The message is a "yes" or a "no luck", which would mean nothing in a draft."""
    unknown_issue: str = ""
    """A number that the message names, and that no known issue has."""
    is_regression: bool = False
    """The sender has the problem of `issue`, although they have its fix."""
    is_vulnerability: bool = False
    unanswered: bool = False
    is_gap: bool = False
    """It is unanswered although it was understood. The search alone cannot tell that the manual has no answer."""
    placing: Placing = UNPLACED
    passages: tuple[str, ...] = ()
    """The titles of the passages and workarounds that the reply gives."""
    page: str = ""
    """The address of the page that the reply rests on, if the reply does not link it."""
    notes: tuple[str, ...] = ()
    """What the host must say after the reply, such as which attachments were not read."""
    candidates: Candidates = Candidates()

    @property
    def intent(self) -> Intent:
        if self.is_vulnerability:
            return "bug"
        if self.act == "question" and self.target in ("nothing", "other"):
            return "question"
        return _INTENTS.get(self.act, "follow_up")

    @property
    def needs_a_maintainer(self) -> bool:
        return self.is_gap or (self.unanswered and not self.passages)

    @property
    def gives_help(self) -> bool:
        """An answer, something to try or a known issue, and not just a draft or a question back."""
        is_answer = self.intent == "question" and self.stage != "ask"
        has_help = is_answer or self.stage == "try" or (self.issue is not None and self.is_sure)
        return has_help and not (self.unanswered or self.is_vulnerability)
