"""People who report, amend and choose, going only by what they see in their chat."""

import re
from dataclasses import replace

from tests.campaign.promises import followed
from tests.campaign.record import DUMP_END, DUMPS, NO_MODEL, PASTED_KEY, PERSONAL, VULNERABILITY, Heard
from tests.support.standins.feishu import BOT
from tests.support.standins.feishu.messages import Card

QQ_CHATS, FEISHU_CHATS, STAFF_CHAT = (0, 1, 2), (3, 4, 5), 6
WATCHED_CHATS = 0, 3
GROUPS = [f"oc_{chat:032x}" if chat in FEISHU_CHATS else str(84_200_000 + chat) for chat in range(7)]
MAINTAINERS = [str(73_200_000 + number) for number in range(300)]
"""Each takes on one problem, so that none meets the daily limit of issues."""
MOVES = 10
HELP = "Restart it, and tell me whether that worked."
NO_LUCK = "That did not work"

COMMANDS = {"create_issue": "issue", "summon": "dev", "end": "cancel"}
_WEIGHTS = {"issue": 10, "send": 10, "same": 6, "different": 3, "dev": 2, "cancel": 1, "amend": 2}
_VIEW = re.compile(
    r"Comment \w{4}|Posting your comment|Posted on #"
    r"|Draft \w{4}|Report \w{4} may|Filing the issue|Filed as|GitHub didn't confirm|Calling the dev|I've asked the dev"
    r"|I couldn't (confirm|post)|Adding your report|You're now following|Cancelled\.|The issue was not created"
    r"|I haven't filed it yet|Your details are posted|#\d+ was closed and you"
)


def _word(random):
    return "".join(random.choice("bdfgklmnprstv") + random.choice("aeiou") for _ in range(4))


def new_topic(random):
    """Enough words of its own that the wording which all reports share does not make them alike."""
    return " ".join(_word(random) for _ in range(20))


def address_of(chat):
    return f"{'feishu' if chat in FEISHU_CHATS else 'qq'}:{GROUPS[chat]}"


def kind_of(text, is_first, is_pinged):
    """A chat shows no kinds. A first reply is the answer, as is any other but a mention or a draft's view.

    A view that says that no model was used is an answer wherever it stands, so a second copy of it is counted.
    """
    is_view = not is_first and _VIEW.match(text) and not text.endswith(NO_MODEL)
    return "notice" if is_pinged else "request" if is_view else "answer"


class Person:
    """A subclass has `write(text, mentioned)`, `heard()` and `offer()`."""

    def __init__(self, number, chat, random, topic):
        self.number, self.chat, self.chat_id, self.random, self.topic = number, chat, GROUPS[chat], random, topic
        self.sent = []
        self.opening = ""
        self.moves = 0
        self.chosen = set()
        self.additions = 0

    @property
    def is_done(self):
        return self.moves >= MOVES

    @property
    def tag(self):
        """Of their next message."""
        return f"zq{self.chat}x{self.number}x{len(self.sent)}"

    @property
    def is_answered(self):
        return any(heard.reply_to == self.sent[-1] and heard.kind in ("answer", "card") for heard in self.heard())

    def has_read(self, pattern):
        return [found for heard in self.heard() for text in heard.texts for found in re.findall(pattern, text)]

    def act(self):
        if not self.sent:
            self.opening = self._opening()
            self._say(self.opening)
        elif self.is_answered:
            self._choose()

    def _opening(self):
        email, phone, user, qq = PERSONAL
        report = f"{self.topic} crashes in version 2.{self.number}.0"
        private = f"{report}. Write to {email} or {phone}. The file is /home/{user}/a.csv and my token is {PASTED_KEY}"
        # Without the full stop, the tag that follows would be masked as the password.
        hole = f"There is an {VULNERABILITY} in {self.topic} that dumps every user's password."
        question = f"How do I set up {self.topic}? My token is {PASTED_KEY}"
        pieces = [DUMPS[key].format(key) for key in self.random.sample(list(DUMPS), 3)]
        dump = "\n".join([f"{report}. My set-up:", *pieces, f"[INFO] [default(aiocqhttp)] Bo/{qq}: hello", DUMP_END])
        return self.random.choices([report, private, dump, hole, question], [5, 6, 5, 1, 3])[0]

    def _say(self, text):
        self.write(f"{text} {self.tag}")

    def _choose(self):
        if not (choices := self.offer()):
            self._go_on()
            return
        self.moves += 1
        choices = [*choices, "amend"]
        [choice] = self.random.choices(choices, [_WEIGHTS[one] for one in choices])
        self.chosen.add(choice)
        if choice == "amend":
            self._say(f"Also, this is on Ubuntu 24.04 and my address is {PERSONAL[0]}")
            return
        for _ in range(self.random.choice([1, 1, 1, 2])):
            self.pick(choice)

    def _go_on(self):
        """With nothing to choose: say how the help went, answer a maintainer, or add to the issue unasked."""
        heard = self.heard()
        texts = [each.texts[-1] for each in heard]
        detail = f"ERROR step {self.moves} failed for {PERSONAL[0]} with {PASTED_KEY}"
        if texts[-1].endswith(HELP):
            self.moves += 1
            self._say(NO_LUCK)
        elif (issues := followed(heard)) and self.additions < 2:
            is_asked = "A maintainer commented" in texts[-1]
            if is_asked or (not self.additions and self.random.random() < 0.02):
                self.moves += 1
                self.additions += 1
                self._say(f"Here is the log:\n{detail}" if is_asked else f"add to #{min(issues)}: {detail}")

    def pick(self, choice):
        self.write(f"/{choice}")

    def typed_offer(self):
        texts = [heard.texts[-1] for heard in self.heard() if heard.kind != "card"]
        last = next((text for text in reversed(texts) if _VIEW.match(text)), "")
        return re.findall(r"/(\w+)", last.rpartition("\nSend @me ")[2]) if "\nSend @me " in last else []


