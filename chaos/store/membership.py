"""How a request's changes move its report among problems. Each is made in the transaction of the change."""

from chaos.domain.issue_status import PENDING, IssueStatus
from chaos.domain.requests import Event, Request, State
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.issues import IssueTable
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports, StoredReport

IN_A_BACKUP = "in a backup:"
"""Marks a request that was in doubt after a restore. The people of its problem may have heard of its issue already."""

_DROPPED = (State.CANCELLED, State.EXPIRED, State.ABANDONED)


class Membership:
    def __init__(self, database: Database) -> None:
        self._reports = Reports(database)
        self._problems = ProblemTable(database)
        self._followers = Followers(database)
        self._issues = IssueTable(database)
        self._restored = Bookmarks(database, IN_A_BACKUP)

    def follow(self, before: Request, after: Request, event: Event, actor: str) -> None:
        report = self._reports.of_request(after.id)
        if after.state in (State.ISSUE_CREATED, State.JOINED) and after.reason != "issue_gone":
            # A comment makes no report until it is posted, and an old report may have been removed.
            if report := report or (self._reports.add_for(after) if after.reporter else None):
                self._settle(report, after, is_by_hand=event == Event.FOUND and actor != "chaos")
                if self._restored.get(after.id):
                    self._followers.mark_told(self._followers.new_in(self._problems.of(report).number), _status(after))
        elif report is None:
            return
        elif (report.intent == "follow_up" and after.state in _DROPPED) or after.reason == "undescribed":
            self._reports.remove([report])
        elif event == Event.CREATE_ISSUE:
            self._followers.resubscribe(report)
        elif event == Event.DOUBT and after.attempted_at:
            self._reports.change(report, claimed_at=after.attempted_at)
        elif event == Event.UNLINK:
            self._unlink(report, before.issue_id)
        elif before.match and (before.match.topic not in after.topics or after.reason == "issue_gone"):
            self._rule_out(report, before.match.topic)
        elif before.match and event == Event.CANCEL and actor == report.person and after.reason != "solved":
            self._followers.turn_down(report, before.match.topic)

    def _settle(self, report: StoredReport, request: Request, is_by_hand: bool) -> None:
        """The whole problem gets the issue, unless it has another. Then only this report moves."""
        problems, group, topic = self._problems, self._problems.of(report), request.topics[0]
        is_status_shown = request.match and not request.is_addition
        self._followers.claim(report, _status(request), None if is_status_shown else request.attempted_at)
        if topic.startswith(PENDING):
            theirs = self._reports.of_request(topic.removeprefix(PENDING))
            # Nobody has seen that request's text. So only this report moves, and it never leaves an issue for it.
            if theirs and not group.issue:
                problems.move([report], theirs.problem)
                self._reports.change(report, awaits=theirs.request)
        elif group.issue != topic:
            if self._issues.get(group.issue):
                problems.separate(report)
            if is_by_hand or problems.has_others(report):
                problems.set_issue(problems.of(report).number, topic, is_by_hand)
            else:
                problems.put_under(report, topic)

    def _unlink(self, report: StoredReport, issue_id: str) -> None:
        """The issue may have had this problem before the wrong word on the request."""
        group = self._problems.of(report)
        if group.issue == issue_id and group.linked_at:
            self._problems.link(group, "")
        elif group.issue == issue_id:
            self._problems.separate(report)

    def _rule_out(self, report: StoredReport, topic: str) -> None:
        theirs = self._reports.of_request(topic.removeprefix(PENDING))
        if self._problems.of(report).issue == topic or (theirs and theirs.problem == report.problem):
            self._problems.separate(report)
        if theirs:
            self._reports.change(report, unseen_since=None)


def _status(request: Request) -> IssueStatus:
    """As its reporter is told it."""
    return request.match if request.match and request.state == State.JOINED else IssueStatus(request.issue_id, "open")
