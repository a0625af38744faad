"""The database's format. Its version is the number of migrations applied; a released migration never changes."""

APPLICATION_ID = 0x43484F53  # "CHOS"

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        """CREATE TABLE messages (
            seq INTEGER PRIMARY KEY AUTOINCREMENT,
            chat TEXT NOT NULL,
            conversation TEXT NOT NULL,
            message TEXT NOT NULL,
            received_at REAL NOT NULL,
            state TEXT NOT NULL,
            intent TEXT,
            reply TEXT
        )""",
        "CREATE INDEX messages_by_conversation ON messages (conversation, seq)",
        """CREATE TABLE archive_queue (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            file TEXT NOT NULL,
            line TEXT NOT NULL
        )""",
        """CREATE TABLE issues (
            id TEXT PRIMARY KEY,
            issue TEXT NOT NULL,
            revision INTEGER NOT NULL
        )""",
        "CREATE INDEX issues_by_revision ON issues (revision)",
    ),
)
