"""File confirmed requests on GitHub, at most once, and settle those in doubt."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from chaos.domain.errors import ChaosError, Refusal
from chaos.domain.evidence import Issue
from chaos.domain.github import Created, InDoubt, NotCreated, Outcome
from chaos.domain.requests import MARKER_START, Event, RefusedError, Request, State
from chaos.knowledge.importers.issues import read_issue
from chaos.services.github.errors import GitHubError
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.locks import LockedError, when_unlocked
from chaos.store.outages import Outages
from chaos.workflows.requests.lifecycle import Requests
from chaos.workflows.requests.write_lock import writing

log = logging.getLogger(__name__)

FIRST_LOOK_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 24 * 3600
"""For GitHub to come back. Then the draft is offered again."""


Matcher = Callable[[Request], Awaitable[dict[str, Any] | None]]
"""Gives the fields of a request's next revision, if its problem has been reported meanwhile."""


class Writer(Protocol):
    """What filing and joining need from GitHub. The methods block."""

    def prepare(self) -> NotCreated | None: ...
    def create_issue(self, title: str, body: str, labels: Sequence[str], issue_type: str) -> Outcome: ...
    def comment(self, number: int, body: str) -> Outcome: ...
    def find_issue(self, marker: str, since: float) -> Created | None: ...
    def find_comment(self, number: int, marker: str) -> Created | None: ...
    def record(self, number: int) -> dict[str, Any] | None: ...


