"""A token that opens a port must be hard to guess, wherever it was written."""

import pytest

from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from tests.support.onebot import asked_and_answered
from tests.support.service import Service, eventually
from tests.support.standins.chats import Chats
from tests.support.standins.model import echo

WEAK = "1", "admin123", "a" * 32, "12345678901234567890", "abcabcabcabcabc"


@pytest.mark.parametrize("name", ["API_TOKEN", "CONSOLE_TOKEN", "QQ_BRIDGE_TOKEN", "ONEBOT_TOKEN"])
def test_a_weak_token_is_refused_with_the_way_to_a_good_one(name):
    for token in WEAK:
        with pytest.raises(ValueError, match=rf"(?s){name}.*openssl rand"):
            Settings.model_validate({name: token})
    for token in ("3f9a1c0b7d2e", "Zk_4-qP0~xW9.bTs"):
        assert getattr(Settings.model_validate({name: token}), name.lower()).get_secret_value() == token


def test_a_weak_token_in_its_file_is_refused_and_left_as_it_is(chaos):
    app = chaos.app()
    app.home.prepare()
    (file := app.home.state / "qq_bridge_token").write_text("1\n")
    with pytest.raises(ChaosError, match=r"qq_bridge_token is too easy.*delete the file"):
        _ = app.bridge_token
    assert file.read_text() == "1\n"
    file.unlink()
    assert len(app.bridge_token) > 40


@pytest.mark.parametrize("in_file", [False, True])
def test_a_forward_sockets_token_is_the_other_servers_and_may_be_short(chaos, model, in_file):
    model.default = echo
    chaos.home.prepare()
    (chaos.home.state / "onebot_token").write_text("napcat" if in_file else "")
    with Chats(is_forward=True) as chats:
        chats.account.token = "napcat"
        with Service(chaos, **chats.settings | {"ONEBOT_TOKEN": "" if in_file else "napcat"}):
            eventually(lambda: chats.socket)
            asked_and_answered(chats, 100, 1)
