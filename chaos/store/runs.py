"""Runs and the requests that they led to, read a page or a period at a time.

A page begins before a key, not at an offset, so the last page costs what the first does and new rows shift nothing.
"""

import re
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Generic, NamedTuple, TypeVar

import orjson
from pydantic import TypeAdapter

from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin
from chaos.domain.verdict import Copies, Run
from chaos.store.chats import NAMES
from chaos.store.database import Database
from chaos.store.ledger import NOT_A_TRIAL
from chaos.store.messages import IN_SHADOW, MESSAGE, SHADOW
from chaos.store.outcomes import TESTS

PAGE = 50
NEWEST = 2**63 - 1
MOST_WORDS = 10

_RUN = TypeAdapter(Run)
_COPIES = TypeAdapter(Copies)
_RECORDS = (
    f"SELECT seq, message, received_at, state, intent, reply, run, {', '.join(TESTS.values())}"
    " FROM messages LEFT JOIN runs USING (seq)"
)
_CAUSED = (
    "requests.chat = messages.chat AND reporter = json_extract(message, '$.sender_id') AND (instr(turn, requests.id)"
    " OR CASE WHEN json_valid(record) THEN json_extract(record, '$.origin.message_id') = json_extract(message, '$.id')"
    " END)"
)
"""A request began with the message, or the message's turn offered or amended it."""

# `_searching` fills in the tests below. Looking at the stored JSON first spares most rows from being parsed.
_IS_FROM = (
    "((message LIKE {stored} AND (json_extract(message, '$.sender_name') LIKE {part}"
    " OR replace({text}, '：', ':') COLLATE NOCASE IN ("
    " json_extract(message, '$.sender_id'), json_extract(message, '$.chat.id'),"
    " json_extract(message, '$.chat.platform') || ':' || json_extract(message, '$.sender_id'),"
    " json_extract(message, '$.chat.platform') || ':' || json_extract(message, '$.chat.id'))))"
    f" OR chat IN (SELECT replace(name, '{NAMES}', '') FROM bookmarks WHERE name GLOB '{NAMES}*'"
    " AND value LIKE {part}))"
)
_HOLDS = (
    "(reply LIKE {part} OR (message LIKE {stored}"
    " AND json_extract(message, '$.text') || ' ' || json_extract(message, '$.quote') LIKE {part})"
    f" OR {_IS_FROM}"
    f" OR seq IN (SELECT seq FROM requests CROSS JOIN messages ON {_CAUSED} WHERE code = upper({{text}})))"
)
_IS_NAMED = (
    "(lower(ltrim({text}, '#')) IN (lower(code), id) OR CASE WHEN json_valid(record) THEN ltrim({text}, '#')"
    " = json_extract(record, '$.issue_id') OR json_extract(record, '$.draft.title') LIKE {part} END"
    f" OR (chat, reporter) IN (SELECT chat, json_extract(message, '$.sender_id') FROM messages WHERE {_IS_FROM}))"
)

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    older: int | None
    """The key before which the next page begins, if there is one."""


@dataclass(frozen=True)
class Record:
    seq: int
    message: Message
    received_at: float
    state: str
    intent: str
    reply: str
    run: Run | None
    """None for a message that waits, or was set aside."""
    outcomes: tuple[str, ...]

    @property
    def can_be_marked(self) -> bool:
        return bool(self.reply) and self.state in ("answered", SHADOW)


@dataclass(frozen=True)
class Filter:
    """Which runs are wanted. An empty field takes any."""

    words: str = ""
    """Each must stand in the text, the quote or the reply, be a `sender`, or be the code of a request it caused."""
    intent: str = ""
    chat: str = ""
    conversation: str = ""
    sender: str = ""
    """The id or address of a person or a chat, or a part of either's name."""
    outcome: str = ""


class Finished(NamedTuple):
    at: float
    intent: str
    run: Run


