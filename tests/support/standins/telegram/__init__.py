"""Telegram on loopback, seen from the people's side.

    report = telegram.mention("Export crashes", sender=BO)
    assert "bug" in telegram.answer(report).text
    toast = telegram.click(telegram.card(report), "create_issue")
    telegram.hears(report, "Filed as #1")

A chat or a person exists once its number is used. A person's direct chat has their number. `api.py` lists the faults
that `will` takes, as in `telegram.will("sendMessage", "answer lost")`.
"""

import uuid

from tests.support.standins.feishu.link import wait_for
from tests.support.standins.telegram.api import TOKEN, Api
from tests.support.standins.telegram.messages import BOT, USERNAME, user

__all__ = ["ANN", "BO", "BOT", "TOKEN", "USERNAME", "FakeTelegram"]

ANN, BO = 5_100_000_001, 5_100_000_002


class FakeTelegram(Api):
    chat = -1_001_000_000_001
    """Where a message goes that names no chat."""

    @property
    def settings(self):
        return {"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": self.url}

    def write(self, text, sender=ANN, chat=None, quote=None, topic=None, entities=(), **extra):
        """Put a message in a chat without telling the bot. `extra` has further fields of Telegram's Message."""
        near = quote or topic
        fields = {"answering": quote, "topic": topic or (quote and quote.topic), "extra": extra}
        return self._add(near.chat if near else chat or self.chat, sender, text, entities, **fields)

    def say(self, text, **fields):
        """Write a message, and wait until the bot has confirmed it."""
        message = self.write(text, **fields)
        self.deliver(message)
        return message

    def mention(self, text, **fields):
        return self.say(f"@{USERNAME} {text}", **fields)

    def deliver(self, *messages):
        """Deliver messages, perhaps again, and wait until the bot has confirmed them."""
        with self._lock:
            updates = [self.push(message=message.as_json()) for message in messages]
        self.until(lambda: not any(update in self.updates for update in updates))

    def push(self, **update):
        """Queue any update, and do not wait."""
        with self._lock:
            self.updates.append(update := {"update_id": self.next_update, **update})
            self.next_update += 1
            self._lock.notify_all()
        return update

    def press(self, card, button, by=None):
        """Press a button, named by its action or given as data, as `by` or else as the person answered."""
        query = {"id": uuid.uuid4().hex, "from": user(by or card.answering.sender), "chat_instance": "1"}
        self.toasts[query["id"]] = None
        data, message = card.buttons.get(button, button), card.as_json(with_reply=False)
        return self.push(callback_query={**query, "message": message, "data": data})

    def click(self, card, button, by=None):
        """`press`, and wait for the toast's text."""
        query = self.press(card, button, by)["callback_query"]
        return self.until(lambda: self.toasts[query["id"]])

    def upload(self, data, **fields):
        """A file, as a `document` or one size of a `photo`."""
        self.files[file_id := uuid.uuid4().hex] = data
        return {"file_id": file_id, "file_unique_id": file_id[:8], "file_size": len(data), **fields}

    def open_topic(self, sender=ANN, chat=None):
        return self.write("", sender, chat, forum_topic_created={"name": "Help", "icon_color": 7322096})

    def upgrade(self, old, new, is_announced=True):
        """Make a basic group a supergroup."""
        self.upgraded[old] = new
        both = self.write("", chat=old, migrate_to_chat_id=new), self.write("", chat=new, migrate_from_chat_id=old)
        if is_announced:
            self.deliver(*both)

    def sent(self, chat=None):
        """The bot's messages, oldest first."""
        return [one for one in list(self.messages.values()) if one.sender == BOT and chat in (None, one.chat)]

    def replies(self, message):
        """The bot's replies to this very message."""
        return [one for one in self.sent() if one.answering is message]

    def answer(self, message):
        """Wait for the first reply to a message."""
        return self.until(lambda: self.replies(message))[0]

    def card(self, message, button=None):
        """Wait for a reply that has buttons, or that `button`, and return the latest."""

        def cards():
            return [one for one in self.replies(message) if one.buttons and button in (None, *one.buttons)]

        return self.until(cards)[-1]

    def hears(self, message, part):
        """Wait until a reply to a message shows `part`, and return it."""
        return self.until(lambda: [one for one in self.replies(message) if part in one.text])[-1]

    def until(self, condition):
        """Wait for a condition's first true value. A failure tells what Telegram last saw."""

        def complaint():
            calls = [(call.method, call.refusal and call.refusal.description) for call in self.calls[-12:]]
            return f"It never happened. Last calls: {calls}. Last sent: {[one.text[:300] for one in self.sent()[-3:]]}"

        return wait_for(condition, complaint)
