"""The plugin's work: mentions to Chaos, replies to the chats, and a word to whoever is kept waiting."""

import asyncio
import sqlite3
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from logging import Logger

from .bridge import Bridge, Unreachable
from .courier import Courier
from .ledger import Ledger, Waiting
from .messages import Chat, Mention, Reply
from .options import Options
from .wording import language_of, notice

RETRY_SECONDS = 2.0
NOTICE_RETRY_SECONDS = 30.0
_BUSY_NOTICE_SECONDS = 60
_MOST_OVERHEARD = 200
_FINAL = ("stale", "too_large", "rejected")


class Relay:
    def __init__(self, bridge: Bridge, ledger: Ledger, courier: Courier, options: Options, log: Logger) -> None:
        self._bridge = bridge
        self._ledger = ledger
        self._courier = courier
        self._options = options
        self._log = log
        self.is_offline = False
        """Whether a QQ account cannot send or receive."""
        self._arrived = asyncio.Event()
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._told_busy: dict[Chat, float] = {}
        self._overheard: asyncio.Queue[Mention] = asyncio.Queue(_MOST_OVERHEARD)

    def start(self) -> None:
        for step in (self._forward, self._forward_overheard, self._collect, self._remind):
            self._spawn(step.__name__, partial(self._repeat, step))

    async def stop(self) -> None:
        tasks = list(self._tasks.values())
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def accept(self, mention: Mention) -> None:
        # Notices to a bot could start a loop with it, and a shadow chat gets none.
        language = "" if mention.sender_is_bot or self.shadows(mention.chat) else language_of(mention.text)
        try:
            if self._ledger.spool(mention.chat.key(mention.message_id), language, mention.body()):
                return self._arrived.set()
            self._log.error("Chaos: too many mentions are waiting, so one was turned away")
        except sqlite3.Error as error:
            self._log.error(f"Chaos: a mention could not be stored ({error}). Check the disk.")
        now = time.monotonic()
        self._told_busy = {chat: at for chat, at in self._told_busy.items() if now - at < _BUSY_NOTICE_SECONDS}
        if language and mention.chat not in self._told_busy and not self.is_muted(mention.chat):
            self._told_busy[mention.chat] = now
            # Past the ledger, which may be what failed.
            await self._courier.attempt(Reply("", mention.chat, mention.message_id, notice("busy", language)))
        return None

    def recall(self, chat: Chat, message_id: str) -> None:
        """Chaos hears even of one whose mention still waited here, since an earlier try may have reached it."""
        self._ledger.recall(chat.key(message_id))
        self._arrived.set()

    def mute(self, chat: Chat, is_whole: bool, seconds: float) -> None:
        self._ledger.mute(chat, is_whole, seconds)

    def is_muted(self, chat: Chat) -> bool:
        return self._ledger.is_muted(chat)

    def watches(self, chat: Chat) -> bool:
        return self._bridge.watches(chat)

    def shadows(self, chat: Chat) -> bool:
        return self._bridge.shadows(chat)

    def overhear(self, message: Mention) -> None:
        """It may be small talk, so it waits in memory alone, apart from mentions, and is never tried twice."""
        if self.watches(message.chat):
            with suppress(asyncio.QueueFull):
                self._overheard.put_nowait(message)

    async def _forward_overheard(self) -> None:
        message = await self._overheard.get()
        if self.watches(message.chat):
            with suppress(Unreachable):
                await self._bridge.submit(message.body())

    async def _forward(self) -> None:
        self._arrived.clear()
        # Recalls go first, so that a waiting "/issue" cannot confirm a draft that was withdrawn meanwhile.
        for recall in self._ledger.recalls():
            await self._bridge.recall(recall.chat, recall.message_id)
            self._ledger.passed_on(recall)
        held: set[Chat] = set()
        for waiting in self._ledger.spooled():
            if waiting.chat in held or not (body := self._ledger.body(waiting.key)):
                continue
            status = await self._bridge.submit(body)
            if status == "full":
                held.add(waiting.chat)
            elif status == "queued":
                self._ledger.handed_over(waiting.key)
            elif status in _FINAL:
                self._ledger.turned_down(waiting.key, status)
            else:
                self._ledger.forget(waiting.key)
        if held:
            await asyncio.sleep(RETRY_SECONDS)
        else:
            await self._arrived.wait()

    async def _collect(self) -> None:
        for reply in await self._bridge.replies(self.is_offline):
            self._spawn(f"reply {reply.id}", partial(self._deliver, reply))

    async def _deliver(self, reply: Reply) -> None:
        self._ledger.forget(reply.chat.key(reply.reply_to))
        async with self._courier.turn(reply.chat):
            status = await self._courier.deliver(reply)
            # Without the acknowledgement Chaos offers the reply again, and the ledger answers for it.
            with suppress(Unreachable):
                await self._bridge.acknowledge(reply.id, status)

    async def _remind(self) -> None:
        self._ledger.trim()
        for waiting in self._ledger.notices(self._options.late_seconds):
            self._spawn(f"notice {waiting.notice} {waiting.key}", partial(self._tell, waiting))
        await asyncio.sleep(RETRY_SECONDS)

    async def _tell(self, waiting: Waiting) -> None:
        status = "sent"
        async with self._courier.turn(waiting.chat):
            if waiting.notice and waiting.language and self._ledger.owes(waiting):
                text = notice(waiting.notice, waiting.language)
                reply = Reply(f"{waiting.notice} {waiting.key}", waiting.chat, waiting.message_id, text)
                status = await self._courier.deliver(reply)
        # By the end of a mute, the answer itself is due, and a word about its delay would only be noise.
        if status == "failed" or (status == "later" and waiting.notice in _FINAL):
            await asyncio.sleep(NOTICE_RETRY_SECONDS)
        elif waiting.notice in _FINAL:
            self._ledger.forget(waiting.key)
        else:
            self._ledger.told(waiting)

    async def _repeat(self, step: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await step()
            except Exception as error:
                if not isinstance(error, Unreachable):
                    self._log.exception("Chaos: the plugin hit an error and will try again")
                await asyncio.sleep(RETRY_SECONDS)

    def _spawn(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """Start `work`, unless work of that name is under way: a lease can run out while its reply waits its turn."""

        async def run() -> None:
            try:
                await work()
            except Exception:
                self._log.exception(f"Chaos: {name} failed and will be tried again")
            finally:
                del self._tasks[name]

        if name not in self._tasks:
            self._tasks[name] = asyncio.create_task(run())
