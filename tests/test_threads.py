import asyncio
import threading

import pytest

from chaos.workflows.threads import off_the_loop


async def test_slow_work_lets_the_loop_go_on():
    released = threading.Event()
    asyncio.get_running_loop().call_soon(released.set)
    assert await off_the_loop(lambda: released.wait(30))


async def test_a_failure_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        await off_the_loop(lambda: 1 / 0)
