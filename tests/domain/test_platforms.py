import json

import pytest

from chaos.domain.platforms import API, WEBHOOKS
from chaos.platforms.bridge.payloads import RefusalError, parse_message


def posted(platform):
    fields = {"message_id": "1", "chat_id": "2", "sender_id": "3", "text": "hi", "timestamp": 1, "platform": platform}
    return parse_message(json.dumps(fields).encode())


@pytest.mark.parametrize("platform", ["qq", "telegram", "api", "webhook", "onebot"])
def test_a_client_of_the_bridge_may_name_its_platform_and_collects_the_answers(platform):
    assert posted(platform).chat.channel == "qq"


@pytest.mark.parametrize("platform", ["feishu", "terminal", API, WEBHOOKS])
def test_it_cannot_speak_as_one_of_the_other_ways_in(platform):
    with pytest.raises(RefusalError):
        posted(platform)
