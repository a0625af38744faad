"""Finding the known issues that a message may be about."""

import threading

from chaos.config.home import Home
from chaos.domain.evidence import MAX_CANDIDATES, IssueHit
from chaos.domain.text import shorten
from chaos.knowledge.ranking.index import TermIndex
from chaos.knowledge.ranking.search import Query, rank
from chaos.store.issues import IssueTable

# A pasted log would otherwise outweigh what the reporter wrote.
_BODY_CHARACTERS = 6000


class KnownIssues:
    def __init__(self, table: IssueTable, home: Home) -> None:
        self._table = table
        self._file = home.indexes / "issues.index"
        self._lock = threading.Lock()
        self._index: TermIndex | None = None
        self._revision = 0

    def search(self, query: str, limit: int = MAX_CANDIDATES) -> list[IssueHit]:
        matches = rank(self._current_index(), Query(query), limit)
        return [IssueHit(issue, match.strength) for match in matches if (issue := self._table.get(match.name))]

    def _current_index(self) -> TermIndex:
        with self._lock:
            revision = self._table.revision()
            if self._index is None or revision != self._revision:
                before = self._index or TermIndex.load(self._file)
                self._index = before.updated(self._table.revisions(), self._read)
                self._revision = revision
                if self._index is not before:
                    self._index.save(self._file)
            return self._index

    def _read(self, issue_id: str) -> tuple[str, str]:
        issue = self._table.get(issue_id)
        return (issue.title, shorten(issue.body, _BODY_CHARACTERS)) if issue else ("", "")
