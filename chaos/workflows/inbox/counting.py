"""Record what a chat's message reports, or asks in vain. It is part of the answer's commit."""

from chaos.domain.context import Context
from chaos.domain.evidence import UNPLACED, Placing
from chaos.domain.issue_status import IssueStatus
from chaos.domain.messages import Message
from chaos.domain.reading import Reading
from chaos.domain.redaction.removals import without
from chaos.domain.requests import Request, State
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.messages import MessageTable
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports, StoredReport, kept
from chaos.workflows.triage.decision import Amendment, Decision

WITHDRAWN_SECONDS = 3600


class Counting:
    def __init__(self, database: Database) -> None:
        self._reports = Reports(database)
        self._problems = ProblemTable(database)
        self._followers = Followers(database)
        self._messages = MessageTable(database)

    def count(self, seq: int, context: Context, reading: Reading, decision: Decision, request: Request | None) -> None:
        """Call it after the decision's changes to requests."""
        if reading.is_vulnerability:
            self._withdraw(context, decision)
            return
        report, known = self._report(seq, context, reading, decision, request), decision.counted_under
        if report and known:
            if known.stage != "pending":
                self._problems.put_under(report, known.topic)
            self._followers.claim(report, known)
        if reading.needs_a_maintainer and not (report and report.seq):
            self._reports.ask(context.message, seq, "model" if reading.is_gap else "search", reading.placing)
        if turn := decision.unanswered:
            self._reports.ask(self._messages.get(turn.seq)[0], turn.seq, "rejected")
        question = self._reports.question(decision.helped.seq) if decision.helped else None
        # An answer that was marked wrong still needs correcting, or the next person gets it.
        if question and question.person == context.message.sender and question.cause != "wrong":
            self._reports.remove([question])

    def count_request(
        self, request: Request, placing: Placing = UNPLACED, known: int | None = None
    ) -> StoredReport | None:
        if request.state == State.WITHHELD or request.is_addition:
            return None
        return self._reports.add_for(request, placing, known)

    def _report(
        self, seq: int, context: Context, reading: Reading, decision: Decision, request: Request | None
    ) -> StoredReport | None:
        """The sender's report of the message's subject, which may be new."""
        message, change = context.message, decision.amendment
        if own := change.request if change else decision.solved or decision.reminded:
            report = self._reports.of_request(own.id)
            if report and change:
                self._amend(report, change, reading, message)
            return report
        if reading.target == "other" and context.other:
            return self._reports.echo(message, context.other.message_id, seq)
        if request:
            return self.count_request(request, reading.placing, self._problem_of(decision.counted_under))
        if decision.counted_under is None:
            return None
        text, known = message.material if reading.is_described else "", self._problem_of(decision.counted_under)
        return self._reports.add(message, "bug", text, problem=known)

    def _problem_of(self, issue: IssueStatus | None) -> int | None:
        return next((each.number for each in self._problems.of_issue(issue.topic if issue else "")), None)

    def _amend(self, report: StoredReport, change: Amendment, reading: Reading, message: Message) -> None:
        """Until its draft is shown, a report is grouped again if it was too thin or a model names its problem."""
        placing, is_free = reading.placing, not self._problems.of(report).issue
        self._reports.change(report, title=kept(message, without(placing.title or report.title, change.report.removed)))
        same = self._reports.problem_of(placing.same_as, report.intent)
        if change.request.held == "ask":
            self._reports.change(report, text=kept(message, "\n".join(change.report.words)))
        if same and is_free and change.request.held:
            self._problems.move([report], same)
        elif change.request.held == "ask" and is_free:
            self._problems.separate(report)
            self._reports.change(report, unseen_since=placing.looked_at)

    def _withdraw(self, context: Context, decision: Decision) -> None:
        """ "Is that a security hole?" may mean the report before it, also where filing is off and it has no draft."""
        message, turn = context.message, context.subject_turn
        if decision.withdrawn:
            self._reports.withdraw(message.chat.key, decision.withdrawn.origin.message_id)
        elif turn and not context.subject and message.sent_at - turn.at < WITHDRAWN_SECONDS:
            self._reports.withdraw(message.chat.key, turn.message_id)
