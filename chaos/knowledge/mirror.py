"""A copy of the target repository's issues and releases, kept current.

Each page is stored before the bookmark moves past it, and storing one twice changes nothing, so a sync may be killed
at any point. An older version of an issue never replaces a newer one, so a lagging list cannot make it seem reopened.
"""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import orjson
from filelock import FileLock

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Issue
from chaos.knowledge.importers.issues import read_issue
from chaos.knowledge.releases import closed_by, is_fixed, read_release
from chaos.services.github.client import GitHub
from chaos.services.github.errors import GitHubError
from chaos.services.github.shapes import Filed, Updated, read
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.releases import Release, ReleaseTable
from chaos.store.subscriptions import Subscriptions

log = logging.getLogger(__name__)

SWEEP_SECONDS = 24 * 3600
_RELEASE_PAGES = 10
"""GitHub lists no more than a thousand releases."""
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


class Mirror:
    """Blocking, and safe to share between threads."""

    def __init__(
        self, github: GitHub, database: Database, issues: IssueTable, mask: Callable[[str], str], repository: str
    ) -> None:
        self._github, self._db, self._issues, self._mask = github, database, issues, mask
        self._repository = repository.lower()
        self._stopping = threading.Event()
        self._releases = ReleaseTable(database)
        self._marks = Bookmarks(database, "mirror:")
        self._versions = Bookmarks(database, "mirror:issue:")  # Each mirrored issue's `updated_at`.
        self._pulls = Bookmarks(database, "mirror:pull:")  # When each was merged, and the issues that it closes.

    def sync(self) -> Synced:
        """Fetch what changed, after any other sync has ended. A failure raises `ChaosError` and keeps the progress."""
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
                released = self._find_released()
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
            with self._db.transaction():
                self._take(record)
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
                    Subscriptions(self._db).clear()
                self._releases.clear()
                self._marks.clear()
                self._marks.put("repository", self._repository)

    def _sync_issues(self, changed: set[str]) -> None:
        for changes in self._github.changes(float(self._marks.get("since") or 0)):
            with self._db.transaction():
                if not self._is_adopted():
                    raise ChaosError("Another Chaos process on this home has a different TARGET_REPO. Restart it.")
                changed.update(str(record["number"]) for record in changes.items if self._take(record))
                self._marks.put("since", str(changes.resume))
            if self._stopping.is_set():
                return

    def _take(self, record: dict[str, Any]) -> bool:
        """Store an issue, or what a pull request closes. True if an issue changed."""
        entry = read(Updated, record)
        number, version = str(entry.number), entry.updated_at.timestamp()
        if entry.pull_request is not None:
            merged = entry.pull_request.merged_at
            if merged and (closes := closed_by(entry.body or "", self._repository, entry.html_url)):
                self._pulls.put(number, orjson.dumps([merged.timestamp(), sorted(closes)]).decode())
            elif merged:
                self._pulls.remove(number)
            return False
        if version < float(self._versions.get(number) or 0):
            return False
        try:
            issue = read_issue(record, self._mask)
        except ChaosError as error:
            log.warning("Left issue %s out of the mirror: %s", number, error)
            return False
        self._versions.put(number, str(version))
        return bool(issue and self._issues.put([_keeping_release(issue, self._issues.get(number))]))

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

    def _find_released(self) -> int:
        pulls = {int(number): orjson.loads(pull) for number, pull in self._pulls.all().items()}
        mirrored, count = self._versions.all(), 0
        for release in self._releases.all():
            if release.is_prerelease:
                continue
            merged = (pulls[number] for number in release.numbers if number in pulls)
            closed = (number for at, closes in merged if at <= release.published_at for number in closes)
            for number in map(str, {*release.numbers, *closed}):
                issue = self._issues.get(number) if number in mirrored else None
                if issue and not issue.released_in and _was_fixed_by(issue, release.published_at):
                    count += self._issues.put([replace(issue, released_in=release.tag)])
        return count


def _was_fixed_by(issue: Issue, moment: float) -> bool:
    return is_fixed(issue) and issue.closed_at is not None and issue.closed_at <= moment


def _keeping_release(issue: Issue, before: Issue | None) -> Issue:
    """A later closing means that it was reopened in between."""
    if before and before.released_in and is_fixed(issue) and before.closed_at in (None, issue.closed_at):
        return replace(issue, released_in=before.released_in)
    return issue
