"""Add a reporter to a known problem: subscribe them, and post the comment that they previewed, at most once."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.domain.github import Created, InDoubt, Outcome
from chaos.domain.requests import Event, Request, State
from chaos.domain.standing import Standing
from chaos.store.issues import IssueTable
from chaos.workflows.filing import Writer
from chaos.workflows.requests import Requests
from chaos.workflows.write_lock import writing

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Joining:
    requests: Requests
    github: Writer | None
    issues: IssueTable
    lock: Path
    look_up: Callable[[int], object]
    """Fetches one issue afresh; a deleted one leaves the known issues. It blocks."""

    async def join_confirmed(self) -> None:
        for request in self.requests.confirmed(State.JOINING):
            await self.join(request.id)

    async def join(self, request_id: str) -> None:
        requests = self.requests
        async with writing(self.lock):
            request = requests.ledger.named(request_id)
            if request.state != State.JOINING or request.match is None:
                return
            if await self._is_gone(request.match.topic):
                requests.move(request, Event.DONE, "chaos", reason="issue_gone")
                return
            reason = ""
            if request.comment and self.github:
                outcome = await self._comment(request, int(request.match.topic), self.github)
                reason = {Created: "commented", InDoubt: "comment_in_doubt"}.get(type(outcome), "not_commented")
                if not isinstance(outcome, Created):
                    log.error("a comment was not confirmed", extra={"request": request.id, "error": outcome.detail})
            issue = self.issues.get(request.match.topic)
            standing = Standing.of(issue) if issue else request.match
            link = {"issue_id": issue.id, "issue_url": issue.url} if issue else {}
            with requests.database.transaction():
                requests.subscriptions.add(request, standing)
                current = requests.ledger.named(request_id)
                requests.move(current, Event.DONE, "chaos", reason=reason, match=standing, **link)

    async def _is_gone(self, topic: str) -> bool:
        if not (self.github and topic.isdecimal()):
            return False
        with suppress(ChaosError):
            await asyncio.to_thread(self.look_up, int(topic))
        return self.issues.get(topic) is None

    async def _comment(self, request: Request, number: int, github: Writer) -> Outcome:
        if request.attempted_at is not None:
            return InDoubt("Chaos stopped during the attempt")
        if refusal := await asyncio.to_thread(github.prepare):
            return refusal
        self.requests.ledger.record_attempt(request)
        return await asyncio.to_thread(github.comment, number, request.public_body(request.comment))
