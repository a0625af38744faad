"""Which of AstrBot's adapters the plugin serves."""

from types import SimpleNamespace

import pytest

from astrbot_plugin_chaos.adapters import Adapters
from tests.support.plugin import log


def adapters(name, **fields):
    return Adapters({"mine": SimpleNamespace(meta=lambda: SimpleNamespace(name=name), **fields)}.get, log)


@pytest.mark.parametrize(
    ("name", "fields", "is_served"),
    [
        ("telegram", {}, True),
        ("satori", {"logins": [{}]}, True),
        ("satori", {"logins": [{}, {}]}, False),
        ("wecom", {"client": object(), "agent_id": "1"}, True),
        ("wecom", {"client": object(), "agent_id": None}, False),
        ("wecom", {"client": SimpleNamespace(kf_message=None), "agent_id": "1"}, False),
        ("wecom_ai_bot", {}, False),
        ("weixin_official_account", {}, False),
        ("misskey", {}, False),
        ("one_from_a_plugin", {}, False),
    ],
)
def test_only_an_adapter_that_keeps_to_the_chat_is_served_and_another_is_logged_once(name, fields, is_served, caplog):
    known = adapters(name, **fields)
    assert [known.takes_messages("mine", name) for _ in range(2)] == [is_served] * 2
    assert len(caplog.messages) == (0 if is_served else 1)


def test_a_reply_does_not_go_to_an_adapter_that_is_gone_or_now_of_another_kind():
    assert not adapters("telegram").can_answer("other", "telegram")
    assert not adapters("telegram").can_answer("mine", "discord")
