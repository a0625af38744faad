"""Add a reporter to a known problem, and post the comment that they previewed, at most once."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.domain.github import Created, InDoubt, NotCreated, Outcome
from chaos.domain.issue_status import IssueStatus
from chaos.domain.requests import Event, Request, State
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.locks import when_unlocked
from chaos.store.outages import Outages
from chaos.workflows.requests.filing import Writer
from chaos.workflows.requests.lifecycle import Requests
from chaos.workflows.requests.write_lock import writing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Joining:
    """Carries out each confirmation that a report is a known problem, or that an addition is to be sent."""

    requests: Requests
    github: Writer | None
    database: Database
    ledger: Ledger
    issues: IssueTable
    lock: Path
    look_up: Callable[[int], object]
    """Fetches one issue afresh; a deleted one leaves the known issues. It blocks."""

    async def join_confirmed(self) -> None:
        """The joining job. `Choosing` wakes it through `Wakeups.joining`."""
        for request in self.requests.confirmed(State.JOINING):
            await self.join(request.id)

    async def join(self, request_id: str) -> None:
        async with writing(self.lock):
            request = self.ledger.named(request_id)
            if request.state != State.JOINING or request.match is None:
                return
            if await self._is_gone(request.match.topic):
                self.requests.move(request, Event.DONE, "chaos", reason="issue_gone")
                return
            reason = ""
            if request.comment and (self.github or request.is_addition):
                outcome = await self._comment(request, int(request.match.topic))
                reason = {Created: "commented", InDoubt: "comment_in_doubt"}.get(type(outcome), "not_commented")
                await when_unlocked(partial(Outages(self.database).note_write, outcome))
                if not isinstance(outcome, Created):
                    log.error("a comment was not confirmed", extra={"request": request.id, "error": outcome.detail})
            await when_unlocked(partial(self._conclude, self.ledger.named(request_id), request.match, reason))

    def _conclude(self, request: Request, match: IssueStatus, reason: str) -> None:
        if request.is_addition and reason == "not_commented":
            self.requests.move(request, Event.NOT_CREATED, "chaos", reason=reason)
            return
        issue = self.issues.get(match.topic)
        status = IssueStatus.of(issue) if issue else match
        link = {"issue_id": issue.id, "issue_url": issue.url} if issue else {}
        self.requests.move(request, Event.DONE, "chaos", reason=reason, match=status, **link)

    async def _is_gone(self, topic: str) -> bool:
        if not (self.github and topic.isdecimal()):
            return False
        with suppress(ChaosError):
            await asyncio.to_thread(self.look_up, int(topic))
        return self.issues.get(topic) is None

    async def _comment(self, request: Request, number: int) -> Outcome:
        outcome = await self._post(request, number)
        if isinstance(outcome, InDoubt) and self.github:
            # Finding the marker ends the doubt. Missing it proves nothing.
            with suppress(ChaosError):
                return await asyncio.to_thread(self.github.find_comment, number, request.marker) or outcome
        return outcome

    async def _post(self, request: Request, number: int) -> Outcome:
        if request.attempted_at is not None:
            return InDoubt("Chaos stopped during the attempt")
        if self.github is None:
            return NotCreated("unconfigured")
        if refusal := await asyncio.to_thread(self.github.prepare):
            return refusal
        await when_unlocked(lambda: self.ledger.record_attempt(request))
        return await asyncio.to_thread(self.github.comment, number, request.public_body(request.comment))
