"""What waits for a person. An item stays, however old, until it is dealt with."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

from chaos.domain.requests import State
from chaos.store.activity import ANSWERED, LEADING_QUESTION
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.deliveries import WEBHOOK
from chaos.store.ledger import NOT_A_TRIAL

_CHAT = "json_extract(item, '$.to.chat')"
_UNSEEN = f"state IN ('unknown', 'abandoned') AND NOT is_seen AND channel NOT IN ('terminal', '{WEBHOOK}')"
_IN_STATE = f"SELECT id, created_at FROM requests WHERE state = '{{}}' AND {NOT_A_TRIAL}"
_QUERIES = {
    "withheld": _IN_STATE.format(State.WITHHELD),
    "doubt": _IN_STATE.format(State.ISSUE_UNKNOWN),
    # One item for each chat, by its latest lost send.
    "sends": f"SELECT max(position), created_at, count(*) FROM outbox WHERE {_UNSEEN} GROUP BY {_CHAT}",
    "set_aside": "SELECT seq, received_at FROM messages WHERE state = 'set_aside'"
    f" AND NOT EXISTS (SELECT 1 FROM bookmarks WHERE name = '{ANSWERED}' || seq)",
    "corrections": "SELECT seq, created_at FROM reports WHERE cause = 'wrong' AND seq IS NOT NULL",
    # One item for each group of questions, by the one that leads it.
    "answers": "SELECT (SELECT seq FROM reports WHERE problem = problems.id AND cause != 'wrong'"
    f" {LEADING_QUESTION}), max(created_at), count(DISTINCT person), group_concat(seq)"
    " FROM problems JOIN reports ON problem = problems.id WHERE is_gap AND NOT is_dismissed AND cause != 'wrong'"
    " GROUP BY problem",
}


@dataclass(frozen=True)
class Need:
    kind: str
    key: str
    """A request's id, a message's number or an outbox position."""
    at: float
    count: int = 1
    """The people who asked, or the sends that were lost."""
    questions: str = ""
    """Their numbers, with commas. A tick closes these, and none that joins them afterwards."""


class Needs:
    def __init__(self, database: Database) -> None:
        self._db = database

    def all(self) -> Iterator[Need]:
        for kind, sql in _QUERIES.items():
            for key, *facts in self._db.rows(sql):
                yield Need(kind, str(key), *facts)

    def close_set_aside(self, seq: int) -> None:
        if self._db.value("SELECT 1 FROM messages WHERE seq = ?", seq):
            Bookmarks(self._db, ANSWERED).put(str(seq), str(time.time()))

    def close_sends(self, position: int) -> None:
        """Those of one chat, up to this one."""
        its_chat = f"SELECT {_CHAT} FROM outbox WHERE position = ?1"
        sql = f"UPDATE outbox SET is_seen = 1 WHERE {_UNSEEN} AND position <= ?1 AND {_CHAT} = ({its_chat})"
        self._db.execute(sql, position)
