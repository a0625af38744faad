"""Problems: groups of reports that mean the same. A gap is such a group of unanswered questions.

A problem has at most one issue. Linking never merges, so that it can be undone. Two problems may therefore have the
same issue, and lists count them as one.
"""

import time
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from chaos.store.database import Database
from chaos.store.reports import IS_COUNTED, Reports, StoredReport

_FIRST_OF_ITS_ISSUE = "(SELECT min(id) FROM problems AS same WHERE same.issue = problems.issue AND same.issue != '')"


@dataclass(frozen=True)
class Group:
    """A problem or a gap, as it is stored."""

    number: int
    is_gap: bool
    issue: str
    is_dismissed: bool
    linked_at: float | None
    """When a maintainer named its issue. None if a reporter filed or joined it."""


class ProblemTable:
    """Call each change inside a transaction."""

    def __init__(self, database: Database) -> None:
        self._db = database
        self._reports = Reports(database)

    def get(self, number: int) -> Group | None:
        return next(iter(self._groups("id = ?", number)), None)

    def of(self, report: StoredReport) -> Group:
        [group] = self._groups("id = (SELECT problem FROM reports WHERE id = ?)", report.id)
        return group

    def of_message(self, chat: str, message_id: str) -> Group | None:
        report = self._reports.find(chat, message_id)
        return self.of(report) if report else None

    def of_issue(self, issue: str) -> list[Group]:
        return self._groups("issue = ? AND issue != '' ORDER BY id", issue)

    def create(self, is_gap: bool = False, issue: str = "") -> int:
        return int(self._db.value("INSERT INTO problems (is_gap, issue) VALUES (?, ?) RETURNING id", is_gap, issue))

    def set_issue(self, number: int, issue: str, is_by_hand: bool = False) -> None:
        linked_at = time.time() if is_by_hand and issue else None
        self._db.execute("UPDATE problems SET issue = ?, linked_at = ? WHERE id = ?", issue, linked_at, number)
        self._settle(number)

    def link(self, group: Group, issue: str) -> None:
        """A maintainer's word, which may correct an earlier one."""
        if issue != group.issue:
            self.set_latecomers_apart(group)
            self.set_issue(group.number, issue, is_by_hand=True)

    def set_latecomers_apart(self, group: Group) -> None:
        """They came for its issue after a maintainer had linked it, so they keep that if the link was wrong."""
        late = self._reports.where("problem = ? AND claimed_at > ? AND echoes IS NULL", group.number, group.linked_at)
        if late and self.has_others(*late):
            self.move(late, self.create(issue=group.issue))

    def unlink_all(self) -> None:
        self._db.execute("UPDATE problems SET issue = '', linked_at = NULL")

    def set_dismissed(self, group: Group, is_dismissed: bool) -> None:
        sql = "UPDATE problems SET is_dismissed = ? WHERE id = ? OR (issue = ? AND issue != '')"
        self._db.execute(sql, is_dismissed, group.number, group.issue)
        self._settle(group.number)

    def merge(self, source: int, target: int) -> None:
        self._db.execute("UPDATE reports SET problem = ? WHERE problem = ?", target, source)

    def move(self, reports: Sequence[StoredReport], number: int) -> None:
        """Those who said "same here" to a report, or joined its request, go where it goes."""
        moving = self.with_followers(reports)
        requests = {each.request for each in moving}
        for each in moving:
            echoes = each.echoes if any(other.id == each.echoes for other in moving) else None
            awaits = each.awaits if each.awaits in requests else ""
            self._reports.change(each, problem=number, echoes=echoes, awaits=awaits, unseen_since=None)

    def with_followers(self, reports: Sequence[StoredReport]) -> list[StoredReport]:
        found = {each.id: each for each in reports}
        test = "problem = (SELECT problem FROM reports WHERE id = ?1) AND (echoes = ?1 OR awaits = nullif(?2, ''))"
        for report in (waiting := list(reports)):
            for each in self._reports.where(test, report.id, report.request):
                if found.setdefault(each.id, each) is each:
                    waiting.append(each)
        return list(found.values())

    def has_others(self, *reports: StoredReport) -> bool:
        """Whether their problem holds a report that would not go where these go."""
        sql = "SELECT count(*) FROM reports WHERE problem = ?"
        return bool(self._db.value(sql, self.of(reports[0]).number) > len(self.with_followers(reports)))

    def separate(self, report: StoredReport) -> None:
        """Give it a problem of its own, with no issue."""
        if self.has_others(report):
            self.move([report], self.create())
        else:
            self.set_issue(self.of(report).number, "")

    def put_under(self, report: StoredReport, issue: str) -> None:
        """Into the problem of an issue. The rest of its own problem stays behind."""
        if self.of(report).issue == issue:
            return
        if known := self.of_issue(issue):
            self.move([report], known[0].number)
        else:
            self.separate(report)
            self.set_issue(self.of(report).number, issue)

    def ranked(self, since: float, until: float, is_gap: bool = False, is_dismissed: bool = False) -> dict[int, int]:
        """How many people each problem had in a period, the most first."""
        sql = (
            f"SELECT coalesce({_FIRST_OF_ITS_ISSUE}, problem), count(DISTINCT person)"
            f" FROM reports JOIN problems ON problem = problems.id WHERE {IS_COUNTED}"
            " AND created_at >= ? AND created_at < ? AND is_gap = ? AND is_dismissed = ?"
            " GROUP BY 1 HAVING max(cause != 'search') ORDER BY 2 DESC, 1"
        )
        return {row[0]: row[1] for row in self._db.rows(sql, since, until, is_gap, is_dismissed)}

    def daily(self, number: int, starts: Sequence[float]) -> list[int]:
        """How many people reported it in each period. A period lasts until the next begins."""
        people: list[set[str]] = [set() for _ in starts]
        sql = (
            f"SELECT created_at, person FROM reports WHERE created_at >= ?2 AND {IS_COUNTED} AND problem IN (SELECT ?1"
            " UNION SELECT id FROM problems WHERE issue != '' AND issue = (SELECT issue FROM problems WHERE id = ?1))"
        )
        for at, person in self._db.rows(sql, number, starts[0]):
            people[bisect_right(starts, at) - 1].add(person)
        return list(map(len, people))

    def first_words(self, number: int) -> str:
        sql = "SELECT text FROM reports WHERE problem = ? AND text != '' ORDER BY id LIMIT 1"
        return str(self._db.value(sql, number) or "")

    def _settle(self, number: int) -> None:
        """Once someone has decided about a problem, no rule groups its reports again."""
        self._db.execute("UPDATE reports SET unseen_since = NULL WHERE problem = ? AND unseen_since >= 0", number)

    def _groups(self, where: str, *values: object) -> list[Group]:
        sql = f"SELECT id, is_gap, issue, is_dismissed, linked_at FROM problems WHERE {where}"
        return [Group(r[0], bool(r[1]), r[2], bool(r[3]), r[4]) for r in self._db.rows(sql, *values)]
