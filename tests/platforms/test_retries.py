"""The pauses between tries. Sleeps are recorded instead of slept."""

import asyncio
import sqlite3
from unittest.mock import AsyncMock, Mock

import aiohttp
import pytest

from chaos.platforms.duties import keep_at
from chaos.platforms.feishu.api import RejectedError, UnavailableError, retrying
from chaos.platforms.feishu.child import Link
from chaos.platforms.feishu.connection import Connection
from chaos.platforms.onebot.reception import Reception
from chaos.platforms.onebot.sockets import _keep_dialling, dialling

STOP = asyncio.CancelledError


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(asyncio, "sleep", AsyncMock(side_effect=slept.append))
    return slept


async def test_a_duty_starts_again_after_a_failure_but_not_after_a_cancellation(pauses, caplog):
    with pytest.raises(STOP):
        await keep_at(AsyncMock(side_effect=[OSError, ExceptionGroup("", [KeyError()]), STOP]), "Feishu")
    assert pauses == [5, 5]
    assert [record.exc_info[0] for record in caplog.records] == [OSError, KeyError]


async def test_a_call_waits_as_long_as_feishu_asks_and_ends_with_its_last_error(pauses):
    call = AsyncMock(side_effect=[UnavailableError("", wait=7), UnavailableError(""), RejectedError("")])
    with pytest.raises(RejectedError):
        await retrying((1, 2), lambda _: True)(call)
    assert pauses == [7, 2]


async def test_the_childs_restarts_slow_down_until_it_connects(pauses):
    connection, script = Connection(None, None), iter(["alive"] * 8 + ["connected", "alive"])

    async def run_child(handlers):
        if not (kind := next(script, None)):
            raise STOP
        connection._hear({"kind": kind}, None, handlers)

    connection._run_child = run_child
    with pytest.raises(STOP):
        await connection.keep()
    assert pauses == [1, 2, 4, 8, 16, 32, 60, 60, 1, 2]


async def test_reconnecting_slows_down_until_a_socket_has_been_steady(pauses):
    link = Link(Mock(), AsyncMock())
    link._hold = AsyncMock(side_effect=[OSError, 1, OSError, 600, OSError, STOP])
    with pytest.raises(STOP):
        await link.keep()
    assert all(most / 2 <= pause <= most for pause, most in zip(pauses, [0.5, 1, 2, 0.5, 1], strict=True))


async def test_dialling_onebot_slows_down_and_logs_a_reason_once_for_each_outage(pauses, caplog):
    down = aiohttp.ClientError()
    http = Mock(ws_connect=Mock(side_effect=[*[down] * 5, AsyncMock(), down, STOP()]))
    with pytest.raises(STOP):
        await _keep_dialling(http, "", AsyncMock())
    assert (pauses, len(caplog.records)) == ([1, 2, 4, 8, 10, 0.5, 1], 2)


async def test_dialling_onebot_starts_again_after_an_unexpected_error(pauses, monkeypatch, caplog):
    dialled_again = asyncio.Event()

    def connect(*_, **__):
        if not pauses:
            raise ValueError
        dialled_again.set()
        raise STOP

    monkeypatch.setattr(aiohttp.ClientSession, "ws_connect", connect)
    async with dialling("ws://127.0.0.1/", "token", AsyncMock()), asyncio.timeout(10):
        await dialled_again.wait()
    assert [record.exc_info[0] for record in caplog.records] == [ValueError]


@pytest.mark.parametrize(
    ("max_age", "most_held", "outcome"), [(600, 1, ("queued", [2, 2])), (0, 1, ("full", [])), (600, 0, ("full", []))]
)
async def test_a_onebot_message_waits_for_room_unless_stale_or_too_many(
    pauses, monkeypatch, max_age, most_held, outcome
):
    monkeypatch.setattr("chaos.platforms.onebot.reception.MOST_HELD", most_held)
    inbox = Mock(admit=AsyncMock(side_effect=[sqlite3.OperationalError, "full", "queued"]))
    reception = Reception(Mock(settings=Mock(message_max_age_seconds=max_age), inbox=inbox), None)
    assert (await reception._admit(Mock()), pauses) == outcome
