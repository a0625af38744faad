"""Send one item to Telegram, and keep each request's card at the state that the ledger holds.

Telegram drops no repeats and shows a bot no history. So a message is marked as unknown before it is sent, and unless
Telegram then surely refuses it, it is never sent again. An edit is safe to repeat.
"""

import asyncio
import logging
import time
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

from telegram import MaybeInaccessibleMessage, ReplyParameters, User
from telegram.error import BadRequest, ChatMigrated, TelegramError

from chaos.domain.messages import Chat
from chaos.domain.outgoing import Delivery, Later, Outgoing, Settlement
from chaos.domain.requests import Request
from chaos.domain.text import well_formed
from chaos.platforms.plain_text import as_plain_text
from chaos.platforms.protocol import Host
from chaos.platforms.records import record
from chaos.platforms.telegram import rendering
from chaos.platforms.telegram.api import Api, if_possible, is_final, is_in_doubt, pause_after, reason
from chaos.platforms.telegram.places import Place, Places
from chaos.platforms.telegram.posts import is_anonymous
from chaos.store.locks import ADMISSION_SECONDS
from chaos.store.notes import DAY, NoteKind, Progress

log = logging.getLogger(__name__)

Note = TypeVar("Note")


@dataclass(frozen=True)
class Card:
    item: str
    """The outbox item for which it was sent."""
    place: str = ""
    """Empty while it is not known whether it arrived."""


