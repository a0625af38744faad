"""Short-lived facts behind the gates: which messages have been seen, and how much of each budget is spent."""

import time

from chaos.domain.messages import Message
from chaos.store.database import Database

# Feishu redelivers for about seven hours. QQ's ids are 31-bit hashes, so they must not be kept for ever.
SEEN_SECONDS = 48 * 3600


class Counters:
    def __init__(self, database: Database) -> None:
        self._db = database

    def has_seen(self, message: Message) -> bool:
        return bool(
            self._db.value("SELECT 1 FROM seen WHERE chat = ? AND message_id = ?", message.chat.key, message.id)
        )

    def mark_seen(self, message: Message, at_least: float = 0) -> None:
        expiry = time.time() + max(SEEN_SECONDS, at_least)
        self._db.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", message.chat.key, message.id, expiry)

    def count(self, name: str) -> int:
        return int(
            self._db.value("SELECT count FROM counters WHERE name = ? AND expires_at > ?", name, time.time()) or 0
        )

    def add(self, name: str, period: int, amount: int = 1) -> None:
        """Count more. A counter starts again at each multiple of `period` seconds."""
        expiry = (time.time() // period + 1) * period
        self._db.execute("INSERT OR REPLACE INTO counters VALUES (?, ?, ?)", name, self.count(name) + amount, expiry)

    def expire(self) -> None:
        for table in ("seen", "counters", "platform_notes"):
            self._db.execute(f"DELETE FROM {table} WHERE expires_at < ?", time.time())
