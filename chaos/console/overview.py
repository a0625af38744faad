"""The first page: is Chaos well, did it help this week, and what needs a person."""

import asyncio
import time
from datetime import datetime, timedelta
from typing import get_args

from aiohttp import web

from chaos.console.charts import stacked
from chaos.console.pages import Pages
from chaos.console.parts import Parts
from chaos.domain.verdict import Intent
from chaos.store.activity import Activity, Tokens
from chaos.store.outbox import Outbox
from chaos.store.runs import Runs

WEEK = 7 * 24 * 3600
CHART_DAYS = 14
LINES = 5


class Overview:
    def __init__(self, parts: Parts, pages: Pages) -> None:
        self._parts = parts
        self._pages = pages
        self._runs = Runs(parts.database)
        self._activity = Activity(parts.database)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/", self._show)]

    async def _show(self, request: web.Request) -> web.Response:
        values = await asyncio.to_thread(lambda: self._health() | self._week() | self._charts())
        return self._pages.render(request, "overview", 200, **values)

    def _health(self) -> dict[str, object]:
        parts, (waiting, oldest) = self._parts, self._runs.waiting()
        return {
            "platforms": parts.health.platforms(),
            "models": parts.health.models(),
            "can_write": parts.health.can_write(),
            "sandbox": parts.sandbox,
            "fault": parts.fault,
            "waiting": waiting,
            "oldest": oldest,
        }

    def _week(self) -> dict[str, object]:
        database, now = self._parts.database, time.time()
        return {
            "digest": self._activity.digest(now - WEEK, now, LINES),
            "intents": self._activity.intents(now - WEEK, now),
            "sends": Outbox(database).counts(),
            "states": self._runs.request_states(),
            "unverified": sum(item.entry.trust == "unverified" for item in self._parts.listing.entries()),
        }

    def _charts(self) -> dict[str, object]:
        # Without a zone, each midnight is the local one of its own day, across a change of the clocks.
        today = datetime.now().astimezone().replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=None)
        starts = [today - timedelta(days=back) for back in reversed(range(CHART_DAYS))]
        days = {start.date(): (start.timestamp(), (start + timedelta(days=1)).timestamp()) for start in starts}
        messages = {day: self._activity.intents(*span) for day, span in days.items()}
        tokens = {day: _adding_up(self._activity.tokens(*span)) for day, span in days.items()}
        return {
            "messages_chart": stacked(messages, get_args(Intent)),
            "tokens_chart": stacked(tokens, ("uncached", "cached", "completion")),
        }


def _adding_up(tokens: Tokens) -> dict[str, int]:
    """A prompt's count includes its cached part."""
    return {"uncached": max(tokens.prompt - tokens.cached, 0), "cached": tokens.cached, "completion": tokens.completion}
