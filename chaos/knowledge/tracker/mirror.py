"""A copy of the target repository's issues, comments and releases, kept current.

Each page is stored before the bookmark moves past it, and storing one twice changes nothing, so a sync may be killed
at any point. An older version of an issue never replaces a newer one, so a lagging list cannot make it seem reopened.
"""

import logging
import threading
import time
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from filelock import FileLock

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Comment, Issue
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.importers.issues import read_issue
from chaos.knowledge.tracker.comments import Backlog, CommentMirror
from chaos.knowledge.tracker.fixes import Fixes, keeping_fix
from chaos.knowledge.tracker.releases import is_completed, read_release
from chaos.knowledge.tracker.visibility import TrackerMask
from chaos.services.github.client import GitHub
from chaos.services.github.errors import GitHubError
from chaos.services.github.shapes import Filed, Updated, read
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.followers import Followers
from chaos.store.issues import IssueTable
from chaos.store.problems import ProblemTable
from chaos.store.releases import Release, ReleaseTable

log = logging.getLogger(__name__)

SWEEP_SECONDS = 24 * 3600
_RELEASE_PAGES = 10
"""GitHub lists no more than a thousand releases."""
_MOST_DETAILED = 20
"""Issues of one page whose thread or closing commit is asked for."""
_NO_RELEASES = "Releases cannot be read, so no fix is known to be released. The token or App needs to read Contents."


@dataclass(frozen=True)
class Synced:
    issues: int = 0
    """New or changed, as are `releases`."""
    releases: int = 0
    released: int = 0
    """Issues whose fix was found in a release."""
    is_complete: bool = True
    """False when a rate limit or `stop` cut it short. The next sync goes on from there."""
    warning: str = ""


@dataclass
class _Details:
    """What is stored together with an issue's change, so that the notice of it can already say why."""

    thread: list[Comment] | None = None
    commit: str = ""


