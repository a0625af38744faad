"""The chats that Chaos has heard from, and what to call them."""

from collections.abc import Iterable
from dataclasses import dataclass

from chaos.domain.messages import Chat
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database

NAMES = "chat name:"


@dataclass(frozen=True)
class Label:
    key: str
    platform: str
    type: str
    id: str
    """Empty when none of the chat's messages is kept."""
    name: str
    """What a maintainer calls a group, or the other person's name in a direct chat."""


class Chats:
    def __init__(self, database: Database) -> None:
        self._db = database
        self._names = Bookmarks(database, NAMES)

    def labels(self, chats: Iterable[Chat | str]) -> dict[str, Label]:
        """By key. A chat may be given by its key alone."""
        return {label.key: label for label in map(self._label, dict.fromkeys(chats))}

    def groups(self, most: int) -> list[str]:
        """Their keys, the latest to write first."""
        sql = "SELECT chat FROM messages WHERE chat GLOB '*-group-*' GROUP BY chat ORDER BY max(seq) DESC LIMIT ?"
        return [row[0] for row in self._db.rows(sql, most)]

    def rename(self, key: str, name: str) -> None:
        self._names.put(key, name)

    def _label(self, chat: Chat | str) -> Label:
        key = chat if isinstance(chat, str) else chat.key
        sql = "SELECT json_extract(message, '$.chat.id'), json_extract(message, '$.sender_name') FROM messages"
        rows = self._db.rows(f"{sql} WHERE chat = ? ORDER BY seq DESC LIMIT 1", key)
        chat_id, sender = rows[0] if rows else ("" if isinstance(chat, str) else chat.id, "")
        platform, _, rest = key.partition("-")
        if rest.startswith("direct-"):
            return Label(key, platform, "direct", chat_id, sender)
        return Label(key, platform, "group", chat_id, self._names.get(key) or "")
