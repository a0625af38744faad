"""Each bug report, feature request and unanswered question, whether or not it became a request.

This is the one record of who has which problem. A report always belongs to one problem, and the database removes a
problem when its last report leaves.
"""

import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter

from chaos.domain.evidence import UNPLACED, Intent, Placing
from chaos.domain.markdown import visible
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.requests import Request
from chaos.domain.text import Language
from chaos.store.database import Database
from chaos.store.ledger import UNSETTLED

TEXT_CHARACTERS = 600
ORIGIN = TypeAdapter(Origin)

Cause = Literal["", "search", "model", "rejected", "wrong"]
"""Why a question is open: the search alone found nothing, a model could not answer, or the asker said that the answer
did not help or marked it wrong. The first does not show that the manual has a gap."""

IS_COUNTED = "reports.intent != 'follow_up'"
"""A maintainer who files a problem, or someone who only adds a comment, follows the issue and is not counted."""


@dataclass(frozen=True)
class StoredReport:
    """One report or question. "Same here" has no text."""

    id: int
    problem: int
    intent: Intent
    person: str
    language: Language
    text: str
    title: str
    """What a model called it, in general words. Only this may be shown to a model that answers another chat."""
    author: str
    """Whose words they are, if not the person's own: "same here" gets those of a question that has left."""
    seq: int | None
    """A question's number."""
    cause: Cause
    echoes: int | None
    request: str
    awaits: str
    """Someone else's request, of whose outcome the person was promised news."""
    unseen_since: float | None
    """Set until `Grouping` has compared it with the reports that no model was shown: those that came after this."""
    created_at: float
    origin: Origin | None
    """None for someone who did not address the bot. They are counted, and never told anything."""

    @property
    def sender_id(self) -> str:
        return self.person.partition(":")[2]


_COLUMNS = ", ".join(f"reports.{name}" for name in StoredReport.__annotations__)


