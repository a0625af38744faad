"""QQ with no plugin in between: nothing is acknowledged, and what is said while Chaos is down is only in history."""

import asyncio
import re
from collections import Counter, defaultdict

from tests.campaign.carriers import AGAIN
from tests.campaign.people import GROUPS, QQ_CHATS, STAFF_CHAT, kind_of
from tests.campaign.record import NO_MODEL
from tests.support.standins.chats import Chats, quoted_by, words_of
from tests.support.standins.chats import text as plain_text
from tests.support.standins.onebot import NOT_POSTED

POSTED, DROPPED, LATE = "a send to QQ, posted", "a send to QQ, dropped", "a send to QQ, posted late"
FAULTS = "refused", "refused by Lagrange", "timeout", "broken in Lagrange", "disconnected", "disconnected, lost"
LATEST_SECONDS = 15
"""The longest that a real client works on a send."""
_PREVIEW = re.compile(r"Draft \w{4}|Report \w{4} may")
"""Unless it says that no model was used, it follows an answer, and must not be taken for one that was lost."""
_ALERT = re.compile("[🔒⚠❓📈🔴🟢]|Over the hourly limit")
_HANDED_BACK = "The issue was not created", "I haven't filed it yet"
"""A confirmed draft is its reporter's again, and needs a new confirmation."""


class OneBot(Chats):
    """It stands where `Plugin` does. Every message that a person sends counts as admitted, and is owed an answer."""

    name = "QQ"
    aims = POSTED, DROPPED, LATE
    keeps_history = True
    waiting = ()

    def __init__(self, random, fate, repeats, is_forward):
        super().__init__(is_forward, heartbeat_seconds=0.1, redial_seconds=0.1)
        self.random, self.fate, self.repeats = random, fate, repeats
        self.counts = fate.counts
        self.admitted = {}
        self.replies = defaultdict(list)
        self.on_send = self._outcome
        self._refusals = Counter()
        self._latest = {}
        self._shown = defaultdict(set)
        # In a group with no history, a lost send rightly ends as unknown, and the checks expect every send to arrive.
        for chat in (*QQ_CHATS, STAFF_CHAT):
            self._event(int(GROUPS[chat]), 1, [plain_text("Welcome, everyone.")], message_id=chat + 1_000_000)

    @property
    def alerts(self):
        return self.replies[""]

    @property
    def is_away(self):
        return not self.is_online

    @is_away.setter
    def is_away(self, value):
        """Messages still come in, but the heartbeats say offline and each send is refused."""
        self.is_online = not value

    def take(self, message_id, sender_id, chat_id, text, mentioned):
        self.counts["QQ messages sent in a gap"] += self.socket is None
        send, words = (self.ask, text) if mentioned else (self.say, plain_text(text))
        self.admitted[message_id] = self.history[send(int(chat_id), int(sender_id), words, message_id=int(message_id))]

    def carry(self):
        if self.socket and self.admitted and self.random.random() < AGAIN:
            self.counts["QQ redeliveries"] += 1
            self.deliver(again := self.random.choice(list(self.admitted.values())[-20:]))
            self.counts["overheard lines redelivered"] += not _mentions(again)

    def collected(self, stale):
        """A send has no id, so a stale item counts as sent if its message has any reply of its kind."""
        return [each.item for each in stale if any(item["kind"] == each.kind for item in self.replies[each.reply_to])]

    def _outcome(self, send):
        outcome = "refused" if self.is_away else self.fate.draw("QQ", 0.08, FAULTS) or "sent"
        if outcome == "sent" and (aim := self.fate.aim) in (DROPPED, LATE):
            self.fate.strikes(aim)
            if aim == LATE:
                self._loop.call_later(self.random.uniform(0, LATEST_SECONDS), self._post_late, send)
            return "held"
        if outcome != "sent":
            self._refusals[send["group_id"], words_of(send), quoted_by(send)] += 1
        if outcome not in NOT_POSTED:
            self._show(send)
            self.fate.strikes(POSTED)
        if ending := self.fate.draw("QQ hanging", 0.1, ("goes on", "is restarted")):
            self._hang(ending)
        return outcome

    def _hang(self, ending):
        """Just after a send, since another often follows. It may outlast this life."""

        def wake():
            self._waking = asyncio.create_task(self.account.wake(ending == "is restarted"))

        self.counts[f"QQ hangs after which it {ending}"] += 1
        self.account.awake.clear()
        self._loop.call_later(self.random.uniform(0.2, 4), wake)

    def _post_late(self, send):
        self._show(send)
        self.post(self.account.number, send)

    def _show(self, send):
        group, words = send["group_id"], words_of(send)
        item = {"text": words, "mentions": _mentions(send), "turn": len(self.sends)}
        if str(group) == GROUPS[STAFF_CHAT] and _ALERT.match(words):
            self._latest[group] = {**item, "reply_to": "", "kind": "notice"}
            self.replies[""].append(self._latest[group])
            return
        if (quoted := quoted_by(send) or self._quote_left_off(group, words)) is None:
            self.counts["QQ parts after the first"] += 1
            self._latest[group]["text"] += f"\n{words}"
            if words.endswith(NO_MODEL):  # Only its last part shows that a long preview is the answer.
                self._latest[group]["kind"] = "answer"
            return
        del self._refusals[group, words, quoted]
        earlier = self.replies[str(quoted)]
        kind = kind_of(words, not earlier and not _PREVIEW.match(words), item["mentions"])
        self._latest[group] = {**item, "reply_to": str(quoted), "kind": kind}
        earlier.append(self._latest[group])
        self._note_repeat(self._latest[group])

    def _note_repeat(self, item):
        shown = self._shown[self.history[int(item["reply_to"])]["user_id"]]
        if (key := (item["kind"], item["reply_to"], item["text"])) in shown:
            self.repeats.append(f"{item['reply_to']} got this twice: {item['text'][:100]}")
        shown.add(key)
        if item["kind"] == "answer":  # An amendment, or a choice on a draft in doubt, brings the draft again.
            shown -= {each for each in shown if each[0] == "request"}
        elif item["text"].startswith(_HANDED_BACK):  # The next confirmation may have to wait too.
            shown -= {each for each in shown if "GitHub is down" in each[2]}

    def _quote_left_off(self, group, words):
        """After two errors a reply comes without its quote."""
        for key, count in self._refusals.items():
            if key[:2] == (group, words) and key[2] and count >= 2:
                return key[2]
        return None


def _mentions(message):
    return [str(part["data"]["qq"]) for part in message["message"] if part["type"] == "at"]
