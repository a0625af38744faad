"""Break a long silence: on a platform that shows no sign of work, say that the message has arrived."""

from collections.abc import Iterable

from chaos.config.wording import Wording
from chaos.domain.fairness import Ticket
from chaos.domain.outgoing import Origin, Outgoing
from chaos.store.messages import MessageTable
from chaos.store.outbox import Outbox
from chaos.workflows.inbox.shadow import Shadow

AFTER_SECONDS = 30.0
"""A healthy model has usually answered by then."""
QUIET_SECONDS = 300.0


class Acknowledging:
    """Tells a chat that has waited long to hold on: once in five minutes at most, however many people wait."""

    def __init__(self, messages: MessageTable, outbox: Outbox, wording: Wording, shadow: Shadow) -> None:
        self._messages = messages
        self._outbox = outbox
        self._wording = wording
        self._shadow = shadow
        self._told_at: dict[str, float] = {}

    def acknowledge(self, unanswered: Iterable[Ticket], now: float) -> None:
        self._told_at = {chat: at for chat, at in self._told_at.items() if now - at < QUIET_SECONDS}
        for ticket in unanswered:
            is_due = ticket.chat not in self._told_at and AFTER_SECONDS <= now - ticket.queued_at < QUIET_SECONDS
            if is_due and self._messages.are_kept(ticket.seq):
                message, _ = self._messages.get(ticket.seq)
                text = self._wording.say(self._messages.language_for(message), "working_on_it")
                if not self._shadow.covers(ticket.seq, message):
                    self._outbox.add(Outgoing(Origin.of(message), "acknowledgement", text))
                self._told_at[ticket.chat] = now
