"""The step of format 3 that makes reports the one record of who has which problem.

Format 2 also kept subscriptions, the request of a problem, and open questions in runs and bookmarks.
"""

from pydantic import TypeAdapter

from chaos.domain.markdown import visible
from chaos.domain.messages import Message
from chaos.domain.redaction.privacy import without_private_details

_MESSAGE = TypeAdapter(Message)


def _question_text(stored: str) -> str:
    message = _MESSAGE.validate_json(stored)
    ids = message.sender_id, message.sender_name, message.chat.id
    return without_private_details(visible(message.material[:10_000]), ids).strip()[:600]


FUNCTIONS = {"question_text": _question_text, "language_of": lambda stored: _MESSAGE.validate_json(stored).language}
"""What the statements cannot do in SQL."""

_NOW = "(julianday('now') - 2440587.5) * 86400"
_ADD = "INSERT INTO reports (intent, person, chat, message_id, origin, language, text, created_at"
_WRONG_AT = "(SELECT value + 0 FROM bookmarks WHERE name = 'wrong:' || seq)"
_ANSWERED_AT = "(SELECT value + 0 FROM bookmarks WHERE name = 'answered:' || seq)"
_IS_WRONG = f"{_WRONG_AT} > coalesce({_ANSWERED_AT}, 0)"
_PROBLEM_OF = "(SELECT min(id) FROM problems WHERE problems.issue = {0} AND problems.issue != '')"
_ITS_ISSUE = "(SELECT issue FROM problems WHERE id = problem)"
_IS_THEIRS = "(reports.chat, reports.person) = (followed.chat, followed.person)"
_IS_FOLLOWED = f"{_IS_THEIRS} AND reports.origin IS NOT NULL AND topic IN ({_ITS_ISSUE}, 'request:' || awaits)"
_HAS_NOT_HEARD = "NOT EXISTS (SELECT 1 FROM heard WHERE (heard.chat, heard.person, heard.issue) = ({}))"
_EMPTIED = """BEGIN
    DELETE FROM problems WHERE id = old.problem AND NOT EXISTS (SELECT 1 FROM reports WHERE problem = old.problem);
END"""

