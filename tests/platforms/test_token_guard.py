"""Who waits after a wrong token. The pause is made endless, so that whoever has to wait is refused."""

import asyncio
from collections import Counter
from contextlib import AsyncExitStack

import aiohttp
import pytest
from aiohttp import web

from chaos.platforms import token_guard
from chaos.platforms.ports import serving
from tests.support.service import free_port

TOKEN = "guard-token-canary"


@pytest.fixture
async def connect(monkeypatch):
    """Gives a function that makes a client, which keeps its connection."""
    monkeypatch.setattr(token_guard, "PAUSE_SECONDS", 3600)
    monkeypatch.setattr(token_guard, "PATIENCE_SECONDS", 0.05)
    guard, app, port = token_guard.TokenGuard(TOKEN), web.Application(), free_port()

    async def answer(request):
        return web.Response(status=200 if await guard.accepts(request, token_guard.bearer_token(request)) else 401)

    def client(**headers):
        http = aiohttp.ClientSession(f"http://127.0.0.1:{port}", headers=headers)
        stack.push_async_callback(http.close)

        async def status(token):
            async with http.get("/", headers={"Authorization": f"Bearer {token}"}) as response:
                await response.read()
                return response.status

        return status

    app.router.add_get("/", answer)
    async with serving(web.AppRunner(app), "127.0.0.1", port, "", ""), AsyncExitStack() as stack:
        yield client


async def test_parallel_guesses_under_many_names_get_one_turn_and_a_right_one_is_not_given_away(connect):
    guesses = [connect(**{"X-Forwarded-For": f"192.0.2.{n}"})(f"guess-{n}") for n in range(50)]
    assert Counter(await asyncio.gather(*guesses)) == {401: 1, 429: 49}
    assert await connect()(TOKEN) == 429


@pytest.mark.parametrize("header", ["User-Agent", "X-Forwarded-For"])
async def test_a_known_client_comes_back_on_a_new_connection_while_strangers_wait(connect, header):
    assert await connect(**{header: "known"})(TOKEN) == 200
    assert [await connect()(guess) for guess in ("a", "b")] == [401, 429]
    assert await connect(**{header: "known"})(TOKEN) == 200


async def test_a_guesser_who_looks_like_a_known_client_is_as_slow_and_its_connection_goes_on(connect):
    known = connect()
    assert await known(TOKEN) == 200
    assert [(await connect()(guess), await known(TOKEN)) for guess in "abc"] == [(401, 200), (429, 200), (429, 200)]


async def test_a_missing_or_an_outdated_token_delays_nobody_again(connect, monkeypatch):
    with monkeypatch.context() as brief:
        brief.setattr(token_guard, "PAUSE_SECONDS", 0)
        assert await connect()("outdated") == 401
    assert [await connect()(token) for token in ("outdated", "", "outdated", TOKEN)] == [401, 401, 401, 200]


async def test_the_right_token_waits_out_the_pause(connect, monkeypatch):
    monkeypatch.setattr(token_guard, "PAUSE_SECONDS", 0.1)
    monkeypatch.setattr(token_guard, "PATIENCE_SECONDS", 60)
    assert [await connect()(token) for token in ("mistyped", TOKEN)] == [401, 200]
