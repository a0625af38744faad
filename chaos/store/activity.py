"""What has happened, read from the tables that others write. People's words leave here masked and clipped."""

from collections.abc import Iterable
from dataclasses import dataclass

from chaos.domain.evidence import Issue
from chaos.domain.markdown import one_line, visible
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.requests import State
from chaos.domain.text import clip
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import NOT_A_TRIAL
from chaos.store.messages import IN_SHADOW, MESSAGE
from chaos.store.problems import ProblemTable
from chaos.store.token_usage import Tokens, TokenUsage

ALERTING, DIGEST, WEBHOOKS = "alerting:", "digest:", "webhooks:"
"""Bookmarks of how far each has come. Once they are cleared, it starts again from the present."""
ANSWERED, ALERTED, FRESH, WRONG = "answered:", "alerted:", "fresh:", "wrong:"
"""Prefixes of bookmarks. `ANSWERED` marks a message that was set aside, and that a maintainer has let rest."""

EXCERPT_CHARACTERS = 200
LATEST_ANSWERS = 20

AT_THE_TERMINAL = "chat GLOB 'terminal-*'"
_OPEN_QUESTIONS = (
    "SELECT seq FROM reports JOIN messages USING (seq)"
    " WHERE cause NOT IN ('', 'wrong') AND text != '' AND created_at >= ?"
)
_ARRIVALS = (
    "FROM requests JOIN changes ON request = id AND changes.step = requests.step"
    f" WHERE requests.state = ? AND {NOT_A_TRIAL}"
)
LEADING_QUESTION = "ORDER BY text = '', chat NOT GLOB '*-group-*', id LIMIT 1"
"""A gap goes by a question from a group if it has one, since the answer to a direct message stays there."""
_LAST_OF_EACH_CHAT = (
    "FROM messages WHERE seq IN"
    " (SELECT max(seq) FROM messages WHERE chat > ?1 || '-' AND chat < ?1 || '.' GROUP BY chat)"
)


@dataclass(frozen=True)
class Problem:
    issue: str
    """Empty while the problem has no issue. Its title is then the start of its first report."""
    title: str
    url: str
    reporters: int
    number: int


@dataclass(frozen=True)
class Gap:
    """Unanswered questions that mean the same."""

    number: int
    question: int
    text: str
    askers: int


@dataclass(frozen=True)
class Exchange:
    number: int
    text: str
    reply: str


@dataclass(frozen=True)
class Digest:
    """The figures of one period. Each list may be cut short; its total is not."""

    since: float
    until: float
    problems: tuple[Problem, ...]
    problems_total: int
    new_issues: tuple[Problem, ...]
    new_issues_total: int
    unanswered: tuple[Exchange, ...]
    unanswered_total: int
    not_in_a_gap: tuple[Exchange, ...]
    """Of the unanswered questions, those for which the search found nothing, and which no model has read."""
    wrong: tuple[Exchange, ...]
    wrong_total: int
    tokens: Tokens
    gaps: tuple[Gap, ...]
    gaps_total: int

    @property
    def is_empty(self) -> bool:
        totals = self.problems_total, self.new_issues_total, self.gaps_total, self.unanswered_total, self.wrong_total
        return not (any(totals) or self.tokens.prompt or self.tokens.completion)


def excerpt(text: str, ids: Iterable[str] = ()) -> str:
    """Masked before it is clipped, since half of a phone number is no longer recognised."""
    return clip(one_line(without_private_details(visible(text[:10_000]), ids)), EXCERPT_CHARACTERS)


