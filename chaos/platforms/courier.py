"""The one delivery loop. Lanes run side by side, each in order, and a platform only has to send one item."""

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial

from chaos.domain.outgoing import Later, Outgoing, Settlement
from chaos.platforms.protocol import Host
from chaos.platforms.records import record
from chaos.store.outbox import EVERYTHING, Share

log = logging.getLogger(__name__)

Outcome = Settlement | Later


@dataclass
class Courier:
    host: Host
    channel: str
    deliver: Callable[[Outgoing], Awaitable[Outcome]]
    """It is called again after `failed`, an exception or a crash, and must then send nothing for a second time."""
    lane: Callable[[Outgoing], Hashable] = lambda item: item.to.chat
    pause: float = 0
    """Between two items of one lane."""
    share: Share = EVERYTHING
    on_end: Callable[[Outgoing], None] = lambda item: None
    """Called in the transaction that settles an item for good, so that notes about it can be dropped."""
    _queues: dict[Hashable, deque[Outgoing]] = field(default_factory=dict, init=False)

    async def run(self) -> None:
        """Deliver until cancelled."""
        outbox = self.host.outbox
        self._queues.clear()
        await record(self.host.database, partial(outbox.release, self.channel))
        async with asyncio.TaskGroup() as workers:
            while True:
                for item in await outbox.lease(self.channel, 60, share=self.share):
                    if (lane := self.lane(item)) not in self._queues:
                        self._queues[lane] = deque()
                        workers.create_task(self._work_through(lane))
                    if item not in self._queues[lane]:  # A lease may run out while its item still waits here.
                        self._queues[lane].append(item)

    async def _work_through(self, lane: Hashable) -> None:
        queue = self._queues[lane]
        while queue:
            first = queue[0]
            outcome = await self._try(first)
            if outcome == "failed" or isinstance(outcome, Later):
                # The rest of its conversation goes back with it, so as not to overtake it.
                while behind := [item for item in queue if item.to.conversation == first.to.conversation]:
                    await self._settle(queue, behind, outcome)
            else:
                await self._settle(queue, [first], outcome)
            await asyncio.sleep(self.pause)
        del self._queues[lane]

    async def _try(self, item: Outgoing) -> Outcome:
        if not self.host.outbox.is_unsettled(item.id):  # It was withdrawn while it waited here.
            return "abandoned"
        try:
            return await self.deliver(item)
        except Exception:  # The per-message boundary: other conversations go on.
            log.exception("a delivery failed", extra={"item": item.id})
            return "failed"

    async def _settle(self, queue: deque[Outgoing], items: Sequence[Outgoing], outcome: Outcome) -> None:
        """The items stay in the queue until then, so that they are not queued again if their leases run out."""

        def write() -> None:
            for item in items:
                self.host.outbox.settle(item.id, outcome)
                if not self.host.outbox.is_unsettled(item.id):
                    self.on_end(item)

        await record(self.host.database, write)
        for item in items:
            queue.remove(item)
