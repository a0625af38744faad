"""Take events in: commit first, then acknowledge."""

import asyncio
import logging
from collections import deque

from chaos.domain.choices import Click
from chaos.domain.messages import Chat, Message
from chaos.platforms.feishu.cards import Cards
from chaos.platforms.feishu.connection import Acknowledge
from chaos.platforms.feishu.events import Recalled, Received, StrangeClick, Unknown, parse_event
from chaos.platforms.feishu.replies import Reactions
from chaos.platforms.feishu.threads import Threads
from chaos.platforms.protocol import Host, Toast
from chaos.store.locks import ADMISSION_SECONDS, when_unlocked

log = logging.getLogger(__name__)

TAKEN, SEND_AGAIN = 200, 500
MOST_HELD = 1000


class Reception:
    def __init__(self, host: Host, cards: Cards, reactions: Reactions) -> None:
        self._settings = host.settings
        self._inbox = host.inbox
        self._cards = cards
        self._reactions = reactions
        self._threads = Threads(host.database)
        self._wording = host.views.wording
        self._held: deque[Received] = deque(maxlen=MOST_HELD)
        self.bot = ""

    async def identify(self, open_id: str) -> None:
        """Learn the bot's id, and admit the mentions that were waiting for it."""
        self.bot, held = open_id, list(self._held)
        self._held.clear()
        await asyncio.gather(*map(self._take, held))

    async def receive(self, payload: str, acknowledge: Acknowledge) -> None:
        try:
            event = parse_event(payload)
        except ValueError:
            log.warning("a malformed Feishu event was ignored")
            await acknowledge(TAKEN, None)
            return
        match event:
            case Received():
                await acknowledge(await self._take(event), None)
            case Recalled():
                await acknowledge(await self._recall(event), None)
            case Click():
                async with self._cards.clicked(event.request_id):
                    await acknowledge(TAKEN, _toast(await self._click(event)))
            case StrangeClick():
                log.warning("a click on an unknown Feishu button was ignored")
                await acknowledge(TAKEN, _toast(Toast(False, self._wording.both("unknown_request"))))
            case Unknown():
                log.info("an unknown Feishu event was ignored", extra={"type": event.type})
                await acknowledge(TAKEN, None)

    async def _recall(self, event: Recalled) -> int:
        """The event does not say which type of chat it is, and no group has a direct chat's id."""
        app_id = self._settings.feishu_app_id or ""
        try:
            await self._inbox.recall(Chat("feishu", app_id, "group", event.chat_id), event.message_id)
            await self._inbox.recall(Chat("feishu", app_id, "direct", event.chat_id), event.message_id)
        except Exception:  # The per-message boundary.
            log.exception("a recall could not be stored")
            return SEND_AGAIN
        return TAKEN

    async def _click(self, click: Click) -> Toast:
        try:
            return await when_unlocked(lambda: self._inbox.click(click), ADMISSION_SECONDS)
        except Exception:  # A click is never redelivered, so the person has to be told.
            log.exception("a click failed", extra={"request": click.request_id})
            return Toast(False, " / ".join(self._wording.render(f"cards/{tongue}/retry") for tongue in ("zh", "en")))

    async def _take(self, event: Received) -> int:
        app_id = self._settings.feishu_app_id or ""
        if not self.bot and event.needs_identity(app_id):
            # Held in case Feishu does not send it again soon, and refused in case this process ends first.
            self._held.append(event)
            log.warning("a group message waits until the bot's own id is known")
            return SEND_AGAIN
        try:
            message = event.for_bot(app_id, self.bot, self._settings.watched_chats)
        except ValueError:
            log.warning("a malformed Feishu event was ignored")
            return TAKEN
        try:
            return TAKEN if message is None else await self._admit(self._threads.joined(message))
        except Exception:  # The per-message boundary. Nothing was committed, so Feishu must keep the message.
            log.exception("a message could not be stored")
            return SEND_AGAIN

    async def _admit(self, message: Message) -> int:
        admission = await self._inbox.admit(message)
        if admission == "queued":
            self._reactions.add(message.id)
        if admission in ("queued", "duplicate"):  # A duplicate may follow a crash just before this step.
            await self._threads.remember(message)
        return SEND_AGAIN if admission == "full" else TAKEN


def _toast(toast: Toast) -> dict[str, object]:
    return {"toast": {"type": "success" if toast.accepted else "warning", "content": toast.text}}
