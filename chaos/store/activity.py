"""What has happened, read from the tables that others write. People's words leave here masked and clipped."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import orjson

from chaos.domain.markdown import one_line, visible
from chaos.domain.messages import Message
from chaos.domain.privacy import without_private_details
from chaos.domain.requests import State
from chaos.domain.standing import PENDING
from chaos.domain.text import clip
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.messages import MESSAGE

ANSWERED, ALERTED, FRESH, WRONG = "answered:", "alerted:", "fresh:", "wrong:"
"""Prefixes of bookmarks."""

EXCERPT_CHARACTERS = 200
RUNS_LOOKED_AT = 200

_AT_THE_TERMINAL = "chat GLOB 'terminal-*'"
_OPEN_QUESTIONS = (
    f"FROM runs JOIN messages USING (seq) WHERE json_extract(run, '$.unanswered') AND NOT {_AT_THE_TERMINAL}"
    f" AND NOT EXISTS (SELECT 1 FROM bookmarks WHERE name = '{ANSWERED}' || seq)"
)
_ARRIVALS = "FROM requests JOIN changes ON request = id AND changes.step = requests.step WHERE requests.state = ?"
_LAST_OF_EACH_CHAT = (
    "FROM messages WHERE seq IN"
    " (SELECT max(seq) FROM messages WHERE chat > ?1 || '-' AND chat < ?1 || '.' GROUP BY chat)"
)
# An id names one person across all of a platform's chats.
_REPORTERS = "count(DISTINCT substr(chat, 1, instr(chat, '-')) || reporter)"


@dataclass(frozen=True)
class Problem:
    issue: str
    """Empty, like the title, while the problem has no issue."""
    title: str
    url: str
    reporters: int


@dataclass(frozen=True)
class Exchange:
    number: int
    text: str
    reply: str


@dataclass(frozen=True)
class Tokens:
    prompt: int
    cached: int
    completion: int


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
    wrong: tuple[Exchange, ...]
    wrong_total: int
    tokens: Tokens

    @property
    def is_empty(self) -> bool:
        totals = self.problems_total, self.new_issues_total, self.unanswered_total, self.wrong_total
        return not (any(totals) or self.tokens.prompt or self.tokens.completion)


def excerpt(text: str, ids: Iterable[str] = ()) -> str:
    """Masked before it is clipped, since half of a phone number is no longer recognised."""
    return clip(one_line(without_private_details(visible(text[:10_000]), ids)), EXCERPT_CHARACTERS)


class Activity:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._issues = IssueTable(database)

    def digest(self, since: float, until: float, most: int) -> Digest:
        def column(sql: str, *values: object) -> list[str]:
            return [row[0] for row in self._db.rows(sql, *values, since, until)]

        reported = self.reporters(since, until)
        filed = column(
            f"SELECT json_extract(record, '$.issue_id') {_ARRIVALS} AND at >= ? AND at < ? AND json_valid(record)"
            " GROUP BY 1 ORDER BY max(at) DESC",
            State.ISSUE_CREATED,
        )
        asked = column(
            f"SELECT seq {_OPEN_QUESTIONS} AND finished_at >= ? AND finished_at < ? ORDER BY finished_at DESC"
        )
        wrong = column(
            "SELECT seq FROM bookmarks CROSS JOIN messages ON seq = CAST(substr(name, ?) AS INTEGER)"
            f" WHERE name GLOB '{WRONG}*' AND value + 0 >= ? AND value + 0 < ? ORDER BY value + 0 DESC",
            len(WRONG) + 1,
        )
        return Digest(
            since=since,
            until=until,
            problems=tuple(self.problem(topic, reported[topic]) for topic in list(reported)[:most]),
            problems_total=len(reported),
            new_issues=tuple(self.problem(topic, reported.get(topic, 0)) for topic in filed[:most]),
            new_issues_total=len(filed),
            unanswered=tuple(self.exchange(int(seq)) for seq in asked[:most]),
            unanswered_total=len(asked),
            wrong=tuple(self.exchange(int(seq)) for seq in wrong[:most]),
            wrong_total=len(wrong),
            tokens=self.tokens(since, until),
        )

    def reporters(self, since: float, until: float) -> dict[str, int]:
        """How many people reported each topic, the most reported first."""
        sql = (
            f"SELECT topic, {_REPORTERS} FROM subscriptions WHERE created_at >= ? AND created_at < ?"
            " GROUP BY topic ORDER BY 2 DESC, topic"
        )
        return {row[0]: row[1] for row in self._db.rows(sql, since, until)}

    def problem(self, topic: str, reporters: int) -> Problem:
        if issue := self._issues.get(topic):
            return Problem(topic, excerpt(issue.title), issue.url, reporters)
        return Problem("" if topic.startswith(PENDING) else topic, "", "", reporters)

    def exchange(self, seq: int) -> Exchange:
        [row] = self._db.rows("SELECT message, reply FROM messages WHERE seq = ?", seq)
        message = MESSAGE.validate_json(row["message"])
        ids = message.sender_id, message.sender_name, message.chat.id
        return Exchange(seq, excerpt(message.material, ids), excerpt(row["reply"] or "", ids))

    def open_question(self, number: int) -> Message | None:
        if not 0 < number < 2**63:
            return None
        stored = self._db.value(f"SELECT message {_OPEN_QUESTIONS} AND seq = ?", number)
        return MESSAGE.validate_json(stored) if stored else None

    def unalerted_questions(self, since: float) -> list[int]:
        sql = f"SELECT seq {_OPEN_QUESTIONS} AND finished_at >= ? AND {_unalerted('seq')} ORDER BY finished_at"
        return [row[0] for row in self._db.rows(sql, since, "question")]

    def unalerted_requests(self, kind: str, state: State, since: float, until: float) -> list[str]:
        """The requests that came into a state in a period, and are still in it."""
        sql = f"SELECT id {_ARRIVALS} AND at >= ? AND at <= ? AND {_unalerted('id')} ORDER BY at"
        return [row[0] for row in self._db.rows(sql, state, since, until, kind)]

    def latest_reasoning(self, since: float, most: int) -> list[tuple[str, list[str]]]:
        """Of the latest runs, newest first: the model that answered, if one did, and the faults on the way."""
        sql = (
            "SELECT json_extract(run, '$.model'), json_extract(run, '$.faults') FROM runs"
            " WHERE finished_at >= ? ORDER BY finished_at DESC LIMIT ?"
        )
        return [(row[0], orjson.loads(row[1])) for row in self._db.rows(sql, since, most)]

    def model_outcomes(self, models: Collection[str], since: float = 0) -> dict[str, list[str | None]]:
        """How each model did in the latest runs that asked it, newest first: its fault, or None if it answered."""
        outcomes: dict[str, list[str | None]] = {name: [] for name in models}
        for answered_by, faults in self.latest_reasoning(since, RUNS_LOOKED_AT) if models else ():
            for name, found in outcomes.items():
                own = [fault.removeprefix(f"{name}: ") for fault in faults if fault.startswith(f"{name}: ")]
                found += [None] if answered_by == name else own[-1:]
        return outcomes

    def account_for(self, platform: str, group: str) -> str | None:
        """The bot's account that last heard from a group, or else from anywhere on its platform."""
        account: str | None = self._db.value(
            f"SELECT json_extract(message, '$.chat.account') {_LAST_OF_EACH_CHAT}"
            " ORDER BY chat GLOB '*-group-*' AND json_extract(message, '$.chat.id') = ?2 DESC, seq DESC LIMIT 1",
            platform,
            group,
        )
        return account

    def has_heard_from(self, address: str) -> bool:
        platform, _, chat_id = address.partition(":")
        sql = f"SELECT 1 {_LAST_OF_EACH_CHAT} AND json_extract(message, '$.chat.id') = ?2"
        return bool(self._db.value(sql, platform, chat_id))

    def intents(self, since: float, until: float) -> dict[str, int]:
        """The messages that a period brought from the platforms, by intent. Those set aside have the empty one."""
        # The subquery lets both halves be read from indexes alone.
        sql = (
            "SELECT intent, count(*) FROM messages WHERE received_at >= ? AND received_at < ? AND intent IS NOT NULL"
            f" AND seq NOT IN (SELECT seq FROM messages WHERE {_AT_THE_TERMINAL}) GROUP BY +intent"
        )
        return {row[0]: row[1] for row in self._db.rows(sql, since, until)}

    def tokens(self, since: float, until: float) -> Tokens:
        sums = ", ".join(f"total(json_extract(run, '$.{kind}_tokens'))" for kind in ("prompt", "cached", "completion"))
        [row] = self._db.rows(f"SELECT {sums} FROM runs WHERE finished_at >= ? AND finished_at < ?", since, until)
        return Tokens(*map(int, row))


def _unalerted(column: str) -> str:
    return f"NOT EXISTS (SELECT 1 FROM bookmarks WHERE name = '{ALERTED}' || ? || ':' || {column})"
