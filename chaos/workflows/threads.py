"""Work that blocks, and is nearly always over in a few milliseconds."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

T = TypeVar("T")

STANDSTILL_SECONDS = 0.02


async def off_the_loop(work: Callable[[], T]) -> T:
    """Do `work` in a thread. The event loop stands still for its first moments, and goes on if it takes longer.

    Two busy threads would hand the GIL to each other at every system call, which costs more than it overlaps.
    """
    result = _threads().submit(work)
    is_done, _ = wait([result], STANDSTILL_SECONDS)
    return result.result() if is_done else await asyncio.wrap_future(result)


@cache
def _threads() -> ThreadPoolExecutor:
    """Apart from the loop's own, which slow chores can fill."""
    return ThreadPoolExecutor()
