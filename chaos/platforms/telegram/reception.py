"""Take updates in: commit first, and only then ask for the next, which is how Telegram is told to forget them.

The offset is kept in memory alone. After a restart, Telegram sends again what was not confirmed.
"""

import asyncio
import logging
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from telegram import CallbackQuery, MaybeInaccessibleMessage, Update, User
from telegram import Message as Post
from telegram.error import Conflict, TelegramError

from chaos.domain.choices import Click, typed_choice, worded_choices
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import OPEN
from chaos.platforms.protocol import Host, Toast
from chaos.platforms.telegram import identity, rendering
from chaos.platforms.telegram.api import Api, if_possible, pause_after
from chaos.platforms.telegram.content import message_of
from chaos.platforms.telegram.delivery import Sender
from chaos.platforms.telegram.places import Places
from chaos.platforms.telegram.posts import brings_something, is_anonymous, text_of
from chaos.store.locks import when_unlocked

log = logging.getLogger(__name__)

POLL_SECONDS = 20
ALBUM_SECONDS = 1
"""An album's pictures come one by one, with nothing to mark the last."""
LONGEST_PAUSE_SECONDS = 30


class Reception:
    def __init__(self, host: Host, api: Api, places: Places, sender: Sender) -> None:
        self._host = host
        self._api = api
        self._places = places
        self._sender = sender
        self._offset: int | None = None
        self.is_connected = False

    async def run(self) -> None:
        """Receive until cancelled."""
        bot, pause, is_contested = None, 0.0, False
        while True:
            try:
                bot = bot or await identity.look_up(self._api)
                # A poll that does not wait shows at once that Telegram is back, but not that another poller has left.
                updates = await self._poll(POLL_SECONDS if self.is_connected or is_contested else 0)
            except TelegramError as error:
                self.is_connected, is_contested = False, isinstance(error, Conflict)
                log.error("Telegram's messages cannot be received", extra={"reason": identity.explain(error)})
                pause = max(min(2 * pause or 1, LONGEST_PAUSE_SECONDS), pause_after(error))
            else:
                if not self.is_connected:
                    log.info("Telegram is connected", extra={"bot": bot.username})
                self.is_connected = True
                pause = 0 if await self._take_all(updates, bot) else 1
            await asyncio.sleep(pause)

    async def _poll(self, seconds: int) -> list[Update]:
        updates = list(map(_parsed, await self._api.updates(self._offset, seconds)))
        self._offset = None  # It has done its work. After a quiet week, the ids start again at random.
        if updates and (last := updates[-1].message) and last.media_group_id:
            await asyncio.sleep(ALBUM_SECONDS)
            return list(map(_parsed, await self._api.updates(None, 0)))
        return updates

    async def _take_all(self, updates: Sequence[Update], bot: User) -> bool:
        """False if one of them has to wait with Telegram, and so do those behind it."""
        posts = [update.message for update in updates if update.message]
        for update in updates:
            try:
                if (press := update.callback_query) and press.message:
                    await self._take_press(press, press.message)
                elif update.message and not await self._take_post(update.message, posts, bot):
                    return False
            except sqlite3.OperationalError as error:
                log.error("the store cannot write", extra={"error": error})
                return False
            except Exception:  # The per-message boundary: trying again would block all other messages for a day.
                log.exception("a Telegram update could not be handled", extra={"update": update.update_id})
            self._offset = update.update_id + 1
        return True

    async def _take_post(self, post: Post, batch: Sequence[Post], bot: User) -> bool:
        """False if the queue is full."""
        if post.migrate_to_chat_id or post.migrate_from_chat_id:
            ids = post.migrate_from_chat_id or post.chat_id, post.migrate_to_chat_id or post.chat_id
            await self._host.database.commit(partial(self._places.note_upgrade, *ids))
            return True
        album = [each for each in batch if post.media_group_id and each.media_group_id == post.media_group_id]
        first = next((each for each in album if text_of(each)), album[0] if album else post)
        if post is not first and not text_of(post):  # The one with the caption brings this one's file.
            return True
        others = [each for each in album if post is first and each is not first and not text_of(each)]
        if not (text_of(post) or brings_something(post)):  # A service message.
            return True
        return await self._admit(message_of(post, others, self._places.chat(post.chat_id), bot))

    async def _admit(self, message: Message) -> bool:
        is_typed = bool(typed_choice(message.text))
        if (is_typed or worded_choices(message.text)) and (request_id := self._open_request(message)):
            # A bare `/issue` may be for any bot, but this one has asked its sender for it.
            is_bare = is_typed and "@" not in message.text and not message.others_quote
            message = replace(message, mentioned=message.mentioned or is_bare)
            if message.mentioned and is_anonymous(message.sender_id):
                await self._host.database.commit(partial(self._refuse_anonymous, message, request_id))
                return True
        is_wanted = message.mentioned or self._host.settings.watches(message.chat)
        return not is_wanted or await self._host.inbox.admit(message) != "full"

    def _open_request(self, message: Message) -> str:
        requests = self._host.ledger.of(message.chat.key, message.sender_id)
        return next((request.id for request in requests if request.state in OPEN), "")

    def _refuse_anonymous(self, message: Message, request_id: str) -> None:
        """It may be from someone other than the reporter. The notice's id lets the outbox take it once for a draft."""
        text = self._host.views.wording.render(f"telegram/{message.language}/anonymous")
        self._host.outbox.add_once(Outgoing(Origin.of(message), "notice", text, id=f"anonymous-{request_id}"))

    async def _take_press(self, press: CallbackQuery, card: MaybeInaccessibleMessage) -> None:
        chat = self._places.chat(card.chat.id)
        if not self._host.inbox.shadows(chat):
            toast = await when_unlocked(partial(self._click, rendering.click_of(press, chat), card))
            text = rendering.fitting(toast.text, rendering.TOAST_UNITS)
            await if_possible(self._api.bot.answer_callback_query(press.id, text, show_alert=not toast.accepted))

    def _click(self, click: Click | None, card: MaybeInaccessibleMessage) -> Toast:
        if click is None:
            return Toast(False, self._host.views.wording.both("unknown_request"))
        with self._host.database.transaction():
            if (toast := self._host.inbox.click(click)).accepted:
                self._sender.adopt(click.request_id, card)
        return toast


def _parsed(update: dict[str, Any]) -> Update:
    try:
        return Update.de_json(update)
    except (AttributeError, KeyError, TypeError, ValueError):
        log.warning("a malformed Telegram update was ignored", extra={"update": update["update_id"]})
        return Update(update["update_id"])
