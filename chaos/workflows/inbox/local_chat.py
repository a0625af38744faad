"""A turn in a chat that no platform serves: `chaos chat`, `once --chat`, Try it and the demo.

The message goes the way of any other, and this process then delivers what the outbox holds for it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from functools import partial

from chaos.domain.messages import Message
from chaos.domain.outgoing import Outgoing
from chaos.domain.requests import State
from chaos.domain.verdict import Verdict
from chaos.store.database import WAIT_SECONDS
from chaos.store.deliveries import Deliveries
from chaos.store.ledger import Ledger
from chaos.store.locks import when_unlocked
from chaos.store.outbox import Share
from chaos.workflows.inbox.conversation import Conversations


@dataclass(frozen=True)
class Exchange:
    message: Message
    verdict: Verdict | None
    """None for a command or a choice."""
    said: list[Outgoing]

    def as_verdict(self, ledger: Ledger) -> Verdict:
        """The whole turn as one result: all that was said, and the draft that was made or shown."""
        own = ledger.of(self.message.chat.key, self.message.sender_id)
        made = [request for request in own if request.origin.message_id == self.message.id]
        shown = ledger.sound(item.request_id for item in self.said if item.revision)
        # While a known issue is proposed, the draft is neither shown nor on offer.
        draft = next((request.draft for request in shown if request.is_addition or not request.match), None)
        is_withheld = any(request.state == State.WITHHELD for request in made)
        verdict = self.verdict or Verdict("follow_up" if shown else "chatter", "", "builtin", withheld=is_withheld)
        return replace(verdict, reply="\n\n".join(item.text for item in self.said), draft=verdict.draft or draft)


async def take_turn(
    conversations: Conversations, message: Message, carry_out: Callable[[Message], Awaitable[None]] | None = None
) -> Exchange:
    """`carry_out` acts on what the message confirmed, before anything is delivered."""
    seq, message = await when_unlocked(partial(conversations.take_typed, message), WAIT_SECONDS)
    verdict, _ = await conversations.respond(seq, message)
    if carry_out:
        await carry_out(message)
    outbox, chat, said = conversations.outbox, message.chat, []
    while items := await outbox.lease(chat.channel, 0, message.conversation, Share([chat.account])):
        said += items
        for item in items:
            await outbox.acknowledge(item.id, "sent")
    if not said:  # Another command in the same conversation has delivered it, or the database was locked.
        said = [item for _, item in Deliveries(conversations.database).since(message, message.sent_at)]
    await asyncio.to_thread(conversations.archive.flush)
    return Exchange(message, verdict, said)
