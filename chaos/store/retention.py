"""Removing old rows, a batch at a time. The ledger and the ids that stop a redelivery are never touched."""

from chaos.store.activity import ALERTED, ANSWERED, WRONG
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.ledger import UNSETTLED
from chaos.store.messages import MESSAGE, pseudonym


def spoke_in(database: Database, person: str) -> Bookmarks:
    """The conversations of someone's removed messages. What was learned there outlives them, and may need erasing."""
    return Bookmarks(database, f"spoke:{pseudonym(person)}:")


def remove_message(database: Database, seq: int) -> None:
    """With its run and its marks."""
    database.execute("DELETE FROM messages WHERE seq = ?", seq)
    database.execute("DELETE FROM reports WHERE seq = ?", seq)
    marks = (f"{prefix}{seq}" for prefix in (ANSWERED, WRONG, f"{ALERTED}question:"))
    database.execute("DELETE FROM bookmarks WHERE name IN (?, ?, ?)", *marks)


def remove_messages(database: Database, before: float, most: int) -> int:
    """Those that are still owed an answer stay."""
    with database.transaction():
        rows = database.rows(
            "SELECT seq, conversation, message FROM messages WHERE received_at < ? AND state NOT GLOB '*waiting'"
            " LIMIT ?",
            before,
            most,
        )
        for seq, conversation, message in rows:
            spoke_in(database, MESSAGE.validate_json(message).sender).put(conversation, "")
            remove_message(database, seq)
            database.execute(
                "DELETE FROM distillations WHERE conversation = ?1 AND proposed IS NULL"
                " AND NOT EXISTS (SELECT 1 FROM messages WHERE conversation = ?1)",
                conversation,
            )
    return len(rows)


def remove_copies(database: Database, before: float, most: int) -> int:
    """Those of an answer that was marked, by its asker or a maintainer, stay as long as their run."""
    return database.execute(
        "DELETE FROM run_copies WHERE seq IN (SELECT seq FROM run_copies JOIN runs USING (seq) WHERE finished_at < ?"
        f" AND NOT EXISTS (SELECT 1 FROM bookmarks WHERE name = '{WRONG}' || seq)"
        " AND seq NOT IN (SELECT seq FROM marks) LIMIT ?)",
        *(before, most),
    )


def remove_sent(database: Database, before: float, most: int) -> int:
    """An unsettled request keeps its items: they prove which revision its reporter saw."""
    return database.execute(
        "DELETE FROM outbox WHERE position IN ("
        " SELECT position FROM outbox WHERE created_at < ? AND state NOT IN ('waiting', 'leased') AND NOT EXISTS ("
        f"  SELECT 1 FROM requests WHERE id = outbox.request AND state IN ({', '.join('?' * len(UNSETTLED))})"
        " ) LIMIT ?)",
        *(before, *UNSETTLED, most),
    )