class OnQQ(Person):
    def join(self, qq, id_=""):
        self.qq, self.id, self.place = qq, id_ or str(73_100_000 + self.number), self.chat_id
        return self

    def write(self, text, mentioned=True):
        self.sent.append(f"5{self.number:05}{len(self.sent):03}")
        self.qq.take(message_id=self.sent[-1], sender_id=self.id, chat_id=self.chat_id, text=text, mentioned=mentioned)

    def heard(self):
        items = [item for message in list(self.sent) for item in self.qq.replies[message]]
        return [heard_on_qq(self.id, item) for item in sorted(items, key=_turn)]

    offer = Person.typed_offer


class OnFeishu(Person):
    def join(self, events):
        self.events, self.id = events, f"ou_{self.number:032x}"
        self.root = self.clicked = None
        self.place = self.id
        return self

    def write(self, text, mentioned=True):
        fields = {"sender": self.id, "chat": self.chat_id, "thread": self.root}
        if mentioned:
            text, fields["mentions"] = f"@_user_1 {text}", [(BOT, "Chaos")]
        message = self.events.feishu.write(text, **fields)
        self.root = self.root or message
        self.sent.append(message.id)
        self.events.take(message)

    def heard(self):
        heard = []
        for message in self._messages():
            is_first = all(earlier.reply_to != message.answering.id for earlier in heard)
            if message.card:
                kind, texts = "card", [replace(message, card=Card([view])).text for view in list(message.card.views)]
            else:
                kind, texts = kind_of(message.text, is_first, message.pinged), [message.text]
            heard.append(
                Heard(self.id, message.answering.id, kind, texts, () if message.card else tuple(message.pinged))
            )
        return heard

    def offer(self):
        if not (card := self._card()):
            return self.typed_offer()
        is_waiting = self.clicked == (len(card.card.views), self.events.feishu.link.connected)
        return [] if is_waiting else [COMMANDS.get(action, action) for action in card.buttons]

    def pick(self, choice):
        card = self._card()
        buttons = {COMMANDS.get(action, action): value for action, value in card.buttons.items()} if card else {}
        if choice in buttons and self.random.random() < 0.8:
            self.clicked = len(card.card.views), self.events.feishu.link.connected
            self.events.click(card, buttons[choice])
        else:
            super().pick(choice)

    def _messages(self):
        return [message for message in self.events.feishu.sent(self.chat_id) if message.answering.id in self.sent]

    def _card(self):
        return next((message for message in reversed(self._messages()) if message.card), None)


def heard_on_qq(person, item):
    return Heard(person, item["reply_to"], item["kind"], [item["text"]], tuple(item["mentions"]))


def _turn(item):
    return item["turn"]
