"""The database's format. Its version is the number of migrations applied; a released migration never changes."""

from chaos.store import report_migration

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
    (
        """CREATE TABLE comments (
            id INTEGER PRIMARY KEY,
            issue TEXT NOT NULL REFERENCES issues ON DELETE CASCADE,
            text TEXT NOT NULL,
            url TEXT NOT NULL,
            is_maintainers INTEGER NOT NULL,
            is_workaround INTEGER NOT NULL,
            created_at REAL NOT NULL,
            updated_at REAL NOT NULL
        )""",
        "CREATE INDEX comments_by_issue ON comments (issue, created_at)",
        """CREATE TABLE problems (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            is_gap INTEGER NOT NULL DEFAULT 0,
            issue TEXT NOT NULL DEFAULT '',
            request TEXT NOT NULL DEFAULT '',
            is_dismissed INTEGER NOT NULL DEFAULT 0,
            is_restored INTEGER NOT NULL DEFAULT 0
        )""",
        "CREATE UNIQUE INDEX problems_by_issue ON problems (issue) WHERE issue != ''",
        """CREATE TABLE reports (
            id INTEGER PRIMARY KEY AUTOINCREMENT,
            problem INTEGER REFERENCES problems,
            intent TEXT NOT NULL,
            person TEXT NOT NULL,
            chat TEXT NOT NULL,
            message_id TEXT NOT NULL,
            origin TEXT,
            language TEXT NOT NULL,
            text TEXT NOT NULL,
            seq INTEGER UNIQUE,
            echoes INTEGER REFERENCES reports ON DELETE SET NULL,
            request TEXT NOT NULL DEFAULT '',
            issue TEXT NOT NULL DEFAULT '',
            created_at REAL NOT NULL,
            UNIQUE (chat, message_id, text)
        )""",
        "CREATE INDEX reports_by_problem ON reports (problem)",
        "CREATE INDEX reports_by_time ON reports (created_at)",
        "CREATE INDEX reports_by_echo ON reports (echoes) WHERE echoes IS NOT NULL",
        "CREATE INDEX reports_by_request ON reports (request)",
        """CREATE TABLE run_copies (
            seq INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
            copies TEXT NOT NULL
        )""",
        "CREATE INDEX runs_by_model ON runs (json_extract(run, '$.model'), finished_at)",
        "CREATE INDEX runs_with_faults ON runs (finished_at) WHERE json_array_length(run, '$.faults')",
        "CREATE INDEX messages_set_aside ON messages (seq) WHERE state = 'set_aside'",
        "ALTER TABLE outbox ADD COLUMN is_seen INTEGER NOT NULL DEFAULT 0",
        "CREATE INDEX outbox_lost ON outbox (position) WHERE state IN ('unknown', 'abandoned') AND NOT is_seen",
        """CREATE TABLE token_usage (
            at REAL NOT NULL,
            prompt INTEGER NOT NULL,
            cached INTEGER NOT NULL,
            completion INTEGER NOT NULL
        )""",
        "CREATE INDEX token_usage_by_time ON token_usage (at, prompt, cached, completion)",
        # Format 1 counted a problem's subscribers as its reporters.
        "INSERT INTO problems (issue) SELECT DISTINCT topic FROM subscriptions WHERE topic NOT GLOB 'request:*'",
        """INSERT OR IGNORE INTO reports
            (problem, intent, person, chat, message_id, origin, language, text, request, created_at)
            SELECT id, 'bug', json_extract(origin, '$.chat.platform') || ':' || reporter, chat,
                json_extract(origin, '$.message_id'), origin, language, gist,
                CASE WHEN id IS NULL THEN substr(topic, 9) ELSE '' END, created_at
            FROM subscriptions LEFT JOIN problems ON issue = topic ORDER BY created_at""",
    ),
    (
        """CREATE TABLE approvals (
            address TEXT PRIMARY KEY,
            state TEXT NOT NULL,
            since REAL NOT NULL,
            is_group INTEGER NOT NULL
        ) WITHOUT ROWID""",
        # Retention removes a group's messages, and leaves its subscriptions.
        """INSERT INTO approvals
            SELECT json_extract(chat, '$.platform') || ':' || json_extract(chat, '$.id'), 'inherited', max(at), 1 FROM (
                SELECT json_extract(message, '$.chat') AS chat, received_at AS at FROM messages
                    WHERE seq IN (SELECT max(seq) FROM messages GROUP BY chat)
                UNION ALL SELECT json_extract(origin, '$.chat'), created_at FROM subscriptions
            ) WHERE json_extract(chat, '$.type') = 'group' AND json_extract(chat, '$.platform') != 'terminal'
            GROUP BY 1""",
        """CREATE INDEX messages_in_groups ON messages (json_extract(message, '$.sender_id'), chat)
            WHERE chat GLOB '*-group-*'""",
        # Format 2 did not record who had posted a file, so only one that came with the sender's own quote is theirs.
        """UPDATE messages SET message = json_set(message, '$.attachments', (
                SELECT json_group_array(json_set(value, '$.is_own', json('false')))
                FROM json_each(message, '$.attachments')
            )) WHERE json_array_length(message, '$.attachments')
                AND json_extract(message, '$.quote_is_own') IS NOT 1""",
        "ALTER TABLE messages ADD COLUMN turn TEXT",
        "DROP INDEX runs_with_faults",
        # Format 2 named the issue of a notice in its text alone, where it is the first number.
        # A maintainer's answer to a question is free text, and no news.
        """UPDATE outbox SET item = json_set(item,
                '$.issue_id', '' || CAST(
                    substr(json_extract(item, '$.text'), instr(json_extract(item, '$.text'), '#') + 1) AS INTEGER
                ),
                '$.is_comment', json(iif(instr(item, '#issuecomment-'), 'true', 'false'))
            ) WHERE request IS NULL AND json_extract(item, '$.kind') = 'notice'
                AND json_extract(item, '$.to.message_id') != '' AND item GLOB '*#[1-9]*/issues/*'
                AND json_extract(item, '$.text') NOT GLOB 'A maintainer has answered your question:*'
                AND json_extract(item, '$.text') NOT GLOB '维护者回答了你的问题：*'""",
        *report_migration.STATEMENTS,
        """CREATE TABLE marks (
            seq INTEGER PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
            is_right INTEGER NOT NULL
        )""",
        "CREATE INDEX messages_in_shadow ON messages (seq) WHERE state GLOB 'shadow*'",
        """CREATE TABLE shadow_replies (
            seq INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
            message_id TEXT NOT NULL,
            person TEXT NOT NULL,
            text TEXT NOT NULL,
            UNIQUE (seq, message_id)
        )""",
    ),
)
