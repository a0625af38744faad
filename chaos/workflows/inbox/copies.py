"""Tell when several of the bot's accounts have heard one message. Each gives it an id of its own."""

import re
import time
from collections import OrderedDict, defaultdict, deque
from dataclasses import dataclass

from chaos.domain.messages import Chat, Message

APART_SECONDS = 5
"""Some platforms give the time of arrival, which differs between accounts."""
EACH_SENDER = 20


@dataclass(frozen=True)
class Hearing:
    """What is kept of a message, in memory alone."""

    chat: Chat
    id: str
    sent_at: float
    mentioned: bool
    names_someone: bool
    words: int
    """A hash of its text without mentions, since each account drops its own."""

    @classmethod
    def of(cls, message: Message) -> "Hearing":
        words = hash(re.sub(r"@[^ \n]*|\s", "", message.text[:2000]))
        return cls(message.chat, message.id, message.sent_at, message.mentioned, "@" in message.text, words)

    def is_copy_of(self, other: "Hearing") -> bool:
        # One account's mention is plain text for the other.
        if (self.mentioned and not other.names_someone) or (other.mentioned and not self.names_someone):
            return False
        apart = abs(self.sent_at - other.sent_at)
        # Through the bridge a name may have spaces, so where a mention ends is not always known.
        is_same = (self.words == other.words and apart <= APART_SECONDS) or (
            self.names_someone and other.names_someone and not apart
        )
        return self.chat != other.chat and is_same


class Copies:
    def __init__(self, seconds: float) -> None:
        """`seconds` is how much later a copy may arrive."""
        self.chats: dict[str, set[Chat]] = defaultdict(set)
        """Each group as each of its accounts knows it, by address."""
        self._seconds = seconds
        self._heard: OrderedDict[tuple[str, str], tuple[float, deque[Hearing]]] = OrderedDict()

    def hear(self, message: Message) -> Hearing | None:
        """The copy that another account heard first, if there is one. A mention takes an overheard copy's place."""
        now, key, hearing = time.monotonic(), (message.chat.address, message.sender_id), Hearing.of(message)
        while self._heard and next(iter(self._heard.values()))[0] < now - self._seconds:
            self._heard.popitem(last=False)
        self.chats[message.chat.address].add(message.chat)
        _, earlier = self._heard.pop(key, (now, deque(maxlen=EACH_SENDER)))
        self._heard[key] = now, earlier
        first = next(filter(hearing.is_copy_of, earlier), None)
        if first and hearing.mentioned and not first.mentioned:
            earlier.remove(first)
        elif first:
            return first
        earlier.append(hearing)
        return first

    def stands(self, message: Message) -> bool:
        """False once a mention has taken its place."""
        _, heard = self._heard.get((message.chat.address, message.sender_id), (0, ()))
        return not any(each.mentioned and each.is_copy_of(Hearing.of(message)) for each in heard)
