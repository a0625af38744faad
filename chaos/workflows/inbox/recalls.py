"""Withdraw a message that was recalled in its chat, with all that would repeat its words."""

import logging
import time
from dataclasses import dataclass, replace

from chaos.config.wording import Wording
from chaos.domain.messages import Chat, Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import Event, Request, State
from chaos.domain.verdict import Draft, Report
from chaos.store.counters import Counters
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.messages import MessageTable
from chaos.store.outbox import Outbox
from chaos.store.reports import Reports
from chaos.store.retention import remove_message
from chaos.workflows.inbox.context import CONTEXT_TURNS
from chaos.workflows.inbox.shadow import Shadow
from chaos.workflows.requests.lifecycle import Requests

log = logging.getLogger(__name__)

RECALLED = "recalled"
_UNCONFIRMED = (State.OFFERED, State.CANCELLED, State.EXPIRED)


@dataclass(frozen=True)
class Recalls:
    database: Database
    messages: MessageTable
    counters: Counters
    ledger: Ledger
    outbox: Outbox
    reports: Reports
    requests: Requests
    shadow: Shadow
    wording: Wording

    def withdraw(self, chat: Chat, message_id: str) -> None:
        """It needs a transaction. A report that was confirmed, or withheld as a vulnerability, stays as it is."""
        # The message may still be on its way in, or come back with the chat's history.
        self.counters.mark_seen(Message(chat, message_id, "", "", "", 0))
        self.shadow.forget(chat, message_id)
        found = [(seq, state, self.messages.get(seq)[0]) for seq, state in self.messages.find(chat, message_id)]
        for seq, state, message in found:
            if message.id == message_id:
                self._withdraw(seq, message)
            elif _may_repeat_its_quote(message, state) and self._withdraw(seq, message):
                self._explain(message)
        # A line that was only overheard may have been counted.
        if (report := self.reports.find(chat.key, message_id)) and not report.request:
            self.reports.withdraw(chat.key, message_id)

    def _withdraw(self, seq: int, message: Message) -> bool:
        """False if the message stays."""
        made = self._made_from(seq, message)
        if is_free := all(each.state in _UNCONFIRMED for each in made if each.origin.message_id == message.id):
            self.outbox.withdraw_answers(message)
            self.reports.withdraw(message.chat.key, message.id)
            self.messages.unarchive(seq)
            remove_message(self.database, seq)
            log.info("a message was withdrawn after a recall", extra={"seq": seq, "chat": message.chat.address})
        for request in made:
            if request.state in _UNCONFIRMED:
                self._withdraw_draft(request, message)
        return is_free

    def _explain(self, message: Message) -> None:
        """Its sender has recalled nothing, or not this message, and would otherwise wait for an answer."""
        if not self.shadow.access.shadows(message.chat):
            text = self.wording.say(self.messages.language_for(message), "quote_recalled")
            self.outbox.add(Outgoing(Origin.of(message), "answer", text))

    def _made_from(self, seq: int, message: Message) -> list[Request]:
        """The requests that a message started or changed, and the later ones that were drafted with it in view."""
        amended, received_at = self.messages.turn_record(seq).amended, self.messages.received_at(seq)
        turns = self.messages.turns(message.conversation, received_at, CONTEXT_TURNS)
        was_read = any(turn.seq == seq and turn.intent != "chatter" for turn in turns)
        return [
            request
            for request in self.ledger.of(message.chat.key, message.sender_id)
            if request.origin.message_id == message.id
            or request.id in amended
            or (was_read and request.origin.conversation == message.conversation and request.created_at > received_at)
        ]

    def _withdraw_draft(self, request: Request, recalled: Message) -> None:
        """Someone who recalls the report itself needs no notice, so then only a card has to change."""
        self.outbox.withdraw_views(request.id)
        if request.state == State.OFFERED:
            request = self.requests.move_quietly(request, Event.CANCEL, "chaos", reason=RECALLED)
            has_card = recalled.chat.capabilities.has_cards and self.outbox.delivered_revision(request.id, time.time())
            if has_card or request.origin.message_id != recalled.id:
                self.requests.show(request)
        if report := self.reports.of_request(request.id):
            self.reports.remove([report])
        wordless = Report(request.report.intent, request.language, RECALLED, (), related=request.report.related)
        self.ledger.rewrite(replace(request, report=wordless, draft=Draft(RECALLED, ""), comment=""))


def _may_repeat_its_quote(message: Message, state: str) -> bool:
    """An answer that is still to come may. After that only a draft can, and it takes only the sender's own posts."""
    return state.endswith("waiting") or message.quote_is_own or any(file.is_own for file in message.attachments)
