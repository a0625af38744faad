"""From the inbox to the outbox, on any platform.

An admitted message is answered once. It is committed before it is acknowledged, and its verdict is committed together
with what is to be sent, so after a crash it is either still waiting or wholly answered.
"""

import asyncio
import itertools
import logging
import sqlite3
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress

from chaos.domain.choices import Click
from chaos.domain.fairness import FairQueue, Ticket
from chaos.domain.messages import Chat, Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.platforms.protocol import Admission, Platform, Toast
from chaos.store.messages import COMMAND
from chaos.store.outbox import Outbox
from chaos.workflows.conversation import Conversations
from chaos.workflows.gates import Gates
from chaos.workflows.threads import QuickWork

log = logging.getLogger(__name__)

SUSPECT_AFTER = 2
MAX_ATTEMPTS = 4
RETRY_SECONDS = 0.5
GRACE_SECONDS = 3.0

_TOLD_AS_IT_IS: dict[str, Admission] = {"duplicate": "duplicate", "stale": "stale", "full": "full"}


class Orchestrator:
    def __init__(self, conversations: Conversations, gates: Gates, outbox: Outbox, slots: int) -> None:
        self._conversations = conversations
        self._database = conversations.database
        self._messages = conversations.messages
        self._commands = conversations.commands
        self._gates = gates
        self._outbox = outbox
        self._queue = FairQueue(slots)
        self._platforms: dict[str, Platform] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._suspects = asyncio.Lock()
        self._working = False
        self._arriving = 0
        self._masking = QuickWork()
        for row in self._messages.waiting():
            self._queue.add(Ticket(*row))

    async def admit(self, message: Message) -> Admission:
        message = await self._masked(message)
        # A caller that hangs up must not leave a message stored and not queued.
        return await asyncio.shield(self._admit(message))

    async def _masked(self, message: Message) -> Message:
        return await self._masking.do(lambda: message.masked(self._conversations.mask))

    async def _admit(self, message: Message) -> Admission:
        # Those that share this commit are not in the queue yet.
        ahead = len(self._queue) + self._arriving
        self._arriving += 1
        try:
            gate, seq = await self._database.commit(lambda: self._store(message, ahead))
        finally:
            self._arriving -= 1
        if gate:
            log.info("message not admitted", extra={"gate": gate, "chat": message.chat.address})
            return _TOLD_AS_IT_IS.get(gate, "refused")
        self._queue.add(Ticket(seq, message.chat.key, message.conversation))
        self._start_what_may()
        return "queued"

    def _store(self, message: Message, ahead: int) -> tuple[str | None, int]:
        gate = self._gates.pass_through(
            message,
            ahead,
            is_choice=self._conversations.choosing.is_open_choice(message),
            is_maintainers_command=self._commands.is_from_maintainer(message),
            is_paused=self.is_paused(message.chat),
        )
        return gate, 0 if gate else self._messages.add(message, "waiting")

    def is_paused(self, chat: Chat) -> bool:
        return self._commands.maintainers.is_paused(chat.address)

    def click(self, click: Click) -> Toast:
        if self._commands.maintainers.is_paused(f"feishu:{click.chat_id}"):
            said = (self._gates.wording.render(f"commands/{language}/paused_toast") for language in ("zh", "en"))
            return Toast(False, " / ".join(said))
        return self._conversations.choosing.clicked(click)

    @asynccontextmanager
    async def working(self, platforms: Sequence[Platform]) -> AsyncIterator[None]:
        """Answer messages while inside. Runs that outlast a short grace on leaving resume at the next start."""
        self._platforms = {platform.channel: platform for platform in platforms}
        self._working = True
        self._start_what_may()
        try:
            yield
        finally:
            self._working = False
            if self._tasks:
                _, unfinished = await asyncio.wait(self._tasks, timeout=GRACE_SECONDS)
                for task in unfinished:
                    task.cancel()
                await asyncio.gather(*unfinished, return_exceptions=True)

    def _start_what_may(self) -> None:
        while self._working and (ticket := self._queue.take()):
            task = asyncio.create_task(self._see_through(ticket))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _see_through(self, ticket: Ticket) -> None:
        # It ends in an answer or an apology, unless the disk is full: then the message keeps its place and waits.
        for failures in itertools.count():
            try:
                await self._attempt(ticket.seq)
                break
            except Exception:  # The per-message boundary: whatever went wrong, other messages go on.
                log.exception("a run failed", extra={"seq": ticket.seq})
                await asyncio.sleep(min(RETRY_SECONDS * (failures + 1), 30))
        self._queue.finish(ticket)
        self._start_what_may()

    async def _attempt(self, seq: int) -> None:
        message, attempts = self._messages.get(seq)
        if attempts >= MAX_ATTEMPTS:
            self._set_aside(seq, message)
            return
        # A message that kills the process takes its neighbours' runs with it. Taken one at a time, only it is blamed.
        async with self._suspects if attempts >= SUSPECT_AFTER else nullcontext():
            await self._database.commit(lambda: self._messages.count_attempt(seq))
            try:
                await self._answer(seq, message)
            except asyncio.CancelledError:
                with suppress(sqlite3.Error):
                    self._messages.count_attempt(seq, -1)
                raise

    async def _answer(self, seq: int, message: Message) -> None:
        if platform := self._platforms.get(message.chat.channel):
            whole = await platform.take_up(message)
            message = message if whole is message else await self._masked(whole)
        verdict, run = await self._conversations.respond(seq, message)
        facts = {
            "intent": verdict.intent if verdict else COMMAND,
            "route": run.route,
            "steps": run.steps,
            "tokens": run.tokens,
        }
        log.info(
            "answered", extra={"seq": seq, "chat": message.chat.address, **facts, "seconds": round(run.seconds, 3)}
        )

    def _set_aside(self, seq: int, message: Message) -> None:
        apology = self._gates.wording.say(message.language, "apology")
        with self._database.transaction():
            self._messages.answer(seq, message, "", apology, "set_aside")
            self._outbox.add(Outgoing(Origin.of(message), "answer", apology))
        log.error("a message was set aside", extra={"seq": seq})
