"""The first page: is Chaos set up and well, did it help this week, and what needs a person."""

import asyncio
import time
from typing import get_args

from aiohttp import web

from chaos.console.charts import CHART_DAYS, latest_days, stacked
from chaos.console.dependencies import Dependencies
from chaos.console.needs import Worklist, counted
from chaos.console.pages import Pages
from chaos.domain.evidence import Intent
from chaos.domain.platforms import PLATFORMS
from chaos.store.activity import Activity
from chaos.store.deliveries import Deliveries
from chaos.store.outages import Outages, Part
from chaos.store.outcomes import shares
from chaos.store.runs import Runs
from chaos.store.token_usage import Tokens, TokenUsage

INTENTS = get_args(Intent)
SET_UP = "platform", "model", "repository", "github", "documents", "embedding"
LINES = 5


class Overview:
    def __init__(self, deps: Dependencies, pages: Pages) -> None:
        self._deps = deps
        self._pages = pages
        self._runs = Runs(deps.database)
        self._activity = Activity(deps.database)
        self._usage = TokenUsage(deps.database)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/", self._show)]

    async def _show(self, request: web.Request) -> web.Response:
        values = await asyncio.to_thread(lambda: self._health() | self._work() | self._week() | self._charts())
        return self._pages.render(request, "overview", 200, **values)

    def _health(self) -> dict[str, object]:
        deps, (waiting, oldest) = self._deps, self._runs.waiting()
        platforms, retrying = deps.health.platforms(), Deliveries(deps.database).retrying
        return {
            "platforms": platforms,
            "sending": {name: (deps.health.sending(name), retrying(PLATFORMS[name].channel)) for name in platforms},
            "models": deps.health.models,
            "outages": {part: Outages(deps.database).of(part) for part in get_args(Part)},
            "can_write": deps.health.can_write(),
            "sandbox": deps.sandbox,
            "fault": deps.fault,
            "waiting": waiting,
            "oldest": oldest,
        }

    def _work(self) -> dict[str, object]:
        deps, is_used = self._deps, self._activity.has_heard_anyone()
        unconnected = [name for name, state in deps.health.platforms().items() if state != "up"]
        lacks = {
            "platform": unconnected and not is_used,
            "documents": not any(item.entry.trust == "trusted" for item in deps.listing.entries()),
        }
        missing = [*(name for name, is_lacking in lacks.items() if is_lacking), *deps.not_set_up()]
        set_up = {"steps": SET_UP, "unconnected": unconnected, "settings": deps.settings, "home": deps.memory.home}
        return set_up | {"missing": missing, "is_used": is_used, "needs": counted(Worklist(deps).all())}

    def _week(self) -> dict[str, object]:
        """The last seven bars of the charts."""
        since, now = next(iter(latest_days(7).values()))[0], time.time() + 1
        intents = self._activity.intents(since, now)
        return {
            "digest": self._activity.digest(since, now, LINES),
            "messages": sum(intents.get(name, 0) for name in INTENTS),
            "shares": shares(self._deps.database, since),
        }

    def _charts(self) -> dict[str, object]:
        days = latest_days(CHART_DAYS)
        messages = {day: self._activity.intents(*span) for day, span in days.items()}
        tokens = {day: _adding_up(self._usage.between(*span)) for day, span in days.items()}
        return {
            "messages_chart": stacked(messages, INTENTS),
            "tokens_chart": stacked(tokens, ("uncached", "cached", "completion")),
        }


def _adding_up(tokens: Tokens) -> dict[str, int]:
    """A prompt's count includes its cached part."""
    return {"uncached": max(tokens.prompt - tokens.cached, 0), "cached": tokens.cached, "completion": tokens.completion}
