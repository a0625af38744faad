"""What machines ask for: the health check and Prometheus's metrics."""

import asyncio
import threading
import time
from collections.abc import Iterator, Mapping

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from chaos.console.dependencies import Dependencies
from chaos.domain.requests import State
from chaos.store.deliveries import Deliveries
from chaos.store.runs import Runs
from chaos.store.token_usage import Tokens, TokenUsage

BATCH = 1000
BUCKETS = (0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 420)


class Monitoring(Collector):
    def __init__(self, deps: Dependencies) -> None:
        self._deps = deps
        self._runs = Runs(deps.database)
        self._counting = threading.Lock()
        self._counted_through = self._usage_counted_through = time.time()
        self._registry = own = CollectorRegistry()
        self._answers = Counter("chaos_runs", "Messages answered.", ["intent", "route"], registry=own)
        self._tokens = Counter("chaos_tokens", "Tokens of model calls. Prompt includes cached.", ["kind"], registry=own)
        self._faults = Counter("chaos_model_faults", "Times that a model gave no verdict.", registry=own)
        self._seconds = Histogram("chaos_run_seconds", "Time to reach a verdict.", buckets=BUCKETS, registry=own)
        own.register(self)

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/healthz", self._healthz), web.get("/metrics", self._metrics)]

    async def _healthz(self, request: web.Request) -> web.Response:
        health = self._deps.health
        if await asyncio.to_thread(health.is_failing):
            return web.Response(status=503, text="failing\n")
        return web.Response(text="console only\n" if "unknown" in health.platforms().values() else "ok\n")

    async def _metrics(self, request: web.Request) -> web.Response:
        body = await asyncio.to_thread(self._scrape)
        return web.Response(body=body, headers={"Content-Type": "text/plain; version=0.0.4; charset=utf-8"})

    def _scrape(self) -> bytes:
        """Each stored run is counted once, so that deleting old ones makes no counter fall."""
        with self._counting:
            while batch := self._runs.finished_after(self._counted_through, BATCH):
                for _, intent, run in batch:
                    self._answers.labels(intent, run.route).inc()
                    self._count(Tokens(run.prompt_tokens, run.cached_tokens, run.completion_tokens))
                    self._faults.inc(len(run.faults))
                    self._seconds.observe(run.seconds)
                self._counted_through = batch[-1].at
            tokens, self._usage_counted_through = TokenUsage(self._deps.database).after(self._usage_counted_through)
            self._count(tokens)
            return generate_latest(self._registry)

    def _count(self, tokens: Tokens) -> None:
        for kind, count in vars(tokens).items():
            self._tokens.labels(kind).inc(max(count, 0))

    def collect(self) -> Iterator[Metric]:
        health, sends = self._deps.health, Deliveries(self._deps.database).counts()
        known = {name: int(state == "up") for name, state in health.platforms().items() if state != "unknown"}
        states: dict[str, int] = {str(state): 0 for state in State} | self._runs.request_states()
        yield _gauge("chaos_platform_up", "Whether a platform would hear a message.", "platform", known)
        yield _gauge("chaos_requests", "Requests.", "state", states)
        yield _gauge("chaos_outbox_items", "The last week's outgoing items.", "state", sends)
        yield GaugeMetricFamily("chaos_messages_waiting", "Messages that await an answer.", self._runs.waiting()[0])
        yield GaugeMetricFamily("chaos_store_writable", "Whether the store can write.", int(health.can_write()))


def _gauge(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
