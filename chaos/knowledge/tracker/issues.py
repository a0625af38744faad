"""Finding the known issues that a message may be about."""

from collections import Counter
from dataclasses import replace
from functools import lru_cache

from chaos.config.home import Home
from chaos.domain.evidence import MAX_CANDIDATES, PLAUSIBLE, Comment, Issue, IssueHit
from chaos.domain.issue_body import own_words
from chaos.domain.text import shorten
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.exact import error_lines, has_other_code, holds
from chaos.knowledge.search.query import Query
from chaos.store.issues import IssueTable

# A pasted log would otherwise outweigh what the reporter wrote.
_BODY_CHARACTERS = 6000
_QUOTED_STRENGTH = 0.9
_MOST_WITH_ONE_ERROR = 3
"""An error line that more issues hold is the product's everyday noise, and names none of them."""
_COMMENT_STRENGTH = 0.45
"""The most that a comment gives its issue. Threads stray to other problems, so it is never a sure match."""
_MOST_BY_COMMENTS = 3
_SAMPLE, _FEWEST_SHARING = 200, 5
_SHARED = 0.2
"""The share of issues that a line must be in. A tracker has several forms, so no form's lines are in all."""


class _Issues:
    embedded_characters = 500

    def __init__(self, table: IssueTable) -> None:
        self._table = table

    def version(self) -> int:
        return self._table.revision()

    def stamps(self) -> dict[str, int]:
        """A tracker numbers its issues in order, whichever way round they were fetched."""
        return dict(sorted(self._table.revisions().items(), key=lambda item: (len(item[0]), item[0])))

    def read(self, name: str) -> tuple[str, str]:
        issue = self._table.get(name)
        return (issue.title, own_words(shorten(issue.body, _BODY_CHARACTERS))) if issue else ("", "")


class _Comments:
    embedded_characters = 0

    def __init__(self, table: IssueTable) -> None:
        self._table = table

    def version(self) -> object:
        return self._table.revision(), self._table.comments.revision()

    def stamps(self) -> dict[str, int]:
        return self._table.comments.stamps()

    def read(self, name: str) -> tuple[str, str]:
        comment = self._table.comments.get(int(name))
        return "", comment.text if comment else ""


class KnownIssues:
    """The tracker's issues, searchable. The methods block."""

    def __init__(self, table: IssueTable, home: Home, search: Search) -> None:
        self._table = table
        self._index = search.index("issues", _Issues(table), home.indexes / "issues.index")
        # By words alone: a tracker has several comments for each issue, and embedding them would take hours.
        self._comments = search.index("comments", _Comments(table), home.indexes / "comments.index", by_meaning=False)
        self._shared_lines = lru_cache(1)(self._count_lines)

    def search(self, query: Query, limit: int = MAX_CANDIDATES) -> list[IssueHit]:
        hits, quoted = self._with_comments(self._ranked(query, limit), query), self._holding_its_errors(query)
        if quoted:
            # Among those, the rest of the message decides.
            order = {hit.issue.id: place for place, hit in enumerate(hits)}
            first = sorted(quoted.values(), key=lambda hit: order.get(hit.issue.id, limit))
            hits = [*first, *(hit for hit in hits if hit.issue.id not in quoted)]
        return hits[:limit]

    def own_words(self, issue: Issue, asked: str) -> str:
        """Without the lines that much of the tracker shares, such as a form's, unless the person has one too."""
        shared = self._shared_lines(self._table.revision())
        return "\n".join(line for line in issue.own_words.split("\n") if line not in shared or line in asked)

    def _count_lines(self, _revision: int) -> set[str]:
        newest = self._table.newest(_SAMPLE)
        counts = Counter(line for issue in newest for line in set(issue.own_words.split("\n")))
        return {line for line, count in counts.items() if count >= max(_FEWEST_SHARING, _SHARED * len(newest))}

    def similarity(self, query: Query) -> float:
        return self._index.similarity(query)

    def _ranked(self, query: Query, limit: int) -> list[IssueHit]:
        return [
            IssueHit(issue, 0.0 if has_other_code(query.text, issue.title) else match.strength, None, match.is_remote)
            for match in self._index.search(query, limit)
            if (issue := self._table.get(match.name))
        ]

    def _with_comments(self, hits: list[IssueHit], query: Query) -> list[IssueHit]:
        """A comment can lift its issue, but never above one that matches as well by its own text."""
        for comment, strength in self._matching_comments(query):
            if not (issue := self._table.get(comment.issue)):
                continue
            if any(hit.issue.id == issue.id and hit.strength >= strength for hit in hits):
                hits = [
                    replace(hit, comment=comment, is_remote=False) if hit.issue.id == issue.id else hit for hit in hits
                ]
                continue
            hits = [hit for hit in hits if hit.issue.id != issue.id]
            place = max((at + 1 for at, hit in enumerate(hits) if hit.strength >= strength), default=0)
            hits.insert(place, IssueHit(issue, strength, comment))
        return hits

    def _matching_comments(self, query: Query) -> list[tuple[Comment, float]]:
        """The best of each issue."""
        best: dict[str, tuple[Comment, float]] = {}
        for match in self._comments.search(query, MAX_CANDIDATES):
            if match.strength >= PLAUSIBLE and (comment := self._table.comments.get(int(match.name))):
                best.setdefault(comment.issue, (comment, min(match.strength, _COMMENT_STRENGTH)))
        return list(best.values())[:_MOST_BY_COMMENTS]

    def _holding_its_errors(self, query: Query) -> dict[str, IssueHit]:
        found: dict[str, IssueHit] = {}
        for line in error_lines(query.text):
            candidates = (hit.issue for hit in self._ranked(Query(line, waits=False), MAX_CANDIDATES))
            holding = [issue for issue in candidates if holds(f"{issue.title}\n{issue.body[:100_000]}", line)]
            if len(holding) <= _MOST_WITH_ONE_ERROR:
                found |= {issue.id: IssueHit(issue, _QUOTED_STRENGTH) for issue in holding}
        return found
