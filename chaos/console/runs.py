"""The list of runs, and why one gave its answer."""

import asyncio
from dataclasses import asdict
from typing import get_args

from aiohttp import web

from chaos.console.dependencies import Dependencies
from chaos.console.forms import field, position, query
from chaos.console.pages import Pages, redirect
from chaos.console.questions import answer_form
from chaos.domain.evidence import Intent
from chaos.knowledge.memory.ids import id_of
from chaos.store.chats import Chats
from chaos.store.deliveries import Deliveries
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.marks import Marks
from chaos.store.messages import COMMAND
from chaos.store.outcomes import TESTS
from chaos.store.runs import NEWEST, Filter, Runs
from chaos.store.shadow import ShadowTable

GROUPS_LISTED = 100
LONGEST_NAME = 60


class RunPages:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages
        self._runs = Runs(deps.database)
        self._chats = Chats(deps.database)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/runs", self._list),
            web.get("/runs/{seq:[0-9]{1,18}}", self._show),
            web.post("/chats/{key:[a-z0-9_]+-group-[0-9a-f]+}", self._rename),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        before = position(request, "before", NEWEST)
        given = {name: query(request, name) for name in ("intent", "chat", "sender", "outcome")}
        wanted = Filter(query(request, "q"), **given)

        def read() -> dict[str, object]:
            page = self._runs.page(wanted, before)
            chats = list(dict.fromkeys(filter(None, [wanted.chat, *self._chats.groups(GROUPS_LISTED)])))
            labels = self._chats.labels([*chats, *(record.message.chat for record in page.items)])
            return {"page": page, "chats": chats, "labels": labels}

        values = await asyncio.to_thread(read) | {"wanted": wanted, "is_filtered": any(asdict(wanted).values())}
        choices = {"intents": (*get_args(Intent), COMMAND), "outcomes": list(TESTS)}
        return self._pages.render(request, "runs", 200, is_first=before == NEWEST, **values, **choices)

    async def _show(self, request: web.Request) -> web.Response:
        seq, database = int(request.match_info["seq"]), self._deps.database

        def read() -> dict[str, object]:
            if (record := self._runs.get(seq)) is None:
                raise web.HTTPNotFound
            numbers = record.run.evidence.get("issues", []) if record.run else []
            return {
                "record": record,
                "copies": self._runs.copies(seq),
                "requests": Ledger(database).sound(self._runs.requests_of(seq)),
                "sends": Deliveries(database).replying_to(record.message),
                "issues": {number: IssueTable(database).get(number) for number in numbers},
                "labels": self._chats.labels([record.message.chat]),
                "mark": Marks(database).of(seq),
                "replies": ShadowTable(database).replies(seq),
                "form": answer_form(self._deps, seq),
            }

        return self._pages.render(request, "run", 200, id_of=id_of, **await asyncio.to_thread(read))

    async def _rename(self, request: web.Request) -> web.Response:
        key, name = request.match_info["key"], " ".join((await field(request, "name")).split())
        await asyncio.to_thread(self._chats.rename, key, name[:LONGEST_NAME])
        return redirect(f"/runs?chat={key}&done=renamed")
