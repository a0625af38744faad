"""Whose message runs next. Conversations run side by side, each in order, and no chat can take every slot."""

from collections import Counter, deque
from dataclasses import dataclass


@dataclass(frozen=True)
class Ticket:
    seq: int
    chat: str
    conversation: str


class FairQueue:
    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._slots_per_chat = max(1, slots * 3 // 4)
        self._tickets: dict[str, deque[Ticket]] = {}  # By conversation; a running ticket stays at the head.
        self._ready: dict[str, deque[str]] = {}  # By chat, the least recently served first.
        self._running: Counter[str] = Counter()
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def add(self, ticket: Ticket) -> None:
        tickets = self._tickets.setdefault(ticket.conversation, deque())
        tickets.append(ticket)
        self._size += 1
        if len(tickets) == 1:
            self._make_ready(ticket)

    def take(self) -> Ticket | None:
        """The next ticket of the chat that has the fewest running, or None when nothing may start."""
        if not self._ready or self._running.total() >= self._slots:
            return None
        chat = min(self._ready, key=lambda name: self._running[name])
        if self._running[chat] >= self._slots_per_chat:
            return None
        conversations = self._ready.pop(chat)
        ticket = self._tickets[conversations.popleft()][0]
        if conversations:
            self._ready[chat] = conversations
        self._running[chat] += 1
        return ticket

    def finish(self, ticket: Ticket) -> None:
        self._running -= Counter([ticket.chat])
        self._size -= 1
        tickets = self._tickets[ticket.conversation]
        tickets.popleft()
        if tickets:
            self._make_ready(ticket)
        else:
            del self._tickets[ticket.conversation]

    def _make_ready(self, ticket: Ticket) -> None:
        self._ready.setdefault(ticket.chat, deque()).append(ticket.conversation)
