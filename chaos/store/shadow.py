"""What Chaos would have answered in shadow chats, and what people replied there."""

from chaos.domain.messages import Chat, Message
from chaos.store.database import Database
from chaos.store.messages import IN_SHADOW, SHADOW, SHADOW_WAITING, SHADOW_WITHHELD
from chaos.store.reports import kept

_IN_CHAT = (
    f"{IN_SHADOW} AND json_extract(message, '$.chat.platform') || ':' || json_extract(message, '$.chat.id') = ?"
    " AND state = ?"
)
_WORDLESS = "json_set(message, '$.text', '', '$.quote', '', '$.context', '', '$.attachments', json('[]'))"


class ShadowTable:
    def __init__(self, database: Database) -> None:
        self._db = database

    def is_waiting(self, seq: int) -> bool:
        return bool(self._db.value("SELECT 1 FROM messages WHERE seq = ? AND state = ?", seq, SHADOW_WAITING))

    def marks_in(self, address: str) -> dict[int, bool | None]:
        """Each would-be answer of a chat, oldest first, with its mark if it has one. Greetings would pad the share."""
        sql = (
            f"SELECT seq, is_right FROM messages JOIN runs USING (seq) LEFT JOIN marks USING (seq) WHERE {_IN_CHAT}"
            " AND json_extract(run, '$.route') != 'rule' ORDER BY seq"
        )
        return {seq: mark if mark is None else bool(mark) for seq, mark in self._db.rows(sql, address, SHADOW)}

    def withheld_in(self, address: str) -> int:
        return int(self._db.value(f"SELECT count(*) FROM messages WHERE {_IN_CHAT}", address, SHADOW_WITHHELD))

    def withhold(self, seq: int, message: Message, since: float) -> None:
        """Drop all the words of a message, and of the faults that its sender has reported in the chat since a time."""
        earlier = self._db.rows(
            f"SELECT seq FROM messages WHERE {IN_SHADOW} AND chat = ? AND received_at > ? AND intent = 'bug'"
            " AND json_extract(message, '$.sender_id') = ?",
            *(message.chat.key, since, message.sender_id),
        )
        for each in {seq, *(row[0] for row in earlier)}:
            sql = f"UPDATE messages SET state = ?, message = {_WORDLESS}, reply = '', turn = NULL WHERE seq = ?"
            self._db.execute(sql, SHADOW_WITHHELD, each)
            sql = "UPDATE runs SET run = json_remove(run, '$.evidence', '$.tools', '$.private', '$.false_citations')"
            self._db.execute(f"{sql} WHERE seq = ?", each)
            for table in "run_copies", "shadow_replies", "marks":
                self._db.execute(f"DELETE FROM {table} WHERE seq = ?", each)

    def add_reply(self, question: Message, line: Message) -> None:
        """Nothing is stored unless the question has a would-be answer."""
        self._db.execute(
            "INSERT OR IGNORE INTO shadow_replies SELECT seq, ?, ?, ? FROM messages"
            " WHERE conversation = ? AND json_extract(message, '$.id') = ? AND state = ?",
            *(line.id, line.sender, kept(line, line.text), question.conversation, question.id, SHADOW),
        )

    def remove_replies(self, person: str, since: float) -> None:
        recent = "SELECT seq FROM messages WHERE received_at > ?"
        self._db.execute(f"DELETE FROM shadow_replies WHERE person = ? AND seq IN ({recent})", person, since)

    def remove_reply(self, chat: Chat, message_id: str) -> None:
        in_chat = "SELECT 1 FROM messages WHERE seq = shadow_replies.seq AND chat = ?"
        self._db.execute(
            f"DELETE FROM shadow_replies WHERE message_id = ? AND EXISTS ({in_chat})", message_id, chat.key
        )

    def replies(self, seq: int) -> list[tuple[str, str]]:
        """Each with its sender, in order."""
        rows = self._db.rows("SELECT person, text FROM shadow_replies WHERE seq = ? ORDER BY rowid", seq)
        return [(person, text) for person, text in rows]
