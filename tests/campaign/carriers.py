"""How messages reach Chaos: again and again until they are acknowledged, and now and then once more."""

import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.client import HTTPException

from websockets.exceptions import ConnectionClosed

AGAIN = 0.15


class Plugin:
    """The QQ plugin's side of the bridge. It records an item's id before sending, and never sends a repeat."""

    def __init__(self, service, random, counts):
        self.service, self.random, self.counts = service, random, counts
        self.waiting, self.admitted = [], {}
        self.replies = defaultdict(list)
        self._sent = set()
        self._unacknowledged = []

    def take(self, **message):
        self.waiting.append({**message, "timestamp": time.time()})

    def carry(self):
        with suppress(OSError, HTTPException):
            while self.waiting:
                self._post(self.waiting[0])
                self.waiting.pop(0)
            if self.admitted and self.random.random() < AGAIN:
                self._post(self.random.choice(list(self.admitted.values())[-20:]))
            self._collect()

    def _post(self, message):
        status, answer = self.service.post(**message)
        is_repeat = message["message_id"] in self.admitted
        assert (status, answer.get("status")) in [(202, "duplicate"), (202, "duplicate" if is_repeat else "queued")]
        self.counts["QQ redeliveries"] += answer["status"] == "duplicate"
        self.admitted[message["message_id"]] = message

    def _collect(self):
        for item in self.service.call("GET", "/v1/outbox")[1]["items"]:
            if item["id"] in self._sent:
                self.counts["QQ items offered again"] += 1
            else:
                self._sent.add(item["id"])
                self.replies[item["reply_to"]].append({**item, "turn": len(self._sent)})
            self._unacknowledged.append(item["id"])
        while self._unacknowledged:
            self.service.call("POST", f"/v1/outbox/{self._unacknowledged[0]}/ack", {"status": "sent"})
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
            self._send(self.feishu.deliver, self.random.choice(self.admitted[-20:]))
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
