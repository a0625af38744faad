"""A Feishu tenant on loopback, seen from the people's side.

    report = feishu.mention("Export crashes", sender="ou_bo", chat="oc_beta")
    assert "bug" in feishu.answer(report).text
    feishu.click(feishu.card(report), "create_issue")
    feishu.hears(report, "Filed as #1")

A chat or a person exists once it is named. A chat whose id starts with `oc_direct` is a direct one.
`api.py` lists the routes and the faults that `will` takes.
"""

import json
import time

from tests.support.standins.feishu.api import SECRET, TOKEN, Api
from tests.support.standins.feishu.link import TICKET, Link, wait_for
from tests.support.standins.feishu.messages import APP_ID, BOT, TENANT, Message, new_id
from tests.support.standins.feishu.rules import check_card

__all__ = ["BOT", "CREDENTIALS", "SYNERGY", "FakeFeishu", "envelope"]

SYNERGY = "ou_synergy"
CREDENTIALS = SECRET, TOKEN, TICKET
"""What must never be logged or stored."""

_MISTAKES = {404, 10002, 99991661, 99992402, 200621, 200740, 200860, 200861, 230001, 230025, 300302, 300305}


def envelope(event_type, event):
    header = {"event_id": new_id(""), "event_type": event_type, "create_time": str(int(time.time() * 1000))}
    return {"schema": "2.0", "header": {**header, "token": "", "app_id": APP_ID, "tenant_key": TENANT}, "event": event}


class FakeFeishu(Api):
    chat = "oc_users"
    """Where a message goes that names no chat."""

    def __enter__(self):
        self.link = Link()
        return super().__enter__()

    def __exit__(self, *_):
        self.link.close()
        super().__exit__()

    @property
    def settings(self):
        app = {"FEISHU_APP_ID": APP_ID, "FEISHU_APP_SECRET": SECRET, "FEISHU_DOMAIN": self.url}
        return {**app, "SYNERGY_BOT_OPEN_ID": SYNERGY}

    @property
    def mistakes(self):
        """The calls that were refused as malformed, which a correct client never makes."""
        return [(call.route, call.code, call.message) for call in self.calls if call.code in _MISTAKES]

    def write(self, content, kind="text", sender="ou_ann", chat=None, thread=None, quote=None, **fields):
        """Put a message in a chat without telling the bot. `thread` is any message of the thread to write in."""
        content = {"text": content} if isinstance(content, str) else content
        near = thread or quote
        message = Message(near.chat if near else chat or self.chat, sender, kind, content, parent=quote, **fields)
        with self._lock:
            if thread:
                self._join_thread(message, thread)
            self.messages[message.id] = message
        return message

    def say(self, content, kind="text", fragments=1, **fields):
        """Write a message, and deliver it as Feishu does to an app that may read every message."""
        message = self.write(content, kind, **fields)
        assert self.deliver(message, fragments).code == 200
        return message

    def mention(self, text, mentions=(), **fields):
        """Say something to the bot. Further `mentions` are @_user_2 and so on."""
        return self.say(f"@_user_1 {text}", mentions=[(BOT, "Chaos"), *mentions], **fields)

    def deliver(self, message, fragments=1):
        """Deliver a message, perhaps again. Each delivery has an event id of its own."""
        return self.push(envelope("im.message.receive_v1", message.as_event()), fragments=fragments)

    def recall(self, message):
        message.recalled = True
        event = {"message_id": message.id, "chat_id": message.chat, "recall_type": "message_owner"}
        assert self.push(envelope("im.message.recalled_v1", event)).code == 200

    def push(self, event, **options):
        """Deliver any JSON value, or any bytes, and return the acknowledgement."""
        payload = event if isinstance(event, bytes) else json.dumps(event, ensure_ascii=False).encode()
        return self.link.send(payload, **options)

    def click(self, card, button, by=None, frame="event"):
        """Press a button, named by its action or given as a value, as `by` or else as the person answered."""
        value = card.buttons[button] if isinstance(button, str) else button
        event = {
            "operator": {"open_id": by or (card.answering or card).sender, "tenant_key": TENANT},
            "token": new_id("c-"),
            "action": {"tag": "button", "value": value},
            "host": "im_message",
            "context": {"open_message_id": card.id, "open_chat_id": card.chat},
        }
        self._count_click(card, 1)
        ack = self.push(envelope("card.action.trigger", event), kind=frame, on_ack=lambda: self._count_click(card, -1))
        assert ack.code == 200, "the person sees error 200671"
        assert set(ack.answer) <= {"toast", "card"}, "the person sees error 200672"
        if toast := ack.answer.get("toast"):
            assert toast["type"] in ("info", "success", "warning", "error"), "the person sees error 200672"
        if view := ack.answer.get("card"):
            check_card(view["data"])
        return ack

    def _count_click(self, message, change):
        with self._lock:
            if message.card:
                message.card.clicks_in_flight += change

    def sent(self, chat=None):
        """The bot's messages, oldest first."""
        return [one for one in list(self.messages.values()) if one.sender == BOT and chat in (None, one.chat)]

    def replies(self, message):
        """The bot's replies to this very message."""
        return [one for one in self.sent() if one.answering is message]

    def around(self, message):
        """The bot's messages in a message's thread or chain of replies."""
        return [one for one in self.sent() if one.root in (message, message.root)]

    def answer(self, message):
        """Wait for the first reply to a message."""
        return self.until(lambda: self.replies(message))[0]

    def card(self, message, button=None):
        """Wait for a card around a message that has buttons, or that `button`, and return the latest."""

        def cards():
            return [one for one in self.around(message) if one.buttons and button in (None, *one.buttons)]

        return self.until(cards)[-1]

    def hears(self, message, part):
        """Wait until something around a message shows `part`, and return it."""
        return self.until(lambda: [one for one in self.around(message) if part in one.text])[-1]

    def until(self, condition):
        """Wait for a condition's first true value. A failure tells what Feishu last saw."""

        def complaint():
            calls = [(call.route, call.code, call.message) for call in self.calls[-12:]]
            return f"It never happened. Last calls: {calls}. Last sent: {[one.text[:300] for one in self.sent()[-3:]]}"

        return wait_for(condition, complaint)
