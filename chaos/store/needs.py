"""What waits for a person. An item stays, however old, until it is dealt with."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from chaos.domain.requests import State
from chaos.store.activity import ANSWERED, AT_THE_TERMINAL, LEADING_QUESTION, NOT_GROUPED, OPEN_QUESTIONS, WRONG
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.deliveries import WEBHOOK
from chaos.store.ledger import NOT_A_TRIAL

_CHAT = "json_extract(item, '$.to.chat')"
_UNSEEN = f"state IN ('unknown', 'abandoned') AND NOT is_seen AND channel NOT IN ('terminal', '{WEBHOOK}')"
_NOT_SINCE = f"NOT EXISTS (SELECT 1 FROM bookmarks WHERE name = '{ANSWERED}' || seq AND value + 0 >= {{}})"
_MARKED_WRONG = (
    f"SELECT seq, marks.value + 0 FROM bookmarks AS marks CROSS JOIN messages"
    f" ON seq = CAST(substr(marks.name, {len(WRONG) + 1}) AS INTEGER)"
    f" WHERE marks.name GLOB '{WRONG}*' AND NOT {AT_THE_TERMINAL} AND {_NOT_SINCE.format('marks.value + 0')}"
)
_IN_STATE = f"SELECT id, created_at FROM requests WHERE state = '{{}}' AND {NOT_A_TRIAL}"
_QUERIES = {
    "withheld": _IN_STATE.format(State.WITHHELD),
    "doubt": _IN_STATE.format(State.ISSUE_UNKNOWN),
    # One item for each chat, by its latest lost send.
    "sends": f"SELECT max(position), created_at, count(*) FROM outbox WHERE {_UNSEEN} GROUP BY {_CHAT}",
    "set_aside": f"SELECT seq, received_at FROM messages WHERE state = 'set_aside' AND {_NOT_SINCE.format(0)}",
    "corrections": _MARKED_WRONG,
    # One item for each gap, by the question that `Activity` shows for it, and one for each question not yet grouped.
    "answers": f"SELECT (SELECT seq FROM reports WHERE problem = problems.id {LEADING_QUESTION}),"
    " max(created_at), count(DISTINCT person)"
    " FROM reports JOIN problems ON problem = problems.id WHERE is_gap AND NOT is_dismissed GROUP BY problem"
    f" UNION ALL SELECT seq, finished_at, 1 {OPEN_QUESTIONS} AND {NOT_GROUPED}",
}


@dataclass(frozen=True)
class Need:
    kind: str
    key: str
    """A request's id, a message's number or an outbox position."""
    at: float
    count: int = 1
    """The people who asked, or the sends that were lost."""


class Needs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> Iterator[Need]:
        rows = {kind: self._db.rows(sql) for kind, sql in _QUERIES.items()}
        wrong = {row[0] for row in rows["corrections"]}
        rows["answers"] = [row for row in rows["answers"] if row[0] not in wrong]  # One answer settles both.
        for kind, found in rows.items():
            for key, *facts in found:
                yield Need(kind, str(key), *facts)

    def awaits_answer(self, seq: int) -> bool:
        """Whether it is an open question, or its answer was marked wrong and has not been corrected."""
        sql = f"{_MARKED_WRONG} AND marks.name = ? UNION ALL SELECT seq, 0 {OPEN_QUESTIONS} AND seq = ?"
        return bool(self._db.value(sql, f"{WRONG}{seq}", seq))

    def close_message(self, seq: int) -> None:
        if self._db.value("SELECT 1 FROM messages WHERE seq = ?", seq):
            Bookmarks(self._db, ANSWERED).put(str(seq), str(time.time()))

    def close_sends(self, position: int) -> None:
        """Those of one chat, up to this one."""
        its_chat = f"SELECT {_CHAT} FROM outbox WHERE position = ?1"
        sql = f"UPDATE outbox SET is_seen = 1 WHERE {_UNSEEN} AND position <= ?1 AND {_CHAT} = ({its_chat})"
        self._db.execute(sql, position)
