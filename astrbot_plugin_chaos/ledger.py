"""What the plugin keeps on disk: mentions not yet answered, recalls, mutes, and how far each reply got."""

import json
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

from .messages import Chat, Reply

MAX_MENTIONS = 10_000
MAX_SPOOL_BYTES = 200_000_000
MAX_SENDS = 100_000
MAX_RECALLS = 10_000
KEEP_SECONDS = 24 * 3600
MUTE_TRIAL_SECONDS = 600
"""The notice of a mute's end may be missed, so one send is let through this often."""

# The spool holds text that Chaos has not masked yet, so deleted rows are wiped and their space is given back.
_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA secure_delete = ON;
PRAGMA journal_mode = TRUNCATE;
CREATE TABLE IF NOT EXISTS mentions (
    key TEXT PRIMARY KEY, language TEXT NOT NULL, arrived REAL NOT NULL, notice TEXT,
    overdue INTEGER DEFAULT 0, body BLOB
);
CREATE TABLE IF NOT EXISTS sends (id TEXT PRIMARY KEY, position INTEGER, doubtful INTEGER, refusals INTEGER);
CREATE TABLE IF NOT EXISTS recalls (key TEXT PRIMARY KEY, passed_on REAL);
CREATE TABLE IF NOT EXISTS mutes (
    chat TEXT, is_whole INTEGER, ends REAL NOT NULL, trial REAL NOT NULL, PRIMARY KEY (chat, is_whole)
);
"""


@dataclass(frozen=True)
class Waiting:
    key: str
    language: str
    """Empty for a sender who gets no notices."""
    notice: str | None

    @property
    def chat(self) -> Chat:
        return Chat(*json.loads(self.key)[:-1])

    @property
    def message_id(self) -> str:
        return str(json.loads(self.key)[-1])


@dataclass(frozen=True)
class Progress:
    position: int = 0
    """The text before this is never sent again."""
    doubtful: bool = False
    refusals: int = 0


class Ledger:
    def __init__(self, path: Path) -> None:
        path.touch(mode=0o600)
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def spool(self, key: str, language: str, body: bytes) -> bool:
        """Keep a mention until Chaos has it. False when there is no room."""
        count, size = self._db.execute("SELECT count(*), total(length(body)) FROM mentions").fetchone()
        if count >= MAX_MENTIONS or size + len(body) > MAX_SPOOL_BYTES:
            return False
        # A recall can overtake its mention, whose files take time to fetch.
        self._db.execute(
            "INSERT OR IGNORE INTO mentions (key, language, arrived, body) SELECT ?, ?, ?, ?"
            " WHERE ? NOT IN (SELECT key FROM recalls)",
            (key, language, time.time(), body, key),
        )
        return True

    def spooled(self) -> list[Waiting]:
        return self._waiting("body IS NOT NULL")

    def body(self, key: str) -> bytes | None:
        row = self._db.execute("SELECT body FROM mentions WHERE key = ?", (key,)).fetchone()
        return bytes(row[0]) if row and row[0] else None

    def handed_over(self, key: str) -> None:
        self._db.execute("UPDATE mentions SET body = NULL, notice = NULL WHERE key = ?", (key,))

    def turned_down(self, key: str, notice: str) -> None:
        self._db.execute("UPDATE mentions SET body = NULL, overdue = 1, notice = ? WHERE key = ?", (notice, key))

    def forget(self, key: str) -> None:
        self._db.execute("DELETE FROM mentions WHERE key = ?", (key,))

    def recall(self, key: str) -> None:
        self.forget(key)
        self._db.execute("INSERT OR IGNORE INTO recalls (key) VALUES (?)", (key,))

    def recalls(self) -> list[Waiting]:
        """Those that Chaos has yet to hear of."""
        rows = self._db.execute("SELECT key FROM recalls WHERE passed_on IS NULL ORDER BY rowid")
        return [Waiting(key, "", None) for (key,) in rows]

    def passed_on(self, recall: Waiting) -> None:
        self._db.execute("UPDATE recalls SET passed_on = ? WHERE key = ?", (time.time(), recall.key))

    def is_outdated(self, reply: Reply) -> bool:
        """Whether Chaos gave it out before hearing that the message which it answers was recalled."""
        query = "SELECT 1 FROM recalls WHERE key = ? AND (passed_on IS NULL OR passed_on > ?)"
        return self._db.execute(query, (reply.chat.key(reply.reply_to), reply.received)).fetchone() is not None

    def mute(self, chat: Chat, is_whole: bool, seconds: float) -> None:
        """The account's own mute and the whole group's end apart. No seconds lift one."""
        values = (chat.key(""), is_whole, time.time() + seconds, time.time() + MUTE_TRIAL_SECONDS)
        self._db.execute("INSERT OR REPLACE INTO mutes VALUES (?, ?, ?, ?)", values)

    def is_muted(self, chat: Chat) -> bool:
        query = "SELECT 1 FROM mutes WHERE chat = ? AND min(ends, trial) > ?"
        return self._db.execute(query, (chat.key(""), time.time())).fetchone() is not None

    def tried(self, chat: Chat, is_sent: bool) -> None:
        """If that send was the trial of a mute, end the mute or put off the next trial."""
        due, now = "chat = :chat AND trial <= :now", time.time()
        change = "DELETE FROM mutes" if is_sent else "UPDATE mutes SET trial = :next"
        self._db.execute(f"{change} WHERE {due}", {"chat": chat.key(""), "now": now, "next": now + MUTE_TRIAL_SECONDS})

    def notices(self, late_seconds: float) -> list[Waiting]:
        """Who is owed a notice, now that those who have waited `late_seconds` are too."""
        self._db.execute("DELETE FROM mentions WHERE arrived < ?", (time.time() - KEEP_SECONDS,))
        self._db.execute(
            "UPDATE mentions SET overdue = 1, notice = CASE WHEN body IS NULL THEN 'late' ELSE 'unreachable' END"
            " WHERE NOT overdue AND arrived < ?",
            (time.time() - late_seconds,),
        )
        return self._waiting("notice IS NOT NULL")

    def owes(self, waiting: Waiting) -> bool:
        query = "SELECT 1 FROM mentions WHERE key = ? AND notice = ?"
        return self._db.execute(query, (waiting.key, waiting.notice)).fetchone() is not None

    def told(self, waiting: Waiting) -> None:
        self._db.execute(
            "UPDATE mentions SET notice = NULL WHERE key = ? AND notice = ?", (waiting.key, waiting.notice)
        )

    def progress(self, reply_id: str) -> Progress:
        row = self._db.execute("SELECT position, doubtful, refusals FROM sends WHERE id = ?", (reply_id,)).fetchone()
        return Progress(row[0], bool(row[1]), row[2]) if row else Progress()

    def record(self, reply_id: str, progress: Progress) -> None:
        values = (reply_id, progress.position, progress.doubtful, progress.refusals)
        self._db.execute("INSERT OR REPLACE INTO sends VALUES (?, ?, ?, ?)", values)

    def trim(self) -> None:
        for table, most in (("sends", MAX_SENDS), ("recalls", MAX_RECALLS)):
            oldest_kept = f"SELECT rowid FROM {table} ORDER BY rowid DESC LIMIT 1 OFFSET ?"
            self._db.execute(f"DELETE FROM {table} WHERE rowid < ({oldest_kept})", (most - 1,))
        self._db.execute("DELETE FROM mutes WHERE ends <= ?", (time.time(),))

    def _waiting(self, condition: str) -> list[Waiting]:
        rows = self._db.execute(f"SELECT key, language, notice FROM mentions WHERE {condition} ORDER BY rowid")
        return [Waiting(*row) for row in rows]