@dataclass(frozen=True)
class Filing:
    """Creates the issue of each confirmed request, and looks for those whose creation is in doubt."""

    requests: Requests
    github: Writer | None
    database: Database
    ledger: Ledger
    issues: IssueTable
    mask: Callable[[str], str]
    lock: Path
    longest_pause: float
    rematch: Matcher | None = None
    _next_look: dict[str, tuple[float, float]] = field(default_factory=dict, init=False)
    _waiting: set[str] = field(default_factory=set, init=False)
    """The requests whose reporters have been told that GitHub is down."""

    async def file_confirmed(self) -> None:
        """The filing job. `Choosing` wakes it through `Wakeups.filing`."""
        is_up = True
        for request in self.requests.confirmed(State.CREATING_ISSUE):
            try:
                is_up = await self.file(request.id, is_up)
            except LockedError:  # The job starts again when the lock is free.
                raise
            except RefusedError:  # A maintainer cancelled it meanwhile.
                continue
            except Exception:  # It is taken up again at the next sweep, and must not hold up the others.
                log.exception("a request could not be filed", extra={"request": request.id})

    async def file(self, request_id: str, is_up: bool = True) -> bool:
        """Says whether GitHub may be up. While it is down, a write could only end in doubt, so the request waits."""
        async with writing(self.lock):
            request = self.ledger.get(request_id)
            if request is None or request.state != State.CREATING_ISSUE:
                return is_up
            if request.attempted_at is not None:
                self._conclude(request, InDoubt("Chaos stopped during the attempt"))
            elif self.github is None:
                self._conclude(request, NotCreated("unconfigured"))
            elif not (is_up := is_up and await self._try(request, self.github)):
                self._wait(request)
                return False
            self._waiting.discard(request_id)
            return is_up

    async def _try(self, request: Request, github: Writer) -> bool:
        """False when a read failed, and nothing was attempted."""
        # Looking for a match may cost a model call, so a request that has waited first sees that GitHub is back.
        refusal = await asyncio.to_thread(github.prepare) if request.id in self._waiting else None
        try:
            if not refusal and self.rematch and (revised := await self.rematch(request)):
                move = partial(self.requests.move, request, Event.MATCH_FOUND, "chaos", reason="filed_meanwhile")
                await when_unlocked(partial(move, **revised))
                return True
        except GitHubError as error:
            Outages(self.database).fail("github", "read", error.cause, str(error))
            return False
        if refusal := refusal or await asyncio.to_thread(github.prepare):
            if refusal.cause != "unreachable":
                self._conclude(request, refusal)
            else:
                Outages(self.database).fail("github", "read", refusal.cause, refusal.detail)
            return refusal.cause != "unreachable"
        request, draft = await when_unlocked(partial(self.ledger.record_attempt, request)), request.draft
        body = request.public_body(draft.body)
        outcome = await asyncio.to_thread(github.create_issue, draft.title, body, draft.labels, draft.type)
        await when_unlocked(lambda: self._conclude(request, outcome))
        return True

    def _wait(self, request: Request) -> None:
        if time.time() - self.ledger.history(request.id)[-1].at > LONGEST_WAIT_SECONDS:
            self._waiting.discard(request.id)
            self._conclude(request, NotCreated("unreachable", "GitHub was down for a day."))
        elif request.id not in self._waiting:
            log.warning("GitHub is down, so a confirmed request waits", extra={"request": request.id})
            self.requests.tell(request, "github_down")
            self._waiting.add(request.id)

    async def reconcile(self) -> None:
        """Look for the marker of each request in doubt: often at first, then less and less."""
        for request in self.ledger.in_states([State.ISSUE_UNKNOWN]):
            due, pause = self._next_look.get(request.id, (0, FIRST_LOOK_SECONDS))
            if time.monotonic() >= due:
                self._next_look[request.id] = time.monotonic() + pause, min(pause * 1.5, self.longest_pause)
                await self.look_for(request)

    async def look_for(self, request: Request) -> None:
        if self.github is None:
            return
        try:
            found = await asyncio.to_thread(self.github.find_issue, request.marker, request.attempted_at or 0)
        except ChaosError as error:
            log.warning("could not look for an issue in doubt", extra={"request": request.id, "error": error})
            return
        if found:
            with suppress(RefusedError):  # A maintainer settled it meanwhile.
                await when_unlocked(lambda: self._link(request, Event.FOUND, "chaos", found))

    async def resolve(self, request: Request, number: int | None, actor: str) -> Request:
        """A maintainer's word on a request in doubt: it became issue `number`, or with None, it is given up."""
        if request.state == State.CREATING_ISSUE and request.attempted_at is not None:
            await self.file(request.id)
            request = self.ledger.named(request.id)
        wanted = (State.ABANDONED, "") if number is None else (State.ISSUE_CREATED, str(number))
        if (request.state, request.issue_id) == wanted:
            return request
        if request.state != State.ISSUE_UNKNOWN:
            raise RefusedError(f"Request {request.id} is {request.state}. Only one in doubt can be resolved.")
        if number is None:
            return self.requests.move(request, Event.GIVE_UP, actor)
        issue = await self.candidate(request, number)
        return self._link(request, Event.FOUND, actor, Created(number, issue.url), issue)

    async def candidate(self, request: Request, number: int) -> Issue:
        """The issue that a maintainer names for a request in doubt, unless it cannot be that request's."""
        if self.github is None:
            why = "GitHub is not configured, so the issue cannot be checked. Set TARGET_REPO and GITHUB_TOKEN."
            raise Refusal(why, "no_github")
        record = await asyncio.to_thread(self.github.record, number)
        if record is None or (issue := read_issue(record, self.mask)) is None:
            raise Refusal(f"The repository has no issue #{number}.", "no_issue", number=number)
        unmasked = str(record.get("body"))
        if unmasked.startswith(MARKER_START) and not unmasked.startswith(request.marker):
            why = f"Issue #{number} ({issue.title}) was filed for another request."
            raise Refusal(why, "anothers_issue", number=number, title=issue.title)
        return issue

    def _conclude(self, request: Request, outcome: Outcome) -> None:
        Outages(self.database).note_write(outcome)
        match outcome:
            case Created():
                self._link(request, Event.DONE, "chaos", outcome)
            case NotCreated(cause, detail):
                self.requests.move(request, Event.NOT_CREATED, "chaos", reason=cause)
                log.error("the issue was not created", extra={"request": request.id, "cause": cause, "error": detail})
            case InDoubt(detail):
                self.requests.move(request, Event.DOUBT, "chaos")
                log.error("the issue is in doubt", extra={"request": request.id, "error": detail})

    def _link(
        self, request: Request, event: Event, actor: str, created: Created, issue: Issue | None = None
    ) -> Request:
        """Record the issue, and make it known at once, so that the next report of the problem finds it."""
        number, draft = str(created.number), request.draft
        with self.database.transaction():
            if self.issues.get(number) is None or event == Event.DONE:
                self.issues.put([issue or Issue(number, draft.title, draft.body, "open", created.url, draft.labels)])
            return self.requests.move(request, event, actor, issue_id=number, issue_url=created.url)
