"""The mirror's comments.

The repository's list of comments gives new and edited ones, a hundred a request. It cannot show a deletion, so an
issue whose count of comments differs from ours has its own thread read. That also fills any gap that the list left.
"""

import re
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import orjson
from filelock import FileLock, Timeout

from chaos.domain.evidence import Comment
from chaos.domain.redaction.privacy import without_contact_details
from chaos.domain.text import clip_between_words
from chaos.knowledge.tracker.comment_text import inactive, plain_text
from chaos.knowledge.tracker.issue_text import offers_workaround
from chaos.services.github.changes import LAG_SECONDS
from chaos.services.github.client import GitHub
from chaos.services.github.errors import GitHubError
from chaos.services.github.shapes import Account, Commented, read
from chaos.store.bookmarks import Bookmarks
from chaos.store.comments import CommentTable
from chaos.store.database import Database

COMMENT_CHARACTERS = 4000
REQUESTS, REQUESTS_WITHOUT_TOKEN = 30, 1
"""What one sync may spend on older comments. News must not wait for them, or find the rate limit used up."""
_RECENT_PAGES = 5
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
_BOT = re.compile(r"(?i)(?:\[bot\]|[-_](?:ro)?bot)$")
_OWN_MARKER = re.compile(r"(?m)^(?!\s*>).*<!-- chaos-")
_DONE = "done"


@dataclass(frozen=True)
class Backlog:
    """The comments that were there before Chaos began, or began again, to listen. They are not news."""

    until: int
    last_id: int

    @classmethod
    def of(cls, database: Database) -> "Backlog | None":
        stored = Bookmarks(database).get("mirror:comments:backlog")
        return cls(*orjson.loads(stored)) if stored else None

    @staticmethod
    def end_now(database: Database) -> None:
        end = int(time.time()), CommentTable(database).last_id()
        Bookmarks(database).put("mirror:comments:backlog", orjson.dumps(end).decode())

    def holds(self, comment: Comment) -> bool:
        return comment.created_at < self.until or comment.id <= self.last_id


class CommentMirror:
    """Blocking. A failure raises `GitHubError` and keeps the progress."""

    def __init__(self, github: GitHub, database: Database, mask: Callable[[str], str]) -> None:
        self._github, self._db, self._mask = github, database, mask
        self._table = CommentTable(database)
        self._mirrored = Bookmarks(database, "mirror:issue:")
        self._marks = Bookmarks(database, "mirror:comments:")
        self._expected = Bookmarks(database, "mirror:count:")  # GitHub's count, where it differs from ours.
        self._writers: tuple[float, set[str]] = (0.0, set())

    def sync(self, is_stopping: Callable[[], bool]) -> None:
        """New comments first, then older ones. It does nothing while another sync is at it."""
        with suppress(Timeout), FileLock(self._db.path.with_name("comments.lock"), timeout=0, mode=0o600):
            self._read_recent()
            for _ in range(REQUESTS if self._github.has_credentials else REQUESTS_WITHOUT_TOKEN):
                if is_stopping() or not (self._read_older() or self._recount()):
                    break

    @property
    def is_behind(self) -> bool:
        return self._marks.get("page") != _DONE or bool(self._expected.all())

    def expect(self, number: str, count: int) -> None:
        """Note how many comments GitHub says that an issue has."""
        if count != self._table.count(number):
            self._expected.put(number, str(count))
        else:
            self._expected.remove(number)

    def fetch_thread(self, number: str) -> list[Comment]:
        pages = self._github.pages(f"/issues/{number}/comments", sparing=True)
        return [self._comment(read(Commented, item), number) for page in pages for item in page]

    def store_thread(self, number: str, thread: list[Comment], count: int) -> None:
        """An empty list for an issue that has comments is GitHub lagging, and deletes nothing."""
        with self._db.transaction():
            if self._mirrored.get(number) and (thread or not count):
                self._table.keep_only(number, [comment.id for comment in thread])
                self._table.put(thread)
            self._expected.remove(number)

    def _read_recent(self) -> None:
        since = float(self._marks.get("since") or time.time() - LAG_SECONDS)
        began, has_more = 0.0, False
        for page in islice(self._github.comments(since=since), _RECENT_PAGES):
            began, has_more = began or page.served_at or time.time(), page.has_more
            self._store(page.items)
        with self._db.transaction():
            if has_more:  # After a long pause, the rest is read as older comments are.
                self._marks.remove("page")
            self._marks.put("since", str(began - LAG_SECONDS))
            if Backlog.of(self._db) is None:
                Backlog.end_now(self._db)

    def _read_older(self) -> bool:
        """One page. New comments push the others to later pages, so some are read twice and none is missed."""
        if (number := self._marks.get("page") or "1") == _DONE:
            return False
        try:
            page = next(self._github.comments(page=int(number)))
        except GitHubError as error:
            if error.cause != "invalid":
                raise
            self._marks.put("page", _DONE)  # GitHub refuses very deep pages. The counts lead to the rest.
        else:
            self._store(page.items)
            self._marks.put("page", str(int(number) + 1) if page.has_more else _DONE)
        return True

    def _recount(self) -> bool:
        """Read the thread of the newest issue whose count still differs."""
        for number, count in sorted(self._expected.all().items(), key=lambda item: -int(item[0])):
            if int(count) == self._table.count(number):
                self._expected.remove(number)
                continue
            try:
                self.store_thread(number, self.fetch_thread(number), int(count))
            except GitHubError as error:
                if error.cause == "rate_limit":
                    raise
                self._expected.remove(number)  # One issue that is gone must not hold up the others.
            return True
        return False

    def _store(self, items: Iterable[dict[str, Any]]) -> None:
        """The list also has the comments on pull requests."""
        found = ((entry, entry.issue_url.rpartition("/")[2]) for entry in (read(Commented, item) for item in items))
        comments = [self._comment(entry, number) for entry, number in found if self._mirrored.get(number)]
        with self._db.transaction():
            self._table.put(comment for comment in comments if self._mirrored.get(comment.issue))

    def _comment(self, entry: Commented, number: str) -> Comment:
        """A bot's comment, or Chaos's own, is kept without its words, so that the counts agree."""
        body, user = entry.body or "", entry.user or Account(login="")
        is_machine = user.type == "Bot" or _BOT.search(user.login) or _OWN_MARKER.search(body)
        # Masked twice: Markdown can break a secret up, and it can also hide one.
        text = "" if is_machine else self._mask(plain_text(self._mask(body)))
        is_maintainers = bool(text) and self._is_maintainer(entry.author_association, user.login)
        text = inactive(
            clip_between_words(text if is_maintainers else without_contact_details(text), COMMENT_CHARACTERS)
        )
        times = entry.created_at.timestamp(), entry.updated_at.timestamp()
        return Comment(
            entry.id, number, text, self._mask(entry.html_url), is_maintainers, offers_workaround(text), *times
        )

    def _is_maintainer(self, association: str | None, login: str) -> bool:
        """Gitea gives no association, so there it is whoever may write to the repository."""
        if association is not None:
            return association in _MAINTAINERS
        if time.time() - self._writers[0] > LAG_SECONDS:
            self._writers = time.time(), self._github.assignees()
        return login in self._writers[1]