class Sender:
    def __init__(self, host: Host, api: Api, places: Places) -> None:
        self._host = host
        self._api = api
        self._places = places
        self._record = partial(record, host.database)
        self._progress = NoteKind(host.database, "telegram progress", Progress, 30 * DAY)
        self._cards = NoteKind(host.database, "telegram card", Card, 30 * DAY)
        self._quiet_until: dict[Chat, float] = {}

    def forget(self, item: Outgoing) -> None:
        self._progress.drop(item.id)

    def adopt(self, request_id: str, post: MaybeInaccessibleMessage) -> None:
        """A press shows that a card in doubt has arrived, and where it is."""
        if (card := self._cards.get(request_id)) and not card.place:
            self._cards.write(request_id, Card(card.item, str(Place.of(post))))

    async def deliver(self, item: Outgoing) -> Settlement | Later:
        if item.to.chat.account != self._api.account:
            log.warning("a message was meant for another Telegram bot's chat", extra={"item": item.id})
            return "abandoned"
        if (wait := self._quiet_until.pop(item.to.chat, 0) - time.monotonic()) > 0:
            return self._later(item, wait)
        try:
            return await self._deliver(item)
        except TelegramError as error:
            facts = {"item": item.id, "chat": item.to.chat.address, "reason": reason(error)}
            log.warning("Telegram did not take a message", extra=facts)
            return await self._after_refusal(item, error)

    async def _after_refusal(self, item: Outgoing, error: TelegramError) -> Settlement | Later:
        if seconds := pause_after(error):
            return self._later(item, seconds)
        if isinstance(error, ChatMigrated):
            note = partial(self._places.note_upgrade, int(item.to.chat.id), error.new_chat_id)
            return Later(1) if await self._host.database.commit(note) else "abandoned"
        if "message to be replied not found" in error.message.lower():  # It is all that a bot ever hears of a deletion.
            await self._host.inbox.recall(item.to.chat, item.to.message_id)
        return "abandoned" if is_final(error) else "failed"

    def _later(self, item: Outgoing, seconds: float) -> Later:
        """Telegram's limit is for the whole chat."""
        self._quiet_until[item.to.chat] = time.monotonic() + seconds
        return Later(seconds)

    async def _deliver(self, item: Outgoing) -> Delivery:
        request = self._host.ledger.if_sound(item.request_id) if item.request_id else None
        if request is None or self._progress.get(item.id) or self._is_apart(item, request):
            delivery = await self._send_text(item)
            if request:
                await self._show(request, item, delivery == "sent" and item.revision == request.revision)
            return delivery
        # A card changes silently, so a mention, or an answer other than a new draft, needs a message of its own.
        # So does the outcome of a typed choice, since its reporter is no longer looking at the card.
        is_outcome = item.kind == "notice" and self._host.outbox.has_answered_about(request.id)
        is_all_on_card = not (item.mentions or is_outcome) and (item.kind != "answer" or item.revision)
        shown = await self._show(request, item, was_sent_apart=False)
        return shown if shown and is_all_on_card else await self._send_text(item)

    def _is_apart(self, item: Outgoing, request: Request) -> bool:
        return bool(item.revision) and not rendering.fits_on_card(request, self._host.views)

    async def _show(self, request: Request, item: Outgoing, was_sent_apart: bool) -> Delivery | None:
        """None if no card shows the request, so that text must."""
        view, card = rendering.card(request, self._host.views, was_sent_apart), self._cards.get(request.id)
        if card and not card.place:
            return "unknown" if card.item == item.id else None
        if card and await self._edit(self._places.find(item.to.chat, card.place), view):
            return "sent"
        if not (view["reply_markup"] or (request.choices and is_anonymous(request.reporter))):
            return None
        place = self._places.find(item.to.chat, request.origin.message_id)
        if not (sent := await self._send(place, view, self._cards, request.id, Card(item.id))):
            return "unknown"
        await self._record(partial(self._cards.write, request.id, Card(item.id, str(sent))))
        return "sent"

    async def _edit(self, place: Place, view: rendering.Body) -> bool:
        """False if the card is gone."""
        if not place.message_id:
            return False
        try:
            await self._api.bot.edit_message_text(chat_id=place.chat_id, message_id=place.message_id, **view)
        except BadRequest as error:
            return "message is not modified" in error.message.lower()
        return True

    async def _send_text(self, item: Outgoing) -> Delivery:
        """Send what is left of an item, in parts. A notice holds no draft, so it goes even if its message is gone."""
        text, progress = well_formed(as_plain_text(item)), self._progress.get(item.id) or Progress()
        place = self._places.find(item.to.chat, item.to.message_id)
        is_news = item.kind == "notice"
        while rest := text[progress.position :].lstrip("\n"):
            people = [] if progress.position else await self._people(place, item)
            part = rendering.fitting(rest, rendering.room(len(people)))
            doubt = Progress(len(text) - len(rest) + len(part), in_doubt=True)
            body = rendering.body(part.rstrip(), people)
            is_sent = not part.strip() or await self._send(place, body, self._progress, item.id, doubt, is_news)
            progress = Progress(doubt.position, progress.in_doubt or not is_sent)
            await self._record(partial(self._progress.write, item.id, progress))
        return "unknown" if progress.in_doubt else "sent"

    async def _people(self, place: Place, item: Outgoing) -> list[User]:
        """A mention by id needs a name to show, and Chaos keeps none."""

        async def look_up(user_id: int) -> User:
            member = await if_possible(self._api.bot.get_chat_member(place.chat_id, user_id))
            return member.user if member else User(user_id, "", is_bot=False)

        ids = [int(each) for each in item.mentions if not is_anonymous(each)]
        return await asyncio.gather(*map(look_up, ids[: rendering.MOST_MENTIONS]))

    async def _send(
        self, to: Place, body: rendering.Body, notes: NoteKind[Note], key: str, doubt: Note, is_news: bool = False
    ) -> Place | None:
        """None if its outcome is unknown. `doubt` is noted first, and taken back only after a sure failure."""
        reply = ReplyParameters(to.message_id, allow_sending_without_reply=is_news) if to.message_id else None
        where: rendering.Body = {"message_thread_id": to.topic or None, "reply_parameters": reply}
        before = notes.get(key)
        await self._host.database.commit(partial(notes.write, key, doubt), ADMISSION_SECONDS)
        try:
            sent = await self._api.bot.send_message(to.chat_id, **where, **body)
        except TelegramError as error:
            if is_in_doubt(error):
                log.warning("Telegram did not confirm a message", extra={"reason": reason(error)})
                return None
            await self._record(partial(notes.write, key, before) if before else partial(notes.drop, key))
            raise
        return Place.of(sent)
