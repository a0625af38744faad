"""How Chaos is, as far as this process can tell."""

import logging
import sqlite3
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Literal

from chaos.domain.platforms import PLATFORMS
from chaos.platforms.protocol import Hearing, Platform
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.outages import FAILURES_IN_A_ROW, Outage, Outages
from chaos.store.outbox import GIVE_UP_SECONDS

log = logging.getLogger(__name__)

FIRST_POLL_SECONDS = 300
PROBE_SECONDS = 2
LOCK_SECONDS = 0.5


class Health:
    def __init__(self, database: Database, platforms: Mapping[str, Platform | None], models: Sequence[str]) -> None:
        """A platform is None when this process does not run it."""
        self.models = models
        self._db = database
        self._platforms = platforms
        self._started = time.time()
        self._probing = threading.Lock()
        self._probe = float("-inf"), False

    def platforms(self) -> dict[str, Hearing | Literal["unknown"]]:
        """The platforms themselves are asked, because the record of outages stands still while the disk is full."""
        is_late = time.time() - self._started >= FIRST_POLL_SECONDS
        return {
            name: "unknown" if each is None else "down" if each.hearing == "awaited" and is_late else each.hearing
            for name, each in self._platforms.items()
        }

    def sending(self, name: str) -> Outage | None:
        return Outages(self._db).get("delivery", PLATFORMS[name].channel, time.time() - GIVE_UP_SECONDS)

    def is_failing(self) -> bool:
        """It blocks. Sends that failed before the start do not count, or a watchdog would restart Chaos all day."""
        sends = [each for each in map(self.sending, self._platforms) if each and each.latest >= self._started]
        is_mute = any(each.cause == "unconfirmed" or each.failures >= FAILURES_IN_A_ROW for each in sends)
        return is_mute or bool({"down", "offline"} & set(self.platforms().values())) or not self.can_write()

    def can_write(self) -> bool:
        """Commit something. It blocks. Anyone may ask for the health check, so an answer serves for a moment."""
        with self._probing:
            if time.monotonic() - self._probe[0] >= PROBE_SECONDS:
                written = self._write()
                self._probe = time.monotonic(), written
            return self._probe[1]

    def _write(self) -> bool:
        try:
            with self._db.transaction(LOCK_SECONDS):
                Bookmarks(self._db, "health:").put("probed", str(time.time()))
        except sqlite3.Error as error:
            log.error("the store cannot write", extra={"error": error})
            return False
        return True
