"""From the inbox to the outbox, on any platform.

An admitted message is answered once. It is committed before it is acknowledged, and its verdict is committed together
with what is to be sent, so after a crash it is either still waiting or wholly answered.
"""

import asyncio
import errno
import itertools
import logging
import sqlite3
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from weakref import WeakValueDictionary

from chaos.config.wording import Wording
from chaos.domain.choices import Click, typed_choice
from chaos.domain.commands import typed_command
from chaos.domain.fairness import FairQueue, Ticket
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, Chat, Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.platforms import PLATFORMS
from chaos.knowledge.search.engine import Search
from chaos.platforms.protocol import Admission, Platform, Toast
from chaos.store.database import Database
from chaos.store.locks import ADMISSION_SECONDS, when_unlocked
from chaos.store.messages import COMMAND, SHADOW_WAITING, MessageTable
from chaos.store.outbox import Outbox
from chaos.workflows.inbox.access import ChatAccess
from chaos.workflows.inbox.acknowledging import Acknowledging
from chaos.workflows.inbox.conversation import Conversations, RecalledError
from chaos.workflows.inbox.gates import Gates
from chaos.workflows.inbox.maintainer_commands import MaintainerCommands
from chaos.workflows.inbox.recalls import Recalls
from chaos.workflows.inbox.watching import Watching
from chaos.workflows.requests.choosing import Choosing

log = logging.getLogger(__name__)

SUSPECT_AFTER = 2
WITHOUT_MODEL_AFTER = 3
"""Tries. A run without a model is over so soon that a restart seldom meets it."""
MAX_ATTEMPTS = 6
STEADY_SECONDS = 10.0
"""After a start. A last try waits for that, so that a service which dies at every start blames no message for it."""
LOADING_SECONDS = 10.0
"""After a start, the longest that messages wait for the embedding model. It needs about five, and answers better."""
OVERDUE_SECONDS = 90.0
"""In the queue, or one model timeout if that is less. Then a plain answer now is better than a good one later."""
RETRY_SECONDS = 0.5
GRACE_SECONDS = 3.0
SHORT_CHARACTERS = 500

_TOLD_AS_IT_IS: dict[str, Admission] = {"duplicate": "duplicate", "stale": "stale", "full": "full"}


