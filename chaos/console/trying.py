"""A chat box. A message goes the way of `chaos once`: it is triaged and kept, and nothing is sent or offered."""

import asyncio
import secrets
from dataclasses import replace

from aiohttp import web

from chaos.console.forms import field
from chaos.console.pages import Pages, redirect
from chaos.console.parts import Parts
from chaos.console.sessions import Session
from chaos.domain.errors import ChaosError
from chaos.domain.messages import Message
from chaos.platforms.terminal import typed
from chaos.store.runs import Runs


class Trying:
    def __init__(self, parts: Parts, pages: Pages) -> None:
        self._parts = parts
        self._pages = pages
        self._runs = Runs(parts.database)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/try", self._show), web.post("/try", self._send), web.post("/try/new", self._start_over)]

    async def _show(self, request: web.Request, text: str = "", error: str = "") -> web.Response:
        session = self._session(request)
        page = await asyncio.to_thread(self._runs.page, conversation=_message(session, "").conversation)
        values = {"turns": page.items[::-1], "draft": session.draft, "text": text, "error": error or self._parts.fault}
        return self._pages.render(request, "try", 400 if error else 200, **values)

    async def _send(self, request: web.Request) -> web.Response:
        session, text = self._session(request), await field(request, "text")
        if self._parts.conversations is None:
            return await self._show(request, text, self._parts.fault)
        try:
            verdict = await self._parts.conversations.answer(_message(session, text))
        except ChaosError as error:
            return await self._show(request, text, str(error))
        session.draft = await asyncio.to_thread(self._parts.draft_of, verdict)
        return redirect("/try#latest")

    async def _start_over(self, request: web.Request) -> web.Response:
        session = self._session(request)
        session.thread, session.draft = secrets.token_hex(), None
        return redirect("/try")

    def _session(self, request: web.Request) -> Session:
        if session := self._pages.sessions.of(request):
            return session
        raise web.HTTPUnauthorized


def _message(session: Session, text: str) -> Message:
    return replace(typed(text, "console"), thread=session.thread)
