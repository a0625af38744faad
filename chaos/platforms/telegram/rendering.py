"""What Chaos sends to Telegram. It is plain text with no parse mode, so nobody's words can become markup."""

import re
from collections.abc import Sequence
from typing import Any

from telegram import CallbackQuery, InlineKeyboardButton, InlineKeyboardMarkup, LinkPreviewOptions, MessageEntity, User

from chaos.domain.choices import Click
from chaos.domain.messages import Chat
from chaos.domain.requests import Event, Request
from chaos.domain.text import well_formed
from chaos.platforms.parts import first_part
from chaos.platforms.telegram.posts import is_anonymous
from chaos.platforms.views import Views

MESSAGE_UNITS, TOAST_UNITS, NAME_UNITS = 4096, 200, 24
MOST_MENTIONS = 50
"""Telegram keeps 100 entities of a message. The other half is for the names that must not be mentions."""

_USERNAME = re.compile(r"(?<![a-z\d])@\w+", re.ASCII | re.IGNORECASE)
_BUTTON = re.compile(rf"({'|'.join(Event)}):(\d+):(\w+)", re.ASCII)

Body = dict[str, Any]


def units(text: str) -> int:
    """Telegram counts in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def fitting(text: str, most_units: int) -> str:
    """The first part of a text."""
    return first_part(text, len(text.encode("utf-16-le")[: 2 * most_units].decode("utf-16-le", "ignore")))


def room(mentions: int) -> int:
    return MESSAGE_UNITS - mentions * (NAME_UNITS + 1)


def body(text: str, people: Sequence[User] = ()) -> Body:
    """It mentions `people` and nobody else. Telegram makes a mention of any @name, unless that is set as code."""
    calls, entities = "", []
    for person in people:
        name = fitting(well_formed(person.first_name), NAME_UNITS).replace("@", "").strip() or "👤"
        entities.append(MessageEntity("text_mention", units(calls), units(name), user=person))
        calls += f"{name} "
    text = calls + text
    spans = [found.span() for found in _USERNAME.finditer(text)]
    for start, end in spans if len(spans) <= MOST_MENTIONS else [(spans[0][0], spans[-1][1])]:
        entities.append(MessageEntity("code", units(text[:start]), units(text[start:end])))
    return {"text": text, "entities": entities, "link_preview_options": LinkPreviewOptions(is_disabled=True)}


def fits_on_card(request: Request, views: Views) -> bool:
    return units(_card_text(request, views, is_apart=False)) <= MESSAGE_UNITS


def card(request: Request, views: Views, was_sent_apart: bool) -> Body:
    """A draft that is too long for its card has buttons only once all of its text has surely been sent."""
    fits = fits_on_card(request, views)
    choices = request.choices if (fits or was_sent_apart) and not is_anonymous(request.reporter) else ()
    buttons = [
        InlineKeyboardButton(_label(request, views, choice), callback_data=f"{choice}:{request.revision}:{request.id}")
        for choice in choices
    ]
    text = fitting(_card_text(request, views, is_apart=not fits), MESSAGE_UNITS)
    return body(text) | {"reply_markup": InlineKeyboardMarkup.from_column(buttons) if buttons else None}


def click_of(press: CallbackQuery, chat: Chat) -> Click | None:
    data = _BUTTON.fullmatch(press.data or "")
    return Click(data[3], Event(data[1]), int(data[2]), chat.address, str(press.from_user.id)) if data else None


def _label(request: Request, views: Views, key: str) -> str:
    return views.wording.render(f"cards/{request.language}/{key}", request=request)


def _card_text(request: Request, views: Views, is_apart: bool) -> str:
    def say(key: str) -> str:
        return views.wording.render(f"telegram/{request.language}/{key}")

    blocks = [f"{_label(request, views, 'title')}\n{views.status(request)}"]
    if not is_apart and (draft := views.shown(request)):
        blocks.append(f"{draft.title}\n{draft.body}")
    if request.choices:
        footer = say("anonymous") if is_anonymous(request.reporter) else _label(request, views, "footer")
        blocks += [say("apart") if is_apart else views.wanted(request), footer]
    return well_formed("\n\n".join(filter(None, blocks)))
