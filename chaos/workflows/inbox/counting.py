"""Count what a chat's message reports towards problems and gaps. It is part of the answer's commit."""

from dataclasses import dataclass

from chaos.domain.context import Context
from chaos.domain.messages import Message
from chaos.domain.reading import Reading
from chaos.domain.requests import Request, State
from chaos.store.activity import Activity
from chaos.store.reports import Reports
from chaos.workflows.triage.decision import Decision

WITHDRAWN_SECONDS = 3600


@dataclass(frozen=True)
class Counting:
    """Other unanswered questions are read from their runs, since an answer may turn out later not to have helped."""

    reports: Reports
    activity: Activity

    def count(self, seq: int, context: Context, reading: Reading, decision: Decision, request: Request | None) -> None:
        """Call it before the message's run is recorded."""
        message, issue, change = context.message, decision.counted_under, decision.amendment
        own = change.request if change else decision.solved
        if reading.is_vulnerability:
            self._withdraw(context, decision)
        elif own:
            if change and own.held == "ask":
                self.reports.describe(own.id, message, "\n".join(change.report.words))
            if issue:
                self.reports.count_under(own.id, issue)
        elif reading.target == "other" and context.other:
            self.activity.count_questions()
            self.reports.echo(message, context.other.message_id, seq=seq)
        elif request and reading.act != "me_too":
            self.count_request(message, request, issue)
        elif issue:
            self.reports.add(message, "bug", message.material if reading.is_described else "", issue=issue)

    def count_request(self, message: Message, request: Request, issue: str = "") -> None:
        if request.state != State.WITHHELD and not request.is_addition:
            report, request_id = request.report, request.id if request.is_worth_offering else ""
            self.reports.add(message, report.intent, "\n".join(report.words), request=request_id, issue=issue)

    def _withdraw(self, context: Context, decision: Decision) -> None:
        """ "Is that a security hole?" may mean the report before it, also where filing is off and it has no draft."""
        message, turn = context.message, context.subject_turn
        if decision.withdrawn:
            self.reports.withdraw(message.chat.key, decision.withdrawn.origin.message_id)
        elif turn and not context.subject and message.sent_at - turn.at < WITHDRAWN_SECONDS:
            self.reports.withdraw(message.chat.key, turn.message_id)
