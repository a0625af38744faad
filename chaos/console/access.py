"""The one gate in front of every route, and signing in and out.

A form that is sent after its session has ended travels through the sign-in page in hidden fields, and Chaos stores none
of it. It then arrives with its old CSRF token, so it does nothing but come back for the person to send again.
"""

import logging
import re
import sqlite3

from aiohttp import web
from aiohttp.typedefs import Handler

from chaos.console.forms import field, fields
from chaos.console.pages import Pages, redirect
from chaos.console.sessions import same
from chaos.domain.errors import ChaosError, Refusal
from chaos.store.locks import LockedError

log = logging.getLogger(__name__)

PUBLIC = ("/healthz", "/login", "/console.css")

_OWN_PAGE = re.compile(
    r"(?a)/(?:(?:needs|questions|problems|runs|requests|memory|quality|try|chats)(?:/[\w-]+)*)?(?:\?[!-~]*)?"
)
POLICY = (
    "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)
_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Content-Security-Policy", POLICY)


class Access:
    def __init__(self, pages: Pages) -> None:
        self._pages = pages
        self._sessions = pages.sessions

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/login", self._form), web.post("/login", self._sign_in), web.post("/logout", self._sign_out)]

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        return await self._refusal(request) or await handler(request)

    @web.middleware
    async def explain_errors(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            return await handler(request)
        except web.HTTPClientError as error:
            return self._error(request, error.status)
        except ChaosError as error:
            return self._error(request, 400, error)
        except LockedError as error:
            return self._error(request, 503, Refusal(str(error), "locked"))
        except (sqlite3.Error, OSError) as error:
            log.exception("the console cannot use the store")
            return self._error(request, 503, str(error))

    async def _refusal(self, request: web.Request) -> web.Response | None:
        if request.path in PUBLIC:
            return None
        await self._sessions.check_bearer(request)
        if (session := self._sessions.of(request)) is None:
            return await self._login(request, 401, request.raw_path)
        # A browser never adds a Bearer header by itself, so another site cannot borrow one.
        if request.method in ("GET", "HEAD") or session is self._sessions.bearer:
            return None
        if same(csrf := await field(request, "csrf"), session.csrf):
            return None
        if not (self._sessions.has_issued(csrf) and _OWN_PAGE.fullmatch(request.raw_path)):
            return self._error(request, 403)
        return self._pages.render(request, "resend", 403, action=request.raw_path, kept=await _kept(request))

    def _error(self, request: web.Request, status: int, detail: ChaosError | str = "") -> web.Response:
        return self._pages.render(
            request, "error", status, code=status, error=detail, is_explained=isinstance(detail, Refusal)
        )

    async def _login(self, request: web.Request, status: int, target: str, refused: bool = False) -> web.Response:
        kept = await _kept(request) if _own(target) == target else []
        response = self._pages.render(request, "login", status, next=_own(target), refused=refused, kept=kept)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    async def _form(self, request: web.Request) -> web.Response:
        return await self._login(request, 200, "/")

    async def _sign_in(self, request: web.Request) -> web.Response:
        target = await field(request, "next")
        if not await self._sessions.guard.accepts(request, await field(request, "token")):
            log.warning("a sign-in to the console was refused", extra={"peer": request.remote})
            return await self._login(request, 401, target, refused=True)
        self._sessions.begin(request, response := redirect(_own(target)))
        if await field(request, "csrf"):
            response.set_status(307)  # The browser posts the same fields there.
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        self._sessions.end(request, response := redirect("/login"))
        return response


async def _kept(request: web.Request) -> list[tuple[str, str]]:
    return [(name, value) for name, value in await fields(request) if name not in ("token", "next", "once")]


def _own(path: str) -> str:
    return path if _OWN_PAGE.fullmatch(path) else "/"
