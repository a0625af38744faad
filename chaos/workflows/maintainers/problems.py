"""What maintainers do with problems. Who is told follows from that, in `Announcing`."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.requests import Request
from chaos.store.activity import Activity, excerpt
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.issues import IssueTable
from chaos.store.ledger import UNSETTLED, Ledger
from chaos.store.problems import Group, ProblemTable
from chaos.store.reports import Reports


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

    def __init__(self, database: Database, cancel: Callable[[Request, str], object]) -> None:
        self._cancel = cancel
        self._table = ProblemTable(database)
        self._reports = Reports(database)
        self._followers = Followers(database)
        self._activity = Activity(database)
        self._issues = IssueTable(database)
        self._ledger = Ledger(database)

    def listed(self, days: int, most: int) -> Said:
        now = time.time()
        digest = self._activity.digest(now - days * 24 * 3600, now + 1, most)
        names = "problems", "problems_total", "gaps", "gaps_total"
        return Said("problems", {"days": days, **{name: getattr(digest, name) for name in names}})

    def shown(self, number: int, most: int) -> Said:
        group, reports = self.named(number), self._reports.of_problem(number)
        lines = [
            {
                "id": each.id,
                "text": excerpt(each.text),
                "day": f"{datetime.fromtimestamp(each.created_at).astimezone():%m-%d}",
            }
            for each in reports[-most:]
        ]
        problem = self._activity.problem(number, len({each.person for each in reports}))
        values = {"problem": problem, "group": group, "reports": lines, "total": len(reports)}
        return Said(
            "problem", {**values, "others": [each for each in self._table.of_issue(group.issue) if each != group]}
        )

    def named(self, number: int) -> Group:
        if (group := self._table.get(number)) is None:
            raise ProblemError("unknown", number)
        return group

    def filing(self, number: int) -> Request | None:
        """A maintainer's request to file the problem, until that is settled."""
        own = self._reports.where("problem = ? AND intent = 'follow_up' AND request != ''", number)
        return next((each for each in self._ledger.sound(r.request for r in own) if each.state in UNSETTLED), None)

    def merge(self, numbers: Sequence[int]) -> Said:
        """Into the one that has an issue, or else into the first."""
        groups = [self._at_rest(number) for number in dict.fromkeys(numbers)]
        if len(groups) < 2 or len({group.is_gap for group in groups}) > 1:
            raise ProblemError("not_two")
        target = next((group for group in groups if group.issue), groups[0])
        if other := next((group for group in groups if group.issue not in ("", target.issue)), None):
            raise ProblemError("two_issues", target.number, other.number)
        if sum(bool(group.issue) for group in groups) == 1:
            self._table.set_latecomers_apart(target)  # The merge is a new link, after which they would seem early.
        for group in groups:
            self._table.merge(group.number, target.number)
        self._table.set_issue(target.number, target.issue, is_by_hand=True)
        self._table.set_dismissed(target, all(group.is_dismissed for group in groups))
        return Said("problem_merged", {"number": target.number, "told": self._followers.untold(target.number)})

    def split(self, number: int, reports: Sequence[int]) -> Said:
        group, own = self._at_rest(number), {each.id: each for each in self._reports.of_problem(number)}
        if stranger := next((each for each in reports if each not in own), None):
            raise ProblemError("no_report", number, stranger)
        chosen = [own[each] for each in reports]
        if not chosen or set(own) <= {each.id for each in self._table.with_followers(chosen)}:
            raise ProblemError("not_a_part", number)
        self._table.move(chosen, new := self._table.create(group.is_gap))
        return Said("problem_split", {"number": number, "new": new})

    def dismiss(self, number: int, is_dismissed: bool = True) -> Said:
        self._table.set_dismissed(self.named(number), is_dismissed)
        return Said("problem_dismissed" if is_dismissed else "problem_reopened", {"number": number})

    def link(self, number: int, issue_id: str, actor: str) -> Said:
        """It takes the place of a maintainer's request to file the problem, unless that may have made an issue."""
        if (group := self.named(number)).is_gap:
            raise ProblemError("gap", number)
        if (issue := self._issues.get(issue_id)) is None:
            raise ProblemError("no_issue", number, issue_id)
        if (request := self.filing(number)) and request.can_be_cancelled:
            self._cancel(request, actor)
        self._at_rest(number)
        self._table.link(group, issue.id)
        values = {"number": number, "issue": issue.id, "title": excerpt(issue.title)}
        return Said("problem_linked", {**values, "told": self._followers.untold(number)})

    def unlink(self, number: int) -> Said:
        self._table.link(self._at_rest(number), "")
        return Said("problem_unlinked", {"number": number})

    def _at_rest(self, number: int) -> Group:
        """What a maintainer is filing must stay the problem that they previewed."""
        if request := self.filing(number):
            raise ProblemError("being_filed", number, request.id)
        return self.named(number)
