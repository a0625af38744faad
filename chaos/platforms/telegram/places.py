"""Where a message stands, also after its group has become a supergroup.

An upgrade gives a group a new id, and starts its message ids again. Chaos keeps the first id as the chat's, so all that
is stored about the group stays in force.
"""

import logging
import re
from typing import NamedTuple, Self

from telegram import MaybeInaccessibleMessage
from telegram import Message as Post

from chaos.domain.messages import Chat
from chaos.platforms.protocol import Host
from chaos.store.approvals import Approvals
from chaos.store.bookmarks import Bookmarks

log = logging.getLogger(__name__)

SUPERGROUPS_BELOW = -(10**12)


class Place(NamedTuple):
    chat_id: int
    topic: int = 0
    message_id: int = 0

    @classmethod
    def of(cls, post: MaybeInaccessibleMessage) -> Self:
        topic = post.message_thread_id if isinstance(post, Post) and post.is_topic_message else None
        return cls(post.chat.id, topic or 0, post.message_id)

    def __str__(self) -> str:
        """The message's id in Chaos. Telegram's own names no topic, and is unique only until an upgrade."""
        return f"{'s' if self.chat_id < SUPERGROUPS_BELOW else ''}{self.topic}/{self.message_id}"


class Places:
    def __init__(self, host: Host, account: str) -> None:
        self._host = host
        self._account = account
        self._upgrades = Bookmarks(host.database, "telegram upgrade:")
        """Each upgraded group's new id, by its first."""

    def chat(self, chat_id: int) -> Chat:
        first = next((old for old, new in self._upgrades.all().items() if new == str(chat_id)), str(chat_id))
        return Chat("telegram", self._account, "direct" if chat_id > 0 else "group", first)

    def find(self, chat: Chat, message_id: str) -> Place:
        """A message from before an upgrade cannot be reached, so its place is just the chat."""
        chat_id = int(self._upgrades.get(chat.id) or chat.id)
        place = Place(chat_id, *map(int, re.findall(r"\d+", message_id)))
        return place if str(place) == message_id else Place(chat_id)

    def note_upgrade(self, old: int, new: int) -> bool:
        """False for a group that nobody has decided on. It goes by its new id, which its people can look up."""
        chat = self.chat(old)
        is_known = Approvals(self._host.database).state(chat.address) in ("shadow", "ignored")
        if (is_known or self._host.inbox.serves(chat)) and not self._upgrades.get(chat.id):
            self._upgrades.put(chat.id, str(new))
            log.info("a group became a supergroup, and keeps its address", extra={"chat": chat.address, "id": new})
        return self._upgrades.get(chat.id) == str(new)
