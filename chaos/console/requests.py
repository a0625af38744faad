"""Requests, their histories, and a maintainer's word on one that is in doubt or withheld."""

import asyncio
from collections.abc import Callable
from functools import partial

from aiohttp import web

from chaos.console.dependencies import Dependencies
from chaos.console.forms import field, issue_number, position, query
from chaos.console.pages import Pages, redirect
from chaos.domain.errors import ChaosError, Refusal
from chaos.domain.requests import RefusedError, Request, State
from chaos.store.chats import Chats
from chaos.store.ledger import Ledger
from chaos.store.reports import Reports
from chaos.store.runs import NEWEST, Runs
from chaos.workflows.requests.withheld import NothingToOfferError

ACTOR = "console"


class RequestPages:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages
        self._ledger = Ledger(deps.database)
        self._runs = Runs(deps.database)
        self._chats = Chats(deps.database)

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/requests", self._list),
            web.get("/requests/{id}", self._show),
            web.post("/requests/{id}", self._act),
        ]

    async def _list(self, request: web.Request) -> web.Response:
        before, state, name = position(request, "before", NEWEST), query(request, "state"), query(request, "q")

        def read() -> dict[str, object]:
            page, counts = self._runs.request_ids(before, state, name), self._runs.request_states()
            sound = {each.id: each for each in self._ledger.sound(page.items)}
            labels = self._chats.labels(each.origin.chat for each in sound.values())
            ordered = {each: counts[each] for each in State if each in counts}
            return {"page": page, "sound": sound, "labels": labels, "counts": ordered}

        values = await asyncio.to_thread(read)
        return self._pages.render(request, "requests", 200, is_first=before == NEWEST, state=state, q=name, **values)

    async def _show(self, request: web.Request, /, **changes: object) -> web.Response:
        found = await self._named(request)

        def read() -> dict[str, object]:
            history = self._ledger.history(found.id)
            return {
                "history": history,
                "can_unlink": self._deps.requests.is_linked_by_hand(found),
                "report": Reports(self._deps.database).of_request(found.id),
                "can_retry": self._deps.problem_filing.may_retry(found),
                "labels": self._chats.labels([found.origin.chat]),
                "seq": self._runs.that_began(found.origin),
            }

        values = {"request": found, "candidate": None, "typed": ""} | await asyncio.to_thread(read) | changes
        return self._pages.render(request, "request", 400 if "error" in changes else 200, **values)

    async def _act(self, request: web.Request) -> web.Response:
        found, action, typed = await self._named(request), await field(request, "action"), await field(request, "issue")
        deps = self._deps
        steps: dict[str, Callable[[], object]] = {
            "released": partial(deps.withheld.release, found.id, ACTOR),
            "handled": partial(deps.withheld.mark_handled, found.id, ACTOR),
            "unlinked": partial(deps.requests.unlink, found, ACTOR),
            "cancelled": partial(deps.requests.cancel, found, ACTOR),
        }
        try:
            if action in steps:
                await deps.commit(steps[action])
            elif action == "retry":
                await deps.commit(partial(deps.problem_filing.retry, found, ACTOR))
                await deps.silent_filing.file(found.id)
                return redirect(f"/requests/{found.id}")
            elif action == "check":
                return await self._show(request, candidate=await deps.filing.candidate(found, issue_number(typed)))
            elif bool(typed.strip()) == bool(await field(request, "abandon")):
                raise ChaosError("Either give the issue's number, or give the request up.")
            else:
                await deps.filing.resolve(found, issue_number(typed) if typed.strip() else None, ACTOR)
        except NothingToOfferError as error:
            return await self._show(request, error=Refusal(str(error), "nothing_to_offer"))
        except RefusedError as error:
            return await self._show(request, error=Refusal(str(error), "request_moved"))
        except ChaosError as error:
            return await self._show(request, error=error, typed=typed)
        return redirect(f"/requests/{found.id}?done={action if action in steps else 'resolved'}")

    async def _named(self, request: web.Request) -> Request:
        if found := await asyncio.to_thread(self._ledger.get, request.match_info["id"]):
            return found
        raise web.HTTPNotFound
