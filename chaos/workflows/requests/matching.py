"""Look once more for the same problem at the moment of confirmation: someone may have filed it meanwhile."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import PLAUSIBLE, Evidence, IssueHit
from chaos.domain.issue_status import PENDING, IssueStatus
from chaos.domain.messages import Message
from chaos.domain.reading import Reading
from chaos.domain.requests import Event, Request
from chaos.domain.text import language_of
from chaos.knowledge.tracker.mirror import Mirror
from chaos.knowledge.tracker.reports import RecentReports
from chaos.sandbox.pipe import SandboxError
from chaos.services.github.errors import GitHubError
from chaos.store.ledger import Ledger
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports
from chaos.workflows.requests.building import RequestBuilder

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 10
JUDGING_SECONDS = 30
OUTAGE_SECONDS = 3600


@dataclass(frozen=True)
class Matching:
    """Finds a known problem for a confirmed request, just before it would be filed."""

    builder: RequestBuilder
    ledger: Ledger
    reports: Reports
    problems: ProblemTable
    recent: RecentReports
    mirror: Mirror
    same_problem: Callable[[str], Evidence]
    """It blocks."""
    ask_model: Callable[[Message], Awaitable[Reading | None]] | None
    filed_twin: Callable[[Request], IssueStatus | None]

    async def rematch(self, request: Request) -> dict[str, Any] | None:
        """The request's next revision, if it has a new match. Call it under the write lock.

        It raises `GitHubError` while GitHub is down.
        """
        match = self.filed_twin(request) or await self._new_match(request)
        return self.builder.revise(request, request.report, match) if match else None

    def _catch_up(self) -> None:
        if self.mirror.has_caught_up:  # A first sync may take minutes.
            self.mirror.sync_issues()

    async def _new_match(self, request: Request) -> IssueStatus | None:
        """A match that neither the reporter nor their reasoner has considered."""
        try:
            await asyncio.wait_for(asyncio.to_thread(self._catch_up), CATCH_UP_SECONDS)
        except (ChaosError, TimeoutError) as error:
            log.warning("could not look for issues filed meanwhile", extra={"request": request.id, "error": error})
            if isinstance(error, GitHubError) and error.cause == "unreachable":
                raise
        report = request.report
        text = "\n\n".join(dict.fromkeys([report.title, *report.words]))
        message = replace(request.message, text=text)
        found, considered = await asyncio.to_thread(self.same_problem, text), self._considered(request)
        unmatched = [IssueHit(issue, 0.0) for issue in found.recent]
        fresh = [hit for hit in (*found.issues, *unmatched) if hit.issue.id not in considered]
        twins = [topic for topic in found.being_filed if topic not in (*considered, PENDING + request.id)]
        # Nobody can be shown such a request, so a guess must not draw a report away from the others of its problem.
        own = self.reports.of_request(request.id)
        twin = IssueStatus(twins[0], "pending") if twins and not (own and self.problems.has_others(own)) else None
        if self.ask_model and any(hit.issue.id in found.reported_lately or hit.strength >= PLAUSIBLE for hit in fresh):
            with suppress(TimeoutError, SandboxError):  # Every other write is waiting.
                if reading := await asyncio.wait_for(self.ask_model(message), JUDGING_SECONDS):
                    issue = reading.issue
                    return IssueStatus.of(issue) if issue and issue.id not in considered else twin
        if best := next((hit for hit in fresh if hit.strength >= PLAUSIBLE), None):
            return IssueStatus.of(best.issue)
        return twin or (None if found.by_meaning else self._outage(request, fresh))

    def _considered(self, request: Request) -> set[str]:
        """A request that was turned down is not proposed again as the issue that it became."""
        pending = [topic.removeprefix(PENDING) for topic in request.considered if topic.startswith(PENDING)]
        return {*request.considered, *(other.issue_id for other in self.ledger.sound(pending))}

    def _outage(self, request: Request, hits: list[IssueHit]) -> IssueStatus | None:
        """Reports of one outage may share no word. So with words alone, a bug's reporter is asked about it, once."""
        has_refused = any(row.event == Event.DIFFERENT for row in self.ledger.history(request.id))
        if request.report.intent != "bug" or has_refused:
            return None
        reporters = Counter(
            topic
            for topic, report in self.recent.confirmed(OUTAGE_SECONDS)
            if report.intent == "bug" and report.sender_id != request.reporter
        )
        # One report in the same language that shares no word with this one is simply another bug.
        issues = [
            hit.issue
            for hit in hits
            if hit.issue.id in reporters and hit.issue.state == "open"
            if reporters[hit.issue.id] > 1 or hit.strength > 0 or language_of(hit.issue.title) != request.language
        ]
        return IssueStatus.of(max(issues, key=lambda issue: reporters[issue.id])) if issues else None
