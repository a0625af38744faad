"""Resume from a backup. Whatever was unfinished in it may have been finished since, so none of it is done again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from chaos.domain.issue_status import IssueStatus
from chaos.domain.requests import FILING, OPEN, Event, Request, State
from chaos.knowledge.tracker.comments import Backlog
from chaos.knowledge.tracker.mirror import Mirror
from chaos.store.activity import ALERTING, DIGEST
from chaos.store.backup import drop_unfinished
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.issues import IssueTable
from chaos.store.ledger import UNSETTLED, Ledger
from chaos.store.membership import IN_A_BACKUP, Membership

log = logging.getLogger(__name__)

RESTORED = "restored"
"""A bookmark with the time of a restore, until `listen` has caught up with GitHub."""


@dataclass(frozen=True)
class Stopped:
    """What a restore found unfinished."""

    expired: int
    in_doubt: list[str]
    unsent: int


def stop_unfinished(database: Database) -> Stopped:
    ledger = Ledger(database)
    with database.transaction():
        stopped = [stand_down(ledger, request, "restore") for request in ledger.in_states(UNSETTLED)]
        for request in stopped:
            if request.state == State.JOINED:
                Membership(database).follow(request, request, Event.DONE, "restore")
            elif request.state == State.ISSUE_UNKNOWN:
                Bookmarks(database, IN_A_BACKUP).put(request.id, "1")
        Bookmarks(database, ALERTING).clear()
        Bookmarks(database, DIGEST).clear()
        Bookmarks(database).put(RESTORED, str(time.time()))
        in_doubt = [request.id for request in stopped if request.state == State.ISSUE_UNKNOWN]
        return Stopped(sum(request.state == State.EXPIRED for request in stopped), in_doubt, drop_unfinished(database))


def stand_down(ledger: Ledger, request: Request, actor: str) -> Request:
    """Move a request, by the table and without a word, to where it can never write or summon."""
    if request.state == State.SUMMONING:
        request = ledger.move(request, Event.DOUBT, actor)
    if request.state in OPEN:
        return ledger.move(request, Event.EXPIRE, actor)
    if request.state == State.JOINING:
        return ledger.move(request, Event.DONE, actor, reason="comment_in_doubt" if request.comment else "")
    if request.state == State.CREATING_ISSUE:
        # Its marker is looked for from the time of the attempt, which may have been any time since it was confirmed.
        earliest = ledger.history(request.id)[-1].at
        attempted = request if request.attempted_at is not None else ledger.record_attempt(request)
        return ledger.move(attempted, Event.DOUBT, actor, attempted_at=request.attempted_at or earliest)
    return request


class CatchingUp:
    """After a restore, what happened on GitHub since the backup is taken as told."""

    def __init__(
        self, database: Database, ledger: Ledger, mirror: Mirror | None, look_for: Callable[[Request], Awaitable[None]]
    ) -> None:
        """`look_for` settles a request in doubt without telling its reporter."""
        self._database = database
        self._ledger = ledger
        self._issues = IssueTable(database)
        self._followers = Followers(database)
        self._mirror = mirror
        self._look_for = look_for
        self._marks = Bookmarks(database)
        self._is_due = self._marks.get(RESTORED) is not None

    def before(self, work: Callable[[], Awaitable[None]]) -> Callable[[], Awaitable[None]]:
        """The same work, which does nothing until Chaos has caught up."""

        async def held() -> None:
            if not self._is_due:
                await work()

        return held

    async def catch_up(self) -> None:
        if not self._is_due:
            return
        if self._mirror and not (await asyncio.to_thread(self._mirror.sync)).is_complete:
            return
        for request in self._ledger.in_states([State.ISSUE_UNKNOWN]):
            await self._look_for(request)
        with self._database.transaction():
            self._take_as_told(float(self._marks.get(RESTORED) or 0))
            Backlog.end_now(self._database)
            self._marks.remove(RESTORED)
        self._is_due = False
        log.info("caught up after a restore")

    def _take_as_told(self, restored_at: float) -> None:
        """But for a link that a maintainer has made since."""
        for each in self._followers.of_issues():
            if (each.told or each.linked_at < restored_at) and (issue := self._issues.get(each.topic)):
                self._followers.mark_told([each], IssueStatus.of(issue))
        for each in self._followers.of_requests():
            if not ((joined := self._ledger.if_sound(each.awaits)) and joined.state in FILING):
                self._followers.stop_waiting([each])
