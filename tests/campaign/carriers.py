"""How messages reach Chaos: again and again until they are acknowledged, and now and then once more."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.client import HTTPException

from websockets.exceptions import ConnectionClosed

from tests.campaign.faults import DATABASE_LOCKED, DISK_FULL

AGAIN = 0.15


class Plugin:
    """The QQ plugin's side of the bridge. It records an item's id before sending, and never sends a repeat."""

    name = "QQ"
    aims = ()
    keeps_history = False

    def __init__(self, service, random, fate, troubles):
        self.service, self.random, self.fate, self.troubles = service, random, fate, troubles
        self.counts = fate.counts
        self.waiting, self.admitted = [], {}
        self.replies = defaultdict(list)
        self.sent = set()
        self.is_away = False
        """While it is away, messages still come in but no reply is collected."""
        self._unacknowledged = []

    @property
    def alerts(self):
        return self.replies[""]

    def take(self, **message):
        self.waiting.append({**message, "timestamp": time.time()})

    def carry(self):
        with suppress(OSError, HTTPException):
            while self.waiting:
                self._post(self.waiting[0])
                self.waiting.pop(0)
            if self.admitted and self.random.random() < AGAIN:
                self._post(self.random.choice(list(self.admitted.values())[-20:]))
            if not self.is_away:
                self._collect()

    def collected(self, _stale):
        return sorted(self.sent)

    def _call(self, method, path, body=None):
        """The bridge may refuse only while its store cannot write."""
        excuses = [episode for episode in (DISK_FULL, DATABASE_LOCKED) if self.fate.is_on(episode)]
        status, answer = self.service.call(method, path, body)
        if status in (200, 202):
            return answer
        if status == 503 and excuses:
            self.counts[f"bridge calls refused for {excuses[0]}"] += 1
        else:
            self.troubles.append(f"the bridge answered {method} {path} with {status} {answer}")
        raise HTTPException(status)

    def _post(self, message):
        status = self._call("POST", "/v1/messages", {"sender_name": "reporter", **message})["status"]
        is_again = message["message_id"] in self.admitted
        expected = ("duplicate", "duplicate" if is_again else "queued") if message["mentioned"] else ("overheard",)
        if status not in expected:
            self.troubles.append(f"the bridge took {message['message_id']} as {status}")
        self.counts["QQ redeliveries"] += status == "duplicate"
        self.counts["overheard lines redelivered"] += is_again and not message["mentioned"]
        self.admitted[message["message_id"]] = message

    def _collect(self):
        for item in self._call("GET", "/v1/outbox")["items"]:
            if item["id"] in self.sent:
                self.counts["QQ items offered again"] += 1
            else:
                self.sent.add(item["id"])
                self.replies[item["reply_to"]].append({**item, "turn": len(self.sent)})
            self._unacknowledged.append(item["id"])
        while self._unacknowledged:
            self._call("POST", f"/v1/outbox/{self._unacknowledged[0]}/ack", {"status": "sent"})
            self._unacknowledged.pop(0)


class Events:
    """Feishu's long connection. Each delivery has a thread, since a kill leaves it unanswered."""

    def __init__(self, feishu, random, counts, troubles):
        self.feishu, self.random, self.counts, self.troubles = feishu, random, counts, troubles
        self.waiting, self.admitted = [], []
        self._tried = set()

    def take(self, message):
        self.waiting.append(message)

    def carry(self):
        if not self.feishu.link.connections:
            return
        if self.admitted and self.random.random() < AGAIN:
            self.counts["Feishu redeliveries"] += 1
            self._send(self.feishu.deliver, again := self.random.choice(self.admitted[-20:]))
            self.counts["overheard lines redelivered"] += not again.mentions
        for message in list(self.waiting):
            if (attempt := (message.id, self.feishu.link.connected)) not in self._tried:
                self._tried.add(attempt)
                self._send(self._deliver, message)

    def click(self, card, value):
        self.counts["clicks"] += 1
        self._send(self.feishu.click, card, value)

    def hang_up(self):
        """Feishu gives up on a click that gets no answer."""
        self.feishu.link.drop()
        for card in list(self.feishu.cards.values()):
            card.clicks_in_flight = 0

    def _deliver(self, message):
        if self.feishu.deliver(message).code == 200 and message in self.waiting:
            self.admitted.append(message)
            self.waiting.remove(message)

    def _send(self, call, *arguments):
        def send():
            try:
                with suppress(TimeoutError, ConnectionClosed):
                    if self.feishu.link.connections:
                        call(*arguments)
            except AssertionError as error:
                self.troubles.append(f"a click failed: {error}")

        threading.Thread(target=send, daemon=True).start()
