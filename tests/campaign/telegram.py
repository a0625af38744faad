"""Telegram in QQ's place: the same groups and people, but with cards, and with no history to settle a doubt."""

import itertools
from collections import defaultdict

from pydantic import TypeAdapter
from telegram import User

from chaos.domain.outgoing import Outgoing
from chaos.platforms.plain_text import as_plain_text
from chaos.platforms.telegram import rendering
from tests.campaign.carriers import AGAIN
from tests.campaign.people import COMMANDS, GROUPS, STAFF_CHAT, Person, kind_of
from tests.campaign.record import Heard
from tests.support.standins.telegram import BOT, USERNAME, FakeTelegram
from tests.support.standins.telegram.api import on_the_wire
from tests.support.standins.telegram.messages import user

POSTED, DROPPED, EDITED = "a send to Telegram, posted", "a send to Telegram, dropped", "an edit on Telegram"
SURE_FAULTS, DOUBTFUL_FAULTS = (429, "relay refuses"), ("answer lost", "done 502", "call lost", 500)
_ITEMS = "SELECT item, state FROM outbox WHERE channel = 'telegram' AND state IN ('sent', 'unknown') ORDER BY position"


def as_text(item):
    """Whether it must come as a message, whatever a card shows."""
    return not item.request_id or (item.kind == "answer" and not item.revision)


def _group(chat_id):
    return int(f"-10010{chat_id}")


def _words(message):
    """Without the names of those whom it mentions."""
    names = [each["offset"] + each["length"] + 1 for each in message.entities if each["type"] == "text_mention"]
    return message.text.encode("utf-16-le")[2 * max(names, default=0) :].decode("utf-16-le")


