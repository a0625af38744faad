"""The known issues. Each change takes a rising revision, so that an index can catch up with only what changed."""

import time
from collections.abc import Iterable
from dataclasses import replace

from pydantic import TypeAdapter

from chaos.domain.evidence import Issue
from chaos.store.comments import CommentTable
from chaos.store.database import Database

_ISSUE = TypeAdapter(Issue)
_FROM_COMMENTS = {"last_word", "workaround"}


class IssueTable:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.comments = CommentTable(database)

    def put(self, issues: Iterable[Issue]) -> int:
        """Add or replace issues, all or none, and say how many were new or different."""
        encoded = [(issue.id, _ISSUE.dump_json(issue, exclude=_FROM_COMMENTS).decode()) for issue in issues]
        with self._db.transaction():
            revision = self._next_revision()
            return sum(
                self._db.execute(
                    "INSERT INTO issues VALUES (?, ?, ?) ON CONFLICT (id) DO UPDATE"
                    " SET issue = excluded.issue, revision = excluded.revision WHERE issue != excluded.issue",
                    *row,
                    revision,
                )
                for row in encoded
            )

    def remove(self, issue_ids: Iterable[str]) -> None:
        with self._db.transaction():
            revision = self._next_revision()
            if sum(self._db.execute("DELETE FROM issues WHERE id = ?", issue_id) for issue_id in issue_ids):
                # An index looks again only when the highest revision changes, so some issue has to carry the new one.
                self._db.execute("UPDATE issues SET revision = ? WHERE id = (SELECT min(id) FROM issues)", revision)

    def get(self, issue_id: str) -> Issue | None:
        stored = self._db.value("SELECT issue FROM issues WHERE id = ?", issue_id)
        if not stored:
            return None
        last_word, workaround = self.comments.notable(issue_id)
        return replace(_ISSUE.validate_json(stored), last_word=last_word, workaround=workaround)

    def newest(self, most: int) -> list[Issue]:
        """Without their comments."""
        rows = self._db.rows("SELECT issue FROM issues ORDER BY length(id) DESC, id DESC LIMIT ?", most)
        return [_ISSUE.validate_json(row[0]) for row in rows]

    def revision(self) -> int:
        return int(self._db.value("SELECT max(revision) FROM issues") or 0)

    def revisions(self) -> dict[str, int]:
        """Each issue's id and the revision that last changed it."""
        return {row["id"]: row["revision"] for row in self._db.rows("SELECT id, revision FROM issues ORDER BY rowid")}

    def count(self) -> int:
        return int(self._db.value("SELECT count(*) FROM issues"))

    def _next_revision(self) -> int:
        """Taken from the clock, so that a restored or new database never reuses a revision that an index has seen."""
        return max(self.revision() + 1, time.time_ns() // 1000)
