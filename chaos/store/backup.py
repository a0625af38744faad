"""A copy of the live database, and what must change in one before it is used again."""

import time
from pathlib import Path

from chaos.store.database import Database
from chaos.store.notes import Notes

# Maintainers name a question or a problem by its number, and those given out after the backup are still in their chat.
SKIPPED_NUMBERS = 100_000


def copy_database(database: Database, target: Path) -> None:
    """One moment's rows, without free pages. Writers in other processes go on meanwhile."""
    database.execute("VACUUM INTO ?", str(target))


def drop_unfinished(database: Database) -> int:
    """Give up each waiting answer and send, which may have gone out after the copy was made, and count them."""
    cards = Notes(database).cards
    for request_id in cards.names():  # A card may show a later state than the copy knows.
        cards.drop(request_id)
    for table in "messages", "problems", "reports":
        if not database.execute("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = ?", SKIPPED_NUMBERS, table):
            database.execute("INSERT INTO sqlite_sequence VALUES (?, ?)", table, SKIPPED_NUMBERS)
    messages = database.execute("UPDATE messages SET state = 'set_aside' WHERE state = 'waiting'")
    sql = "UPDATE outbox SET state = 'unknown', settled_at = ? WHERE state IN ('waiting', 'leased')"
    return messages + database.execute(sql, time.time())