class Reports:
    def __init__(self, database: Database) -> None:
        self._db = database

    def add(
        self,
        message: Message,
        intent: Intent,
        text: str,
        placing: Placing = UNPLACED,
        *,
        problem: int | None = None,
        **columns: object,
    ) -> StoredReport | None:
        """Into the problem that is given or that a model named, or else a new one. A trial is not counted."""
        if not message.chat.capabilities.can_publish:
            return None
        with self._db.transaction():
            columns = {"origin": _stored(Origin.of(message)), **columns}
            if columns["origin"]:  # It may have been overheard first.
                sql = "DELETE FROM reports WHERE chat = ? AND message_id = ? AND origin IS NULL"
                self._db.execute(sql, message.chat.key, message.id)
            problem = problem or self.problem_of(placing.same_as, intent)
            new = "INSERT INTO problems (is_gap) VALUES (?) RETURNING id"
            columns |= {
                "problem": problem or self._db.value(new, intent == "question"),
                "unseen_since": None if problem or not text else placing.looked_at,
                "intent": intent,
                "person": message.sender,
                "chat": message.chat.key,
                "message_id": message.id,
                "language": message.language,
                "text": kept(message, text),
                "title": kept(message, placing.title),
                "created_at": time.time(),
            }
            sql = f"INSERT INTO reports ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) RETURNING id"
            return self.get(self._db.value(sql, *columns.values()))

    def add_for(
        self, request: Request, placing: Placing = UNPLACED, problem: int | None = None, is_counted: bool = True
    ) -> StoredReport | None:
        """The report that a request would publish. Without a title it is a "same here", whose words say nothing."""
        report, origin = request.report, request.origin
        text = "\n".join(report.words) or report.title if report.title and not request.is_addition else ""
        intent = report.intent if is_counted and not request.is_addition else "follow_up"
        stored = request.id if request.is_worth_offering else ""
        return self.add(request.message, intent, text, placing, problem=problem, request=stored, origin=_stored(origin))

    def ask(self, message: Message, seq: int, cause: Cause, placing: Placing = UNPLACED) -> None:
        """Put a message to the maintainers as a question. What is typed at the terminal waits for nobody."""
        sql = "UPDATE reports SET cause = iif(cause = 'wrong', cause, ?) WHERE seq = ?"
        if not (message.chat.capabilities.is_local or self._db.execute(sql, cause, seq)):
            self.add(message, "question", message.material, placing, seq=seq, cause=cause)

    def overhear(self, message: Message, intent: Intent, placing: Placing = UNPLACED) -> StoredReport | None:
        """Count a message that did not address the bot: a bug or feature towards a problem, a question towards a gap.

        The message must be masked and classified already. Pass no vulnerability, and only a question that a model
        could not answer. Other intents and a repeated message are ignored. Only the start of its text is kept, with
        who sent it and in which chat. Nothing is sent, now or later.
        """
        with self._db.transaction():
            if intent in ("bug", "feature", "question") and not self.find(message.chat.key, message.id):
                seq, cause = (self._spare_number(), "model") if intent == "question" else (None, "")
                return self.add(message, intent, message.material, placing, origin=None, seq=seq, cause=cause)
        return None

    def echo(self, message: Message, echoed_message_id: str, seq: int) -> StoredReport | None:
        """Count "same here" with the report or question that it means. Its own words are not kept."""
        if (echoed := self.find(message.chat.key, echoed_message_id)) is None:
            return None
        number, cause = (seq, "search") if echoed.intent == "question" else (None, "")
        return self.add(message, echoed.intent, "", problem=echoed.problem, echoes=echoed.id, seq=number, cause=cause)

    def change(self, report: StoredReport, **columns: object) -> None:
        assignments = ", ".join(f"{name} = ?" for name in columns)
        self._db.execute(f"UPDATE reports SET {assignments} WHERE id = ?", *columns.values(), report.id)

    def remove(self, reports: Iterable[StoredReport]) -> None:
        """Someone who said "same here" to one of them still waits, and so keeps its words."""
        for report in reports:
            words = report.text, report.title, report.author or report.person, report.cause.replace("wrong", "rejected")
            sql = "UPDATE reports SET text = ?, title = ?, author = ?, cause = ? WHERE echoes = ?"
            self._db.execute(sql, *words, report.id)
            self._db.execute("DELETE FROM reports WHERE id = ?", report.id)

    def withdraw(self, chat: str, message_id: str) -> None:
        """Remove a report that turned out to be a vulnerability, with each "same here" about it."""
        theirs = "SELECT id FROM reports WHERE chat = ?1 AND message_id = ?2"
        for column in "echoes", "id":
            self._db.execute(f"DELETE FROM reports WHERE {column} IN ({theirs})", chat, message_id)

    def get(self, report: int | None) -> StoredReport | None:
        return next(iter(self.where("id = ?", report)), None)

    def among(self, ids: Sequence[int]) -> list[StoredReport]:
        return self.where(f"id IN ({', '.join('?' * len(ids))})", *ids) if ids else []

    def problem_of(self, report: int | None, intent: Intent) -> int | None:
        """If that report is still there and of the same kind: a question never joins a bug, or a bug a question."""
        other = self.get(report) if report else None
        return other.problem if other and (other.intent == "question") == (intent == "question") else None

    def find(self, chat: str, message_id: str) -> StoredReport | None:
        return next(iter(self.where("chat = ? AND message_id = ? ORDER BY id", chat, message_id)), None)

    def of_request(self, request_id: str) -> StoredReport | None:
        return next(iter(self.where("request = ? AND request != ''", request_id)), None)

    def question(self, seq: int) -> StoredReport | None:
        return next(iter(self.where("seq = ?", seq)), None) if 0 < seq < 2**63 else None

    def of_problem(self, number: int) -> list[StoredReport]:
        """Those that are counted, oldest first."""
        return self.where(f"problem = ? AND {IS_COUNTED} ORDER BY id", number)

    def where(self, test: str, *values: object) -> list[StoredReport]:
        return list(map(_report, self._db.rows(f"SELECT {_COLUMNS} FROM reports WHERE {test}", *values)))

    def _spare_number(self) -> int:
        """Maintainers name a question by its message's number, so one that has no stored message uses a number up."""
        columns = "chat, conversation, message, received_at, state"
        seq = int(self._db.value(f"INSERT INTO messages ({columns}) VALUES ('', '', '', 0, '') RETURNING seq"))
        self._db.execute("DELETE FROM messages WHERE seq = ?", seq)
        return seq


def kept(message: Message, text: str) -> str:
    """Masked before it is cut, since half of a phone number is no longer recognised."""
    ids = message.sender_id, message.sender_name, message.chat.id
    return without_private_details(visible(text[:10_000]), ids).strip()[:TEXT_CHARACTERS]


def remove_reports(database: Database, before: float, most: int) -> int:
    """Someone who follows an issue, or waits for one, keeps their place in its problem and loses only the words."""
    stays = (
        "origin IS NOT NULL AND (awaits != '' OR (SELECT issue FROM problems WHERE id = problem) != ''"
        f" OR request IN (SELECT id FROM requests WHERE state IN ({', '.join(map(repr, map(str, UNSETTLED)))})))"
    )
    old = "id IN (SELECT id FROM reports WHERE created_at < ? AND {} LIMIT ?)"
    removed = database.execute(f"DELETE FROM reports WHERE {old.format(f'NOT ({stays})')}", before, most)
    sql = f"UPDATE reports SET text = '', title = '', author = '' WHERE {old.format('length(text || title)')}"
    return removed or database.execute(sql, before, most)


def _stored(origin: Origin) -> str:
    return ORIGIN.dump_json(origin).decode()


def _report(row: sqlite3.Row) -> StoredReport:
    return StoredReport(**{**dict(row), "origin": row["origin"] and ORIGIN.validate_json(row["origin"])})
