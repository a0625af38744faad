"""The list of runs, and why one gave its answer."""

import asyncio
from typing import get_args

from aiohttp import web

from chaos.console.forms import position, query
from chaos.console.pages import Pages
from chaos.console.parts import Parts
from chaos.domain.verdict import Intent
from chaos.knowledge.memory.curation import id_of
from chaos.store.issues import IssueTable
from chaos.store.messages import COMMAND
from chaos.store.runs import NEWEST, Runs


class RunPages:
    def __init__(self, parts: Parts, pages: Pages) -> None:
        self._pages = pages
        self._runs = Runs(parts.database)
        self._issues = IssueTable(parts.database)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/runs", self._list), web.get("/runs/{seq:[0-9]{1,18}}", self._show)]

    async def _list(self, request: web.Request) -> web.Response:
        before, words, intent = position(request, "before", NEWEST), query(request, "q"), query(request, "intent")
        page = await asyncio.to_thread(self._runs.page, before, words, intent)
        intents = *get_args(Intent), COMMAND
        return self._pages.render(
            request, "runs", page=page, is_first=before == NEWEST, q=words, intent=intent, intents=intents
        )

    async def _show(self, request: web.Request) -> web.Response:
        record = await asyncio.to_thread(self._runs.get, int(request.match_info["seq"]))
        if record is None:
            raise web.HTTPNotFound
        numbers = record.run.evidence.get("issues", []) if record.run else []
        issues = await asyncio.to_thread(lambda: {number: self._issues.get(number) for number in numbers})
        return self._pages.render(request, "run", record=record, issues=issues, id_of=id_of)
