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
            attempts INTEGER NOT NULL DEFAULT 0,
            intent TEXT,
            reply TEXT
        )""",
        "CREATE INDEX messages_by_conversation ON messages (conversation, seq)",
        "CREATE INDEX messages_by_chat ON messages (chat, seq)",
        "CREATE INDEX messages_by_time ON messages (received_at, intent)",
        "CREATE INDEX messages_waiting ON messages (seq) WHERE state = 'waiting'",
        """CREATE TABLE seen (
            chat TEXT NOT NULL,
            message_id TEXT NOT NULL,
            expires_at REAL NOT NULL,
            PRIMARY KEY (chat, message_id)
        ) WITHOUT ROWID""",
        """CREATE TABLE counters (
            name TEXT PRIMARY KEY,
            count INTEGER NOT NULL,
            expires_at REAL NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE runs (
            seq INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
            finished_at REAL NOT NULL,
            run TEXT NOT NULL
        )""",
        """CREATE INDEX runs_by_time ON runs (
            finished_at,
            json_extract(run, '$.prompt_tokens'),
            json_extract(run, '$.cached_tokens'),
            json_extract(run, '$.completion_tokens')
        )""",
        "CREATE INDEX runs_unanswered ON runs (finished_at) WHERE json_extract(run, '$.unanswered')",
        """CREATE TABLE outbox (
            position INTEGER PRIMARY KEY AUTOINCREMENT,
            id TEXT NOT NULL UNIQUE,
            channel TEXT NOT NULL,
            conversation TEXT NOT NULL,
            item TEXT NOT NULL,
            state TEXT NOT NULL,
            failures INTEGER NOT NULL DEFAULT 0,
            created_at REAL NOT NULL,
            due_at REAL NOT NULL,
            settled_at REAL,
            request TEXT,
            revision INTEGER NOT NULL
        )""",
        "CREATE INDEX outbox_due ON outbox (channel, due_at) WHERE state IN ('waiting', 'leased')",
        "CREATE INDEX outbox_by_conversation ON outbox (conversation)",
        "CREATE INDEX outbox_by_time ON outbox (created_at, state)",
        "CREATE INDEX outbox_held ON outbox (conversation, position) WHERE state = 'waiting'",
        "CREATE INDEX outbox_by_request ON outbox (request) WHERE request IS NOT NULL",
        """CREATE TABLE requests (
            id TEXT PRIMARY KEY,
            code TEXT NOT NULL,
            chat TEXT NOT NULL,
            reporter TEXT NOT NULL,
            created_at REAL NOT NULL,
            state TEXT NOT NULL,
            step INTEGER NOT NULL,
            record TEXT NOT NULL
        )""",
        "CREATE INDEX requests_by_reporter ON requests (chat, reporter)",
        "CREATE INDEX requests_by_state ON requests (state)",
        """CREATE TABLE changes (
            request TEXT NOT NULL REFERENCES requests,
            step INTEGER NOT NULL,
            event TEXT NOT NULL,
            state TEXT NOT NULL,
            actor TEXT NOT NULL,
            at REAL NOT NULL,
            PRIMARY KEY (request, step)
        ) WITHOUT ROWID""",
        """CREATE TABLE platform_notes (
            key TEXT PRIMARY KEY,
            value TEXT NOT NULL,
            expires_at REAL NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE distillations (
            conversation TEXT PRIMARY KEY,
            through_seq INTEGER NOT NULL,
            proposed TEXT
        ) WITHOUT ROWID""",
        """CREATE TABLE releases (
            tag TEXT PRIMARY KEY,
            release TEXT NOT NULL
        )""",
        """CREATE TABLE bookmarks (
            name TEXT PRIMARY KEY,
            value TEXT NOT NULL
        ) WITHOUT ROWID""",
        """CREATE TABLE subscriptions (
            topic TEXT NOT NULL,
            conversation TEXT NOT NULL,
            reporter TEXT NOT NULL,
            chat TEXT NOT NULL,
            origin TEXT NOT NULL,
            language TEXT NOT NULL,
            gist TEXT NOT NULL,
            told TEXT NOT NULL,
            created_at REAL NOT NULL,
            active INTEGER NOT NULL,
            PRIMARY KEY (topic, conversation, reporter)
        )""",
        "CREATE INDEX subscriptions_by_chat ON subscriptions (chat, created_at)",
        "CREATE INDEX subscriptions_by_time ON subscriptions (created_at)",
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
