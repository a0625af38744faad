"""The requests, and every change to each.

A record is believed only if its history replays through the table to the state that it claims. One that does not is
damaged: it cannot be read, so it cannot be moved or overwritten either.
"""

import logging
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Any

from pydantic import TypeAdapter

from chaos.domain.errors import ChaosError
from chaos.domain.platforms import TRIAL
from chaos.domain.requests import PRIVATE, STARTS, TABLE, WRITING, Event, RefusedError, Request, State, next_state
from chaos.store.database import Database

log = logging.getLogger(__name__)

START, ATTEMPT = "start", "attempt"

UNSETTLED = tuple(state for state, moves in TABLE.items() if moves and state not in (*PRIVATE, State.ISSUE_CREATED))
"""The states that something other than a maintainer's second thought may still change."""

NOT_A_TRIAL = (
    "CASE WHEN requests.chat GLOB 'terminal-*' AND json_valid(record)"
    f" THEN json_extract(record, '$.origin.chat.account') IS NOT '{TRIAL}' ELSE true END"
)
"""The SQL test for the requests that maintainers are shown and told of."""

_REQUEST = TypeAdapter(Request)


class DamagedRecordError(ChaosError):
    def __init__(self, request_id: str) -> None:
        super().__init__(
            f"The record of request {request_id} is damaged or illegal. It is blocked, and was left as it is. "
            "Check GitHub by hand before asking the reporter to report again."
        )


@dataclass(frozen=True)
class Change:
    event: str
    state: str
    actor: str
    at: float