class Telegram(FakeTelegram):
    """It stands where `Plugin` does. Every message that a person sends counts as admitted, and is owed an answer."""

    name = "Telegram"
    aims = POSTED, DROPPED, EDITED
    keeps_history = True
    is_away = False
    """Messages still come in, but each send is refused."""

    def __init__(self, random, fate, lives):
        super().__init__()
        self.random, self.fate, self.lives, self.counts = random, fate, lives, fate.counts
        self.admitted = {}
        self.failing = {"sendMessage": self._send_fault, "editMessageText": self._fault, "getChatMember": self._fault}
        self.failing["getUpdates"] = lambda: fate.draw("Telegram poll", 0.02, (409, 502, "answer lost"))
        self._looked_for = set()
        numbers = itertools.count(1)
        self._ids.default_factory = lambda: numbers  # The checks tell messages apart by their ids alone.

    @property
    def settings(self):
        """Those that name QQ's groups and people now name Telegram's."""
        named = {name: value for name, value in self.lives.settings.items() if "qq:" in value}
        for name in named:
            for group in GROUPS:
                named[name] = named[name].replace(f"qq:{group}", f"telegram:-10010{group}")
            named[name] = named[name].replace("qq:", "telegram:")
        return super().settings | named | {"PLATFORMS": "feishu,telegram"}

    @property
    def waiting(self):
        return self.updates

    @property
    def alerts(self):
        unasked = [each for each in self.sent(_group(GROUPS[STAFF_CHAT])) if not each.answering]
        return [{"reply_to": "", "kind": "notice", "text": each.text, "mentions": ()} for each in unasked]

    def take(self, sender_id, chat_id, text, mentioned):
        """Gives the message's id, as Chaos has it."""
        message = self.write(f"@{USERNAME} {text}" if mentioned else text, int(sender_id), _group(chat_id))
        self.admitted[message_id := f"s0/{message.id}"] = message
        self.push(message=message.as_json())
        return message_id

    def carry(self):
        if self.admitted and not self.fate.is_calm and self.random.random() < AGAIN:
            self.counts["Telegram redeliveries"] += 1
            self.push(message=(again := self.random.choice(list(self.admitted.values())[-20:])).as_json())
            self.counts["overheard lines redelivered"] += not again.pinged
        if self.lives.log.count('"state":"unknown"') > len(self._looked_for) or self.fate.is_calm:
            self._pass_on_what_was_lost()

    def collected(self, stale):
        """A send has no id, so a stale item counts as sent if its message has any reply but news."""
        return [
            each.item for each in stale if any(not one.pinged for one in self.replies(self.admitted[each.reply_to]))
        ]

    def heard(self, person, message_ids):
        ids, heard = {self.admitted[each]: each for each in message_ids}, []
        for message in (each for each in self.sent() if each.answering in ids):
            reply_to, mentions = ids[message.answering], tuple(map(str, message.pinged))
            is_first = all(earlier.reply_to != reply_to for earlier in heard)
            kind = "card" if message.is_card else kind_of(_words(message), is_first, mentions)
            texts = list(message.views) if message.is_card else [_words(message)]
            heard.append(Heard(person, reply_to, kind, texts, mentions))
        return heard

    def _pass_on_what_was_lost(self):
        """As an operator does: look in the chat for each send that Chaos lists as unknown, and post what is missing.

        So a message that Chaos lost without saying so is still missed, and one that it repeats is there twice.
        """
        owed = defaultdict(int)
        for stored, state in self.lives.rows(_ITEMS):
            item = TypeAdapter(Outgoing).validate_json(stored)
            to, text = self.admitted.get(item.to.message_id), as_plain_text(item)
            owed[to, text] += 1
            if state != "unknown" or item.id in self._looked_for:
                continue
            self._looked_for.add(item.id)
            there = [each for each in self.sent(int(item.to.chat.id)) if each.answering is to]
            is_on_card = not as_text(item) and any(each.is_card for each in there)
            has_arrived = is_on_card or sum(_words(each) == text for each in there) >= owed[to, text]
            self.counts[f"Telegram sends left unknown that {'had' if has_arrived else 'had not'} arrived"] += 1
            if not has_arrived:
                body = on_the_wire(rendering.body(text, [User.de_json(user(int(each))) for each in item.mentions]))
                self._add(int(item.to.chat.id), BOT, body["text"], body["entities"], answering=to)

    def _fault(self):
        return self.fate.draw("Telegram", 0.08, SURE_FAULTS + DOUBTFUL_FAULTS)

    def _send_fault(self):
        if self.is_away:
            return "relay refuses"
        if self.fate.aim == DROPPED:
            self.fate.strikes(DROPPED)
            return "call lost"
        return self._fault()

    def _answer(self, call, fault):
        answer = super()._answer(call, fault)
        self.fate.strikes({"sendMessage": POSTED, "editMessageText": EDITED}.get(call.method))
        return answer


class OnTelegram(Person):
    def join(self, telegram, id_=""):
        self.telegram, self.id, self.place = telegram, id_ or str(73_100_000 + self.number), self.chat_id
        self.pressed = None
        return self

    def write(self, text, mentioned=True):
        self.sent.append(self.telegram.take(self.id, self.chat_id, text, mentioned))

    def heard(self):
        return self.telegram.heard(self.id, list(self.sent))

    def offer(self):
        if not (card := self._card()):
            return self.typed_offer()
        is_waiting = self.pressed == self._moment(card)
        return [] if is_waiting else [COMMANDS.get(action, action) for action in card.buttons]

    def pick(self, choice):
        card = self._card()
        buttons = {COMMANDS.get(action, action): data for action, data in card.buttons.items()} if card else {}
        if choice in buttons and self.random.random() < 0.8:
            self.pressed = self._moment(card)
            self.telegram.counts["Telegram button presses"] += 1
            self.telegram.press(card, buttons[choice])
        else:
            super().pick(choice)

    def _moment(self, card):
        return card.id, len(card.views), self.telegram.lives.started_at

    def _card(self):
        """Unless text has taken over, as it does after a card in doubt."""
        views = [each for each in self.heard() if each.kind in ("card", "request")]
        cards = [each for each in self.telegram.sent() if each.is_card and each.answering.sender == int(self.id)]
        return cards[-1] if views and views[-1].kind == "card" else None
