"""The job that compares each new report with those that no model compared it with, and joins only the very alike."""

from dataclasses import dataclass

from chaos.domain.issue_status import IssueStatus
from chaos.knowledge.search.grouping import closest_group
from chaos.knowledge.tracker.reports import RecentReports
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.ledger import Ledger
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports, StoredReport

BATCH = 100


@dataclass(frozen=True)
class Grouping:
    """It looks at a report once, so what a person or a model has decided stands."""

    database: Database
    recent: RecentReports

    def group(self) -> None:
        """It blocks, and waits for the embedding model to load."""
        while waiting := Reports(self.database).where("unseen_since IS NOT NULL ORDER BY id LIMIT ?", BATCH):
            members, scale = self.recent.members()
            by_id, problems = {each.id: member for each, member in members}, {r.id: r.problem for r, _ in members}
            for report in waiting:
                others = [(problems[each.id], member) for each, member in members if _is_unjudged(report, each)]
                closest = closest_group(by_id[report.id], others, scale) if report.id in by_id else None
                with self.database.transaction():
                    problems[report.id] = self._place(report, closest)

    def _place(self, report: StoredReport, closest: int | None) -> int:
        """Gives the report's problem."""
        reports, table = Reports(self.database), ProblemTable(self.database)
        if (now := reports.get(report.id)) != report:  # It was placed, changed or removed meanwhile.
            return now.problem if now else 0
        reports.change(report, unseen_since=None)
        if (group := table.get(closest or 0)) is None:
            return report.problem
        if group.issue and report.origin:
            # Its sender would follow that issue, so the search must have offered it to them too.
            if (offered := self._offered(report)) is None or offered.topic != group.issue:
                return report.problem
            Followers(self.database).claim(report, offered)
        table.merge(report.problem, group.number)
        return group.number

    def _offered(self, report: StoredReport) -> IssueStatus | None:
        request = Ledger(self.database).if_sound(report.request)
        return request.match if request and request.choices else None


def _is_unjudged(report: StoredReport, other: StoredReport) -> bool:
    """A model is shown only the problems that have a title, and not those that arrive while it thinks."""
    is_comparable = other.problem != report.problem and (other.intent == "question") == (report.intent == "question")
    is_unseen = not other.title or other.created_at > (report.unseen_since or 0)
    return is_comparable and is_unseen and (other.unseen_since is None or other.id < report.id)
