"""Telling a person why a platform turned their message away."""

import hashlib
import logging
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.platforms.protocol import Inbox
from chaos.store.locks import ADMISSION_SECONDS, when_unlocked
from chaos.store.outbox import Outbox

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Refusals:
    settings: Settings
    inbox: Inbox
    outbox: Outbox
    wording: Wording

    async def too_long(self, message: Message) -> None:
        log.info("message not admitted", extra={"gate": "too_long", "chat": message.chat.address})
        if time.time() - message.sent_at <= self.settings.message_max_age_seconds:
            await self._tell(message, "too_long", length=f"{len(message.text):,}", limit=f"{MAX_MESSAGE_CHARACTERS:,}")

    async def too_late(self, message: Message) -> None:
        await self._tell(message, "too_late")

    async def _tell(self, message: Message, key: str, **values: str) -> None:
        is_served = self.inbox.serves(message.chat, message.sender)
        if message.from_bot or not is_served or self.inbox.is_paused(message.chat):
            return
        text = self.wording.render(f"cards/{message.language}/{key}", **values)
        # The id follows from the message's, so the outbox itself turns a redelivery away.
        item_id = hashlib.sha256(f"{message.chat.key} {message.id}".encode()).hexdigest()[:32]
        item = Outgoing(Origin.of(message), "notice", text, id=item_id)
        with suppress(sqlite3.IntegrityError):
            await when_unlocked(lambda: self.outbox.add(item), ADMISSION_SECONDS)
