"""Telegram as a platform: its parts, and their life."""

from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager

from chaos.domain.messages import Message
from chaos.platforms.courier import Courier
from chaos.platforms.duties import on_duty
from chaos.platforms.protocol import Hearing, Host
from chaos.platforms.telegram.api import Api, if_possible
from chaos.platforms.telegram.content import with_files
from chaos.platforms.telegram.delivery import Sender
from chaos.platforms.telegram.places import Places
from chaos.platforms.telegram.reception import Reception


class Telegram:
    name = "telegram"
    shows_progress = False
    """Its sign of typing lasts only five seconds."""

    def __init__(self, host: Host) -> None:
        self._api = Api(host.settings)
        self.account = self._api.account
        self._places = Places(host, self.account)
        sender = Sender(host, self._api, self._places)
        self._courier = Courier(host, self.name, sender.deliver, on_end=sender.forget)
        self._reception = Reception(host, self._api, self._places, sender)

    @property
    def hearing(self) -> Hearing:
        return "up" if self._reception.is_connected else "down"

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with aclosing(self._api), on_duty("Telegram", self._reception.run, self._courier.run):
            yield

    async def take_up(self, message: Message, is_shadow: bool) -> Message:
        if not is_shadow:
            chat_id, topic, _ = self._places.find(message.chat, message.id)
            await if_possible(self._api.bot.send_chat_action(chat_id, "typing", topic or None))
        return await with_files(message, self._api)
