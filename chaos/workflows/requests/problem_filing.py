"""A maintainer files a problem as an ordinary request of their own, so that it is previewed and filed at most once."""

from collections import Counter
from dataclasses import dataclass, replace

from chaos.config.wording import Wording
from chaos.domain.issue_status import PENDING, IssueStatus
from chaos.domain.messages import Message
from chaos.domain.requests import FILING, Event, NewRequest, RefusedError, Request, State
from chaos.domain.text import language_of
from chaos.domain.verdict import Report
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports
from chaos.workflows.maintainers.problems import ProblemError, Problems
from chaos.workflows.requests.building import RequestBuilder
from chaos.workflows.requests.lifecycle import Requests

TITLE_CHARACTERS = 150
SUMMARY_CHARACTERS = 1000


@dataclass(frozen=True)
class ProblemFiling:
    """Drafts a problem's issue from the maintainer's words and the count. No reporter's words are read."""

    builder: RequestBuilder
    requests: Requests
    ledger: Ledger
    problems: Problems
    table: ProblemTable
    reports: Reports
    issues: IssueTable
    wording: Wording

    def draft(self, number: int, message: Message, title: str, summary: str) -> Request:
        self._unfiled(number)
        if not title.strip():
            raise ProblemError("no_title", number)
        if len(title) > TITLE_CHARACTERS or len(summary) > SUMMARY_CHARACTERS:
            raise ProblemError("too_long", TITLE_CHARACTERS, SUMMARY_CHARACTERS)
        reports, language = self.reports.of_problem(number), language_of(f"{title}\n{summary}")
        if not reports:  # They have left it, and only a maintainer's draft is still there.
            raise ProblemError("unknown", number)
        [(intent, _)] = Counter(report.intent for report in reports).most_common(1)
        people = len({report.person for report in reports})
        text = self.wording.render(f"maintainers/{language}/issue_summary", summary=summary, people=people)
        request = self.builder.build(message, NewRequest(Report(intent, language, title, (), summary=text)))
        return replace(request, can_summon=False, missing=())

    def start(self, number: int, request: Request, actor: str) -> None:
        """It replaces the problem's unconfirmed draft. Call it inside a transaction."""
        self._unfiled(number)
        if earlier := self.problems.filing(number):
            self.requests.cancel(earlier, actor)
        self.requests.start(request)
        self.reports.add_for(request, problem=number, is_counted=False)

    def confirm(self, number: int, request: Request, actor: str) -> None:
        """For a maintainer who has seen the draft outside a chat. Call it inside a transaction."""
        self.start(number, request, actor)
        self.ledger.move(request, Event.CREATE_ISSUE, actor)

    def retry(self, request: Request, actor: str) -> None:
        """Confirm again what GitHub refused. Call it inside a transaction."""
        report = self.reports.of_request(request.id)
        if not (report and self.problems.filing(report.problem) == request and self.may_retry(request)):
            raise RefusedError(f"Request {request.id} is no problem's filing that has failed.")
        self._unfiled(report.problem)
        if request.state == State.OFFERED:
            self.ledger.move(request, Event.CREATE_ISSUE, actor)

    def may_retry(self, request: Request) -> bool:
        """Only a text that its maintainer has confirmed."""
        last = self.ledger.history(request.id)[-1].event
        return request.can_be_cancelled and last in (Event.CREATE_ISSUE, Event.NOT_CREATED)

    def twin(self, request: Request) -> IssueStatus | None:
        """The issue of a request's problem, or its request in doubt. Only one may be filed, whatever their words."""
        if (report := self.reports.of_request(request.id)) is None:
            return None
        if issue := self.issues.get(self.table.of(report).issue):
            return IssueStatus.of(issue)
        for other in self.ledger.sound(self._request_ids(report.problem)):
            if other.state in FILING and other.attempted_at and other.id != request.id:
                return IssueStatus(PENDING + other.id, "pending")
        return None

    def _unfiled(self, number: int) -> None:
        if not self.builder.settings.can_file:
            raise ProblemError("no_github")
        if (group := self.problems.named(number)).is_gap:
            raise ProblemError("gap", number)
        if group.issue:
            raise ProblemError("has_issue", number, group.issue)
        own = self.problems.filing(number)
        for request_id in self._request_ids(number):
            request = self.ledger.if_sound(request_id)
            is_replaceable = own and own == request and own.can_be_cancelled
            if request is None or (request.state in (*FILING, State.JOINING) and not is_replaceable):
                raise ProblemError("being_filed", number, request_id)

    def _request_ids(self, number: int) -> list[str]:
        return [each.request for each in self.reports.where("problem = ? AND request != ''", number)]
