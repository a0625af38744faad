"""Each bug report, feature request and unanswered question, whether or not it became a request.

A row is written with no problem. The grouping job gives it one later, so that no message waits.
"""

import time

from pydantic import TypeAdapter

from chaos.domain.evidence import Intent
from chaos.domain.markdown import visible
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin
from chaos.domain.redaction.privacy import without_private_details
from chaos.store.database import Database

TEXT_CHARACTERS = 600
ORIGIN = TypeAdapter(Origin)


class Reports:
    def __init__(self, database: Database) -> None:
        self._db = database

    def overhear(self, message: Message, intent: Intent) -> None:
        """Count a message that did not address the bot: a bug or feature towards a problem, a question towards a gap.

        The message must be masked and classified already. Pass no vulnerability, and no question that the manual
        answers. Other intents and a repeated message are ignored. Only the start of its text is kept, with who sent
        it and in which chat. Nothing is sent, now or later. It joins the caller's transaction, if there is one.
        """
        if intent not in ("bug", "feature", "question"):
            return
        with self._db.transaction():
            if self.find(message.chat.key, message.id) is None:
                seq = self._spare_number() if intent == "question" else None
                self.add(message, intent, message.material, is_addressed=False, seq=seq)

    def echo(self, message: Message, echoed_message_id: str, seq: int | None = None) -> bool:
        """Count "same here" with the report or question that it means. Its own words are not kept."""
        with self._db.transaction():
            if (echoed := self.find(message.chat.key, echoed_message_id)) is None:
                return False
            intent = self._db.value("SELECT intent FROM reports WHERE id = ?", echoed)
            seq = (seq or self._spare_number()) if intent == "question" else None
            self.add(message, intent, "", seq=seq, echoes=echoed)
        return True

    def add(
        self,
        message: Message,
        intent: Intent,
        text: str,
        *,
        is_addressed: bool = True,
        seq: int | None = None,
        echoes: int | None = None,
        request: str = "",
        issue: str = "",
        at: float | None = None,
        origin: Origin | None = None,
    ) -> None:
        """`seq` is a question's number. `issue` is one that the reporter says they have too. A trial is not counted."""
        if not message.chat.capabilities.can_publish:
            return
        place = ORIGIN.dump_json(origin or Origin.of(message)).decode() if is_addressed else None
        if is_addressed:  # It may have been overheard first.
            sql = "DELETE FROM reports WHERE chat = ? AND message_id = ? AND origin IS NULL"
            self._db.execute(sql, message.chat.key, message.id)
        self._db.execute(
            "INSERT OR IGNORE INTO reports (intent, person, chat, message_id, origin, language, text, seq, echoes,"
            " request, issue, created_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(intent, message.sender, message.chat.key, message.id, place, message.language, _kept(message, text)),
            *(seq, echoes, request, issue, at or time.time()),
        )

    def find(self, chat: str, message_id: str) -> int | None:
        found: int | None = self._db.value(
            "SELECT min(id) FROM reports WHERE chat = ? AND message_id = ?", chat, message_id
        )
        return found

    def echoers(self, chat: str, message_id: str) -> list[str]:
        """The ids of those who said "same here" to a message."""
        rows = self._db.rows("SELECT person FROM reports WHERE echoes = ?", self.find(chat, message_id))
        return [row[0].partition(":")[2] for row in rows]

    def describe(self, request_id: str, message: Message, text: str) -> None:
        """A report that said too little has got its details, and is grouped again."""
        self._db.execute(
            "UPDATE OR IGNORE reports SET text = ?, problem = NULL WHERE request = ?", _kept(message, text), request_id
        )

    def count_under(self, request_id: str, issue: str) -> None:
        """A request's report is a known issue. It is grouped again."""
        self._db.execute("UPDATE reports SET issue = ?, problem = NULL WHERE request = ?", issue, request_id)

    def uncount(self, request_id: str, issue: str) -> None:
        sql = "UPDATE reports SET issue = '', problem = NULL WHERE request = ? AND issue = ?"
        self._db.execute(sql, request_id, issue)

    def withdraw(self, chat: str, message_id: str) -> None:
        """Remove a report that turned out to be a vulnerability, with each "same here" about it."""
        theirs = "SELECT id FROM reports WHERE chat = ?1 AND message_id = ?2"
        for column in "echoes", "id":
            self._db.execute(f"DELETE FROM reports WHERE {column} IN ({theirs})", chat, message_id)

    def _spare_number(self) -> int:
        """Maintainers name a question by its message's number, so one that has no stored message uses a number up."""
        columns = "chat, conversation, message, received_at, state"
        seq = int(self._db.value(f"INSERT INTO messages ({columns}) VALUES ('', '', '', 0, '') RETURNING seq"))
        self._db.execute("DELETE FROM messages WHERE seq = ?", seq)
        return seq


def _kept(message: Message, text: str) -> str:
    """Masked before it is cut, since half of a phone number is no longer recognised."""
    ids = message.sender_id, message.sender_name, message.chat.id
    return without_private_details(visible(text[:10_000]), ids).strip()[:TEXT_CHARACTERS]


def remove_reports(database: Database, before: float, most: int) -> int:
    with database.transaction():
        sql = "DELETE FROM reports WHERE id IN (SELECT id FROM reports WHERE created_at < ? LIMIT ?)"
        count = database.execute(sql, before, most)
        remove_empty_problems(database)
    return count


def remove_empty_problems(database: Database) -> None:
    database.execute("DELETE FROM problems WHERE NOT EXISTS (SELECT 1 FROM reports WHERE problem = problems.id)")
