"""A call is in doubt only from the moment at which it leaves."""

import sqlite3
from contextlib import aclosing

import pytest

from chaos.config.settings import Settings
from chaos.platforms.telegram.api import Api, TelegramError
from tests.support.installation import refusing_address
from tests.support.standins.telegram import TOKEN, FakeTelegram


async def send(url, on_leaving):
    settings = Settings.model_validate({"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": url})
    async with aclosing(Api(settings)) as api:
        await api.call("sendMessage", 30, on_leaving, chat_id=1, text="hi")


async def cannot_write():
    raise sqlite3.OperationalError("database or disk is full")


async def test_a_call_that_finds_no_server_is_neither_marked_nor_in_doubt():
    with pytest.raises(TelegramError, match=r"^ConnectError$") as raised:
        await send(refusing_address(), cannot_write)
    assert not raised.value.in_doubt


async def test_a_call_that_cannot_be_marked_is_not_made():
    with FakeTelegram() as telegram, pytest.raises(sqlite3.OperationalError):
        await send(telegram.url, cannot_write)
    assert telegram.calls == []
