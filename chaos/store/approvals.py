"""What maintainers have decided about each chat, and the groups that wait for a decision."""

import time
from dataclasses import dataclass, replace
from typing import Literal

from chaos.domain.messages import Chat
from chaos.store.activity import Activity
from chaos.store.database import Database
from chaos.store.messages import IN_SHADOW

Decided = Literal["allowed", "shadow", "ignored"]
ChatState = Literal["waiting", "inherited"] | Decided
"""An `inherited` group was served before chats needed approval. It stays so only while `ALLOWED_CHATS` is unset."""


@dataclass(frozen=True)
class Approval:
    address: str
    state: ChatState
    since: float


class Approvals:
    """By chat address, so a decision holds for each of the bot's accounts."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def state(self, address: str) -> ChatState | None:
        state: ChatState | None = self._db.value("SELECT state FROM approvals WHERE address = ?", address)
        return state

    def is_known(self, address: str) -> bool:
        """An address that nothing is stored about may be mistyped."""
        return self.state(address) is not None or Activity(self._db).has_heard_from(address)

    def all(self) -> list[Approval]:
        return [Approval(*row) for row in self._db.rows("SELECT address, state, since FROM approvals ORDER BY since")]

    def decide(self, address: str, state: Decided) -> None:
        sql = "INSERT INTO approvals VALUES (?1, ?2, ?3, 0) ON CONFLICT DO UPDATE SET state = ?2, since = ?3"
        self._db.execute(sql, address, state, time.time())

    def add_waiting(self, address: str) -> bool:
        """False for a group that already waits, or that has been decided."""
        sql = (
            "INSERT INTO approvals VALUES (?1, 'waiting', ?2, 1)"
            " ON CONFLICT DO UPDATE SET state = 'waiting', since = ?2 WHERE state = 'inherited'"
        )
        return bool(self._db.execute(sql, address, time.time()))

    def is_also_a_group(self, chat: Chat) -> bool:
        """QQ numbers its groups and its people alike, so a direct chat can have a group's address."""
        sql = "SELECT 1 FROM approvals WHERE address = ? AND is_group UNION ALL SELECT 1 FROM messages WHERE chat = ?"
        return bool(self._db.value(f"{sql} LIMIT 1", chat.address, replace(chat, type="group").key))

    def groups_of(self, person: str) -> list[str]:
        """The addresses of the groups in which someone has spoken to Chaos."""
        platform, _, sender_id = person.partition(":")
        rows = self._db.rows(
            "SELECT json_extract(message, '$.chat.id') FROM messages WHERE seq IN (SELECT max(seq) FROM messages"
            " WHERE json_extract(message, '$.sender_id') = ? AND chat GLOB '*-group-*' AND chat GLOB ?"
            f" AND NOT {IN_SHADOW} GROUP BY chat)",
            *(sender_id, f"{platform}-*"),
        )
        return [f"{platform}:{row[0]}" for row in rows]

    def person_in(self, chat: Chat) -> str | None:
        """Whom a direct chat is with, while one of their messages is kept."""
        sql = "SELECT json_extract(message, '$.sender_id') FROM messages WHERE chat = ? ORDER BY seq DESC LIMIT 1"
        sender_id = self._db.value(sql, chat.key)
        return f"{chat.platform}:{sender_id}" if sender_id else None
