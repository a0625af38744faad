"""OneBot as a platform: its parts, and where each event goes."""

import asyncio
import logging
from collections.abc import AsyncIterator, Coroutine
from contextlib import aclosing, asynccontextmanager
from typing import Any

import aiohttp

from chaos.config.tokens import own_token
from chaos.domain.messages import Message
from chaos.domain.platforms import BRIDGED
from chaos.platforms.courier import Courier
from chaos.platforms.duties import keep_at
from chaos.platforms.onebot import sockets
from chaos.platforms.onebot.accounts import Accounts
from chaos.platforms.onebot.delivery import Sender
from chaos.platforms.onebot.history import History
from chaos.platforms.onebot.link import Json, Link
from chaos.platforms.onebot.notices import NOTICE, NOTICE_TYPES, Ban, Recall
from chaos.platforms.onebot.reading import Reading
from chaos.platforms.onebot.reception import Reception
from chaos.platforms.onebot.segments import MessageEvent
from chaos.platforms.protocol import Hearing, Host
from chaos.store.chats import Chats
from chaos.store.outbox import Share

log = logging.getLogger(__name__)

STATUS_SECONDS = 60


class OneBot:
    name = "onebot"
    account = ""
    shows_progress = False

    def __init__(self, host: Host) -> None:
        self.accounts = Accounts(host.direct_accounts)
        self._settings = settings = host.settings
        self._token = own_token(host.home, "onebot_token", settings.onebot_token, host.mask, not settings.onebot_url)
        self._reception = Reception(host, self.accounts)
        self._chats = Chats(host.database)
        sender = Sender(host, self._current)
        share, pause = Share(self.accounts.online, on_lease=sender.claim), settings.onebot_pause_seconds
        self._courier = Courier(host, BRIDGED.channel, sender.deliver, pause=pause, share=share, on_end=sender.forget)
        self._tasks: set[asyncio.Task[None]] = set()
        self._histories: dict[str, History] = {}
        self._open: set[tuple[str, Link]] = set()
        """Each account's open sockets, also those that a newer one has replaced."""

    @property
    def hearing(self) -> Hearing:
        if not (self._histories or self._settings.onebot_url):  # An account that has ever connected has a history.
            return "awaited"
        return "offline" if self.accounts.is_any_signed_out else "up" if self.accounts.online else "down"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        settings = self._settings
        if settings.onebot_url:
            connections = sockets.dialling(settings.onebot_url, self._token, self._serve)
        else:
            connections = sockets.listening(settings.onebot_host, settings.onebot_port, self._token, self._serve)
        async with aiohttp.ClientSession() as self._downloads, connections:
            self._start(keep_at(self._courier.run, "OneBot"))
            try:
                yield
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    async def take_up(self, message: Message, is_shadow: bool) -> Message:
        if not message.references:
            return message
        return await Reading(message, await self.accounts.awaited_link(message.chat.account), self._downloads).whole()

    async def _serve(self, link: Link, account: str) -> None:
        try:
            self._join(account, link)
            async with aclosing(link.events()) as events:
                async for event in events:
                    self._dispatch(event, link)
        finally:
            self._leave(link)

    def _join(self, account: str, link: Link) -> None:
        """Call it when a link shows that it is alive. A replaced one serves again only if the account has no other."""
        is_new = (account, link) not in self._open
        if not account.isdecimal() or (account in self.accounts and not is_new):
            return
        self.accounts.join(account, link)
        if is_new:
            self._open.add((account, link))
            self._start(self._keep_asking_status(account, link))
        self._catch_up(account, link)

    def _leave(self, link: Link) -> None:
        """An older socket may be dead, and a send on it would end as unknown. So it must answer a call first."""
        self.accounts.leave(link)
        self._open = {(account, other) for account, other in self._open if other is not link}
        for account, other in self._open:
            if account not in self.accounts:
                self._start(self._ask_status(account, other))

    def _dispatch(self, event: Json, link: Link) -> None:
        account = str(event.get("self_id"))
        self._join(account, link)  # A forward socket has no header, so its first event names the account.
        try:
            if event["post_type"] == "message":
                self._receive(MessageEvent.model_validate(event), link)
            elif event.get("notice_type") in NOTICE_TYPES:
                self._heed(NOTICE.validate_python(event))
            else:
                self._note_status(account, link, event.get("status"))
        except ValueError:  # Its text would quote the message.
            log.warning("a malformed OneBot event was ignored")

    async def _keep_asking_status(self, account: str, link: Link) -> None:
        """The first heartbeat may be far off, and an operator can turn them off."""
        while link.is_open:
            await self._ask_status(account, link)
            await asyncio.sleep(STATUS_SECONDS)

    async def _ask_status(self, account: str, link: Link) -> None:
        if (status := await link.look_up("get_status")) is not None and link.is_open:
            self._join(account, link)
            self._note_status(account, link, status)

    def _note_status(self, account: str, link: Link, status: object) -> None:
        is_online = status.get("online") if isinstance(status, dict) else None
        is_current = link is self.accounts.link(account)
        if is_current and isinstance(is_online, bool) and self.accounts.report(account, is_online):
            self._catch_up(account, link)

    def _heed(self, notice: Ban | Recall) -> None:
        chat = notice.chat
        if chat.account not in self.accounts or (chat.type == "group" and not self._reception.reads(chat)):
            return
        if isinstance(notice, Ban):
            self._start(self._histories[chat.account].mutes.hear(notice))
        else:
            self._start(self._reception.recall(chat, notice.message_id))

    def _receive(self, event: MessageEvent, link: Link) -> None:
        if (account := event.self_id) not in self.accounts:
            return
        if account not in self.accounts.online and self._reception.is_for_chaos(event):
            self._end_gap(account, link)  # After a sign-in, a message may come before the status that tells of it.
        self._histories[account].receive(event)

    def _catch_up(self, account: str, link: Link) -> None:
        self._start(self._end_gap(account, link).catch_up_everywhere())

    def _end_gap(self, account: str, link: Link) -> History:
        self._histories[account] = History(self._chats, self._reception, self._start, account, link)
        return self._histories[account]

    def _current(self, account: str) -> History | None:
        """None while the account cannot send."""
        history = self._histories.get(account)
        return history if history and history.link.is_open and account in self.accounts.online else None

    def _start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._end)
        return task

    def _end(self, task: asyncio.Task[None]) -> None:
        """The per-message boundary: other messages go on."""
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            log.error("a OneBot event could not be handled", exc_info=task.exception())
