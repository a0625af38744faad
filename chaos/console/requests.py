"""Requests, their histories, and a maintainer's word on one in doubt."""

import asyncio

from aiohttp import web

from chaos.console.forms import field, number, position, query
from chaos.console.pages import Pages, redirect
from chaos.console.parts import Parts
from chaos.domain.errors import ChaosError
from chaos.domain.requests import Request, State
from chaos.store.ledger import Ledger
from chaos.store.runs import NEWEST, Runs


class RequestPages:
    def __init__(self, parts: Parts, pages: Pages) -> None:
        self._pages = pages
        self._filing = parts.filing
        self._ledger = Ledger(parts.database)
        self._runs = Runs(parts.database)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/requests", self._list),
            web.get("/requests/{id}", self._show),
            web.post("/requests/{id}", self._resolve),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        before, state = position(request, "before", NEWEST), query(request, "state")

        def read() -> dict[str, object]:
            page, counts = self._runs.request_ids(before, state), self._runs.request_states()
            sound = {each.id: each for each in self._ledger.sound(page.items)}
            return {"page": page, "sound": sound, "counts": {name: counts[name] for name in State if name in counts}}

        values = await asyncio.to_thread(read)
        return self._pages.render(request, "requests", 200, is_first=before == NEWEST, state=state, **values)

    async def _show(self, request: web.Request, error: str = "") -> web.Response:
        found = await self._named(request)
        history = await asyncio.to_thread(self._ledger.history, found.id)
        status = 400 if error else 200
        return self._pages.render(request, "request", status, request=found, history=history, error=error)

    async def _resolve(self, request: web.Request) -> web.Response:
        found, issue = await self._named(request), (await field(request, "issue")).strip().removeprefix("#")
        try:
            if bool(issue) == bool(await field(request, "abandon")):
                raise ChaosError("Either give the issue's number, or give the request up.")
            await self._filing.resolve(found, number(issue) if issue else None, "console")
        except ChaosError as error:
            return await self._show(request, str(error))
        return redirect(f"/requests/{found.id}?done=resolved")

    async def _named(self, request: web.Request) -> Request:
        if found := await asyncio.to_thread(self._ledger.get, request.match_info["id"]):
            return found
        raise web.HTTPNotFound
