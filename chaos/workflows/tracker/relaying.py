"""Pass a maintainer's comment on to the people who follow its issue."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable

import orjson

from chaos.config.wording import Wording
from chaos.domain.context import Follower
from chaos.domain.evidence import Comment
from chaos.domain.issue_status import IssueStatus, quoted
from chaos.domain.outgoing import Outgoing
from chaos.knowledge.tracker.comments import Backlog
from chaos.store.bookmarks import Bookmarks
from chaos.store.comments import CommentTable
from chaos.store.database import Database
from chaos.store.outbox import Outbox

HOUR, DAY = 3600, 24 * 3600
LIMITS = {HOUR: 3, DAY: 6}
"""The most notices about one issue in so many seconds. Further comments wait, and then come as one notice."""
STALE_SECONDS = 7 * DAY
NOTICE_CHARACTERS = 360
"""Shared by the comments in one notice."""
MOST_QUOTED = 3


class Relaying:
    def __init__(self, database: Database, outbox: Outbox, wording: Wording) -> None:
        self._db, self._outbox, self._wording = database, outbox, wording
        self._comments = CommentTable(database)
        # For each issue, the last comment that was dealt with and the times of the last day's notices.
        self._progress = Bookmarks(database, "mirror:relayed:")

    def revision(self) -> object:
        """Different whenever there may be something to relay, which includes comments that have waited."""
        return self._comments.revision(), Backlog.of(self._db), time.time() // 60

    def has_passed(self, comment: Comment) -> bool:
        return comment.id <= self._read(comment.issue)[0]

    def relay(self, status: IssueStatus, followers: list[Follower], told_elsewhere: Comment | None) -> None:
        """Call it in a transaction. `told_elsewhere` is the last comment, if a closing notice is about to quote it."""
        now, backlog = time.time(), Backlog.of(self._db)
        last, times = self._read(status.topic)
        if backlog is None:
            return
        unseen = self._comments.by_maintainers(status.topic, after=last)
        fresh = [each for each in unseen if not backlog.holds(each) and each.created_at > now - STALE_SECONDS]
        has_room = all(sum(at > now - period for at in times) < most for period, most in LIMITS.items())
        if not fresh or not (has_room or told_elsewhere):
            return
        fresh = [each for each in fresh if each != told_elsewhere and has_room]
        if sum(self._tell(audience, status, fresh) for audience in audiences(followers)):
            times = [*(at for at in times if at > now - DAY), now]
        self._progress.put(status.topic, orjson.dumps([unseen[-1].id, times]).decode())

    def _tell(self, audience: list[Follower], status: IssueStatus, comments: list[Comment]) -> bool:
        """What was written before someone heard of the issue is not for them."""
        audience = [each for each in audience if comments and comments[-1].created_at >= int(each.since)]
        if not audience:
            return False
        first = audience[0]
        comments = [each for each in comments if each.created_at >= int(first.since)]
        shown, is_group = comments[-MOST_QUOTED:], first.origin.chat.type == "group"
        texts = [quoted(each, NOTICE_CHARACTERS // len(shown)) for each in shown]
        facts = {"comments": texts, "count": len(comments), "url": shown[0].url, "is_group": is_group}
        text = self._wording.say(first.language, "news_comment", issue=status, **facts)
        mentions = tuple(dict.fromkeys(each.reporter for each in audience)) if is_group else ()
        self._outbox.add(Outgoing(first.origin, "notice", text, mentions, issue_id=status.topic, is_comment=True))
        return True

    def _read(self, topic: str) -> tuple[int, list[float]]:
        last, times = orjson.loads(self._progress.get(topic) or "[0, []]")
        return last, times


def audiences(followers: Iterable[Follower]) -> Iterable[list[Follower]]:
    """A group without threads shows all its conversations in one place, so they share one notice."""

    def place(follower: Follower) -> object:
        to = follower.origin
        return to.conversation if to.chat.capabilities.has_threads else to.chat.key, follower.language

    return grouped(followers, place)


def grouped(followers: Iterable[Follower], key: Callable[[Follower], object]) -> Iterable[list[Follower]]:
    groups: dict[object, list[Follower]] = defaultdict(list)
    for follower in followers:
        groups[key(follower)].append(follower)
    return groups.values()
