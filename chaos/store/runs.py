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
from chaos.store.database import Database
from chaos.store.ledger import NOT_A_TRIAL
from chaos.store.messages import MESSAGE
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
_SENT_BY = "? IN (json_extract(message, '$.sender_id'), json_extract(message, '$.sender_name'))"
_IS_NAMED = (
    "(?1 IN (lower(code), id) OR CASE WHEN json_valid(record) THEN ?1 = json_extract(record, '$.issue_id')"
    " OR instr(lower(json_extract(record, '$.draft.title')), ?1) END)"
)
# Looking at the stored JSON first spares most rows from being parsed.
_HOLDS = (
    r"(reply LIKE ? ESCAPE '\' OR (message LIKE ? ESCAPE '\' AND"
    r" json_extract(message, '$.text') || ' ' || json_extract(message, '$.quote') || ' '"
    r" || json_extract(message, '$.sender_name') LIKE ? ESCAPE '\'))"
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


@dataclass(frozen=True)
class Filter:
    """Which runs are wanted. An empty field takes any."""

    words: str = ""
    """Each must stand in the text, the quote, the sender's name or the reply."""
    intent: str = ""
    chat: str = ""
    conversation: str = ""
    sender: str = ""
    """An id or a name."""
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
        given = {test: value for test, value in (given | {_SENT_BY: wanted.sender}).items() if value}
        tests, values = ["seq < ?", *given], [before, *given.values()]
        if wanted.outcome:
            tests.append(TESTS.get(wanted.outcome, "false"))
        for word in wanted.words.split()[:MOST_WORDS]:
            tests.append(_HOLDS)
            values += _like(word), _like(orjson.dumps(word).decode()[1:-1]), _like(word)
        sql = f"{_RECORDS} WHERE {' AND '.join(tests)} ORDER BY seq DESC LIMIT ?"
        return _page(self._db.rows(sql, *values, PAGE + 1), _record)

    def get(self, seq: int) -> Record | None:
        return next(map(_record, self._db.rows(f"{_RECORDS} WHERE seq = ?", seq)), None)

    def copies(self, seq: int) -> Copies:
        return _COPIES.validate_json(self._db.value("SELECT copies FROM run_copies WHERE seq = ?", seq) or "{}")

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
        """`name` is a code, an id, an issue's number or a part of a title."""
        tests = f"{_IS_NAMED if name else 'true'} AND {'state = ?2' if state else 'true'} AND {NOT_A_TRIAL}"
        sql = f"SELECT rowid, id FROM requests WHERE {tests} AND rowid < ?3 ORDER BY rowid DESC LIMIT ?4"
        return _page(self._db.rows(sql, name.lower().lstrip("#"), state, before, PAGE + 1), lambda row: row[1])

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


def _like(word: str) -> str:
    return "%" + re.sub(r"[\\%_]", r"\\\g<0>", word) + "%"
