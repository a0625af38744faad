"""How far some long-running work has come, by name."""

from chaos.store.database import Database


class Bookmarks:
    """The names under one prefix, such as `mirror:`."""

    def __init__(self, database: Database, prefix: str = "") -> None:
        self._db = database
        self._prefix = prefix
        self._range = prefix, f"{prefix}\U0010ffff"

    def get(self, name: str) -> str | None:
        value: str | None = self._db.value("SELECT value FROM bookmarks WHERE name = ?", self._prefix + name)
        return value

    def put(self, name: str, value: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", self._prefix + name, value)

    def remove(self, name: str) -> None:
        self._db.execute("DELETE FROM bookmarks WHERE name = ?", self._prefix + name)

    def all(self) -> dict[str, str]:
        rows = self._db.rows("SELECT name, value FROM bookmarks WHERE name BETWEEN ? AND ?", *self._range)
        return {row["name"].removeprefix(self._prefix): row["value"] for row in rows}

    def clear(self) -> None:
        self._db.execute("DELETE FROM bookmarks WHERE name BETWEEN ? AND ?", *self._range)
