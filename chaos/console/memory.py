"""Search memory, and approve, edit or forget an entry."""

import asyncio
from typing import NamedTuple

from aiohttp import web

from chaos.console.forms import field, position, query
from chaos.console.pages import Pages, redirect
from chaos.console.parts import Parts
from chaos.domain.errors import ChaosError
from chaos.knowledge.memory.curation import Curation, id_of
from chaos.store.runs import PAGE


class Line(NamedTuple):
    id: str
    title: str
    text: str
    source: str
    trust: str
    is_shared: bool


class MemoryPages:
    def __init__(self, parts: Parts, pages: Pages) -> None:
        self._pages = pages
        self._memory = parts.memory
        self._listing = parts.listing
        self._curation = Curation(parts.memory)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/memory", self._list),
            web.get("/memory/{id}", self._show),
            web.post("/memory/{id}", self._edit),
            web.post("/memory/{id}/approve", self._approve),
            web.post("/memory/{id}/forget", self._forget),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        words, trust, page = query(request, "q"), query(request, "trust"), position(request, "page", 1)
        found = await asyncio.to_thread(lambda: self._search(words) if words else self._entries())
        lines = [line for line in found if trust in ("", line.trust)]
        shown, has_more = lines[(page - 1) * PAGE : page * PAGE], len(lines) > page * PAGE
        return self._pages.render(request, "memory", lines=shown, page=page, has_more=has_more, q=words, trust=trust)

    def _entries(self) -> list[Line]:
        items = self._listing.entries()
        return [Line(name, e.title, e.text, e.source, e.trust, chat is None) for name, e, chat in items]

    def _search(self, words: str) -> list[Line]:
        hits = self._memory.search_everywhere(words, PAGE)
        return [Line(id_of(h.path), h.title, h.text, h.source, h.trust, h.path.startswith("shared/")) for h in hits]

    async def _show(self, request: web.Request) -> web.Response:
        try:
            item = await asyncio.to_thread(self._curation.get, request.match_info["id"])
        except ChaosError as error:
            return self._pages.render(request, "error", 404, code=404, error=str(error))
        return self._pages.render(request, "entry", item=item, title=item.entry.title, text=item.entry.text)

    async def _edit(self, request: web.Request) -> web.Response:
        title, text = await field(request, "title"), await field(request, "text")
        item = await asyncio.to_thread(self._curation.get, request.match_info["id"])
        try:
            await asyncio.to_thread(self._curation.edit, item.id, title, text)
        except ChaosError as error:
            return self._pages.render(request, "entry", 400, item=item, title=title, text=text, error=str(error))
        return redirect(f"/memory/{item.id}?done=saved")

    async def _approve(self, request: web.Request) -> web.Response:
        item = await asyncio.to_thread(self._curation.approve, request.match_info["id"])
        return redirect(f"/memory/{item.id}?done=approved")

    async def _forget(self, request: web.Request) -> web.Response:
        await asyncio.to_thread(self._curation.forget, request.match_info["id"])
        return redirect("/memory?done=forgotten")
