"""When GitHub may next be called."""

import threading
import time

from chaos.services.github.errors import GitHubError

WRITE_SPACING = 1.0
SHORT_WAIT = 30.0


class Pace:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._limit_ends = 0.0
        self._next_write = 0.0
        self._scarce_until = 0.0

    def limited(self, seconds: float) -> None:
        with self._lock:
            self._limit_ends = max(self._limit_ends, time.monotonic() + seconds)

    def check(self) -> None:
        """GitHub may ban a client that keeps calling through a rate limit."""
        if (left := self._limit_ends - time.monotonic()) > 0:
            raise GitHubError("rate_limit", f"GitHub's rate limit ends in {left:.0f} s.")

    def scarce(self, seconds: float) -> None:
        self._scarce_until = time.monotonic() + seconds

    def check_spare(self) -> None:
        """Background reading stops short of the limit, so that an issue can still be filed or looked up."""
        if (left := self._scarce_until - time.monotonic()) > 0:
            raise GitHubError("rate_limit", f"GitHub's rate limit is nearly used up, and is renewed in {left:.0f} s.")

    def wait_out_limit(self) -> None:
        if 0 < (left := self._limit_ends - time.monotonic()) <= SHORT_WAIT:
            time.sleep(left)
        self.check()

    def wait_for_turn(self) -> None:
        with self._lock:
            now = time.monotonic()
            wait = max(self._next_write - now, 0)
            if wait > SHORT_WAIT:
                raise GitHubError("rate_limit", "Too many writes to GitHub are waiting.")
            self._next_write = now + wait + WRITE_SPACING
        time.sleep(wait)
        self.check()

    def wrote(self) -> None:
        with self._lock:
            self._next_write = max(self._next_write, time.monotonic() + WRITE_SPACING)
