"""Who is signed in. Sessions live in memory, so a cookie says nothing about the token and a restart ends them all."""

import hashlib
import hmac
import secrets
import time
from dataclasses import dataclass, field

from aiohttp import web

from chaos.platforms.token_guard import TokenGuard, bearer_token

LIFE_SECONDS = 7 * 24 * 3600
_HAS_TOKEN = web.RequestKey("has_token", bool)


def same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


@dataclass
class Session:
    csrf: str
    started: float = field(default_factory=time.time)
    thread: str = field(default_factory=secrets.token_hex)
    """Names its conversation in "Try it"."""

    @property
    def is_live(self) -> bool:
        return time.time() - self.started < LIFE_SECONDS


class Sessions:
    def __init__(self, token: str, port: int) -> None:
        self.guard = TokenGuard(token)
        # Browsers share a host's cookies among its ports, and two consoles may run side by side.
        self._cookie = f"chaos_session_{port}"
        self._open: dict[str, Session] = {}
        # The key outlives a restart. Deriving it is slow, so that a saved page is of little use in guessing the token.
        self._key = hashlib.scrypt(token.encode(errors="replace"), salt=b"chaos forms", n=2**14, r=8, p=1)
        self.bearer = Session(self._signed(secrets.token_urlsafe()))
        """The session of whoever sends the token itself."""

    async def check_bearer(self, request: web.Request) -> None:
        """Until this has run, `of` ignores a Bearer token, so no page can tell a guesser whether it is right."""
        request[_HAS_TOKEN] = await self.guard.accepts(request, bearer_token(request))

    def of(self, request: web.Request) -> Session | None:
        if bearer_token(request):
            return self.bearer if request.get(_HAS_TOKEN) else None
        session = self._open.get(request.cookies.get(self._cookie, ""))
        return session if session and session.is_live else None

    def begin(self, request: web.Request, response: web.Response) -> None:
        key, new = secrets.token_urlsafe(), Session(self._signed(secrets.token_urlsafe()))
        self._open = {key: new} | {other: session for other, session in self._open.items() if session.is_live}
        secure = request.headers.get("X-Forwarded-Proto") == "https"
        response.set_cookie(self._cookie, key, max_age=LIFE_SECONDS, httponly=True, samesite="Strict", secure=secure)

    def end(self, request: web.Request, response: web.Response) -> None:
        self._open.pop(request.cookies.get(self._cookie, ""), None)
        response.del_cookie(self._cookie)

    def has_issued(self, csrf: str) -> bool:
        """Whether any session had it. Only someone who is signed in may learn this, since it tests the token."""
        return same(csrf, self._signed(csrf.partition(".")[0]))

    def _signed(self, nonce: str) -> str:
        return f"{nonce}.{hmac.digest(self._key, nonce.encode(), 'sha256').hex()}"
