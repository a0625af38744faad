"""A bad day's faults. Each lasts for a stretch, and they are dealt from a shuffled deck so that none is left out."""

import resource
import sqlite3
import threading
from contextlib import closing, suppress

from tests.campaign.faults import DATABASE_LOCKED, DISK_FULL, GITHUB_DOWN, GITHUB_HANGS, MODEL_HANGS
from tests.campaign.record import Stale

CLOCK_BACK, QQ_AWAY, SIGTERM = "the clock set back", "QQ away for ten days", "SIGTERM"
DECK = MODEL_HANGS, GITHUB_DOWN, GITHUB_HANGS, DISK_FULL, DATABASE_LOCKED, CLOCK_BACK, QQ_AWAY, SIGTERM
LONG_LOCK_SECONDS = 12
"""Longer than Chaos waits for a lock."""
MODEL_TIMEOUT_SECONDS = 3

_UNSENT_ON_FEISHU = "SELECT 1 FROM outbox WHERE channel = 'feishu' AND state IN ('waiting', 'leased')"
_WAITING_REPLIES = (
    "SELECT id, json_extract(item, '$.kind') AS kind, json_extract(item, '$.text') FROM outbox"
    " WHERE state = 'waiting' AND json_extract(item, '$.to.message_id') = ? AND kind != 'notice'"
)


class Episodes:
    def __init__(self, fate, lives, random):
        self.fate, self.lives, self.random = fate, lives, random
        self._deck, self._threads = [], []
        self._life_is_over = threading.Event()

    def deal(self, rate):
        """One life's episodes, `rate` of them on average."""
        hand = []
        for _ in range(int(rate) + (self.random.random() < rate % 1)):
            self._deck = self._deck or self.random.sample(DECK, len(DECK))
            hand.append(self._deck.pop())
        return list(dict.fromkeys(hand))

    def begin(self, name):
        """Begin an episode in a life that is ready. Returns how much longer that life should last, to meet it."""
        self.fate.counts[f"episodes of {name}"] += 1
        if name in (DISK_FULL, DATABASE_LOCKED):
            return self._impair_store(name)
        if name in (MODEL_HANGS, GITHUB_DOWN, GITHUB_HANGS, CLOCK_BACK):
            self.fate.begin(name, self.random.uniform(4, 15))
        if name == CLOCK_BACK:
            self.lives.set_clock(hours_behind=1)
        return {MODEL_HANGS: MODEL_TIMEOUT_SECONDS, QQ_AWAY: 1.5}.get(name, 0)

    def end_life(self):
        self._life_is_over.set()
        while self._threads:
            self._threads.pop().join()
        self._life_is_over.clear()
        # An hour's leap forward would rightly stop Chaos from repeating a send to Feishu that is in doubt.
        if self.lives.hours_behind and not self.fate.is_on(CLOCK_BACK) and not self.lives.rows(_UNSENT_ON_FEISHU):
            self.lives.set_clock(hours_behind=0)

    def age_replies(self, person, message):
        """If a message's answer waits for QQ, make it and its draft ten days old. News must still arrive."""
        waiting = self.lives.rows(_WAITING_REPLIES, message)
        for item, kind, text in waiting if any(kind == "answer" for _, kind, _ in waiting) else ():
            self.lives.rows("UPDATE outbox SET created_at = created_at - 10 * 86400 WHERE id = ?", item)
            yield Stale(item, message, kind, person, text)

    def _impair_store(self, name):
        """Some lives end in the middle of it, and the others see the store come back."""
        is_long = name == DATABASE_LOCKED and self.random.random() < 0.15
        seconds = LONG_LOCK_SECONDS if is_long else self.random.uniform(0.3, 1.5)
        self.fate.begin(name, 3600)
        self._threads.append(threading.Thread(target=self._hold, args=(name, seconds)))
        self._threads[-1].start()
        return seconds + self.random.uniform(-0.3, 1)

    def _hold(self, name, seconds):
        try:
            self._fill_disk(seconds) if name == DISK_FULL else self._lock_database(seconds)
        finally:
            self.fate.end(name)

    def _fill_disk(self, seconds):
        """With a file size limit of one byte, no write of `listen` succeeds, not even to its log."""
        pid, unlimited = self.lives.process.pid, resource.RLIM_INFINITY
        with suppress(ProcessLookupError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (1, unlimited))
            if not self._life_is_over.wait(seconds):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (unlimited, unlimited))

    def _lock_database(self, seconds):
        with closing(sqlite3.connect(self.lives.chaos.home.database, timeout=30, isolation_level=None)) as writer:
            writer.execute("BEGIN IMMEDIATE")
            self._life_is_over.wait(seconds)