class Runs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def page(self, wanted: Filter, before: int = NEWEST) -> Page[Record]:
        """Newest first."""
        given = {"intent = ?": wanted.intent, "chat = ?": wanted.chat, "conversation = ?": wanted.conversation}
        given = {test: value for test, value in given.items() if value}
        tests, values = ["seq < ?", *given], [before, *given.values()]
        if wanted.outcome:
            tests += TESTS.get(wanted.outcome, "false"), f"NOT {IN_SHADOW}"
        tests += [_searching(_HOLDS, word, values) for word in wanted.words.split()[:MOST_WORDS]]
        tests.append(_searching(_IS_FROM, wanted.sender, values))
        sql = f"{_RECORDS} WHERE {' AND '.join(tests)} ORDER BY seq DESC LIMIT ?"
        return _page(self._db.rows(sql, *values, PAGE + 1), _record)

    def get(self, seq: int) -> Record | None:
        return next(map(_record, self._db.rows(f"{_RECORDS} WHERE seq = ?", seq)), None)

    def copies(self, seq: int) -> Copies:
        return _COPIES.validate_json(self._db.value("SELECT copies FROM run_copies WHERE seq = ?", seq) or "{}")

    def requests_of(self, seq: int) -> list[str]:
        """The ids of those that a message began, offered or amended."""
        sql = f"SELECT id FROM messages CROSS JOIN requests ON {_CAUSED} WHERE seq = ? ORDER BY requests.rowid"
        return [row[0] for row in self._db.rows(sql, seq)]

    def that_began(self, origin: Origin) -> int | None:
        """The number of the message at an origin, if it is still kept."""
        sql = "SELECT seq FROM messages WHERE conversation = ? AND json_extract(message, '$.id') = ?"
        seq: int | None = self._db.value(sql, origin.conversation, origin.message_id)
        return seq

    def finished_after(self, moment: float, most: int) -> list[Finished]:
        """Oldest first."""
        sql = "SELECT finished_at, intent, run FROM runs JOIN messages USING (seq) WHERE finished_at > ?"
        rows = self._db.rows(f"{sql} ORDER BY finished_at LIMIT ?", moment, most)
        return [Finished(at, intent, _RUN.validate_json(run)) for at, intent, run in rows]

    def waiting(self) -> tuple[int, float | None]:
        """How many messages the service owes an answer, and when the oldest came."""
        sql = "SELECT count(*), min(received_at) FROM messages INDEXED BY messages_waiting WHERE state = 'waiting'"
        [(count, oldest)] = self._db.rows(sql)
        return count, oldest

    def request_ids(self, before: int = NEWEST, state: str = "", name: str = "") -> Page[str]:
        """`name` is a code, an id, an issue's number, a part of a title, or a `sender` as in `Filter`."""
        values: list[object] = [state, before]
        tests = f"{'state = ?1' if state else 'true'} AND rowid < ?2 AND {_searching(_IS_NAMED, name, values)}"
        sql = f"SELECT rowid, id FROM requests WHERE {tests} AND {NOT_A_TRIAL} ORDER BY rowid DESC LIMIT ?"
        return _page(self._db.rows(sql, *values, PAGE + 1), lambda row: row[1])

    def request_states(self) -> dict[str, int]:
        sql = f"SELECT state, count(*) FROM requests WHERE {NOT_A_TRIAL} GROUP BY state"
        return {row[0]: row[1] for row in self._db.rows(sql)}


def _page(rows: Sequence[sqlite3.Row], read: Callable[[sqlite3.Row], T]) -> Page[T]:
    return Page([read(row) for row in rows[:PAGE]], rows[PAGE - 1][0] if len(rows) > PAGE else None)


def _record(row: sqlite3.Row) -> Record:
    seq, message, received_at, state, intent, reply, run, *passed = row
    how = _RUN.validate_json(run) if run else None
    outcomes = tuple(compress(TESTS, passed))
    return Record(seq, MESSAGE.validate_json(message), received_at, state, intent or "", reply or "", how, outcomes)


def _searching(test: str, text: str, values: list[object]) -> str:
    """The test for a text, whose parameters are added to `values`. An address is stored without its platform."""
    stored, first = orjson.dumps(re.sub(r"^\w+[:：]\b", "", text)).decode()[1:-1], len(values) + 1
    values += (text, _like(text), _like(stored)) if text else ()
    part, in_json = (rf"?{first + place} ESCAPE '\'" for place in (1, 2))
    return test.format(text=f"?{first}", part=part, stored=in_json) if text else "true"


def _like(word: str) -> str:
    return "%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%"