class Activity:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._issues = IssueTable(database)
        self._problems = ProblemTable(database)

    def answered_texts(self) -> list[str] | None:
        """Of every message that a maintainer answered before format 3. None unless all messages ever are still here."""
        ever = self._db.value("SELECT seq FROM sqlite_sequence WHERE name = 'messages'")
        if ever != self._db.value("SELECT count(*) FROM messages"):
            return None
        closed = f"SELECT message FROM messages JOIN bookmarks ON name = '{ANSWERED}' || seq"
        return [MESSAGE.validate_json(row[0]).material for row in self._db.rows(closed)]

    def digest(self, since: float, until: float, most: int) -> Digest:
        def column(sql: str, *values: object) -> list[str]:
            return [row[0] for row in self._db.rows(sql, *values, since, until)]

        reported, gaps = self._problems.ranked(since, until), self._problems.ranked(since, until, is_gap=True)
        filed = column(
            f"SELECT json_extract(record, '$.issue_id') {_ARRIVALS} AND at >= ? AND at < ? AND json_valid(record)"
            " GROUP BY 1 ORDER BY max(at) DESC",
            State.ISSUE_CREATED,
        )
        asked = column(f"{_OPEN_QUESTIONS} AND created_at < ? ORDER BY created_at DESC")
        gap = "SELECT 1 FROM reports AS same WHERE same.problem = reports.problem AND cause != 'search'"
        searched = column(f"{_OPEN_QUESTIONS} AND created_at < ? AND NOT EXISTS ({gap}) ORDER BY created_at DESC")
        wrong = column(
            "SELECT seq FROM bookmarks CROSS JOIN messages ON seq = CAST(substr(name, ?) AS INTEGER)"
            f" WHERE name GLOB '{WRONG}*' AND value + 0 >= ? AND value + 0 < ? ORDER BY value + 0 DESC",
            len(WRONG) + 1,
        )
        return Digest(
            since=since,
            until=until,
            problems=tuple(self.problem(number, reported[number]) for number in list(reported)[:most]),
            problems_total=len(reported),
            new_issues=tuple(self._new_issue(topic, reported) for topic in filed[:most]),
            new_issues_total=len(filed),
            unanswered=tuple(self.exchange(int(seq)) for seq in asked[:most]),
            unanswered_total=len(asked),
            not_in_a_gap=tuple(self.exchange(int(seq)) for seq in searched[:most]),
            wrong=tuple(self.exchange(int(seq)) for seq in wrong[:most]),
            wrong_total=len(wrong),
            tokens=TokenUsage(self._db).between(since, until),
            gaps=tuple(self._gap(number, gaps[number]) for number in list(gaps)[:most]),
            gaps_total=len(gaps),
        )

    def problem(self, number: int, reporters: int) -> Problem:
        group = self._problems.get(number)
        if group and (issue := self._issues.get(group.issue)):
            return Problem(issue.id, excerpt(issue.title), issue.url, reporters, number)
        return Problem(group.issue if group else "", excerpt(self._problems.first_words(number)), "", reporters, number)

    def _new_issue(self, issue_id: str, reported: dict[int, int]) -> Problem:
        issue = self._issues.get(issue_id) or Issue(issue_id, "")
        number = next((each.number for each in self._problems.of_issue(issue_id)), 0)
        return Problem(issue_id, excerpt(issue.title), issue.url, reported.get(number, 0), number)

    def _gap(self, number: int, askers: int) -> Gap:
        sql = f"SELECT seq, text FROM reports WHERE problem = ? {LEADING_QUESTION}"
        seq, text = next(iter(self._db.rows(sql, number)), (0, ""))  # It may have been answered meanwhile.
        return Gap(number, seq, excerpt(text), askers)

    def exchange(self, seq: int) -> Exchange:
        [row] = self._db.rows("SELECT message, reply FROM messages WHERE seq = ?", seq)
        message = MESSAGE.validate_json(row["message"])
        ids = message.sender_id, message.sender_name, message.chat.id
        return Exchange(seq, excerpt(message.material, ids), excerpt(row["reply"] or "", ids))

    def unalerted_questions(self, since: float) -> list[int]:
        sql = f"{_OPEN_QUESTIONS} AND {_unalerted('seq')} ORDER BY created_at"
        return [row[0] for row in self._db.rows(sql, since, "question")]

    def unalerted_requests(self, kind: str, state: State, since: float, until: float) -> list[str]:
        """The requests that came into a state in a period, and are still in it."""
        sql = f"SELECT id {_ARRIVALS} AND at >= ? AND at <= ? AND {_unalerted('id')} ORDER BY at"
        return [row[0] for row in self._db.rows(sql, state, since, until, kind)]

    def unalerted_filings(self, kind: str, since: float) -> list[str]:
        """The requests that have got their issue since a time."""
        subject = "id || ':' || CASE WHEN json_valid(record) THEN json_extract(record, '$.issue_id') END"
        sql = (  # The changes come first, so that no old request's record is read.
            "SELECT id FROM changes CROSS JOIN requests ON request = id AND changes.step = requests.step"
            f" WHERE changes.state = ? AND at >= ? AND {_unalerted(subject)} ORDER BY at"
        )
        return [row[0] for row in self._db.rows(sql, State.ISSUE_CREATED, since, kind)]

    def has_cut_prompts(self, model: str, since: float) -> bool:
        """Among a model's latest answers. Only the longer prompts are cut, so the very last one proves nothing."""
        sql = (
            "SELECT 1 FROM (SELECT run FROM runs WHERE json_extract(run, '$.model') = ?1 AND finished_at >= ?2"
            " ORDER BY finished_at DESC LIMIT ?3) WHERE json_extract(run, '$.cut_by') = ?1"
        )
        return bool(self._db.value(sql, model, since, LATEST_ANSWERS))

    def account_for(self, platform: str, group: str) -> str | None:
        """The bot's account that last heard from a group, or else from anywhere on its platform."""
        account: str | None = self._db.value(
            f"SELECT json_extract(message, '$.chat.account') {_LAST_OF_EACH_CHAT}"
            " ORDER BY chat GLOB '*-group-*' AND json_extract(message, '$.chat.id') = ?2 DESC, seq DESC LIMIT 1",
            platform,
            group,
        )
        return account

    def has_heard_anyone(self) -> bool:
        return bool(self._db.value(f"SELECT 1 FROM messages WHERE NOT {AT_THE_TERMINAL} LIMIT 1"))

    def has_heard_from(self, address: str) -> bool:
        platform, _, chat_id = address.partition(":")
        sql = f"SELECT 1 {_LAST_OF_EACH_CHAT} AND json_extract(message, '$.chat.id') = ?2"
        return bool(self._db.value(sql, platform, chat_id))

    def intents(self, since: float, until: float) -> dict[str, int]:
        """The messages that a period brought from the platforms, by intent. Those set aside have the empty one."""
        # The subquery lets both halves be read from indexes alone.
        sql = (
            "SELECT intent, count(*) FROM messages WHERE received_at >= ? AND received_at < ? AND intent IS NOT NULL"
            f" AND seq NOT IN (SELECT seq FROM messages WHERE {AT_THE_TERMINAL})"
            f" AND seq NOT IN (SELECT seq FROM messages WHERE {IN_SHADOW}) GROUP BY +intent"
        )
        return {row[0]: row[1] for row in self._db.rows(sql, since, until)}


def _unalerted(column: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM bookmarks WHERE name = '{ALERTED}' || ? || ':' || {column})"
