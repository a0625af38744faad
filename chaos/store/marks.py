"""What maintainers have said of Chaos's answers: right or wrong."""

from chaos.store.database import Database


class Marks:
    """By the sequence number of the message that was answered."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def put(self, seq: int, is_right: bool) -> None:
        self._db.execute("INSERT OR REPLACE INTO marks (seq, is_right) VALUES (?, ?)", seq, is_right)

    def all(self) -> dict[int, bool]:
        return {seq: bool(is_right) for seq, is_right in self._db.rows("SELECT seq, is_right FROM marks")}
