"""The one gate in front of every route, and signing in and out."""

import logging
import re
import sqlite3

from aiohttp import web
from aiohttp.typedefs import Handler

from chaos.console.forms import field
from chaos.console.pages import Pages, redirect
from chaos.console.sessions import same
from chaos.domain.errors import ChaosError, Refusal
from chaos.store.locks import LockedError

log = logging.getLogger(__name__)

PUBLIC = ("/healthz", "/login", "/console.css")

_OWN_PAGE = re.compile(r"/(?:(?:needs|questions|problems|runs|requests|memory|try)(?:/\w+)*)?(?:\?[!-~]*)?", re.ASCII)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src data:; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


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
            return self._login(request, 401, request.raw_path if request.method == "GET" else "/")
        # A browser never adds a Bearer header by itself, so another site cannot borrow one.
        if request.method in ("GET", "HEAD") or session is self._sessions.bearer:
            return None
        return None if same(await field(request, "csrf"), session.csrf) else self._error(request, 403)

    def _error(self, request: web.Request, status: int, detail: ChaosError | str = "") -> web.Response:
        return self._pages.render(
            request, "error", status, code=status, error=detail, is_explained=isinstance(detail, Refusal)
        )

    def _login(self, request: web.Request, status: int, target: str, refused: bool = False) -> web.Response:
        response = self._pages.render(request, "login", status, next=_own(target), refused=refused)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    async def _form(self, request: web.Request) -> web.Response:
        return self._login(request, 200, "/")

    async def _sign_in(self, request: web.Request) -> web.Response:
        target = await field(request, "next")
        if not await self._sessions.guard.accepts(request, await field(request, "token")):
            log.warning("a sign-in to the console was refused", extra={"peer": request.remote})
            return self._login(request, 401, target, refused=True)
        self._sessions.begin(request, response := redirect(_own(target)))
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        self._sessions.end(request, response := redirect("/login"))
        return response


def _own(path: str) -> str:
    return path if _OWN_PAGE.fullmatch(path) else "/"
