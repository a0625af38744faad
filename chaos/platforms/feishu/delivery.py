"""Send one item to Feishu. A send that is cut short is repeated under its uuid."""

import asyncio
import logging

from chaos.domain.outgoing import Outgoing, Settlement
from chaos.domain.text import language_of
from chaos.platforms.feishu import rendering
from chaos.platforms.feishu.api import LASTING_REFUSALS, FeishuError, RejectedError
from chaos.platforms.feishu.cards import Cards
from chaos.platforms.feishu.replies import LapsedError, Reactions, Replies
from chaos.platforms.protocol import Host

log = logging.getLogger(__name__)

AT_ONCE = 16

_RECALLED = 230011
_NOWHERE_TO_REPLY = (230002, _RECALLED, 230019, 230110, *LASTING_REFUSALS)
"""The bot has left the chat or may not speak, or the message is gone. Whoever recalled it wants no answer elsewhere."""
_CONTENT_REFUSED = (230022, 230025, 230028)
_ABOUT_A_MESSAGE_OR_CHAT = range(230000, 233000)
"""A refusal with such a code is final. The other codes are about the app, which its operator may mend."""
_NOT_A_BOT_YET = 230006


class Sender:
    def __init__(self, host: Host, replies: Replies, reactions: Reactions, cards: Cards) -> None:
        self._inbox = host.inbox
        self._replies = replies
        self._reactions = reactions
        self._cards = cards
        self._wording = host.views.wording
        self._slots = asyncio.Semaphore(AT_ONCE)

    async def deliver(self, item: Outgoing) -> Settlement:
        async with self._slots:
            delivery = await self._deliver(item)
        if item.kind == "answer" and delivery != "failed":
            await self._reactions.remove(item.to.message_id)
        return delivery

    async def _deliver(self, item: Outgoing) -> Settlement:
        try:
            await self._send(item)
        except FeishuError as error:
            _log_failure(item, error)
            if error.code in _CONTENT_REFUSED:
                await self._say_refused(item)
            if error.code == _RECALLED and not error.in_doubt:  # The app may not subscribe to recalls.
                await self._inbox.recall(item.to.chat, item.to.message_id)
            if _is_final(error):
                # Trying again would only hold up the conversation.
                return "unknown" if error.in_doubt else "abandoned"
            # A send in doubt counts as failed, since its uuid makes a repeat safe until it lapses.
            return "failed"
        return "sent"

    async def _send(self, item: Outgoing) -> None:
        if item.request_id:
            # A card changes silently, so a mention, or an answer other than a new draft, needs a message of its own.
            is_all_on_card = not item.mentions and (item.kind != "answer" or item.revision)
            if await self._cards.show(item.request_id) and is_all_on_card:
                return
        elif post := rendering.rich(item.text, item.mentions):
            try:
                await self._replies.send(item.to, post, item.id)
                return
            except RejectedError as error:
                if error.code in _NOWHERE_TO_REPLY:
                    raise
        for number, part in enumerate(rendering.plain(item.text, item.mentions)):
            await self._replies.send(item.to, part, f"{item.id}-{number}" if number else item.id)

    async def _say_refused(self, item: Outgoing) -> None:
        [notice] = rendering.plain(self._wording.render(f"cards/{language_of(item.text)}/refused"))
        try:
            await self._replies.send(item.to, notice, item.id)
        except FeishuError as error:
            _log_failure(item, error)


def _is_final(error: FeishuError) -> bool:
    if isinstance(error, RejectedError):
        return error.code in _ABOUT_A_MESSAGE_OR_CHAT and error.code != _NOT_A_BOT_YET
    return isinstance(error, LapsedError)


def _log_failure(item: Outgoing, error: FeishuError) -> None:
    facts = {"item": item.id, "chat": item.to.chat.address, "reason": str(error)}
    log.warning("Feishu did not take a message", extra=facts)
