"""Work that blocks, and is nearly always over in a few milliseconds."""

import asyncio
import threading
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

STANDSTILL_SECONDS = 0.02


async def off_the_loop(work: Callable[[], T]) -> T:
    """Do `work` in a thread. The event loop stands still for its first moments, and goes on if it takes longer.

    Two busy threads hand the GIL to each other at every system call, which costs a third of a message's CPU time.
    """
    ended = threading.Event()

    def run() -> T:
        try:
            return work()
        finally:
            ended.set()

    result = asyncio.get_running_loop().run_in_executor(None, run)
    ended.wait(STANDSTILL_SECONDS)
    return await result
