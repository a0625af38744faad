"""Problems with their trends, and what `chaos problems` can do with them."""

import asyncio
import hashlib
import time
from contextlib import suppress
from functools import partial

from aiohttp import web

from chaos.console.charts import CHART_DAYS, Chart, latest_days, stacked
from chaos.console.dependencies import Dependencies
from chaos.console.forms import field, issue_number, number, position, query, ticked
from chaos.console.pages import Pages, redirect
from chaos.domain.errors import ChaosError
from chaos.platforms.terminal import typed
from chaos.store.activity import Activity
from chaos.store.chats import Chats
from chaos.store.issues import IssueTable
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports
from chaos.store.runs import PAGE
from chaos.workflows.maintainers.problems import ProblemError

PERIODS = 7, 30, 365
MOST_REPORTS = 200


class ProblemPages:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages
        self._table = ProblemTable(deps.database)
        self._activity = Activity(deps.database)
        self._issues = IssueTable(deps.database)

    def routes(self) -> list[web.RouteDef]:
        one = "/problems/{number:[0-9]{1,18}}"
        lists = web.get("/problems", self._list), web.post("/problems", self._merge)
        return [*lists, web.get(one, self._show), web.post(one, self._act)]

    async def _list(self, request: web.Request, error: ChaosError | str = "") -> web.Response:
        days, page = min(position(request, "days", 30), 3650), position(request, "page", 1)
        is_dismissed = bool(query(request, "dismissed"))

        def read() -> dict[str, object]:
            since = next(iter(latest_days(days).values()))[0]
            ranked = list(self._table.ranked(since, time.time() + 1, is_dismissed=is_dismissed).items())
            shown = [self._activity.problem(*each) for each in ranked[(page - 1) * PAGE : page * PAGE]]
            lines = [(each, self._issues.get(each.issue), self._trend(each.number)) for each in shown]
            return {"lines": lines, "has_more": len(ranked) > page * PAGE}

        values = {"days": days, "periods": PERIODS, "page": page, "is_dismissed": is_dismissed, "error": error}
        return self._pages.render(request, "problems", 400 if error else 200, **values | await asyncio.to_thread(read))

    def _trend(self, problem: int) -> Chart:
        days = latest_days(CHART_DAYS)
        counts = self._table.daily(problem, [start for start, _ in days.values()])
        return stacked({day: {"people": count} for day, count in zip(days, counts, strict=True)}, ["people"])

    async def _merge(self, request: web.Request) -> web.Response:
        numbers = list(map(number, await ticked(request, "problem")))
        try:
            said = await self._deps.commit(partial(self._deps.problems.merge, numbers))
        except ProblemError as error:
            return await self._list(request, error)
        return redirect(f"/problems/{said.values['number']}?done=merged")

    async def _show(self, request: web.Request, /, **changes: object) -> web.Response:
        wanted = int(request.match_info["number"])

        def read() -> dict[str, object]:
            if (group := self._table.get(wanted)) is None:
                raise web.HTTPNotFound
            reports, filing = Reports(self._deps.database).of_problem(wanted), self._deps.problems.filing(wanted)
            return {
                "group": group,
                "others": [each for each in self._table.of_issue(group.issue) if each != group],
                "filing": filing,
                "can_retry": filing and self._deps.problem_filing.may_retry(filing),
                "problem": self._activity.problem(wanted, len({each.person for each in reports})),
                "issue": self._issues.get(group.issue),
                "trend": self._trend(wanted),
                "reports": reports[::-1][:MOST_REPORTS],
                "total": len(reports),
                "labels": Chats(self._deps.database).labels(each.origin.chat for each in reports if each.origin),
                "can_file": "github" not in self._deps.not_set_up(),
            }

        values = {"candidate": None, "draft": None, "form": {}} | await asyncio.to_thread(read) | changes
        return self._pages.render(request, "problem", 400 if "error" in changes else 200, **values)

    async def _act(self, request: web.Request) -> web.Response:
        problem, action = int(request.match_info["number"]), await field(request, "action")
        form = {name: await field(request, name) for name in ("issue", "title", "summary", "seen")}
        deps, problems = self._deps, self._deps.problems
        try:
            if action in ("link", "file"):
                return await (self._link if action == "link" else self._file)(request, problem, form)
            if action == "split":
                reports = list(map(number, await ticked(request, "report")))
                said = await deps.commit(partial(problems.split, problem, reports))
                return redirect(f"/problems/{said.values['new']}?done=split")
            if action == "problem_unlinked":
                await deps.commit(partial(problems.unlink, problem))
            elif action in ("dismissed", "reopened"):
                await deps.commit(partial(problems.dismiss, problem, action == "dismissed"))
            else:
                raise web.HTTPBadRequest
        except ChaosError as error:
            return await self._show(request, error=error, form=form)
        return redirect(f"/problems/{problem}?done={action}")

    async def _link(self, request: web.Request, problem: int, form: dict[str, str]) -> web.Response:
        """Its reporters will be told, so the issue's title is shown first."""
        wanted = issue_number(form["issue"])
        if form["seen"]:
            said = await self._deps.commit(partial(self._deps.problems.link, problem, str(wanted), "console"))
            return redirect(f"/problems/{said.values['number']}?done=linked")
        with suppress(ChaosError):  # The mirror may know it all the same.
            await asyncio.to_thread(self._deps.look_up_issue, wanted)
        if (issue := await asyncio.to_thread(self._issues.get, str(wanted))) is None:
            raise ProblemError("no_issue", problem, wanted)
        return await self._show(request, candidate=issue, form=form)

    async def _file(self, request: web.Request, problem: int, form: dict[str, str]) -> web.Response:
        """Only the very text that was previewed is filed. A new reporter changes its count."""
        deps = self._deps
        title, summary = (deps.mask(form[name]).replace("\r\n", "\n").strip() for name in ("title", "summary"))
        new = await deps.commit(partial(deps.problem_filing.draft, problem, typed(title, "problems"), title, summary))
        seen = hashlib.sha256(f"{new.draft.title}\n{new.draft.body}".encode()).hexdigest()
        if form["seen"] != seen:
            return await self._show(request, draft=new.draft, form=form | {"seen": seen})
        await deps.commit(partial(deps.problem_filing.confirm, problem, new, "console"))
        await deps.silent_filing.file(new.id)
        is_settled = await asyncio.to_thread(deps.problems.filing, problem) is None
        return redirect(f"/requests/{new.id}" if is_settled else f"/problems/{problem}")