class Ledger:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._reported: set[str] = set()

    def add(self, request: Request) -> None:
        with self._db.transaction():
            self._db.execute(
                "INSERT INTO requests VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                request.id,
                request.code,
                request.origin.chat.key,
                request.reporter,
                request.created_at,
                request.state,
                request.step,
                _REQUEST.dump_json(request).decode(),
            )
            self._note(request, START, "chaos")

    def get(self, request_id: str) -> Request | None:
        # One statement, so that the record and its history are of the same moment.
        rows = self._db.rows(
            "SELECT record, requests.state AS claimed, requests.step AS steps, event, changes.state FROM requests"
            " LEFT JOIN changes ON request = id WHERE id = ? ORDER BY changes.step",
            request_id,
        )
        if not rows:
            return None
        try:
            request = _REQUEST.validate_json(rows[0]["record"])
            state, attempted = _replay([(row["event"], row["state"]) for row in rows])
        except (ValueError, RefusedError):
            raise DamagedRecordError(request_id) from None
        stored = (request.id, request.state, request.step, request.attempted_at is not None)
        if stored != (request_id, state, len(rows) - 1, attempted) or (state, request.step) != tuple(rows[0])[1:3]:
            raise DamagedRecordError(request_id)
        return request

    def move(self, request: Request, event: Event, actor: str, **changes: Any) -> Request:
        if request.is_barred_from(event):
            raise RefusedError(f"Request {request.id} comes from a trial, which publishes nothing.")
        state = next_state(request.state, event)
        attempted_at = None if state == State.OFFERED else request.attempted_at
        changes = {"reason": "", "attempted_at": attempted_at, **changes}
        return self._swap(request, replace(request, state=state, **changes), event, actor)

    def record_attempt(self, request: Request) -> Request:
        """The last thing to do before a POST. It succeeds once for a confirmation."""
        if request.state not in WRITING or request.attempted_at is not None:
            raise RefusedError(f"Request {request.id} may not be attempted.")
        return self._swap(request, replace(request, attempted_at=time.time()), ATTEMPT, "chaos")

    def rewrite(self, request: Request) -> None:
        """Replace a record's words and whose it is, for erasure. Its state and its history stay as they are."""
        self._db.execute(
            "UPDATE requests SET chat = ?, reporter = ?, record = ? WHERE id = ? AND step = ?",
            *(request.origin.chat.key, request.reporter, _REQUEST.dump_json(request).decode()),
            *(request.id, request.step),
        )

    def in_states(self, states: Collection[State], created_before: float = float("inf")) -> list[Request]:
        """The sound requests in these states, oldest first."""
        places = ", ".join("?" * len(states))
        rows = self._db.rows(
            f"SELECT id FROM requests WHERE state IN ({places}) AND created_at < ? ORDER BY rowid",
            *states,
            created_before,
        )
        return self.sound([row["id"] for row in rows])

    def sound(self, ids: Iterable[str]) -> list[Request]:
        return list(filter(None, map(self.if_sound, ids)))

    def if_sound(self, request_id: str) -> Request | None:
        """A damaged request is logged once, and passed over."""
        try:
            return self.get(request_id)
        except DamagedRecordError as error:
            if request_id not in self._reported:
                self._reported.add(request_id)
                log.error(str(error), extra={"request": request_id})
            return None

    def of(self, chat: str, reporter: str) -> list[Request]:
        """One person's latest sound requests in one chat, newest first."""
        return self.sound(self.ids_of(chat, reporter))

    def ids_of(self, chat: str, reporter: str, most: int = 30) -> list[str]:
        """The ids of the same requests, with the damaged ones."""
        sql = "SELECT id FROM requests WHERE chat = ? AND reporter = ? ORDER BY rowid DESC LIMIT ?"
        return [row["id"] for row in self._db.rows(sql, chat, reporter, most)]

    def has_withheld(self, chat: str, reporter: str, since: float) -> bool:
        sql = "SELECT 1 FROM requests WHERE chat = ? AND reporter = ? AND state IN (?, ?) AND created_at >= ?"
        return bool(self._db.value(sql, chat, reporter, *PRIVATE, since))

    def filed_by(self, platform: str, reporter: str, since: float) -> int:
        """How many issues and additions a person has, or may have, published from any of a platform's chats."""
        return int(
            self._db.value(
                "SELECT count(DISTINCT id) FROM requests JOIN changes ON request = id"
                " WHERE chat GLOB ? AND reporter = ?"
                " AND requests.state IN (?, ?, ?, ?, ?) AND event IN (?, ?) AND at > ?",
                *(f"{platform}-*", reporter, State.CREATING_ISSUE, State.ISSUE_UNKNOWN, State.ISSUE_CREATED),
                *(State.JOINING, State.JOINED, Event.CREATE_ISSUE, Event.SEND, since),
            )
        )

    def id_by_code(self, chat: str, code: str, since: float = 0) -> str | None:
        sql = "SELECT id FROM requests WHERE chat = ? AND code = ? AND created_at >= ? ORDER BY rowid DESC LIMIT 1"
        found: str | None = self._db.value(sql, chat, code, since)
        return found

    def all_ids(self) -> list[str]:
        return [row["id"] for row in self._db.rows(f"SELECT id FROM requests WHERE {NOT_A_TRIAL} ORDER BY rowid DESC")]

    def named(self, name: str) -> Request:
        """The request that a maintainer means by an id, or by a code that only one request has."""
        rows = self._db.rows("SELECT id FROM requests WHERE id = ? OR code = ?", name.lower(), name.upper())
        if len(rows) > 1:
            raise ChaosError(f"Several requests have the code {name}. Use an id: {', '.join(row[0] for row in rows)}.")
        if not rows or (request := self.get(rows[0]["id"])) is None:
            raise ChaosError(f"There is no request {name}. See `chaos requests list`.")
        return request

    def history(self, request_id: str) -> list[Change]:
        rows = self._db.rows("SELECT event, state, actor, at FROM changes WHERE request = ? ORDER BY step", request_id)
        return [Change(*row) for row in rows]

    def _swap(self, before: Request, after: Request, event: str, actor: str) -> Request:
        after = replace(after, step=before.step + 1)
        with self._db.transaction():
            if self.get(before.id) != before:
                raise RefusedError(f"Request {before.id} has changed meanwhile.")
            record = _REQUEST.dump_json(after).decode()
            self._db.execute(
                "UPDATE requests SET state = ?, step = ?, record = ? WHERE id = ?",
                after.state,
                after.step,
                record,
                after.id,
            )
            self._note(after, event, actor)
        return after

    def _note(self, request: Request, event: str, actor: str) -> None:
        values = request.id, request.step, event, request.state, actor, time.time()
        self._db.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", *values)


def _replay(history: list[tuple[str, str]]) -> tuple[State, bool]:
    """The state that a history leads to, and whether a write has been attempted since the request was last offered."""
    state, attempted = State(history[0][1]), False
    if history[0][0] != START or state not in STARTS:
        raise ValueError("it does not begin at a start")
    for event, recorded in history[1:]:
        if event == ATTEMPT and state in WRITING and not attempted:
            attempted = True
        else:
            state = next_state(state, Event(event))
            attempted = attempted and state != State.OFFERED
        if state != recorded:
            raise ValueError("it leaves the table")
    return state, attempted
