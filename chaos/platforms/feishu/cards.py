"""Keep each request's card at the state that the ledger holds.

A card has one writer at a time, and its sequence is stored before it is used. An update made before or alongside the
answer to a click fails or is reverted, so writers wait for that answer, and write again if a click overlapped them.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from weakref import WeakValueDictionary

from chaos.domain.messages import Chat
from chaos.domain.requests import Request
from chaos.platforms.feishu import api, rendering
from chaos.platforms.feishu.api import Api, FeishuError, RejectedError, UnavailableError
from chaos.platforms.feishu.replies import LapsedError, Replies
from chaos.platforms.views import Views
from chaos.store.ledger import Ledger
from chaos.store.notes import Card, Notes

log = logging.getLogger(__name__)

ACK_TRAVEL_SECONDS = 0.2
CATCH_UP_SECONDS = 30
PAUSES = (0.2, 0.5, 1.0, 2.0, 3.0)

_SCOPE = "cardkit:card:write"
_CLICK_IN_FLIGHT = 200810
_SEQUENCE_USED = 300317


@dataclass
class _Desk:
    """Where one card's writers and clicks meet."""

    writer: asyncio.Lock = field(default_factory=asyncio.Lock)
    clicks: int = 0
    unanswered: int = 0


class Cards:
    def __init__(
        self, client: Api, replies: Replies, ledger: Ledger, notes: Notes, views: Views, shadows: Callable[[Chat], bool]
    ) -> None:
        self._api = client
        self._replies = replies
        self._ledger = ledger
        self._cards = notes.cards
        self._views = views
        self._shadows = shadows
        self._desks: WeakValueDictionary[str, _Desk] = WeakValueDictionary()
        self._behind = set(notes.cards.names())

    @asynccontextmanager
    async def clicked(self, request_id: str) -> AsyncIterator[None]:
        """Hold back the card's updates while a click is answered. Entering never waits."""
        desk = self._desks.setdefault(request_id, _Desk())
        desk.clicks += 1
        desk.unanswered += 1
        try:
            yield
            await asyncio.sleep(ACK_TRAVEL_SECONDS)
        finally:
            desk.unanswered -= 1

    async def show(self, request_id: str) -> bool:
        """Whether the chat now has a card with the current state.

        Raises while it is open whether one was sent, and when the bot may not write to the chat.
        """
        desk = self._desks.setdefault(request_id, _Desk())
        async with desk.writer:
            card = await self._current(request_id, desk)
            if card is None or card.lapsed:
                return False
            if card.sent:
                return True
            request, key = self._ledger.if_sound(request_id), f"card-{request_id}"
            # A card in doubt may have arrived and been used, so its send is repeated even when it has no choices left.
            if request and (request.choices or self._replies.may_have_sent(key)):
                return await self._send(request, card, key)
            return False

    async def catch_up(self) -> None:
        """Repair the cards that missed an update, before this start or since. It calls Feishu only for those."""
        while True:
            for request_id in list(self._behind):
                desk = self._desks.setdefault(request_id, _Desk())
                async with desk.writer:
                    if self._cards.get(request_id):
                        await self._current(request_id, desk)
                    else:
                        self._behind.discard(request_id)
                await asyncio.sleep(0)
            await asyncio.sleep(CATCH_UP_SECONDS)

    async def _current(self, request_id: str, desk: _Desk) -> Card | None:
        """The request's card, made or brought up to date, or None if that cannot be done."""
        request, card = self._ledger.if_sound(request_id), self._cards.get(request_id)
        if request and self._shadows(request.origin.chat):
            return None
        try:
            if request and card:
                card = card if card.step == request.step else await self._update(request, card, desk)
            else:
                card = await self._create(request) if request and request.choices else None
        except FeishuError as error:
            log.warning("a card could not be written", extra={"request": request_id, "reason": str(error)})
            (self._behind.discard if isinstance(error, RejectedError) else self._behind.add)(request_id)
            return None
        self._behind.discard(request_id)
        return card

    def _entity(self, request: Request) -> dict[str, str]:
        return {"type": "card_json", "data": rendering.card(request, self._views)}

    async def _create(self, request: Request) -> Card:
        body = await self._api.call("POST", "cardkit/v1/cards", self._entity(request), scope=_SCOPE)
        await self._cards.put(request.id, card := Card(api.field(body, "data", "card_id"), request.step))
        return card

    async def _send(self, request: Request, card: Card, key: str) -> bool:
        try:
            await self._replies.send(request.origin, rendering.card_message(card.id), key)
        except LapsedError:
            await self._cards.put(request.id, replace(card, lapsed=True))
            raise
        except RejectedError as error:
            if error.code in api.LASTING_REFUSALS:  # The draft would be refused as text too.
                raise
            log.warning("a card could not be sent", extra={"request": request.id, "reason": str(error)})
            return False
        await self._cards.put(request.id, replace(card, sent=True))
        return True

    async def _update(self, request: Request, card: Card, desk: _Desk) -> Card:
        retrying = api.retrying(PAUSES, lambda error: isinstance(error, UnavailableError))
        return await retrying(self._write, request, card, desk)

    async def _write(self, request: Request, card: Card, desk: _Desk) -> Card:
        while desk.unanswered:
            await asyncio.sleep(ACK_TRAVEL_SECONDS / 4)
        request, clicks = self._ledger.if_sound(request.id) or request, desk.clicks
        card = self._cards.get(request.id) or card  # An earlier try has used a sequence.
        await self._cards.put(request.id, card := replace(card, sequence=card.sequence + 1))
        update = {"card": self._entity(request), "sequence": card.sequence}
        try:
            await self._api.call_once("PUT", f"cardkit/v1/cards/{api.path(card.id)}", update, scope=_SCOPE)
        except RejectedError as error:
            # A sequence is found used when the database came from a backup.
            if error.code in (_CLICK_IN_FLIGHT, _SEQUENCE_USED):
                raise UnavailableError(str(error)) from None
            raise
        if desk.clicks != clicks:
            raise UnavailableError("clicks kept overlapping the update")
        await self._cards.put(request.id, card := replace(card, step=request.step))
        return card
