"""Try it: a real conversation, in a chat that can publish nothing."""

import asyncio
import secrets

from aiohttp import web

from chaos.console.dependencies import Dependencies
from chaos.console.forms import field
from chaos.console.pages import Pages, redirect
from chaos.console.sessions import Session
from chaos.domain.errors import ChaosError
from chaos.domain.messages import Message
from chaos.domain.outgoing import Outgoing
from chaos.platforms.terminal import tried
from chaos.store.deliveries import Deliveries
from chaos.store.runs import Filter, Record, Runs
from chaos.workflows.inbox.local_chat import take_turn


class Trying:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages
        self._runs = Runs(deps.database)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/try", self._show), web.post("/try", self._send), web.post("/try/new", self._start_over)]

    async def _show(self, request: web.Request, text: str = "", error: ChaosError | str = "") -> web.Response:
        turns = await asyncio.to_thread(self._turns, _message(self._session(request), ""))
        values = {"turns": turns, "text": text, "error": error or self._deps.fault}
        return self._pages.render(request, "try", 400 if error else 200, **values)

    def _turns(self, message: Message) -> list[tuple[Record, list[Outgoing]]]:
        """Each message, with all that was said before the next. A draft replies to the message that began it."""
        records = self._runs.page(Filter(conversation=message.conversation)).items[::-1]
        if not records:
            return []
        said = Deliveries(self._deps.database).since(message, records[0].received_at)
        ends = [*(record.received_at for record in records[1:]), float("inf")]
        return [
            (record, [item for at, item in said if record.received_at <= at < end])
            for record, end in zip(records, ends, strict=True)
        ]

    async def _send(self, request: web.Request) -> web.Response:
        session, text = self._session(request), await field(request, "text")
        if self._deps.conversations is None:
            return await self._show(request, text, self._deps.fault)
        try:
            await take_turn(self._deps.conversations, _message(session, text))
        except ChaosError as error:
            return await self._show(request, text, error)
        return redirect("/try#latest")

    async def _start_over(self, request: web.Request) -> web.Response:
        session = self._session(request)
        session.thread = secrets.token_hex()
        return redirect("/try")

    def _session(self, request: web.Request) -> Session:
        if session := self._pages.sessions.of(request):
            return session
        raise web.HTTPUnauthorized


def _message(session: Session, text: str) -> Message:
    return tried(text, "console", session.thread)