class Orchestrator:
    """Admits messages, queues them fairly, and tries each until it is answered or set aside."""

    def __init__(
        self,
        conversations: Conversations,
        access: ChatAccess,
        gates: Gates,
        choosing: Choosing,
        maintainers: MaintainerCommands,
        watching: Watching,
        recalls: Recalls,
        database: Database,
        messages: MessageTable,
        outbox: Outbox,
        wording: Wording,
        mask: Callable[[str], str],
        search: Search,
        slots: int,
        model_timeout: float,
    ) -> None:
        self._conversations = conversations
        self._shadow = conversations.shadow
        self._access = access
        self._gates = gates
        self._choosing = choosing
        self._maintainers = maintainers
        self._watching = watching
        self._recalls = recalls
        self._database = database
        self._messages = messages
        self._outbox = outbox
        self._wording = wording
        self._mask = mask
        self._search = search
        self._queue = FairQueue(slots)
        self._overdue_after = min(OVERDUE_SECONDS, model_timeout)
        self._acknowledging = Acknowledging(messages, outbox, wording, self._shadow)
        self._platforms: Sequence[Platform] = ()
        self._tasks: set[asyncio.Task[None]] = set()
        self._doors: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._suspects = asyncio.Lock()
        self._uncounted: Counter[int] = Counter()
        """Tries that were not a message's fault, and that a full disk would not let be taken back."""
        self._working = False
        self._started_at = 0.0
        self._arriving = 0
        for seq in self._messages.waiting():
            self._queue.add(_ticket(seq, self._messages.get(seq)[0]))

    async def admit(self, message: Message) -> Admission:
        if len(message.text) > MAX_MESSAGE_CHARACTERS:
            log.info("message not admitted", extra={"gate": "too_long", "chat": message.chat.address})
            if message.mentioned and not self._gates.is_stale(message):
                length, limit = f"{len(message.text):,}", f"{MAX_MESSAGE_CHARACTERS:,}"
                await self._tell(message, "too_long", length=length, limit=limit)
            return "refused"
        if not message.mentioned:
            may_read = self.serves(message.chat) or self.shadows(message.chat)
            return "overheard" if may_read and await self._watching.overhear(message) else "refused"
        if not self._watching.note_mention(message):
            return "refused"
        # A long message takes longer to mask, and its sequel must not overtake it.
        async with self._doors.setdefault(message.conversation, asyncio.Lock()):
            message = await self._masked(message)
            # A caller that hangs up must not leave a message stored and not queued.
            admitting = asyncio.shield(self._admit(message))
        return await admitting

    async def recall(self, chat: Chat, message_id: str) -> None:
        if self._access.still_serves(chat) or self.shadows(chat):
            await self._database.commit(lambda: self._recalls.withdraw(chat, message_id), ADMISSION_SECONDS)

    async def apologise(self, message: Message) -> None:
        await self._tell(message, "too_late")

    async def _tell(self, message: Message, key: str, **values: str) -> None:
        is_served = self.serves(message.chat, message.sender)
        if not message.from_bot and is_served and not self._maintainers.is_paused(message.chat.address):
            await when_unlocked(lambda: self._gates.tell_why(message, key, **values), ADMISSION_SECONDS)

    async def _masked(self, message: Message) -> Message:
        """A short message takes less time to mask than to hand to a thread."""
        if not message.attachments and len(message.text + message.quote + message.context) < SHORT_CHARACTERS:
            return message.masked(self._mask)
        return await asyncio.to_thread(message.masked, self._mask)

    async def _admit(self, message: Message) -> Admission:
        # Those that share this commit are not in the queue yet.
        ahead = len(self._queue) + self._arriving
        self._arriving += 1
        try:
            gate, seq, is_shadow = await self._database.commit(lambda: self._store(message, ahead), ADMISSION_SECONDS)
        finally:
            self._arriving -= 1
        if gate:
            log.info("message not admitted", extra={"gate": gate, "chat": message.chat.address})
            return "refused" if is_shadow else _TOLD_AS_IT_IS.get(gate, "refused")
        if is_shadow:
            self._shadow.await_replies(message)
        self._queue.add(_ticket(seq, message))
        self._start_what_may()
        # A platform that hears "queued" shows that an answer is coming, and apologises if none does.
        return "overheard" if is_shadow else "queued"

    def _store(self, message: Message, ahead: int) -> tuple[str | None, int, bool]:
        is_shadow = self._access.only_reads(message)
        if not (is_shadow or self._access.admits(message)):
            self._access.note_new_group(message, self._outbox, self._wording)
            return "not_allowed", 0, False
        gate = self._gates.pass_through(
            message,
            ahead,
            is_choice=self._choosing.is_open_choice(message),
            is_maintainers_command=self._maintainers.is_their_command(message),
            is_paused=self._maintainers.is_paused(message.chat.address),
            is_shadow=is_shadow,
        )
        return gate, 0 if gate else self._messages.add(message, SHADOW_WAITING if is_shadow else "waiting"), is_shadow

    def serves(self, chat: Chat, sender: str = "") -> bool:
        return self._access.serves(chat, sender)

    def shadows(self, chat: Chat) -> bool:
        return self._access.shadows(chat)

    def in_shadow(self) -> list[str]:
        return self._access.in_shadow()

    def click(self, click: Click) -> Toast:
        if self._maintainers.is_paused(click.chat_address):
            return self._refusal("paused_toast")
        request = self._choosing.ledger.if_sound(click.request_id)
        if request and not self._access.still_serves(request.origin.chat):
            return self._refusal("not_served_toast")
        return self._choosing.clicked(click)

    def _refusal(self, key: str) -> Toast:
        return Toast(False, " / ".join(self._wording.render(f"commands/{tongue}/{key}") for tongue in ("zh", "en")))

    @asynccontextmanager
    async def working(self, platforms: Sequence[Platform]) -> AsyncIterator[None]:
        """Answer messages while inside. Runs that outlast a short grace on leaving resume at the next start."""
        self._platforms = platforms
        self._working = True
        self._started_at = time.monotonic()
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

    async def attend_to_the_waiting(self) -> None:
        """A job. Time alone makes a message overdue, or worth an acknowledgement."""
        self._start_what_may()
        silent = [PLATFORMS[platform.name].channel for platform in self._platforms if not platform.shows_progress]
        tickets = [ticket for ticket in self._queue.first_of_each_conversation() if ticket.channel in silent]
        self._acknowledging.acknowledge(tickets, time.monotonic())

    def _start_what_may(self) -> None:
        due = time.monotonic() - self._overdue_after
        while self._working and (ticket := self._queue.take() or self._queue.take_overdue(due)):
            task = asyncio.create_task(self._see_through(ticket))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _see_through(self, ticket: Ticket) -> None:
        while self._search.is_loading and not ticket.is_quick and time.monotonic() < self._started_at + LOADING_SECONDS:
            await asyncio.sleep(0.05)
        # It ends in an answer or an apology, unless the disk is full: then the message keeps its place and waits.
        for failures in itertools.count():
            try:
                await self._attempt(ticket.seq, time.monotonic() - ticket.queued_at > self._overdue_after)
                break
            except RecalledError:
                continue
            except Exception:  # The per-message boundary: whatever went wrong, other messages go on.
                log.exception("a run failed", extra={"seq": ticket.seq})
                await asyncio.sleep(min(RETRY_SECONDS * (failures + 1), 30))
        del self._uncounted[ticket.seq]
        self._queue.finish(ticket)
        self._start_what_may()

    async def _attempt(self, seq: int, is_overdue: bool) -> None:
        if not self._messages.are_kept(seq):  # It was recalled.
            return
        message, attempts = self._messages.get(seq)
        attempts -= self._uncounted[seq]
        if attempts >= MAX_ATTEMPTS:
            self._set_aside(seq, message)
            return
        if attempts == MAX_ATTEMPTS - 1:
            await asyncio.sleep(self._started_at + STEADY_SECONDS - time.monotonic())
        # A message that kills the process takes its neighbours' runs with it. Taken one at a time, only it is blamed.
        async with self._suspects if attempts >= SUSPECT_AFTER else nullcontext():
            await self._database.commit(lambda: self._messages.count_attempt(seq))
            try:
                await self._answer(seq, message, is_overdue or attempts >= WITHOUT_MODEL_AFTER)
            except (asyncio.CancelledError, Exception) as error:
                if isinstance(error, asyncio.CancelledError | RecalledError) or _is_the_disks_fault(error):
                    self._uncounted[seq] += 1
                    with suppress(sqlite3.Error):
                        self._messages.count_attempt(seq, -1)
                        self._uncounted[seq] -= 1
                raise

    async def _answer(self, seq: int, message: Message, is_overdue: bool) -> None:
        for platform in self._platforms:
            if PLATFORMS[platform.name].channel == message.chat.channel:
                whole = await platform.take_up(message, self._shadow.covers(seq, message))
                message = message if whole is message else await self._masked(whole)
        verdict, run = await self._conversations.respond(seq, message, is_overdue)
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
        apology = self._wording.say(self._messages.language_for(message), "apology")
        with self._database.transaction():
            if self._shadow.covers(seq, message):  # It was never read, so it may be a vulnerability.
                self._shadow.table.withhold(seq, message, time.time())
            else:
                self._messages.answer(seq, message, "", apology, "set_aside")
                self._outbox.add(Outgoing(Origin.of(message), "answer", apology))
        log.error("a message was set aside", extra={"seq": seq})


def _ticket(seq: int, message: Message) -> Ticket:
    is_quick = bool(typed_command(message.text) or typed_choice(message.text))
    return Ticket(seq, message.chat.key, message.conversation, is_quick, time.monotonic(), message.chat.channel)


def _is_the_disks_fault(error: BaseException) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_BUSY)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return True
    return error.__cause__ is not None and _is_the_disks_fault(error.__cause__)
