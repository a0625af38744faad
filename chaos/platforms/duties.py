"""The long-running work of an adapter."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from tenacity import AsyncRetrying, RetryCallState, wait_fixed

log = logging.getLogger(__name__)

PAUSE_AFTER_FAILURE_SECONDS = 5


@asynccontextmanager
async def on_duty(adapter: str, *duties: Callable[[], Awaitable[None]]) -> AsyncIterator[None]:
    """Keep at the duties while inside."""
    tasks = [asyncio.create_task(keep_at(duty, adapter)) for duty in duties]
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def keep_at(duty: Callable[[], Awaitable[None]], adapter: str) -> None:
    """A full disk, say, must not leave a platform unattended for good."""

    def tell(state: RetryCallState) -> None:
        error = state.outcome.exception() if state.outcome else None
        cause = error.exceptions[0] if isinstance(error, ExceptionGroup) else error
        log.error(f"a part of the {adapter} adapter failed, and starts again", exc_info=cause)

    async for attempt in AsyncRetrying(wait=wait_fixed(PAUSE_AFTER_FAILURE_SECONDS), before_sleep=tell):
        with attempt:
            await duty()
