"""What maintainers do with problems, and how a problem follows the requests that file it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from chaos.config.wording import Wording
from chaos.domain.context import Subscription
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Issue
from chaos.domain.issue_status import PENDING, IssueStatus
from chaos.domain.requests import State
from chaos.store.activity import Activity, excerpt
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import UNSETTLED, Ledger
from chaos.store.outbox import Outbox
from chaos.store.problems import Counted, Group, ProblemTable
from chaos.store.reports import remove_empty_problems
from chaos.store.subscriptions import Subscriptions
from chaos.workflows.maintainers.telling import latest_of_each, tell

_LINKED = (State.ISSUE_CREATED, State.JOINED)


@dataclass(frozen=True)
class Said:
    """A key of `templates/maintainers/`, and its values."""

    key: str
    values: dict[str, object]

    def text(self, wording: Wording, language: str, quote: Callable[[str], str] = str) -> str:
        return wording.render(f"maintainers/{language}/{self.key}", quote=quote, **self.values)


class ProblemError(ChaosError):
    """A maintainer's command was refused, and changed nothing."""

    def __init__(self, why: str, number: object = "", other: object = "") -> None:
        super().__init__(why)
        self.said = Said("problem_refused", {"why": why, "number": number, "other": other})


class Problems:
    """Call each change inside a transaction. All checks come before the first write."""

    def __init__(self, database: Database, outbox: Outbox, wording: Wording) -> None:
        self._db = database
        self._outbox = outbox
        self._wording = wording
        self._table = ProblemTable(database)
        self._activity = Activity(database)
        self._issues = IssueTable(database)
        self._ledger = Ledger(database)
        self._subscriptions = Subscriptions(database)

    def listed(self, days: int, most: int) -> Said:
        now = time.time()
        digest = self._activity.digest(now - days * 24 * 3600, now + 1, most)
        names = "problems", "problems_total", "gaps", "gaps_total"
        return Said("problems", {"days": days, **{name: getattr(digest, name) for name in names}})

    def shown(self, number: int, most: int) -> Said:
        group, reports = self.named(number), self._table.reports(number)
        lines = [
            {
                "id": each.id,
                "text": excerpt(each.text),
                "day": f"{datetime.fromtimestamp(each.created_at).astimezone():%m-%d}",
            }
            for each in reports[-most:]
        ]
        problem = self._activity.problem(number, len({each.person for each in reports}))
        return Said("problem", {"problem": problem, "group": group, "reports": lines, "total": len(reports)})

    def named(self, number: int) -> Group:
        if (group := self._table.get(number)) is None:
            raise ProblemError("unknown", number)
        return group

    def merge(self, numbers: Sequence[int]) -> Said:
        """Into the one that has an issue, or else into the first."""
        groups = [self._at_rest(number) for number in dict.fromkeys(numbers)]
        if len(groups) < 2 or len({group.is_gap for group in groups}) > 1:
            raise ProblemError("not_two")
        filed = [group for group in groups if group.issue]
        if len(filed) > 1:
            raise ProblemError("two_issues", filed[0].number, filed[1].number)
        target, told = (filed or groups)[0], 0
        for group in groups:
            if group != target:
                issue = self._issues.get(target.issue)
                told += self._subscribe(group, issue) if issue else 0
                self._table.merge(group.number, target.number)
        self._table.set_dismissed(target.number, all(group.is_dismissed for group in groups))
        return Said("problem_merged", {"number": target.number, "told": told})

    def split(self, number: int, reports: Sequence[int]) -> Said:
        group, own = self._at_rest(number), self._table.reports(number)
        if stranger := next((each for each in reports if each not in {report.id for report in own}), None):
            raise ProblemError("no_report", number, stranger)
        if not reports or all({report.id, report.echoes} & set(reports) for report in own):
            raise ProblemError("not_a_part", number)
        new = self._table.create(group.is_gap)
        for report in reports:
            self._table.place(report, new)
        return Said("problem_split", {"number": number, "new": new})

    def dismiss(self, number: int, is_dismissed: bool = True) -> Said:
        self._table.set_dismissed(self.named(number).number, is_dismissed)
        return Said("problem_dismissed" if is_dismissed else "problem_reopened", {"number": number})

    def link(self, number: int, issue_id: str) -> Said:
        group = self._at_rest(number)
        if group.is_gap:
            raise ProblemError("gap", number)
        if (issue := self._issues.get(issue_id)) is None:
            raise ProblemError("no_issue", number, issue_id)
        if group.issue not in ("", issue.id):
            self._unsubscribe(group)
        told = self._subscribe(group, issue)
        values = {"number": self._give_issue(group, issue.id), "issue": issue.id, "title": excerpt(issue.title)}
        return Said("problem_linked", {**values, "told": told})

    async def follow_requests(self) -> None:
        """The job that gives a problem the issue that a maintainer or one of its reporters filed or joined."""
        for group in self._table.being_filed():
            request = self._ledger.if_sound(group.request)
            if request and request.state not in UNSETTLED:
                with self._db.transaction():
                    self._settle_filing(group.number, request.topics[0] if request.state in _LINKED else "")
        for report in self._table.settled_reports(UNSETTLED):
            with self._db.transaction():
                self._settle_report(report.id)

    def _settle_filing(self, number: int, topic: str) -> None:
        if (group := self._table.get(number)) is None:
            return
        self._table.set_request(number, topic.removeprefix(PENDING) if topic.startswith(PENDING) else "")
        if issue := self._issues.get(topic):
            self._subscribe(group, issue, is_silent=group.is_restored)
            self._give_issue(group, issue.id)

    def _settle_report(self, report_id: int) -> None:
        """Nobody is told: only this reporter has said that the issue is theirs."""
        table = self._table
        if (report := table.report(report_id)) is None or report.problem is None:
            return
        request = self._ledger.if_sound(report.request)
        topic = request.topics[0] if request and request.state in _LINKED else ""
        table.follow(report.id, topic.removeprefix(PENDING) if topic.startswith(PENDING) else "")
        group, known = self.named(report.problem), table.of_issue(topic)
        if not topic or topic.startswith(PENDING) or group == known:
            return
        if group.issue or (known and group.request):
            table.place(report.id, known.number if known else table.create(issue=topic))
            remove_empty_problems(self._db)
        else:
            self._give_issue(group, topic)

    def _give_issue(self, group: Group, issue_id: str) -> int:
        """An issue has one problem. This gives its number."""
        known = self._table.of_issue(issue_id)
        if known and known.number != group.number:
            self._table.merge(group.number, known.number)
            return known.number
        self._table.set_issue(group.number, issue_id)
        return group.number

    def _subscribe(self, group: Group, issue: Issue, is_silent: bool = False) -> int:
        """Those who follow the issue already, or have stopped following it, are left alone."""
        status, known = IssueStatus.of(issue), self._subscriptions.people([issue.id, PENDING + group.request])
        reports = [each for each in latest_of_each(self._table.reports(group.number)) if each.person not in known]
        drafts = {each.request for each in self._table.reports(group.number) if each.request}
        for each in reports:
            if each.origin:
                for draft in drafts:  # Or they would hear again when the draft that they joined ends.
                    self._subscriptions.end(each.origin.chat.key, each.sender_id, PENDING + draft)
                follower = Subscription(issue.id, each.sender_id, each.origin, each.language, status.stage, time.time())
                self._subscriptions.put(follower, each.text or issue.title)

        def news(report: Counted) -> str:
            said = self._wording.say(report.language, f"status_{status.stage}", issue=status)
            return self._wording.render(f"maintainers/{report.language}/tracked", news=said, issue=issue.id)

        if not is_silent:
            tell(self._outbox, reports, news)
        return len(reports)

    def _unsubscribe(self, group: Group) -> None:
        """From an issue that was linked by mistake. Those who chose it themselves keep it."""
        for report in latest_of_each(self._table.reports(group.number)):
            chat = report.origin.chat.key if report.origin else ""
            if all(request.issue_id != group.issue for request in self._ledger.of(chat, report.sender_id)):
                self._subscriptions.end(chat, report.sender_id, group.issue)

    def _at_rest(self, number: int) -> Group:
        """What a maintainer is filing must stay the problem that they previewed."""
        group = self.named(number)
        if group.request:
            request = self._ledger.if_sound(group.request)
            if request is None or request.state in (*UNSETTLED, *_LINKED):
                raise ProblemError("being_filed", number, group.request)
        return group
