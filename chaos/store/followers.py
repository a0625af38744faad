"""Who hears about an issue: the people whose reports are in its problem, less those who unsubscribed.

That is derived. Only two things are stored here: each unsubscription, and what each person last heard of an issue.
"""

import time

from chaos.domain.context import Follower
from chaos.domain.issue_status import PENDING, IssueStatus
from chaos.store.database import Database
from chaos.store.reports import IS_COUNTED, ORIGIN, StoredReport

# A maintainer follows only what they have filed.
_FOLLOWING = (
    "FROM reports JOIN problems ON problem = problems.id LEFT JOIN heard USING (chat, person, issue)"
    f" WHERE origin IS NOT NULL AND ({IS_COUNTED} OR claimed_at)"
    " AND NOT EXISTS (SELECT 1 FROM unsubscriptions WHERE report = reports.id AND issue IN ('', problems.issue))"
)
_OF_AN_ISSUE = "issue != ''"
_HEARD = "INSERT INTO heard VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET stage = excluded.stage"


class Followers:
    def __init__(self, database: Database) -> None:
        self._db = database

    def of_issues(self) -> list[Follower]:
        return self._select(_OF_AN_ISSUE)

    def of_requests(self) -> list[Follower]:
        """Those who joined someone else's request, and whose problem has no issue yet."""
        return self._select("reports.id IN (SELECT id FROM reports WHERE awaits != '') AND issue = ''")

    def of(self, chat: str, person: str) -> list[Follower]:
        """What one person follows, newest first."""
        return self._select(f"chat = ? AND person = ? AND ({_OF_AN_ISSUE} OR awaits != '')", chat, person)[::-1]

    def new_in(self, number: int) -> list[Follower]:
        """Those of a problem who have yet to hear of its issue."""
        return self._select(f"problem = ? AND {_OF_AN_ISSUE} AND stage IS NULL", number)

    def lately_in(self, chat: str) -> list[Follower]:
        """Of the people in a chat who last began to follow an issue."""
        latest = "SELECT person FROM heard WHERE chat = ?1 ORDER BY since DESC LIMIT 50"
        return self._select(f"chat = ?1 AND person IN ({latest}) AND stage IS NOT NULL", chat)

    def issues(self) -> set[str]:
        return {row[0] for row in self._db.rows(f"SELECT DISTINCT issue {_FOLLOWING} AND {_OF_AN_ISSUE}")}

    def untold(self, number: int) -> int:
        """How many people of a problem are about to be told of its issue."""
        return len({each.person for each in self.new_in(number) if each.origin.chat.capabilities.is_reachable})

    def revision(self) -> object:
        """Different whenever someone may have begun or ceased to follow an issue."""
        figures = "count(*), total(reports.id * (stage IS NULL OR awaits != '')), max(since), max(linked_at)"
        return tuple(self._db.rows(f"SELECT {figures} {_FOLLOWING} AND {_OF_AN_ISSUE}")[0])

    def claim(self, report: StoredReport, status: IssueStatus, confirmed_at: float | None = None) -> None:
        """Its sender has just been shown an issue, or someone else's request, as their own problem.

        `confirmed_at` is for their own issue or comment. They see only its link, so what they last heard stands,
        and so does an unsubscription since they confirmed it.
        """
        if not confirmed_at:
            self.resubscribe(report)
        awaits = status.topic.removeprefix(PENDING) if status.stage == "pending" else ""
        sql = "UPDATE reports SET claimed_at = ?, awaits = ? WHERE id = ?"
        self._db.execute(sql, confirmed_at or time.time(), awaits, report.id)
        if report.origin and not awaits:
            sql = f"{_HEARD} WHERE false" if confirmed_at else _HEARD
            self._db.execute(sql, report.origin.chat.key, report.person, status.topic, status.stage, time.time())

    def mark_told(self, followers: list[Follower], status: IssueStatus) -> None:
        for each in followers:
            self._db.execute(_HEARD, each.origin.chat.key, each.person, status.topic, status.stage, time.time())
        self.stop_waiting(followers)

    def stop_waiting(self, followers: list[Follower]) -> None:
        sql = (
            "UPDATE reports SET awaits = '' WHERE chat = ? AND person = ?"
            f" AND ? IN ('{PENDING}' || awaits, (SELECT issue FROM problems WHERE id = problem))"
        )
        for each in followers:
            if each.awaits:
                self._db.execute(sql, each.origin.chat.key, each.person, each.topic)

    def forget_unfollowed(self) -> None:
        """So someone who comes back to an issue is told of it again."""
        following = f"SELECT chat, person, issue {_FOLLOWING} AND {_OF_AN_ISSUE}"
        self._db.execute(f"DELETE FROM heard WHERE (chat, person, issue) NOT IN ({following})")

    def unsubscribe(self, chat: str, person: str, issue: str = "") -> None:
        """From one issue or from all, for the reports that they have made so far. They still count as reporters."""
        sql = "INSERT OR IGNORE INTO unsubscriptions SELECT id, ? FROM reports WHERE chat = ? AND person = ?"
        self._db.execute(sql, issue, chat, person)

    def turn_down(self, report: StoredReport, issue: str) -> None:
        """Its sender was asked about an issue, and cancelled. They may still follow it through another report."""
        self._db.execute("INSERT OR IGNORE INTO unsubscriptions VALUES (?, ?)", report.id, issue)

    def resubscribe(self, report: StoredReport) -> None:
        self._db.execute("DELETE FROM unsubscriptions WHERE report = ?", report.id)

    def may_hear(self, chat: str, person: str, issue: str = "") -> bool:
        """Of one issue, or of anything, now or once their report has an issue."""
        test = "chat = ? AND person = ? AND ? IN ('', issue) AND NOT is_gap"
        return bool(self._db.value(f"SELECT 1 {_FOLLOWING} AND {test}", chat, person, issue))

    def forget_issues(self) -> None:
        self._db.execute("DELETE FROM heard")
        self._db.execute("DELETE FROM unsubscriptions WHERE issue != ''")

    def _select(self, test: str, *values: object) -> list[Follower]:
        """Each person once for a topic and a chat, at the report that they last confirmed or made. Oldest first."""
        rows = self._db.rows(
            f"SELECT iif({_OF_AN_ISSUE}, issue, '{PENDING}' || awaits) AS topic, person, origin, language,"
            " coalesce(stage, ''), coalesce(since, created_at), max(awaits) OVER theirs, coalesce(linked_at, 0), chat"
            f" {_FOLLOWING} AND {test} WINDOW theirs AS (PARTITION BY chat, person, issue, iif(issue = '', awaits, ''))"
            " ORDER BY 6, request != '', claimed_at, reports.id",
            *values,
        )
        latest = {(row["topic"], row["chat"], row["person"]): row for row in rows}
        return [Follower(row[0], row[1], ORIGIN.validate_json(row[2]), *row[3:-1]) for row in latest.values()]
