"""Words that a model calls private stay out of every draft and comment that the conversation leads to. No I/O."""

from collections.abc import Sequence
from dataclasses import replace

from chaos.domain.evidence import QUERY_CHARACTERS
from chaos.domain.messages import Message, Turn
from chaos.domain.redaction.removals import private_words
from chaos.domain.requests import State
from chaos.domain.text import shorten
from chaos.domain.verdict import Proposal, Verdict
from chaos.workflows.requests.removing import shows
from chaos.workflows.triage.decision import Amendment, Decision
from chaos.workflows.triage.situation import Situation


def named_by(proposal: Proposal, message: Message, turns: Sequence[Turn]) -> tuple[str, ...]:
    """A name may be the whole of a reply to a question, but not the whole of a report."""
    is_new = proposal.intent in ("bug", "feature", "question") and not proposal.amends
    said = [*(turn.own for turn in turns if not is_new), message.text]
    return private_words(proposal.private, shorten("\n".join(said), QUERY_CHARACTERS))


def hiding(verdict: Verdict, words: Sequence[str]) -> Verdict:
    report, also = verdict.report, verdict.also
    return replace(verdict, report=report and report.hiding(words), also=also and hiding(also, words))


def kept_private(now: Situation, decision: Decision) -> Decision:
    """An open draft that shows the words is revised, even by a message that adds nothing else to it."""
    words, subject, new, change = now.report.removed, now.state.subject, decision.new, decision.amendment
    is_open = subject and subject.state == State.OFFERED and not (decision.solved or decision.withdrawn)
    if subject and is_open and not (new or change) and shows(subject.report, words):
        change = Amendment(subject, subject.report, held=subject.held)
    return replace(
        decision,
        new=new and replace(new, report=new.report.hiding(words)),
        amendment=change and replace(change, report=change.report.hiding(words)),
    )
