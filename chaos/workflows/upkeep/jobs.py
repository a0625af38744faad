"""The life of `listen`: one instance a home, its platforms, and its background jobs."""

import asyncio
import inspect
import logging
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, contextmanager, suppress
from dataclasses import dataclass

from filelock import FileLock, Timeout
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_incrementing

from chaos.config.home import Home
from chaos.domain.errors import ChaosError
from chaos.platforms.protocol import Platform
from chaos.store.locks import LockedError

log = logging.getLogger(__name__)

PAUSE_AFTER_FAILURE_SECONDS = 30
PAUSE_AFTER_LOCK_SECONDS = 0.25
CANCEL_AGAIN_SECONDS = 1


@dataclass(frozen=True)
class Job:
    """Work that runs in the background of `listen`."""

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
    answering: AbstractAsyncContextManager[None],
    platforms: Sequence[Platform],
    jobs: Sequence[Job],
    stop: asyncio.Event,
) -> None:
    async with AsyncExitStack() as stack:
        for platform in platforms:
            await stack.enter_async_context(platform.running())
        await stack.enter_async_context(answering)
        tasks = [asyncio.create_task(_keep_doing(job)) for job in jobs]
        log.info("ready", extra={"platforms": ",".join(platform.name for platform in platforms)})
        await stop.wait()
        log.info("stopping")
        await _cancel(tasks)


async def _cancel(tasks: Collection[asyncio.Task[None]]) -> None:
    """A cancellation can be lost: Python 3.11's `wait_for` drops one that comes together with its result."""
    while tasks:
        for task in tasks:
            task.cancel()
        _, tasks = await asyncio.wait(tasks, timeout=CANCEL_AGAIN_SECONDS)


async def _do(job: Job) -> None:
    """Another writer's lock is no failure. The job starts again, so that an hourly one does not lose its hour."""

    def tell(state: RetryCallState) -> None:
        if state.attempt_number == 1 and state.outcome:
            log.info("a job waits", extra={"job": job.name, "reason": str(state.outcome.exception())})

    wait = wait_incrementing(PAUSE_AFTER_LOCK_SECONDS, PAUSE_AFTER_LOCK_SECONDS, PAUSE_AFTER_FAILURE_SECONDS)
    async for attempt in AsyncRetrying(retry=retry_if_exception_type(LockedError), wait=wait, before_sleep=tell):
        with attempt:
            await (job.work() if inspect.iscoroutinefunction(job.work) else asyncio.to_thread(job.work))


async def _keep_doing(job: Job) -> None:
    wake = job.woken_by or asyncio.Event()
    while True:
        try:
            await _do(job)
        except Exception:  # A job that fails costs a log line, never the service.
            log.exception("a job failed", extra={"job": job.name})
            await asyncio.sleep(min(PAUSE_AFTER_FAILURE_SECONDS, 4 * (job.every or 0)))
        if job.every is None:
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(job.every):
                await wake.wait()
        wake.clear()
