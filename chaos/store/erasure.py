"""One person's rows: finding them, removing them, and leaving no copy in the database's files."""

from dataclasses import replace

from pydantic import TypeAdapter

from chaos.domain.commands import QUOTING, typed_command
from chaos.domain.errors import ChaosError
from chaos.domain.messages import Message
from chaos.domain.outgoing import Outgoing
from chaos.store.activity import FRESH
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.messages import COMMAND, pseudonym
from chaos.store.notes import Notes
from chaos.store.outages import Outages
from chaos.store.quiet_people import QuietPeople
from chaos.store.retention import remove_message, spoke_in

ERASED = "erased"

_OUTGOING = TypeAdapter(Outgoing)
_THEIRS = "chat GLOB ? AND reporter = ?"


class PersonRows:
    def __init__(self, database: Database, person: str) -> None:
        self._db = database
        self._person = person
        self._platform, _, self._id = person.partition(":")
        self._key = f"{self._platform}-*", self._id
        messages = database.rows(
            "SELECT seq, conversation, json_extract(message, '$.id'), json_extract(message, '$.text') FROM messages"
            " WHERE chat GLOB ? AND json_extract(message, '$.sender_id') = ?",
            *self._key,
        )
        self.messages: list[int] = [row[0] for row in messages]
        self.requests: list[str] = self._column(f"SELECT id FROM requests WHERE {_THEIRS}")
        reports = database.rows("SELECT id, text FROM reports WHERE person = ?", person)
        self.reports: list[int] = [row[0] for row in reports]
        self.followed: int = database.value("SELECT count(*) FROM heard WHERE person = ?", person)
        self.shadow_replies: int = database.value("SELECT count(*) FROM shadow_replies WHERE person = ?", person)
        self.conversations: set[str] = {*(row[1] for row in messages), *spoke_in(database, person).all()}
        self.said: set[str] = {row[-1] for row in (*messages, *reports)}
        self._places = {(row[1], row[2]) for row in messages}

    def quoted_in_commands(self) -> list[str]:
        """Their messages that a command quoted, as `/remember` does."""
        sql = "SELECT json_extract(message, '$.quote') FROM messages WHERE intent = ?"
        return [row[0] for row in self._db.rows(sql, COMMAND) if row[0] in self.said]

    def outbox_items(self) -> list[str]:
        return [item.id for item in self._items() if self._is_theirs(item)]

    def remove(self) -> None:
        """All but the sound requests' records, which are the ledger's to rewrite first. Needs a transaction."""
        db = self._db
        self._remove_from_outbox()
        for seq in self.messages:
            remove_message(db, seq)
        for conversation in self.conversations:
            # What they said in a thread was kept as the context of others' messages there.
            sql = "UPDATE messages SET message = json_set(message, '$.context', '') WHERE conversation = ?"
            db.execute(sql, conversation)
            db.execute("UPDATE distillations SET proposed = NULL WHERE conversation = ?", conversation)
            Bookmarks(db, FRESH).remove(f"{conversation}:{self._id}")
        cards = Notes(db).cards
        for request_id in self.requests:
            cards.drop(request_id)
        # A damaged record stays damaged, and so blocked.
        db.execute(f"UPDATE requests SET reporter = '', record = '' WHERE {_THEIRS}", *self._key)
        db.execute("UPDATE changes SET actor = ? WHERE actor = ?", ERASED, self._person)
        db.execute("UPDATE reports SET text = '', title = '', author = '' WHERE author = ?", self._person)
        for table in "reports", "heard", "shadow_replies":
            db.execute(f"DELETE FROM {table} WHERE person = ?", self._person)
        db.execute("DELETE FROM counters WHERE name IN (?1, 'told ' || ?1)", self._person)
        db.execute("DELETE FROM archive_queue WHERE instr(line, ?)", pseudonym(self._person))
        spoke_in(db, self._person).clear()
        QuietPeople(db).remove(self._person)
        Outages(db).forget("model")  # A provider's error may quote them.
        db.execute("DELETE FROM counters WHERE instr(name, ?)", pseudonym(self._person))

    def _remove_from_outbox(self) -> None:
        for item in self._items():
            if self._is_theirs(item):
                self._db.execute("DELETE FROM outbox WHERE id = ?", item.id)
            elif self._id in item.mentions:
                rest = replace(item, mentions=tuple(each for each in item.mentions if each != self._id))
                self._db.execute("UPDATE outbox SET item = ? WHERE id = ?", _OUTGOING.dump_json(rest).decode(), item.id)
        if self.conversations or self.reports or self.requests:
            # Alerts and digests, which reply to no message, quote people without recording whom.
            self._db.execute(
                "UPDATE outbox SET item = json_set(item, '$.text', '')"
                " WHERE json_extract(item, '$.to.message_id') = '' AND state NOT IN ('waiting', 'leased')"
            )
            self._blank_listings()
            self._db.execute("DELETE FROM run_copies")  # So do the passages and tool results of anyone's run.

    def _blank_listings(self) -> None:
        """So do the replies to the commands that list problems."""
        sql = "SELECT conversation, json_extract(message, '$.id'), json_extract(message, '$.text') FROM messages"
        for conversation, message_id, text in self._db.rows(f"{sql} WHERE intent = ?", COMMAND):
            if (command := typed_command(text)) and command.name in QUOTING:
                self._db.execute(
                    "UPDATE outbox SET item = json_set(item, '$.text', '') WHERE conversation = ? AND request IS NULL"
                    " AND json_extract(item, '$.to.message_id') = ? AND state NOT IN ('waiting', 'leased')",
                    *(conversation, message_id),
                )

    def _items(self) -> list[Outgoing]:
        """Their own, and those that mention them beside others."""
        rows = self._db.rows(
            "SELECT item FROM outbox WHERE json_extract(item, '$.to.chat.platform') = ?", self._platform
        )
        items = (_OUTGOING.validate_json(row[0]) for row in rows)
        return [item for item in items if self._id in item.mentions or self._is_theirs(item)]

    def _is_theirs(self, item: Outgoing) -> bool:
        to = item.to
        if (
            item.request_id in self.requests
            or to.conversation == Message(to.chat, "", self._id, "", "", 0).conversation
        ):
            return True
        return (to.conversation, to.message_id) in self._places and set(item.mentions) <= {self._id}

    def _column(self, sql: str) -> list[str]:
        return [row[0] for row in self._db.rows(sql, *self._key)]


def scrub(database: Database) -> None:
    """Rebuild the file from its live rows, and empty the write-ahead log."""
    database.execute("VACUUM")
    if database.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise ChaosError(
            "The rows are erased, but another program is reading the database, so copies remain in its log. "
            "Close that program, and erase again."
        )
