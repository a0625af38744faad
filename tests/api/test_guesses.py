"""Each door of the service slows down wrong tokens, and goes on serving the client that it knows."""

import asyncio
from collections import Counter

import aiohttp
import pytest

from chaos.platforms import token_guard
from tests.support.api import TOKEN
from tests.support.service import Service


@pytest.mark.parametrize("door", ["api", "console", "form", "bridge"])
async def test_most_of_a_burst_of_guesses_is_not_looked_at(service, door, monkeypatch):
    monkeypatch.setattr(token_guard, "PAUSE_SECONDS", token_guard.PAUSE_SECONDS / 4)
    monkeypatch.setattr(token_guard, "PATIENCE_SECONDS", token_guard.PATIENCE_SECONDS / 4)
    url, right = {
        "api": (f"{service.console_url}/v1/models", TOKEN),
        "console": (f"{service.console_url}/metrics", Service.console_token),
        "form": (f"{service.console_url}/login", Service.console_token),
        "bridge": (f"{service.url}/v1/outbox", Service.token),
    }[door]

    async def status(token, client):
        headers = {"User-Agent": f"{door} {client}"}
        if door == "form":
            call = aiohttp.request("POST", url, headers=headers, data={"token": token}, allow_redirects=False)
        else:
            call = aiohttp.request("GET", url, headers={**headers, "Authorization": f"Bearer {token}"})
        async with call as response:
            return response.status

    assert await status(right, "known") < 400
    guesses = [asyncio.create_task(status(f"{door}-{n}", n)) for n in range(100)]
    await asyncio.wait(guesses, return_when=asyncio.FIRST_COMPLETED)
    assert await status(right, "known") < 400
    statuses = Counter(await asyncio.gather(*guesses))
    assert statuses.keys() == {401, 429}
    assert statuses[429] > statuses[401]
