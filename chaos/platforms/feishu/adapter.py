"""Feishu as a platform: its parts, and their life."""

import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from tenacity import AsyncRetrying, retry_if_exception_type, wait_exponential

from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin
from chaos.platforms.courier import Courier
from chaos.platforms.duties import on_duty
from chaos.platforms.feishu import identity, rendering
from chaos.platforms.feishu.api import Api, Credentials, FeishuError
from chaos.platforms.feishu.cards import Cards
from chaos.platforms.feishu.connection import Connection
from chaos.platforms.feishu.delivery import Sender
from chaos.platforms.feishu.reading import Reading
from chaos.platforms.feishu.reception import Reception
from chaos.platforms.feishu.replies import Reactions, Replies
from chaos.platforms.protocol import Hearing, Host
from chaos.store.notes import Notes

log = logging.getLogger(__name__)

DEVELOPMENT_BOT = "Synergy-dev"


class Feishu:
    name = "feishu"
    shows_progress = True

    def __init__(self, host: Host) -> None:
        self._settings = host.settings
        self._credentials = Credentials.of(host.settings)
        self.account = self._credentials.app_id
        self._api = Api(self._credentials)
        notes = Notes(host.database)
        self._replies = Replies(self._api, notes)
        self._reactions = Reactions(self._api, notes)
        self._cards = Cards(self._api, self._replies, host.ledger, notes, host.views, host.inbox.shadows)
        sender = Sender(host, self._replies, self._reactions, self._cards)
        self._courier = Courier(host, self.name, sender.deliver, lane=lambda item: item.to.conversation)
        self._reception = Reception(host, self._cards, self._reactions)
        self._connection = Connection(self._credentials, self._reception.receive)
        if not host.settings.synergy_bot_open_id:
            log.warning("SYNERGY_BOT_OPEN_ID is not set, so the summons is not offered")

    @property
    def hearing(self) -> Hearing:
        """Whether a mention in a group would be heard now."""
        return "up" if self._connection.connected and self._reception.bot else "down"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        duties = self._identify, self._connection.keep, self._courier.run, self._cards.catch_up
        async with aclosing(self._api), aclosing(self._reactions), on_duty("Feishu", *duties):
            yield

    async def take_up(self, message: Message, is_shadow: bool) -> Message:
        if not is_shadow:
            self._reactions.add(message.id)  # It has one already, unless that failed or a restart came first.
        try:
            return await Reading(self._api, message, self._reception.bot).whole()
        except Exception:  # The message's own text still deserves an answer.
            log.exception("a Feishu message could not be read in full")
            return message

    async def summon(self, origin: Origin, request: str, key: str) -> bool:
        if not (open_id := self._settings.synergy_bot_open_id):
            return False
        try:
            await self._replies.send(origin, rendering.summons(open_id, DEVELOPMENT_BOT, request), key)
        except FeishuError as error:
            log.warning("the summons was not confirmed", extra={"reason": str(error)})
            return False
        return True

    async def _identify(self) -> None:
        # Calls count against a monthly quota, and with a fallback there is no hurry.
        wait = wait_exponential(max=3600 if self._settings.feishu_bot_open_id else 60)
        await AsyncRetrying(retry=retry_if_exception_type(FeishuError), wait=wait)(self._look_up_self)

    async def _look_up_self(self) -> None:
        fallback = self._settings.feishu_bot_open_id
        try:
            await self._reception.identify((await identity.look_up(self._api)).open_id)
        except FeishuError as error:
            facts = {"reason": identity.explain(error, self._credentials.domain), "fallback": bool(fallback)}
            log.warning("the bot's own id could not be looked up", extra=facts)
            if fallback:
                await self._reception.identify(fallback)
            raise
