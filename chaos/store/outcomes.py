"""What came of a message. Each outcome is one SQL test on `messages LEFT JOIN runs`, so counts and lists agree."""

from dataclasses import dataclass

from chaos.domain.requests import PRIVATE, State
from chaos.store.activity import AT_THE_TERMINAL, WRONG
from chaos.store.database import Database
from chaos.store.messages import IN_SHADOW


def _became(*states: State) -> str:
    return (
        "EXISTS (SELECT 1 FROM requests INDEXED BY requests_by_reporter WHERE requests.chat = messages.chat"
        " AND reporter = json_extract(message, '$.sender_id')"
        f" AND requests.state IN ({', '.join(repr(str(state)) for state in states)})"
        " AND CASE WHEN json_valid(record) THEN json_extract(record, '$.origin.message_id')"
        " = json_extract(message, '$.id') AND json_extract(record, '$.is_addition') IS NOT 1 END)"
    )


_SUBJECT = "intent IN ('bug', 'feature', 'question')"
_UNANSWERED = "json_extract(run, '$.unanswered') IS 1"
_FAILED = "json_extract(run, '$.failed') IS 1"
_WRONG = f"EXISTS (SELECT 1 FROM bookmarks WHERE name = '{WRONG}' || messages.seq)"
_FILED, _JOINED = _became(State.ISSUE_CREATED), _became(State.JOINED)
# Format 1 did not record it, but marked each question that had no source as unanswered.
_SOURCED = "coalesce(json_extract(run, '$.sourced'), intent = 'question')"

TESTS = {
    "sourced": f"{_SUBJECT} AND {_SOURCED} AND NOT ({_UNANSWERED} OR {_WRONG} OR {_FAILED})",
    "solved": f"json_extract(run, '$.solved') IS 1 AND NOT ({_UNANSWERED} OR {_WRONG})",
    "filed": _FILED,
    "joined": _JOINED,
    "unanswered": _UNANSWERED,
    "wrong": _WRONG,
    "withheld": _became(*PRIVATE),
    "undelivered": "EXISTS (SELECT 1 FROM outbox INDEXED BY outbox_by_conversation"
    " WHERE outbox.conversation = messages.conversation AND outbox.state != 'sent'"
    " AND (failures OR outbox.state IN ('unknown', 'abandoned'))"
    " AND json_extract(item, '$.to.message_id') = json_extract(message, '$.id'))",
}


@dataclass(frozen=True)
class Shares:
    subjects: int
    """Questions and reports, with each "same here" that joined or filed something."""
    counts: dict[str, int]
    """By outcome. A message may have several."""


def shares(database: Database, since: float) -> Shares:
    """Of the messages that the platforms have brought since a time, outside shadow chats."""
    subject = f"{_SUBJECT} OR (intent = 'follow_up' AND ({_FILED} OR {_JOINED}))"
    totals = ", ".join(f"total({test})" for test in (subject, *TESTS.values()))
    sql = f"SELECT {totals} FROM messages LEFT JOIN runs USING (seq) WHERE received_at >= ? AND NOT {AT_THE_TERMINAL}"
    [(subjects, *counts)] = database.rows(f"{sql} AND NOT {IN_SHADOW}", since)
    return Shares(int(subjects), dict(zip(TESTS, map(int, counts), strict=True)))
