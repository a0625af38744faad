"""Search memory, and add, approve, edit or forget an entry or one passage of it."""

import asyncio
from collections import deque
from collections.abc import Callable
from functools import partial
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from aiohttp import web

from chaos.console.dependencies import Dependencies
from chaos.console.forms import field, position, query, ticked
from chaos.console.pages import Pages, redirect
from chaos.domain.errors import Refusal
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS
from chaos.knowledge.memory.blocks import table_rows
from chaos.knowledge.memory.catalogue import Catalogue, Item
from chaos.knowledge.memory.copies import all_corrections, copy_of
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.decisions import settle
from chaos.knowledge.memory.finding import find
from chaos.knowledge.memory.ids import PART, digest
from chaos.knowledge.memory.mending import NO_CHAT
from chaos.knowledge.memory.opened import Opened, version_of
from chaos.knowledge.memory.phrasings import phrasings, set_phrasings
from chaos.knowledge.memory.sources import source_in
from chaos.store.chats import Chats
from chaos.store.runs import PAGE

_OVERTAKEN = ("entry_changed", "no_part", "no_entry")
"""The reasons that a second press of a button meets, and a form that was open while someone else acted."""


class Form(NamedTuple):
    """A field that was not sent is None, and stays as it is."""

    title: str | None = None
    text: str | None = None
    version: str = ""
    chat: str = ""
    questions: str | None = None

    @property
    def has_typing(self) -> bool:
        is_sent = self.title is not None or self.text is not None
        return is_sent and version_of(self.title, self.text or "") != self.version


