"""Deliver Feishu's outbox: conversations side by side, each in order."""

import asyncio
import logging
from collections import deque

from chaos.config.wording import Wording
from chaos.domain.outgoing import Outgoing, Settlement
from chaos.domain.text import language_of
from chaos.platforms.feishu import rendering
from chaos.platforms.feishu.api import LASTING_REFUSALS, NOT_PERMITTED, FeishuError, RejectedError
from chaos.platforms.feishu.cards import Cards
from chaos.platforms.feishu.replies import LapsedError, Reactions, Replies
from chaos.store.locks import when_unlocked
from chaos.store.outbox import Outbox

log = logging.getLogger(__name__)

CHANNEL = "feishu"
AT_ONCE = 16

_NOWHERE_TO_REPLY = (230002, 230011, 230019, 230110, *LASTING_REFUSALS)
"""The bot has left the chat or may not speak, or the message is gone. Whoever recalled it wants no answer elsewhere."""
_CONTENT_REFUSED = (230022, 230025, 230028)


class Courier:
    def __init__(self, outbox: Outbox, replies: Replies, reactions: Reactions, cards: Cards, wording: Wording) -> None:
        self._outbox = outbox
        self._replies = replies
        self._reactions = reactions
        self._cards = cards
        self._wording = wording
        self._queues: dict[str, deque[Outgoing]] = {}
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def run(self) -> None:
        """Deliver until cancelled. A send that is cut short is repeated under its uuid at the next start."""
        self._queues.clear()
        await when_unlocked(lambda: self._outbox.release(CHANNEL))
        async with asyncio.TaskGroup() as workers:
            while True:
                for item in await self._outbox.lease(CHANNEL, 60):
                    if (conversation := item.to.conversation) not in self._queues:
                        self._queues[conversation] = deque()
                        workers.create_task(self._work_through(conversation))
                    # A lease may run out while its item still waits here.
                    if item not in self._queues[conversation]:
                        self._queues[conversation].append(item)

    async def _work_through(self, conversation: str) -> None:
        queue = self._queues[conversation]
        while queue:
            async with self._slots:
                delivery = await self._deliver(queue[0])
            if queue[0].kind == "answer" and delivery != "failed":
                await self._reactions.remove(queue[0].to.message_id)
            await self._settle_first(queue, delivery)
            while queue and delivery == "failed":  # They go back too, so as not to overtake it.
                await self._settle_first(queue, "failed")
        del self._queues[conversation]

    async def _settle_first(self, queue: deque[Outgoing], delivery: Settlement) -> None:
        """It stays in the queue until then, so that it is not queued again if its lease runs out."""
        await when_unlocked(lambda: self._outbox.settle(queue[0].id, delivery))
        queue.popleft()

    async def _deliver(self, item: Outgoing) -> Settlement:
        try:
            await self._send(item)
        except FeishuError as error:
            _log_failure(item, error)
            if error.code in _CONTENT_REFUSED:
                await self._say_refused(item)
            if isinstance(error, LapsedError) or error.code in (*_NOWHERE_TO_REPLY, *_CONTENT_REFUSED, NOT_PERMITTED):
                # Trying again would only hold up the conversation.
                return "unknown" if error.in_doubt else "abandoned"
            # A send in doubt counts as failed, since its uuid makes a repeat safe until it lapses.
            return "failed"
        except Exception:  # The per-message boundary: other conversations go on.
            log.exception("a delivery failed", extra={"item": item.id})
            return "failed"
        return "sent"

    async def _send(self, item: Outgoing) -> None:
        if item.request_id:
            # A card changes silently, so a mention, or an answer other than a new draft, needs a message of its own.
            is_all_on_card = not item.mentions and (item.kind != "answer" or item.revision)
            if await self._cards.show(item.request_id) and is_all_on_card:
                return
        elif post := rendering.rich(item.text, item.mentions):
            try:
                await self._replies.send(item.to, post, item.id)
                return
            except RejectedError as error:
                if error.code in _NOWHERE_TO_REPLY:
                    raise
        for number, part in enumerate(rendering.plain(item.text, item.mentions)):
            await self._replies.send(item.to, part, f"{item.id}-{number}" if number else item.id)

    async def _say_refused(self, item: Outgoing) -> None:
        [notice] = rendering.plain(self._wording.render(f"cards/{language_of(item.text)}/refused"))
        try:
            await self._replies.send(item.to, notice, item.id)
        except FeishuError as error:
            _log_failure(item, error)


def _log_failure(item: Outgoing, error: FeishuError) -> None:
    facts = {"item": item.id, "chat": item.to.chat.address, "reason": str(error)}
    log.warning("Feishu did not take a message", extra=facts)