STATEMENTS = (
    # The table is rebuilt without its old uniqueness: a message may be both a report and an answer marked wrong.
    "ALTER TABLE reports RENAME TO old_reports",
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
        created_at REAL NOT NULL,
        title TEXT NOT NULL DEFAULT '',
        author TEXT NOT NULL DEFAULT '',
        cause TEXT NOT NULL DEFAULT '',
        awaits TEXT NOT NULL DEFAULT '',
        claimed_at REAL NOT NULL DEFAULT 0,
        unseen_since REAL
    )""",
    "INSERT INTO sqlite_sequence SELECT 'reports', seq FROM sqlite_sequence WHERE name = 'old_reports'",
    """CREATE TEMP TABLE followed AS
        SELECT *, json_extract(origin, '$.chat.platform') || ':' || reporter AS person FROM subscriptions""",
    """INSERT OR IGNORE INTO problems (issue)
        SELECT issue FROM old_reports WHERE problem IS NULL AND issue != ''
        UNION SELECT topic FROM followed WHERE active AND topic NOT GLOB 'request:*'""",
    f"""{_ADD}, id, problem, seq, echoes, request)
        SELECT intent, person, chat, message_id, origin, language, text, created_at, id,
            coalesce(problem, {_PROBLEM_OF.format("old_reports.issue")}), seq, echoes, request FROM old_reports""",
    "DROP TABLE old_reports",
    "CREATE INDEX reports_by_problem ON reports (problem)",
    "CREATE INDEX reports_by_time ON reports (created_at)",
    "CREATE INDEX reports_by_message ON reports (chat, message_id)",
    "CREATE INDEX reports_by_person ON reports (chat, person)",
    "CREATE INDEX reports_by_echo ON reports (echoes) WHERE echoes IS NOT NULL",
    "CREATE INDEX reports_by_request ON reports (request)",
    "CREATE INDEX reports_by_claim ON reports (claimed_at)",
    "CREATE INDEX reports_awaiting ON reports (awaits) WHERE awaits != ''",
    "CREATE INDEX reports_ungrouped ON reports (id) WHERE unseen_since IS NOT NULL",
    """CREATE TEMP TABLE sound AS
        SELECT id, chat, state, created_at, json_extract(record, '$.origin') AS origin,
            json_extract(record, '$.origin.chat.platform') || ':' || reporter AS person,
            json_extract(record, '$.origin.message_id') AS message_id,
            json_extract(record, '$.report.language') AS language, json_extract(record, '$.issue_id') AS issue
        FROM requests WHERE reporter != '' AND CASE WHEN json_valid(record)
            THEN json_extract(record, '$.is_addition') IS NOT 1 AND person || message_id || language NOT NULL END""",
    "CREATE INDEX sound_by_message ON sound (chat, message_id)",
    # A maintainer's request to file a problem becomes a report in it that is not counted.
    f"""{_ADD}, problem, request)
        SELECT 'follow_up', person, chat, message_id, origin, language, '', created_at, problems.id, request
        FROM problems JOIN sound ON sound.id = request
        WHERE state NOT IN ('cancelled', 'expired', 'abandoned') AND request NOT IN (SELECT request FROM reports)""",
    # Open questions that had no report yet, and answers marked wrong. A withheld report is never a question.
    f"""{_ADD}, seq)
        SELECT 'question', json_extract(message, '$.chat.platform') || ':' || json_extract(message, '$.sender_id'),
            chat, json_extract(message, '$.id'), json_object(
                'chat', json_extract(message, '$.chat'),
                'conversation', conversation,
                'message_id', json_extract(message, '$.id')
            ), language_of(message), question_text(message), finished_at, seq
        FROM messages JOIN runs USING (seq)
        WHERE chat NOT GLOB 'terminal-*' AND seq NOT IN (SELECT seq FROM reports WHERE seq IS NOT NULL)
            AND ({_IS_WRONG} OR (json_extract(run, '$.unanswered') AND {_ANSWERED_AT} IS NULL))
            AND (chat, json_extract(message, '$.id')) NOT IN (
                SELECT chat, message_id FROM sound WHERE state IN ('withheld', 'handled'))""",
    f"""UPDATE reports SET cause = CASE WHEN {_IS_WRONG} THEN 'wrong'
            WHEN (SELECT json_extract(run, '$.route') FROM runs WHERE runs.seq = reports.seq) = 'model' THEN 'model'
            ELSE 'search' END
        WHERE intent = 'question'""",
    "DROP INDEX runs_unanswered",
    # What was not grouped yet gets a problem of its own.
    """CREATE TEMP TABLE alone AS SELECT id, intent, row_number() OVER (ORDER BY id)
            + (SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'problems') AS number
        FROM reports WHERE problem IS NULL""",
    "INSERT INTO problems (id, is_gap) SELECT number, intent = 'question' FROM alone",
    """UPDATE reports SET problem = number, unseen_since = iif(text = '', NULL, 0)
        FROM alone WHERE alone.id = reports.id""",
    """UPDATE reports SET problem = (SELECT problem FROM reports AS echoed WHERE echoed.id = reports.echoes)
        WHERE echoes IS NOT NULL AND id IN (SELECT id FROM alone)""",
    # The problem of a request that has got its issue, if the job that followed requests had not come to it.
    "DROP INDEX problems_by_issue",
    "CREATE INDEX problems_by_issue ON problems (issue) WHERE issue != ''",
    """UPDATE problems SET issue = sound.issue FROM reports JOIN sound ON sound.id = reports.request
        WHERE problem = problems.id AND problems.issue = '' AND sound.issue != ''""",
    # That job made a report forget its request.
    """UPDATE reports SET request = sound.id FROM sound
        WHERE (reports.chat, reports.message_id) = (sound.chat, sound.message_id) AND intent != 'question'
            AND +request = '' AND issue != '' AND sound.id NOT IN (SELECT request FROM reports)""",
    # Each subscriber gets a report in the problem of what they follow: their own, if that is free, or else a new one.
    f"""UPDATE reports SET problem = theirs.problem, awaits = theirs.request, unseen_since = NULL
        FROM followed JOIN reports AS theirs ON topic GLOB 'request:*' AND theirs.request = substr(topic, 9)
            AND (theirs.chat, theirs.person) != (followed.chat, followed.person)
        WHERE active AND {_IS_THEIRS} AND reports.message_id = json_extract(followed.origin, '$.message_id')
            AND reports.intent != 'question'""",
    f"""{_ADD}, problem, awaits)
        SELECT 'follow_up', person, chat, json_extract(origin, '$.message_id'), origin, language, '', created_at,
            coalesce({_PROBLEM_OF.format("topic")}, (SELECT problem FROM reports WHERE request = substr(topic, 9))),
            iif(topic GLOB 'request:*', substr(topic, 9), '')
        FROM followed WHERE active AND NOT EXISTS (SELECT 1 FROM reports WHERE {_IS_FOLLOWED})""",
    "INSERT INTO problems (is_gap) SELECT 0 WHERE EXISTS (SELECT 1 FROM reports WHERE problem IS NULL)",
    "UPDATE reports SET problem = last_insert_rowid() WHERE problem IS NULL",
    f"UPDATE reports SET claimed_at = followed.created_at FROM followed WHERE active AND {_IS_FOLLOWED}",
    """CREATE TABLE heard (
        chat TEXT NOT NULL,
        person TEXT NOT NULL,
        issue TEXT NOT NULL,
        stage TEXT NOT NULL,
        since REAL NOT NULL,
        PRIMARY KEY (chat, person, issue)
    ) WITHOUT ROWID""",
    """CREATE TABLE unsubscriptions (
        report INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
        issue TEXT NOT NULL,
        PRIMARY KEY (report, issue)
    ) WITHOUT ROWID""",
    """INSERT INTO heard SELECT chat, person, topic, told, max(created_at) FROM followed
        WHERE active AND topic NOT GLOB 'request:*' GROUP BY chat, person, topic""",
    # A corrected link also ended subscriptions, but took its people out of that issue's problem.
    f"""INSERT OR IGNORE INTO unsubscriptions SELECT own.id, topic
        FROM followed JOIN reports AS own USING (chat, person)
        WHERE NOT active AND {_HAS_NOT_HEARD.format("followed.chat, followed.person, topic")}
            AND EXISTS (SELECT 1 FROM reports WHERE {_IS_FOLLOWED})""",
    # Someone who had turned an issue down was still counted in its problem.
    f"""INSERT OR IGNORE INTO unsubscriptions SELECT own.id, problems.issue
        FROM sound JOIN reports USING (chat, person, message_id) JOIN problems ON reports.problem = problems.id
            JOIN reports AS own ON (own.chat, own.person) = (sound.chat, sound.person)
        WHERE problems.issue != '' AND {_HAS_NOT_HEARD.format("sound.chat, sound.person, problems.issue")}
            AND sound.id IN (SELECT request FROM changes WHERE event IN ('different', 'cancel'))""",
    # Those in an issue's problem who were not subscribed hear of its next change, and of nothing older.
    f"""INSERT OR IGNORE INTO heard SELECT chat, person, issue, 'unknown', {_NOW}
        FROM reports JOIN problems ON problem = problems.id WHERE issue != '' AND origin IS NOT NULL AND awaits = ''""",
    *(f"DROP TABLE {name}" for name in ("followed", "sound", "alone", "subscriptions")),
    "ALTER TABLE problems DROP COLUMN request",
    "ALTER TABLE problems DROP COLUMN is_restored",
    "ALTER TABLE problems ADD COLUMN linked_at REAL",
    "CREATE INDEX problems_by_link ON problems (linked_at) WHERE linked_at IS NOT NULL",
    "DELETE FROM problems WHERE id NOT IN (SELECT problem FROM reports)",
    f"CREATE TRIGGER report_removed AFTER DELETE ON reports {_EMPTIED}",
    f"CREATE TRIGGER report_moved AFTER UPDATE OF problem ON reports {_EMPTIED}",
)