class MemoryPages:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._pages = pages
        self._memory = deps.memory
        self._listing = deps.listing
        self._chats = Chats(deps.database)
        self._curation = Curation(deps.memory)
        self._common = {"source_in": partial(source_in, deps.wording), "no_chat": NO_CHAT}
        self._acting = asyncio.Lock()
        self._done = deque[tuple[str, str]](maxlen=100)
        """The latest forms that took effect, and where each led."""

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/memory", self._list),
            web.get("/memory/new", self._blank),
            web.post("/memory/new", self._add),
            web.get("/memory/{id}", self._show),
            web.post("/memory/{id}", partial(self._act, self._edit)),
            web.post("/memory/{id}/approve", partial(self._act, self._approve)),
            web.post("/memory/{id}/forget", partial(self._act, self._forget)),
            web.post("/memory/{id}/corrections", self._settle),
            web.post("/needs/corrections", self._settle),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        words, trust, page = query(request, "q"), query(request, "trust"), position(request, "page", 1)
        items = await asyncio.to_thread(self._page, words, trust, page)
        broken = await asyncio.to_thread(self._listing.broken) if page == 1 and not words else []
        values = {"items": items[:PAGE], "has_more": len(items) > PAGE, "broken": broken, **self._common}
        values["labels"] = await asyncio.to_thread(self._chats.labels, {item.chat or "" for item in items})
        return self._pages.render(request, "memory", 200, page=page, q=words, trust=trust, **values)

    def _page(self, words: str, trust: str, page: int) -> list[Item]:
        """With one more, if there is one."""
        found = find(self._memory, words, trust) if words else self._listing.entries()
        start = min(page - 1, 10**9) * PAGE
        return list(islice((item for item in found if trust in ("", item.entry.trust)), start, start + PAGE + 1))

    async def _blank(self, request: web.Request) -> web.Response:
        return await self._new(request, Form())

    async def _add(self, request: web.Request) -> web.Response:
        form = await _form(request)
        try:
            entry_id = await asyncio.to_thread(self._curation.add, form.title or "", form.text or "", form.chat or None)
            await asyncio.to_thread(self._saved, entry_id, form)
        except Refusal as refusal:
            return await self._new(request, form, 400, refusal)
        return redirect(f"/memory/{entry_id}?done=saved")

    async def _new(self, request: web.Request, form: Form, status: int = 200, error: object = "") -> web.Response:
        chats = [chat for chat in await asyncio.to_thread(self._memory.scopes) if chat and chat != NO_CHAT]
        labels = await asyncio.to_thread(self._chats.labels, [*chats, form.chat])
        return self._pages.render(request, "new_entry", status, form=form, chats=chats, labels=labels, error=error)

    async def _show(self, request: web.Request) -> web.Response:
        entry_id = request.match_info["id"]
        try:
            opened = await asyncio.to_thread(self._curation.open, entry_id)
        except Refusal as refusal:
            if now := await asyncio.to_thread(self._curation.reopen, entry_id, ""):
                return redirect(f"/memory/{now.item.id}")
            return self._pages.render(request, "error", 404, code=404, error=refusal)
        return await self._entry(request, opened, Form())

    async def _entry(
        self, request: web.Request, opened: Opened, form: Form, status: int = 200, error: object = ""
    ) -> web.Response:
        page = position(request, "page", 1)

        def values() -> dict[str, object]:
            catalogue, contents = Catalogue(self._listing), opened.contents
            twins = [] if opened.part else catalogue.twins(catalogue.find(opened.item.id))
            root, path = self._memory.home.memory, opened.document.path
            corrections = {} if opened.part else all_corrections(root)
            return {
                "item": opened.item,
                "labels": self._chats.labels(item.chat or "" for item in (opened.item, *twins)),
                "is_removed": "removed" in request.query,
                "version": opened.version,
                "is_editable": len(opened.text) <= MAX_MESSAGE_CHARACTERS or opened.part is not None,
                "contents": [opened.document.item_of(part) for part in contents[(page - 1) * PAGE : page * PAGE]],
                "has_more": len(contents) > page * PAGE,
                "twins": twins,
                "questions": phrasings(self._memory, opened),
                "is_imported": bool(copy_of(root, path)),
                "cells": _cells(opened, form),
                "corrections": [(key, each) for key, (copy, each) in corrections.items() if copy.served == path],
                "approved_as": self._curation.approved_as(opened),
            }

        found = await asyncio.to_thread(values) | self._common
        return self._pages.render(request, "entry", status, opened=opened, form=form, page=page, error=error, **found)

    async def _act(self, action: Callable[[str, Form], str], request: web.Request) -> web.Response:
        entry_id, form = request.match_info["id"], await _form(request)
        press = digest(repr((request.path, form)))
        try:
            async with self._acting:
                target = await asyncio.to_thread(action, entry_id, form)
                self._done.append((press, target))
        except Refusal as refusal:
            if not (refusal.reason in _OVERTAKEN and (target := dict(self._done).get(press, ""))):
                return await self._refuse(request, entry_id, form, refusal)
        return redirect(target)

    async def _refuse(self, request: web.Request, entry_id: str, form: Form, refusal: Refusal) -> web.Response:
        """Whatever was typed comes back, beside the entry as it is now."""
        now = await asyncio.to_thread(self._curation.reopen, entry_id, form.text or "")
        if now and refusal.reason in _OVERTAKEN:
            changed = Refusal(str(refusal), "typing_overtaken" if form.has_typing else "entry_changed")
            return await self._entry(request, now, form if form.has_typing else Form(), 409, changed)
        if now:
            return await self._entry(request, now, form, 400, refusal)
        if form.version and form.text and form.has_typing:
            return await self._new(request, form, 409, Refusal(str(refusal), "typing_orphaned"))
        raise refusal

    def _edit(self, entry_id: str, form: Form) -> str:
        return self._saved(self._curation.edit(entry_id, form.title, form.text, form.version).id, form)

    def _saved(self, entry_id: str, form: Form) -> str:
        if form.questions is not None:
            set_phrasings(self._memory, self._curation.open(entry_id), form.questions)
        return f"/memory/{entry_id}?done=saved"

    async def _settle(self, request: web.Request) -> web.Response:
        kept, dropped = await field(request, "keep"), await field(request, "drop")
        await asyncio.to_thread(settle, self._memory, kept or dropped, bool(kept))
        entry = request.match_info.get("id")
        return redirect(f"{f'/memory/{entry}' if entry else '/needs'}?done={'kept' if kept else 'dropped'}")

    def _approve(self, entry_id: str, form: Form) -> str:
        return f"/memory/{self._curation.approve(entry_id, form.title, form.text, form.version).id}?done=approved"

    def _forget(self, entry_id: str, form: Form) -> str:
        self._curation.forget(entry_id, form.version)
        whole, is_part, _ = entry_id.partition(PART)
        rest = self._curation.reopen(whole, "") if is_part else None
        return f"/memory/{rest.item.id}?removed=1" if rest else "/memory?done=forgotten"


async def _form(request: web.Request) -> Form:
    values, sent = {name: await field(request, name) for name in Form._fields}, await request.post()
    form = Form(**{name: value for name, value in values.items() if name in sent})
    cells = [" ".join(cell.splitlines()).strip().replace("|", "\\|") for cell in await ticked(request, "cell")]
    return form._replace(text=f"| {' | '.join(cells)} |") if cells else form


def _cells(opened: Opened, form: Form) -> list[tuple[str, str]]:
    """Of a row, each column's name and its value, as typed if it was."""
    if not (opened.part and opened.part.cells):
        return []
    names, *rows = table_rows(f"{opened.part.header}\n{form.text or opened.text}")
    return [(name, cell.replace("\\|", "|")) for name, cell in zip_longest(names, chain(*rows), fillvalue="")]
