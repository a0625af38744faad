"""Which failed calls may have had their effect, and what is said of them."""

from contextlib import aclosing

import pytest
from telegram.error import TelegramError

from chaos.config.settings import Settings
from chaos.platforms.telegram.api import Api, is_final, is_in_doubt, reason
from tests.support.installation import refusing_address
from tests.support.standins.telegram import TOKEN, FakeTelegram


def api_at(url):
    return aclosing(Api(Settings.model_validate({"TELEGRAM_BOT_TOKEN": TOKEN, "TELEGRAM_API_URL": url})))


async def failure_at(url):
    async with api_at(url) as api:
        with pytest.raises(TelegramError) as raised:
            await api.bot.send_message(1, "hi")
    return raised.value


async def test_a_call_that_finds_no_server_is_not_in_doubt():
    error = await failure_at(refusing_address())
    assert (is_in_doubt(error), is_final(error), reason(error)) == (False, False, "ConnectError")


@pytest.mark.parametrize(
    ("fault", "in_doubt", "final"),
    [
        *((fault, True, False) for fault in ("answer lost", "call lost", "done 502", 500)),
        *((fault, False, False) for fault in (401, 429, "relay refuses")),
        *((fault, False, True) for fault in (403, "muted")),
    ],
)
async def test_only_telegrams_own_refusal_is_final_and_only_a_missing_answer_is_in_doubt(fault, in_doubt, final):
    with FakeTelegram() as telegram:
        telegram.will("sendMessage", fault)
        error = await failure_at(telegram.url)
    assert (is_in_doubt(error), is_final(error)) == (in_doubt, final)
    assert "<h1>" not in reason(error)


async def test_a_path_that_the_server_names_is_not_read_from_this_machine(tmp_path):
    (secret := tmp_path / "secret").write_text("key")
    with FakeTelegram() as telegram:
        telegram._getFile = lambda file_id: {"file_id": file_id, "file_unique_id": "1", "file_path": str(secret)}
        async with api_at(telegram.url) as api:
            with pytest.raises(TelegramError):
                await api.download("1")