class Mirror:
    """Blocking, and safe to share between threads."""

    def __init__(self, github: GitHub, database: Database, issues: IssueTable, mask: Masker, repository: str) -> None:
        self._github, self._db, self._issues = github, database, issues
        self._mask = TrackerMask(github, database, mask)
        self._repository = repository.lower()
        self._stopping = threading.Event()
        self._releases = ReleaseTable(database)
        self._marks = Bookmarks(database, "mirror:")
        self._versions = Bookmarks(database, "mirror:issue:")  # Each mirrored issue's `updated_at`.
        self._fixes = Fixes(database, issues, self._repository)
        self.comments = CommentMirror(github, database, self._mask)

    def sync(self) -> Synced:
        """Fetch what changed. A failure raises `ChaosError` and keeps the progress."""
        synced = self.sync_issues()
        if not synced.is_complete:
            return synced
        try:
            self.comments.sync(self._stopping.is_set)
        except GitHubError as error:
            return replace(synced, warning=f"{synced.warning} Not all comments were read. {error}".strip())
        return synced

    def sync_issues(self) -> Synced:
        """Issues and releases, after any other sync has ended. A filing needs no more."""
        changed: set[str] = set()
        with FileLock(self._db.path.with_name("mirror.lock"), mode=0o600):
            self._adopt()
            try:
                self._sync_issues(changed)
                if self._stopping.is_set():
                    return Synced(len(changed), is_complete=False)
                releases = self._sync_releases()
            except GitHubError as error:
                if error.cause != "rate_limit":
                    raise
                return Synced(len(changed), is_complete=False, warning=str(error))
            with self._db.transaction():
                released = self._fixes.find()
                self._marks.put("caught_up", "yes")
                is_sweep_due = self._claim_sweep()
        if is_sweep_due:  # Outside the lock, which a filing waits for.
            self._sweep()
        return Synced(len(changed), releases or 0, released, warning=_NO_RELEASES if releases is None else "")

    def stop(self) -> None:
        """End a running sync after its present page, since a first one can take minutes."""
        self._stopping.set()

    @property
    def has_caught_up(self) -> bool:
        """Whether a sync of this repository ever ran to its end. Until then, what arrives is history and not news."""
        return self._is_adopted() and self._marks.get("caught_up") is not None

    def refresh_issue(self, number: int) -> Issue | None:
        """One issue as it is now. None for a pull request, and for an issue that is gone, which leaves the mirror."""
        self._adopt()
        if (record := self._github.record(number)) is not None:
            issue = self._read(record)
            with self._db.transaction():
                self._take(record, issue)
            return None if record.get("pull_request") is not None else self._issues.get(str(number))
        if self._versions.get(str(number)):
            self._github.check_tracker()
            with self._db.transaction():
                self._issues.remove([str(number)])
                self._versions.remove(str(number))
        return None

    def _is_adopted(self) -> bool:
        return self._marks.get("repository") == self._repository

    def _adopt(self) -> None:
        """Another repository's numbers mean other issues."""
        with self._db.transaction():
            if not self._is_adopted():
                self._issues.remove(self._versions.all())
                if self._marks.get("repository"):
                    Followers(self._db).forget_issues()
                    ProblemTable(self._db).unlink_all()
                self._releases.clear()
                self._marks.clear()
                self._marks.put("repository", self._repository)
                # Now, since an issue may be filed and commented on before the comments are first read.
                Backlog.end_now(self._db)

    def _sync_issues(self, changed: set[str]) -> None:
        for changes in self._github.changes(float(self._marks.get("since") or 0)):
            details = self._fetch_details(changes.items)
            found = [(record, self._read(record)) for record in changes.items]
            with self._db.transaction():
                if not self._is_adopted():
                    raise ChaosError("Another Chaos process on this home has a different TARGET_REPO. Restart it.")
                changed.update(str(record["number"]) for record, issue in found if self._take(record, issue))
                self._store_details(changes.items, details)
                self._marks.put("since", str(changes.resume))
            if self._stopping.is_set():
                return

    def _fetch_details(self, records: list[dict[str, Any]]) -> dict[int, _Details]:
        """The threads of followed issues, and the commits behind new closings. A failure here loses no issue."""
        followed = Followers(self._db).issues()
        details: dict[int, _Details] = {}
        try:
            for record in sorted(records, key=lambda each: str(each.get("number")) not in followed):
                entry = read(Updated, record)
                number, before = str(entry.number), self._issues.get(str(entry.number))
                if entry.pull_request is not None or len(details) >= _MOST_DETAILED:
                    continue
                is_closing = bool(before and before.state == "open" and record.get("state") == "closed")
                if number in followed and (is_closing or entry.comments != self._issues.comments.count(number)):
                    details[entry.number] = _Details(self.comments.fetch_thread(number))
                if is_closing and record.get("state_reason") in (None, "completed"):
                    details.setdefault(entry.number, _Details()).commit = self._github.closing_commit(entry.number)
        except GitHubError as error:
            log.warning("could not read an issue's comments or events", extra={"error": error})
        return details

    def _store_details(self, records: list[dict[str, Any]], details: dict[int, _Details]) -> None:
        for entry in (read(Updated, record) for record in records):
            found, number = details.get(entry.number, _Details()), str(entry.number)
            if found.thread is not None:
                self.comments.store_thread(number, found.thread, entry.comments)
            if found.commit and (issue := self._issues.get(number)) and is_completed(issue):
                self._issues.put([replace(issue, fixed_by=found.commit[:7])])
        if details:
            self._fixes.find_merged()

    def _read(self, record: dict[str, Any]) -> Issue | None:
        try:
            return read_issue(record, self._mask)
        except ChaosError as error:
            log.warning("Left issue %s out of the mirror: %s", record.get("number"), error)
            return None

    def _take(self, record: dict[str, Any], issue: Issue | None) -> bool:
        """Store an issue, or what a pull request closes. True if an issue changed."""
        entry = read(Updated, record)
        number, version = str(entry.number), entry.updated_at.timestamp()
        if entry.pull_request is not None:
            self._fixes.take_pull(entry)
            return False
        if issue is None or version < float(self._versions.get(number) or 0):
            return False
        self._versions.put(number, str(version))
        self.comments.expect(number, entry.comments)
        issue = replace(issue, created_at=entry.created_at.timestamp() if entry.created_at else None)
        return bool(self._issues.put([keeping_fix(issue, self._issues.get(number))]))

    def _claim_sweep(self) -> bool:
        """A sweep that fails still counts, so that a tracker too large for the rate limit does not use it all."""
        last = self._marks.get("swept")
        is_due = last is not None and time.time() - float(last) >= SWEEP_SECONDS
        if is_due or last is None:
            self._marks.put("swept", str(time.time()))
        return is_due

    def _sweep(self) -> None:
        """Drop open issues that were deleted or transferred, which no list of changes shows.

        The list can lag or shift, so missing from it only makes an issue one to ask about.
        """
        unlisted = set(self._versions.all())
        try:
            for page in self._github.pages("/issues", {"state": "open"}, sparing=True):
                unlisted -= {str(read(Filed, item).number) for item in page}
                found = [(record, self._read(record)) for record in page]
                with self._db.transaction():  # For their counts of comments, which a deletion changes unannounced.
                    for record, listed in found if self._is_adopted() else ():
                        self._take(record, listed)
                if self._stopping.is_set():
                    return
            for issue in map(self._issues.get, unlisted):
                if issue and issue.state == "open" and not self._stopping.is_set():
                    self._github.check_spare()
                    self.refresh_issue(int(issue.id))
        except GitHubError as error:
            log.warning("could not look for deleted issues", extra={"error": error})

    def _sync_releases(self) -> int | None:
        """None if we may not read them. They come newest first, so they are stored together or a gap could remain."""
        found: list[Release] = []
        try:
            for page in islice(self._github.pages("/releases", sparing=True), _RELEASE_PAGES):
                published = [release for item in page if (release := read_release(item, self._repository, self._mask))]
                found += published
                if published and self._releases.get(published[-1].tag):
                    break
        except GitHubError as error:
            if error.cause not in ("forbidden", "not_found"):
                raise
            return None
        return self._releases.put(found)
