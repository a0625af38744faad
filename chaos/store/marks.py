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

    def of(self, seq: int) -> bool | None:
        is_right = self._db.value("SELECT is_right FROM marks WHERE seq = ?", seq)
        return None if is_right is None else bool(is_right)

    def between(self, since: float, until: float) -> dict[str, int]:
        """How many of a period's answers are marked `right` and `wrong`, whenever that was done."""
        sql = (
            "SELECT iif(is_right, 'right', 'wrong'), count(*) FROM marks CROSS JOIN messages USING (seq)"
            " WHERE received_at >= ? AND received_at < ? GROUP BY 1"
        )
        return {row[0]: row[1] for row in self._db.rows(sql, since, until)}
