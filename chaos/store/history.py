"""What test cases are made from: each person's answered messages in a group, and the comments that name a duplicate."""

from chaos.domain.requests import PRIVATE, State
from chaos.store.database import Database
from chaos.store.messages import COMMAND

_IN_GROUPS = "chat GLOB '*-group-*'"
_SENDER = "json_extract(message, '$.sender_id')"


class History:
    def __init__(self, database: Database) -> None:
        self._db = database

    def by_person(self) -> dict[tuple[str, str], list[int]]:
        """The numbers of the groups' triaged messages, oldest first, by the chat's key and the sender's address."""
        found: dict[tuple[str, str], list[int]] = {}
        for chat, sender, seq in self._db.rows(
            f"SELECT chat, json_extract(message, '$.chat.platform') || ':' || {_SENDER}, seq"
            f" FROM messages JOIN runs USING (seq) WHERE {_IN_GROUPS} AND intent != ? ORDER BY seq",
            COMMAND,
        ):
            found.setdefault((chat, sender), []).append(seq)
        return found

    def solved(self) -> set[int]:
        return {row[0] for row in self._db.rows("SELECT seq FROM runs WHERE json_extract(run, '$.solved')")}

    def near_vulnerabilities(self) -> set[int]:
        """All that someone said in a chat where a report of theirs was ever withheld, and all in the same threads.

        A shadow chat makes no requests, so there the message's own state shows it.
        """
        rows = self._db.rows(
            "SELECT seq FROM messages WHERE conversation IN (SELECT conversation FROM messages"
            f" WHERE (chat, {_SENDER}) IN (SELECT chat, reporter FROM requests WHERE state IN (?, ?, ?)"
            f" UNION SELECT chat, {_SENDER} FROM messages WHERE state = 'shadow_withheld'))",
            *(*PRIVATE, State.RELEASED),
        )
        return {row[0] for row in rows}

    def private_words(self, chat: str) -> list[str]:
        """Those that a model has called private in a chat, or that a reporter there has taken out of a draft."""
        rows = self._db.rows(
            "SELECT value FROM messages JOIN runs USING (seq), json_each(run, '$.private') WHERE chat = ?1 UNION"
            " SELECT value FROM requests, json_each(iif(json_valid(record), record, '{}'), '$.report.removed')"
            " WHERE chat = ?1",
            chat,
        )
        return [row[0] for row in rows]

    def languages(self) -> list[str]:
        """Of the groups' latest messages."""
        language = "json_extract(message, '$.conversation_language')"
        sql = f"SELECT {language} FROM messages WHERE {_IN_GROUPS} AND {language} NOT NULL ORDER BY seq DESC LIMIT 200"
        return [row[0] for row in self._db.rows(sql)]

    def remarks_on_duplicates(self) -> list[tuple[str, str]]:
        """The issue and the text of each maintainer's comment that may name a duplicate's original, oldest first."""
        sql = "SELECT issue, text FROM comments WHERE is_maintainers AND text LIKE '%duplicate of%' ORDER BY id"
        return [tuple(row) for row in self._db.rows(sql)]
