"""File confirmed requests on GitHub, at most once, and settle those in doubt."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Issue
from chaos.domain.github import Created, InDoubt, NotCreated, Outcome
from chaos.domain.requests import MARKER_START, Event, RefusedError, Request, State
from chaos.domain.standing import Standing
from chaos.knowledge.importers.issues import read_issue
from chaos.store.issues import IssueTable
from chaos.workflows.requests import Requests
from chaos.workflows.write_lock import writing

log = logging.getLogger(__name__)

FIRST_LOOK_SECONDS = 1.0


Matcher = Callable[[Request], Awaitable[Standing | None]]


class Writer(Protocol):
    def prepare(self) -> NotCreated | None: ...
    def create_issue(self, title: str, body: str, labels: Sequence[str]) -> Outcome: ...
    def comment(self, number: int, body: str) -> Outcome: ...
    def find_issue(self, marker: str, since: float) -> Created | None: ...
    def record(self, number: int) -> dict[str, Any] | None: ...


class Filing:
    def __init__(
        self,
        requests: Requests,
        github: Writer | None,
        issues: IssueTable,
        lock: Path,
        longest_pause: float,
        new_match: Matcher | None = None,
    ) -> None:
        self._requests = requests
        self._ledger = requests.ledger
        self._github = github
        self._issues = issues
        self._lock = lock
        self._longest_pause = longest_pause
        self._new_match = new_match
        self._next_look: dict[str, tuple[float, float]] = {}

    async def file_confirmed(self) -> None:
        for request in self._requests.confirmed(State.CREATING_ISSUE):
            try:
                await self.file(request.id)
            except Exception:  # It is taken up again at the next sweep, and must not hold up the others.
                log.exception("a request could not be filed", extra={"request": request.id})

    async def file(self, request_id: str) -> None:
        async with writing(self._lock):
            request = self._ledger.get(request_id)
            if request is None or request.state != State.CREATING_ISSUE:
                return
            if request.attempted_at is not None:
                self._conclude(request, InDoubt("Chaos stopped during the attempt"))
            elif self._github is None:
                self._conclude(request, NotCreated("unconfigured"))
            elif self._new_match and (match := await self._new_match(request)):
                revised = self._requests.drafted(request.report, request.origin, request.reporter, match)
                revised.update(revision=request.revision + 1, reason="filed_meanwhile")
                self._requests.move(request, Event.MATCH_FOUND, "chaos", **revised)
            elif refusal := await asyncio.to_thread(self._github.prepare):
                self._conclude(request, refusal)
            else:
                request, draft = self._ledger.record_attempt(request), request.draft
                body = request.public_body(draft.body)
                outcome = await asyncio.to_thread(self._github.create_issue, draft.title, body, draft.labels)
                self._conclude(request, outcome)

    async def reconcile(self) -> None:
        """Look for the marker of each request in doubt: often at first, then less and less."""
        for request in self._ledger.in_states([State.ISSUE_UNKNOWN]):
            due, pause = self._next_look.get(request.id, (0, FIRST_LOOK_SECONDS))
            if time.monotonic() >= due:
                self._next_look[request.id] = time.monotonic() + pause, min(pause * 1.5, self._longest_pause)
                await self.look_for(request)

    async def look_for(self, request: Request) -> None:
        if self._github is None:
            return
        try:
            found = await asyncio.to_thread(self._github.find_issue, request.marker, request.attempted_at or 0)
        except ChaosError as error:
            log.warning("could not look for an issue in doubt", extra={"request": request.id, "error": error})
            return
        if found:
            with suppress(RefusedError):  # A maintainer settled it meanwhile.
                self._link(request, Event.FOUND, "chaos", found)

    async def resolve(self, request: Request, number: int | None, actor: str) -> Request:
        """A maintainer's word on a request in doubt: it became issue `number`, or with None, it is given up."""
        if request.state == State.CREATING_ISSUE and request.attempted_at is not None:
            await self.file(request.id)
            request = self._ledger.named(request.id)
        if request.state != State.ISSUE_UNKNOWN:
            raise RefusedError(f"Request {request.id} is {request.state}. Only one in doubt can be resolved.")
        if number is None:
            return self._requests.move(request, Event.GIVE_UP, actor)
        if self._github is None:
            raise ChaosError(
                "GitHub is not configured, so the issue cannot be checked. Set TARGET_REPO and GITHUB_TOKEN."
            )
        record = await asyncio.to_thread(self._github.record, number)
        if record is None or (issue := read_issue(record, self._requests.drafter.mask)) is None:
            raise ChaosError(f"The repository has no issue #{number}.")
        unmasked = str(record.get("body"))
        if unmasked.startswith(MARKER_START) and not unmasked.startswith(request.marker):
            raise ChaosError(f"Issue #{number} ({issue.title}) was filed for another request.")
        return self._link(request, Event.FOUND, actor, Created(number, issue.url), issue)

    def _conclude(self, request: Request, outcome: Outcome) -> None:
        match outcome:
            case Created():
                self._link(request, Event.DONE, "chaos", outcome)
            case NotCreated(cause, detail):
                log.error("the issue was not created", extra={"request": request.id, "cause": cause, "error": detail})
                self._requests.move(request, Event.NOT_CREATED, "chaos", reason=cause)
            case InDoubt(detail):
                log.error("the issue is in doubt", extra={"request": request.id, "error": detail})
                self._requests.move(request, Event.DOUBT, "chaos")

    def _link(
        self, request: Request, event: Event, actor: str, created: Created, issue: Issue | None = None
    ) -> Request:
        """Record the issue, and make it known at once, so that the next report of the problem finds it."""
        number, draft = str(created.number), request.draft
        with self._requests.database.transaction():
            if self._issues.get(number) is None or event == Event.DONE:
                self._issues.put([issue or Issue(number, draft.title, draft.body, "open", created.url, draft.labels)])
            self._requests.subscriptions.add(request, Standing(number, "open"))
            return self._requests.move(request, event, actor, issue_id=number, issue_url=created.url)
