"""Messages and their answers: the inbox, the conversations, and the lines that wait to be archived.

A message is `waiting` (or `terminal`, while a command and not the service works on it), then `answered` or `set_aside`.
In a shadow chat it has states of its own, in which it is no turn of a conversation and is never archived.
"""

import hashlib
import time
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, NamedTuple

import orjson
from pydantic import TypeAdapter

from chaos.domain.language import language_shown
from chaos.domain.messages import Chat, Message
from chaos.domain.text import Language, shorten
from chaos.domain.turns import Turn, TurnRecord
from chaos.domain.verdict import Copies, Run
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database

KEPT_CHARACTERS_OF_A_FILE = 20_000

COMMAND = "command"
"""In place of an intent, for a message that was settled by rule. It is no turn of its conversation."""

SHADOW_WAITING, SHADOW, SHADOW_WITHHELD = "shadow_waiting", "shadow", "shadow_withheld"
"""`SHADOW` has a would-be answer. `SHADOW_WITHHELD` was a likely vulnerability, and has no words."""
IN_SHADOW = "state GLOB 'shadow*'"

_SHORT_MESSAGE = 4000
_LATEST = "(SELECT * FROM messages WHERE chat = ?1 AND state = 'answered' ORDER BY seq DESC LIMIT 500)"
"""A newcomer's first message must not cost a search through a chat's whole history."""
_FROM_SENDER = "json_extract(message, '$.sender_id') = ?2"

MESSAGE = TypeAdapter(Message)
_RECORD = TypeAdapter(TurnRecord)
_LANGUAGE_TURNS = 5


class Said(NamedTuple):
    seq: int
    at: float
    intent: str
    text: str
    has_more: bool
    """Whether it brought a file, or quoted anyone but Chaos."""
    reply: str


def pseudonym(person: str) -> str:
    """Marks what is someone's, as `qq:123`, where their id is not to be shown, so that it can be erased."""
    return hashlib.sha256(person.encode()).hexdigest()[:24]


