"""Check the token of a port, and slow down whoever guesses.

After a wrong token, the next check waits for a second. A right token waits too, or a quick answer would give it away.
All strangers wait in one queue, so more connections or more addresses bring no more guesses. A client that has shown
the token has a queue of its own, and so has its connection, which keeps both out of the strangers' queue.
"""

import asyncio
import hashlib
import hmac
import time
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

from aiohttp import web

PAUSE_SECONDS = 1.0
PATIENCE_SECONDS = 5.0
"""A request that gets no turn in this time is refused with 429, and its token is not looked at."""
REMEMBERED = 1000


def bearer_token(request: web.Request) -> str:
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    return given if scheme.lower() == "bearer" else ""


@dataclass
class _Queue:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    opens_at: float = 0.0


class TokenGuard:
    def __init__(self, token: str) -> None:
        self._right = _digest(token)
        self._wrong: deque[bytes] = deque(maxlen=REMEMBERED)
        self._strangers = _Queue()
        self._clients: OrderedDict[tuple[str | None, ...], _Queue] = OrderedDict()
        self._connections: WeakKeyDictionary[asyncio.Transport, _Queue] = WeakKeyDictionary()

    async def accepts(self, request: web.Request, token: str) -> bool:
        """Raises `HTTPTooManyRequests` when too many guesses are ahead of this request."""
        given, connection = _digest(token.strip()), request.transport
        # Repeating a wrong token is no new guess, so a client that still has the old token delays nobody.
        if connection is None or not token.strip() or given in self._wrong:
            return False
        # Behind a proxy, only headers tell clients apart. Forging them gains one more queue, which is as slow.
        client = request.remote, request.headers.get("X-Forwarded-For"), request.headers.get("User-Agent")
        if not await self._check(self._connections.get(connection) or self._clients.get(client), given):
            return False
        self._connections.setdefault(connection, _Queue())
        self._clients.setdefault(client, _Queue())
        self._clients.move_to_end(client)
        if len(self._clients) > REMEMBERED:
            self._clients.popitem(last=False)
        return True

    async def _check(self, own_queue: _Queue | None, given: bytes) -> bool:
        queue = own_queue or self._strangers
        try:
            async with asyncio.timeout(PATIENCE_SECONDS), queue.turn:
                if (wait := queue.opens_at - time.monotonic()) > 0:
                    await asyncio.sleep(wait)
                if not (is_right := hmac.compare_digest(given, self._right)):
                    queue.opens_at = time.monotonic() + PAUSE_SECONDS
                    self._wrong.append(given)
                return is_right
        except TimeoutError:
            why = "Too many wrong tokens have been tried. Try again later."
            raise web.HTTPTooManyRequests(reason=why, headers={"Retry-After": f"{PATIENCE_SECONDS:.0f}"}) from None


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="surrogatepass")).digest()
