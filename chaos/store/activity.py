"""What has happened, read from the tables that others write."""

from chaos.domain.messages import Message
from chaos.store.database import Database
from chaos.store.messages import MESSAGE

ANSWERED = "answered:"


class Activity:
    def __init__(self, database: Database) -> None:
        self._db = database

    def open_question(self, number: int) -> Message | None:
        sql = (
            "SELECT message FROM runs JOIN messages USING (seq) WHERE seq = ? AND json_extract(run, '$.unanswered')"
            " AND chat NOT GLOB 'terminal-*' AND NOT EXISTS (SELECT 1 FROM bookmarks WHERE name = ? || seq)"
        )
        stored = self._db.value(sql, number, ANSWERED) if 0 < number < 2**63 else None
        return MESSAGE.validate_json(stored) if stored else None
