"""What came of a message's subjects, as one verdict for its sender and one record for later turns. No I/O."""

from collections.abc import Sequence
from typing import NamedTuple

from chaos.domain.reading import Reading
from chaos.domain.requests import Request, State
from chaos.domain.turns import Hold, TurnRecord
from chaos.domain.verdict import Draft, Run, Verdict
from chaos.workflows.triage.builtin_reply import marked
from chaos.workflows.triage.decision import Decision


class Outcome(NamedTuple):
    """Of one subject."""

    reading: Reading
    decision: Decision
    request: Request | None

    @property
    def draft(self) -> Draft | None:
        """A report that is surely a known problem has none."""
        request = self.request
        if request is None or request.state != State.OFFERED:
            return None
        return None if request.match and (self.reading.is_sure or not self.reading.issue) else request.draft


def verdict_of(outcomes: Sequence[Outcome], run: Run, mark: str) -> Verdict:
    """Its reply is empty when the view of a new request says it all. Of two subjects, the one with a draft leads."""
    lead = next((each for each in outcomes if each.draft), outcomes[0])
    reply = "\n\n".join(filter(None, dict.fromkeys(each.decision.reply(each.reading) for each in outcomes)))
    is_withheld = any(each.request and each.request.state == State.WITHHELD for each in outcomes)
    candidates, request = lead.reading.candidates, lead.request
    return Verdict(
        lead.reading.intent,
        reply if lead.decision.instead or not reply else marked(reply, mark),
        "model" if run.route == "model" else "builtin",
        candidates.issues,
        candidates.code,
        candidates.passages,
        is_withheld,
        lead.draft,
        shown_draft=None if request and (request.held or request.match) else lead.draft,
    )


def record_of(outcomes: Sequence[Outcome]) -> TurnRecord:
    readings = [each.reading for each in outcomes]
    asked: list[Hold] = [each.stage for each in readings if each.stage == "try" or each.stage == "ask"]
    issues = [each.issue.id for each in readings if each.issue]
    return TurnRecord(
        asked=next(iter(asked), ""),
        offered=tuple(request_id for each in outcomes for request_id in _offered(each)),
        amended=tuple(each.decision.amendment.request.id for each in outcomes if each.decision.amendment),
        issue=next(iter(issues), ""),
        passages=tuple(title for each in readings for title in each.passages),
        is_described=readings[0].is_described,
    )


def _offered(outcome: Outcome) -> list[str]:
    request, change = outcome.request, outcome.decision.amendment
    new = request if request and request.state == State.OFFERED and not request.held else None
    changed = change.request if change and not change.held else None
    return [each.id for each in (new, changed, outcome.decision.reminded) if each]
