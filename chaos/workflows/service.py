"""The life of `listen`: one instance a home, its platforms, and its background chores."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout

from chaos.config.home import Home
from chaos.domain.errors import ChaosError
from chaos.platforms.protocol import Platform
from chaos.workflows.orchestrator import Orchestrator

log = logging.getLogger(__name__)

PAUSE_AFTER_FAILURE_SECONDS = 30


@dataclass(frozen=True)
class Chore:
    name: str
    work: Callable[[], object]
    """A coroutine function, or a blocking one, which runs in a thread."""
    every: float | None = None
    """Seconds between runs; None to run once."""
    woken_by: asyncio.Event | None = None
    """Ends the wait between runs early."""


@contextmanager
def single_instance(home: Home) -> Iterator[None]:
    home.prepare()
    lock = FileLock(home.state / "listen.lock", mode=0o600)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise ChaosError(f"`chaos listen` is already running in {home.root}. Stop it first.") from None
    try:
        yield
    finally:
        lock.release()


async def serve(
    orchestrator: Orchestrator, platforms: Sequence[Platform], chores: Sequence[Chore], stop: asyncio.Event
) -> None:
    async with AsyncExitStack() as stack:
        for platform in platforms:
            await stack.enter_async_context(platform.running())
        await stack.enter_async_context(orchestrator.working(platforms))
        tasks = [asyncio.create_task(_keep_doing(chore)) for chore in chores]
        log.info("ready", extra={"platforms": ",".join(platform.channel for platform in platforms)})
        await stop.wait()
        log.info("stopping")
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _keep_doing(chore: Chore) -> None:
    wake = chore.woken_by or asyncio.Event()
    while True:
        try:
            await (chore.work() if inspect.iscoroutinefunction(chore.work) else asyncio.to_thread(chore.work))
        except Exception:  # A chore that fails costs a log line, never the service.
            log.exception("a chore failed", extra={"chore": chore.name})
            await asyncio.sleep(min(PAUSE_AFTER_FAILURE_SECONDS, 4 * (chore.every or 0)))
        if chore.every is None:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(chore.every):
                await wake.wait()
        wake.clear()