class MessageTable:
    def __init__(self, database: Database) -> None:
        self._db = database
        self.withdrawn_lines = Bookmarks(database, "withdrawn line:")
        """Those that are still to be taken out of the archive: by sequence number, the first file that may hold it."""

    def add(self, message: Message, state: str) -> int:
        """Store a masked message and return its sequence number."""
        with self._db.transaction():
            return int(
                self._db.value(
                    "INSERT INTO messages (chat, conversation, message, received_at, state) VALUES (?, ?, ?, ?, ?)"
                    " RETURNING seq",
                    message.chat.key,
                    message.conversation,
                    MESSAGE.dump_json(message).decode(),
                    time.time(),
                    state,
                )
            )

    def get(self, seq: int) -> tuple[Message, int]:
        """A message, and how many runs on it have begun."""
        [row] = self._db.rows("SELECT message, attempts FROM messages WHERE seq = ?", seq)
        return MESSAGE.validate_json(row["message"]), row["attempts"]

    def find(self, chat: Chat, message_id: str) -> list[tuple[int, str]]:
        """A message and those that quote it, among the chat's latest. Each comes with its state."""
        latest = "SELECT seq, state, message FROM messages WHERE chat = ? ORDER BY seq DESC LIMIT 500"
        ids = "json_extract(message, '$.id'), json_extract(message, '$.quoted_id')"
        rows = self._db.rows(f"SELECT seq, state FROM ({latest}) WHERE ? IN ({ids})", chat.key, message_id)
        return [(seq, state) for seq, state in rows]

    def are_kept(self, *seqs: int) -> bool:
        sql = f"SELECT count(*) FROM messages WHERE seq IN ({', '.join('?' * len(seqs))})"
        return bool(self._db.value(sql, *seqs) == len(set(seqs)))

    def received_at(self, seq: int) -> float:
        return float(self._db.value("SELECT received_at FROM messages WHERE seq = ?", seq))

    def waiting(self) -> list[int]:
        """The sequence number of each message that the service owes an answer."""
        in_shadow = f"SELECT seq FROM messages WHERE {IN_SHADOW} AND state = '{SHADOW_WAITING}'"
        sql = f"SELECT seq FROM messages WHERE state = 'waiting' UNION ALL {in_shadow} ORDER BY seq"
        return [row[0] for row in self._db.rows(sql)]

    def count_attempt(self, seq: int, change: int = 1) -> None:
        self._db.execute("UPDATE messages SET attempts = attempts + ? WHERE seq = ?", change, seq)

    def record_turn(self, seq: int, record: TurnRecord) -> None:
        self._db.execute("UPDATE messages SET turn = ? WHERE seq = ?", _RECORD.dump_json(record).decode(), seq)

    def turn_record(self, seq: int) -> TurnRecord:
        return _RECORD.validate_json(self._db.value("SELECT turn FROM messages WHERE seq = ?", seq) or "{}")

    def latest_turn(self, message: Message) -> tuple[float, TurnRecord]:
        """When the sender's last answered message in this chat came, be it a command, and what Chaos did with it."""
        rows = self._db.rows(
            f"SELECT received_at, turn FROM {_LATEST} WHERE {_FROM_SENDER} ORDER BY seq DESC LIMIT 1",
            *(message.chat.key, message.sender_id),
        )
        return (rows[0][0], _RECORD.validate_json(rows[0][1] or "{}")) if rows else (0.0, TurnRecord())

    def record_run(self, seq: int, run: Run) -> None:
        facts = {name: value for name, value in vars(run).items() if name != "copies"}
        self._db.execute("INSERT INTO runs VALUES (?, ?, ?)", seq, time.time(), orjson.dumps(facts).decode())
        if run.copies != Copies():
            self._db.execute("INSERT INTO run_copies VALUES (?, ?)", seq, orjson.dumps(run.copies).decode())

    def answer(self, seq: int, message: Message, intent: str, reply: str, state: str = "answered") -> None:
        """Record the answer and queue its archive line, together. Images keep only their text; long files shrink."""
        files = tuple(
            replace(file, content=shorten(file.content, KEPT_CHARACTERS_OF_A_FILE) if file.kind == "text" else "")
            for file in message.attachments
        )
        now = datetime.now(UTC)
        line = {
            "id": seq,
            "time": now.isoformat(timespec="milliseconds"),
            "conversation": message.conversation,
            "person": pseudonym(message.sender),
            "sender": message.sender_name,
            "text": message.text,
            "quote": message.quote,
            "attachments": [file.name for file in files],
            "intent": intent,
            "reply": reply,
        }
        with self._db.transaction():
            self._db.execute(
                "UPDATE messages SET state = ?, message = ?, intent = ?, reply = ? WHERE seq = ?",
                state,
                MESSAGE.dump_json(replace(message, attachments=files)).decode(),
                intent,
                reply,
                seq,
            )
            if state != SHADOW:
                file = f"{message.chat.key}/{now:%Y-%m-%d}.jsonl"
                sql = "INSERT INTO archive_queue (file, line) VALUES (?, ?)"
                self._db.execute(sql, file, orjson.dumps(line).decode())

    def turns(self, conversation: str, since: float, most: int) -> list[Turn]:
        """A conversation's latest answered turns, oldest first."""
        return self._turns("conversation", conversation, since, most)

    def turns_in_chat(self, chat: str, since: float, most: int) -> list[Turn]:
        return self._turns("chat", chat, since, most)

    def _turns(self, column: str, place: str, since: float, most: int) -> list[Turn]:
        # The time is checked last, so that a chat's whole history is never read in search of recent turns.
        rows = self._db.rows(
            "SELECT * FROM (SELECT message, reply, intent, seq, received_at, json_extract(run, '$.private'), turn"
            f" FROM messages LEFT JOIN runs USING (seq) WHERE {column} = ?"
            " AND state = 'answered' AND intent != ? ORDER BY seq DESC LIMIT ?) WHERE received_at >= ?",
            *(place, COMMAND, most, since),
        )
        return [(_cached_turn if len(row["message"]) < _SHORT_MESSAGE else _turn)(*row) for row in reversed(rows)]

    def mark(self, seq: int, outcome: Literal["unanswered", "failed", "solved"]) -> None:
        """What the person said of an answer."""
        self._db.execute("UPDATE runs SET run = json_set(run, ?, json('true')) WHERE seq = ?", f"$.{outcome}", seq)

    def latest_of(self, message: Message) -> int | None:
        """The sender's last message that no rule settled: in this conversation, or else anywhere in this chat."""
        for column, place in (("conversation", message.conversation), ("chat", message.chat.key)):
            seq: int | None = self._db.value(
                f"SELECT seq FROM messages JOIN runs USING (seq) WHERE {column} = ? AND NOT {IN_SHADOW}"
                " AND json_extract(message, '$.sender_id') = ? AND json_extract(run, '$.route') != 'rule'"
                " ORDER BY seq DESC LIMIT 1",
                place,
                message.sender_id,
            )
            if seq:
                return seq
        return None

    def language_for(self, message: Message) -> Language:
        """That which its own words show, or else that of the sender's earlier messages, or else the group's."""
        if shown := language_shown(message.text, is_first=False):
            return shown
        if own := self._languages(message, _FROM_SENDER, 1):
            return own[0]
        group = self._languages(message, f"NOT {_FROM_SENDER}", _LANGUAGE_TURNS)
        return language_shown(message.text, is_first=True) or max(group, key=group.count, default=message.language)

    def _languages(self, message: Message, sent_by: str, most: int) -> list[Language]:
        """Newest first. Everyone types "/status", so a command says nothing of its sender."""
        sql = f"SELECT message FROM {_LATEST} WHERE {sent_by} AND intent != '{COMMAND}' ORDER BY seq DESC LIMIT ?3"
        rows = self._db.rows(sql, message.chat.key, message.sender_id, most)
        return [MESSAGE.validate_json(row[0]).language for row in rows]

    def latest_said(self, message: Message, most: int) -> list[Said]:
        """The sender's latest answered messages in this conversation, newest first."""
        rows = self._db.rows(
            "SELECT seq, received_at, intent, json_extract(message, '$.text'),"
            " json_array_length(message, '$.attachments') OR json_extract(message, '$.quote') != '', reply FROM ("
            "  SELECT * FROM messages WHERE conversation = ?1 AND state = 'answered' ORDER BY seq DESC LIMIT ?3"
            f" ) WHERE {_FROM_SENDER}",
            *(message.conversation, message.sender_id, most),
        )
        return [Said(*row) for row in rows]

    def unarchive(self, seq: int) -> None:
        """Have a message's line taken out of the archive, at its next flush."""
        sql = "SELECT chat || '/' || date(received_at, 'unixepoch') || '.jsonl' FROM messages WHERE seq = ?"
        self.withdrawn_lines.put(str(seq), self._db.value(sql, seq))

    def unarchived(self) -> list[tuple[int, str, str]]:
        return [tuple(row) for row in self._db.rows("SELECT id, file, line FROM archive_queue ORDER BY id")]

    def mark_archived(self, through: dict[str, int]) -> None:
        """Takes each file's last line that is on disk."""
        with self._db.transaction():
            for file, number in through.items():
                self._db.execute("DELETE FROM archive_queue WHERE file = ? AND id <= ?", file, number)


def _turn(stored: str, reply: str, intent: str, seq: int, at: float, private: str | None, turn: str | None) -> Turn:
    message = MESSAGE.validate_json(stored)
    where = message.sender_id, message.conversation, message.id
    answered = reply, intent, message.language, seq, at
    parts = message.own.material, message.others_quote
    record = _RECORD.validate_json(turn or "{}")
    return Turn(message.material, *answered, *where, *parts, tuple(orjson.loads(private or "[]")), record)


_cached_turn = lru_cache(512)(_turn)
"""Each message in a group reads the group's latest turns again."""
