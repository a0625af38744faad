"""How good the answers are: the latest replay, the marks, and each shadow chat's would-be answers."""

import asyncio
from urllib.parse import urlencode

from aiohttp import web

from chaos.console.access import POLICY
from chaos.console.charts import CHART_DAYS, latest_days, stacked
from chaos.console.dependencies import Dependencies
from chaos.console.forms import field, position, query
from chaos.console.pages import FOLDER, Pages, redirect
from chaos.domain.errors import Refusal
from chaos.domain.shares import interval
from chaos.store.counters import Counters
from chaos.store.marks import Marks
from chaos.store.replays import Replays
from chaos.store.runs import Runs
from chaos.store.shadow import ShadowTable
from chaos.workflows.inbox.watching import TOKENS

LISTED = 20


class QualityPages:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages
        self._runs = Runs(deps.database)
        self._marks = Marks(deps.database)
        self._shadow = ShadowTable(deps.database)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/quality", self._show),
            web.get("/quality/shadow", self._review),
            web.get("/quality/keys.js", _keys),
            web.post("/runs/{seq:[0-9]{1,18}}/mark", self._mark),
        ]

    async def _show(self, request: web.Request) -> web.Response:
        def read() -> dict[str, object]:
            days = {day: self._marks.between(*span) for day, span in latest_days(CHART_DAYS).items()}
            return {
                "replay": Replays(self._deps.database).latest(),
                "chart": stacked(days, ("right", "wrong")),
                "chats": {address: self._shadow.marks_in(address) for address in self._deps.access.in_shadow()},
            }

        return self._pages.render(request, "quality", 200, interval=interval, **await asyncio.to_thread(read))

    async def _review(self, request: web.Request) -> web.Response:
        values = await asyncio.to_thread(self._answer_in, query(request, "chat"), position(request, "answer", 0))
        marked = position(request, "marked", 0)
        response = self._pages.render(request, "shadow", 200, interval=interval, marked=marked, **values)
        # This is the one page with a script, which only presses its buttons.
        response.headers["Content-Security-Policy"] = f"{POLICY}; script-src 'self'"
        return response

    def _answer_in(self, address: str, seq: int) -> dict[str, object]:
        """The answer that is asked for, or else the oldest without a mark."""
        marks, is_in_shadow = self._shadow.marks_in(address), address in self._deps.access.in_shadow()
        if not (marks or is_in_shadow) or (seq and seq not in marks):
            raise web.HTTPNotFound
        seq = seq or _next_unmarked(marks, 0)
        settings, spent = self._deps.settings, Counters(self._deps.database).count(TOKENS)
        return {
            "address": address,
            "is_in_shadow": is_in_shadow,
            "is_watched": address in settings.watched_chats,
            "is_spent": settings.unprompted_daily_tokens - spent <= settings.llm_evidence_tokens,
            "marks": marks,
            "withheld": self._shadow.withheld_in(address),
            "record": self._runs.get(seq),
            "copies": self._runs.copies(seq),
            "replies": self._shadow.replies(seq),
            "following": _next_unmarked(marks, seq),
            "latest": list(filter(None, map(self._runs.get, list(marks)[: -LISTED - 1 : -1]))),
        }

    async def _mark(self, request: web.Request) -> web.Response:
        seq, mark = int(request.match_info["seq"]), await field(request, "mark")
        record = await asyncio.to_thread(self._runs.get, seq)
        if not (record and record.can_be_marked):
            raise web.HTTPNotFound
        if mark not in ("right", "wrong"):
            raise Refusal("A mark is right or wrong.", "no_mark")
        await asyncio.to_thread(self._marks.put, seq, mark == "right")
        if not await field(request, "move_on"):
            return redirect(f"/runs/{seq}?done=marked")
        address = record.message.chat.address
        following = _next_unmarked(await asyncio.to_thread(self._shadow.marks_in, address), seq)
        return redirect("/quality/shadow?" + urlencode({"chat": address, "answer": following or "", "marked": seq}))


async def _keys(request: web.Request) -> web.FileResponse:
    return web.FileResponse(FOLDER / "keys.js", headers={"Content-Type": "text/javascript"})


def _next_unmarked(marks: dict[int, bool | None], after: int) -> int:
    """At the end it starts again, with those that were skipped. 0 if there is no other."""
    unmarked = [seq for seq, mark in marks.items() if mark is None and seq != after]
    return next((seq for seq in unmarked if seq > after), next(iter(unmarked), 0))
