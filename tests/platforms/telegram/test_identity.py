"""`doctor`'s check of Telegram."""

import pytest

from tests.support.installation import refusing_address
from tests.support.standins.telegram import TOKEN, FakeTelegram


@pytest.mark.parametrize(
    ("state", "settings", "words"),
    [
        ({}, {}, "@Chaos_Bot"),
        ({"has_privacy_mode": True}, {}, "/setprivacy"),
        ({"webhook": "https://example.org/hook"}, {}, "has a webhook"),
        ({}, {"TELEGRAM_BOT_TOKEN": "1:revoked-canary"}, "refused the token"),
        ({}, {"TELEGRAM_BOT_TOKEN": f"bot{TOKEN}"}, "Set TELEGRAM_BOT_TOKEN"),
        ({}, {"TELEGRAM_BOT_TOKEN": ""}, "Set TELEGRAM_BOT_TOKEN"),
        ({}, {"TELEGRAM_API_URL": refusing_address()}, "did not answer: ConnectError"),
    ],
)
def test_doctor_names_what_keeps_the_bot_from_hearing(chaos, state, settings, words):
    with FakeTelegram() as telegram:
        vars(telegram).update(state)
        done = chaos.run("doctor", PLATFORMS="telegram", **telegram.settings | settings)
    assert words in " ".join(done.stdout.split())
    assert "canary" not in done.stdout + done.stderr
    assert telegram.called("getUpdates") == []
