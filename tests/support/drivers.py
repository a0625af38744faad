"""Each platform from its people's side, behind one interface. Groups and people are numbers.

`ask` mentions the bot and returns something that stands for the message. `replies` has the texts that answer it.
"""

import time
import uuid
from contextlib import ExitStack

from tests.support.service import eventually
from tests.support.standins.chats import Chats, words_of
from tests.support.standins.feishu import FakeFeishu
from tests.support.standins.telegram import FakeTelegram


class Driver(ExitStack):
    @property
    def settings(self):
        return {}

    def connect(self, service):
        """Wait until a `listen` that has just started can hear."""

    def confirm(self, report, group, person):
        """Choose to file the draft that a report brought."""
        self.ask(group, person, "/issue")


class Feishu(Driver):
    def __init__(self):
        super().__init__()
        self.feishu = self.enter_context(FakeFeishu())
        self.starts = 0

    @property
    def settings(self):
        return self.feishu.settings

    def connect(self, service):
        eventually(lambda: service.log.count("Feishu is connected") > self.starts)
        self.starts = service.log.count("Feishu is connected")

    def address(self, group):
        return f"feishu:oc_{group}"

    def ask(self, group, person, text, after=None):
        return self.feishu.mention(text, sender=f"ou_{person}", chat=f"oc_{group}", thread=after)

    def redeliver(self, message):
        assert self.feishu.deliver(message).code == 200

    def recall(self, message):
        self.feishu.recall(message)

    def replies(self, message):
        return [each.text for each in self.feishu.replies(message)]

    def said_in(self, group):
        return [each.text for each in self.feishu.sent(f"oc_{group}")]

    def refuse_next_send(self):
        self.feishu.will("reply", 99991403)

    def lose_next_answer(self):
        self.feishu.will("reply", "done_dropped")

    def confirm(self, report, group, person):
        card = self.feishu.until(lambda: [each for each in self.feishu.around(report) if each.card])[0]
        self.value = card.buttons.get("create_issue") or self.value
        self.feishu.click(card, self.value, by=f"ou_{person}")


class OneBot(Driver):
    def __init__(self):
        super().__init__()
        self.chats = self.enter_context(Chats(False, 0.1, 0.05))
        self.starts = 0

    @property
    def settings(self):
        return self.chats.settings

    def connect(self, service):
        eventually(lambda: service.log.count("a QQ account is connected") > self.starts and self.chats.socket)
        self.starts = service.log.count("a QQ account is connected")

    def address(self, group):
        return f"qq:{group}"

    def ask(self, group, person, text, after=None):
        return self.chats.ask(group, person, text)

    def redeliver(self, message):
        self.chats.deliver(self.chats.history[message])

    def recall(self, message):
        self.chats.recall(message)

    def replies(self, message):
        return self.chats.replies_to(message)

    def said_in(self, group):
        return list(map(words_of, self.chats.seen_in(group)))

    def refuse_next_send(self):
        self._next_send("refused")

    def lose_next_answer(self):
        self._next_send("disconnected")

    def _next_send(self, outcome):
        outcomes = [outcome]
        self.chats.on_send = lambda _: outcomes.pop() if outcomes else "sent"


class Bridge(Driver):
    """A client that behaves as the plugin does. It collects the outbox whenever it is asked what was said."""

    def __init__(self):
        super().__init__()
        self.posted, self.outcomes = [], []

    def connect(self, service):
        self.service = service

    def address(self, group):
        return f"qq:{group}"

    def ask(self, group, person, text, after=None):
        message = {"message_id": uuid.uuid4().hex, "chat_id": group, "sender_id": person, "timestamp": time.time()}
        self.redeliver(message := {**message, "text": text})
        return message

    def redeliver(self, message):
        assert self.service.call("POST", "/v1/messages", message)[0] == 202

    def recall(self, message):
        place = {name: message[name] for name in ("message_id", "chat_id")}
        assert self.service.call("POST", "/v1/recalls", place)[0] == 202

    def replies(self, message):
        return [item["text"] for item in self.collect() if item["reply_to"] == message["message_id"]]

    def said_in(self, group):
        return [item["text"] for item in self.collect() if item["chat_id"] == str(group)]

    def refuse_next_send(self):
        self.outcomes.append("failed")

    def lose_next_answer(self):
        self.outcomes.append("unknown")

    def collect(self):
        failed = set()
        for item in self.service.call("GET", "/v1/outbox")[1]["items"]:
            status = "failed" if item["chat_id"] in failed else self.outcomes.pop() if self.outcomes else "sent"
            if status == "failed":
                failed.add(item["chat_id"])
            else:
                self.posted.append(item)
            self.service.call("POST", f"/v1/outbox/{item['id']}/ack", {"status": status})
        return self.posted


class Telegram(Driver):
    def __init__(self):
        super().__init__()
        self.telegram = self.enter_context(FakeTelegram())

    @property
    def settings(self):
        return self.telegram.settings

    def address(self, group):
        return f"telegram:{-group}"

    def ask(self, group, person, text, after=None):
        return self.telegram.mention(text, sender=person, chat=-group)

    def redeliver(self, message):
        self.telegram.deliver(message)

    def recall(self, message):
        message.deleted = True

    def replies(self, message):
        return [each.text for each in self.telegram.replies(message)]

    def said_in(self, group):
        return [each.text for each in self.telegram.sent() if each.chat == -group]

    def refuse_next_send(self):
        self.telegram.will("sendMessage", 429)

    def lose_next_answer(self):
        self.telegram.will("sendMessage", "answer lost")

    def confirm(self, report, group, person):
        [card] = [each for each in self.telegram.replies(report) if each.is_card]
        self.data = card.buttons.get("create_issue") or self.data
        self.telegram.click(card, self.data, by=person)


DRIVERS = {"feishu": Feishu, "onebot": OneBot, "qq": Bridge, "telegram": Telegram}
