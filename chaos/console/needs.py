"""One list of all that waits for a person, the most urgent kind first."""

import asyncio
import shlex
from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import get_args

from aiohttp import web

from chaos.console.dependencies import Dependencies
from chaos.console.forms import field, number, position, query, ticked
from chaos.console.pages import Pages, redirect
from chaos.domain.errors import Refusal
from chaos.domain.messages import Chat
from chaos.domain.text import well_formed
from chaos.knowledge.importers.losses import accepting_command
from chaos.knowledge.importers.records import Records
from chaos.knowledge.memory.copies import all_corrections
from chaos.knowledge.memory.corrections import Correction
from chaos.knowledge.memory.hits import titled
from chaos.knowledge.memory.ids import id_of
from chaos.store.activity import Activity
from chaos.store.approvals import Decided
from chaos.store.chats import Chats
from chaos.store.deliveries import Deliveries
from chaos.store.ledger import Ledger
from chaos.store.needs import Need, Needs
from chaos.store.outages import Outages
from chaos.store.reports import Reports
from chaos.store.runs import PAGE, Runs

KINDS = (
    *("withheld", "doubt", "github", "chat", "file", "held", "conflict"),
    *("sends", "set_aside", "corrections", "answers", "broken", "approval"),
)
CLOSABLE = "github", "sends", "set_aside", "corrections", "answers"
"""The others end only by a decision on their own page."""


@dataclass(frozen=True)
class Line:
    need: Need
    text: str
    href: str
    chat: Chat | str = ""
    detail: str = ""
    wordings: tuple[str, ...] = ()
    correction: Correction | None = None


class Worklist:
    """Its methods block."""

    def __init__(self, deps: Dependencies) -> None:
        self._db = deps.database
        self._listing = deps.listing
        self._imports = Records(deps.memory.home)
        self._access = deps.access

    def all(self) -> list[Need | Line]:
        """A stored need is only a key until `line` reads its words, which one page needs and a count does not."""
        items: list[Need | Line] = [*Needs(self._db).all()]
        for call, outage in Outages(self._db).of("github").items():
            if outage:
                items.append(Line(Need("github", call, outage.since), outage.cause, "", detail=outage.detail))
        items += [Line(Need("chat", chat.address, chat.since), chat.address, "") for chat in self._access.waiting()]
        for path in map(well_formed, self._imports.waiting()):
            command = f"chaos import --allow-contacts {shlex.quote(path)}"
            items.append(Line(Need("file", "", 0), path, "", detail=command))
        for source in self._imports.followed():
            if source.is_held and (origin := well_formed(source.origin)):
                items.append(Line(Need("held", "", source.read_at), origin, "", detail=accepting_command(origin)))
        for key, (copy, correction) in all_corrections(self._listing.home.memory).items():
            if correction.state == "waits":
                title = titled(copy.name.rpartition("-")[0], correction.target.headings)
                href = f"/memory/{id_of(f'shared/{copy.served.name}')}" if copy.served.exists() else ""
                items.append(Line(Need("conflict", key, 0), title, href, correction=correction))
        items += [Line(Need("broken", "", 0), file.path, "/memory") for file in self._listing.broken()]
        for item in self._listing.entries():  # What the terminal or Try it taught stays there, and waits for nobody.
            if item.entry.trust == "unverified" and not (item.chat or "").startswith("terminal-"):
                text = item.entry.title or item.entry.text
                items.append(Line(Need("approval", item.id, 0), text, f"/memory/{item.id}", item.chat or ""))
        return sorted(items, key=lambda item: (KINDS.index(_need(item).kind), -_need(item).count, -_need(item).at))

    def line(self, need: Need | Line) -> Line:
        if isinstance(need, Line):
            return need
        if need.kind in ("withheld", "doubt"):
            request, href = Ledger(self._db).if_sound(need.key), f"/requests/{need.key}"
            return Line(need, request.draft.title, href, request.origin.chat) if request else Line(need, need.key, href)
        key = int(need.key)
        if need.kind == "sends" and (send := Deliveries(self._db).at(key)):
            chat = send.item.to.chat
            href = f"/runs?chat={chat.key}&outcome=undelivered" if send.item.to.message_id else ""
            return Line(need, send.item.text, href, chat)
        href = f"/questions/{key}" if need.kind == "answers" else f"/runs/{key}"
        # A tick closes every question of the line, so their other wordings are shown too.
        asked = Reports(self._db).question(key)
        others = Reports(self._db).of_problem(asked.problem) if asked and need.questions else []
        wordings = tuple(dict.fromkeys(each.text for each in others if asked and each.text not in ("", asked.text)))
        if record := Runs(self._db).get(key):
            return Line(need, record.message.material, href, record.message.chat, wordings=wordings)
        return Line(need, asked.text if asked else "", href, wordings=wordings)


def counted(items: list[Need | Line]) -> Counter[str]:
    return Counter(_need(item).kind for item in items)


def _need(item: Need | Line) -> Need:
    return item.need if isinstance(item, Line) else item


class NeedPages:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages
        self._worklist = Worklist(deps)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/needs", self._list), web.post("/needs", self._close), web.post("/needs/chats", self._decide)]

    async def _list(self, request: web.Request, error: Refusal | str = "") -> web.Response:
        kind, page = query(request, "kind"), position(request, "page", 1)

        def read() -> dict[str, object]:
            items = self._worklist.all()
            wanted = [item for item in items if kind in ("", _need(item).kind)]
            lines = list(map(self._worklist.line, wanted[(page - 1) * PAGE : page * PAGE]))
            labels = Chats(self._deps.database).labels(line.chat for line in lines if line.chat)
            return {"lines": lines, "labels": labels, "counts": counted(items), "has_more": len(wanted) > page * PAGE}

        values = await asyncio.to_thread(read) | {"kind": kind, "page": page, "closable": CLOSABLE, "error": error}
        values["is_used"] = await asyncio.to_thread(Activity(self._deps.database).has_heard_anyone)
        return self._pages.render(request, "needs", 400 if error else 200, **values)

    async def _decide(self, request: web.Request) -> web.Response:
        pressed = [state for state in get_args(Decided) if await field(request, state)]
        state: Decided = pressed[0] if pressed else "ignored"
        approvals, address = self._deps.access.approvals, await field(request, state)
        if (before := approvals.state(address)) is None:
            raise web.HTTPNotFound
        await self._deps.commit(partial(approvals.decide, address, state))
        return redirect(f"/{'quality' if 'shadow' in (before, state) else 'needs'}?done=chat_{state}")

    async def _close(self, request: web.Request) -> web.Response:
        if not (items := await ticked(request, "item")):
            return await self._list(request, Refusal("Nothing is ticked.", "nothing_ticked"))
        database = self._deps.database
        for kind, _, key in (item.partition(":") for item in items):
            if kind == "github":
                await asyncio.to_thread(Outages(database).forget, "github", key)
            elif kind == "sends":
                await asyncio.to_thread(Needs(database).close_sends, number(key))
            elif kind == "set_aside":
                await asyncio.to_thread(Needs(database).close_set_aside, number(key))
            elif kind in CLOSABLE:
                await self._deps.commit(partial(self._deps.questions.dismiss, list(map(number, key.split(",")))))
        return redirect(str(request.rel_url.update_query(done="closed", page=1)))
