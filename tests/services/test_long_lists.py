"""Lists from a model and from Feishu are bounded before they are validated."""

import json

import pytest

from chaos.platforms.feishu.content import read_content
from chaos.platforms.feishu.events import parse_event
from chaos.services.completions import ModelError, Response
from chaos.services.streams import joined
from tests.support.standins.model import delta, events, finishes, says

LONG = [{}] * 50_000


def test_a_tool_call_with_too_many_values_has_no_arguments():
    [call] = Response.parse(json.dumps(finishes(steps=LONG))).completion().calls
    assert call.arguments is None


def test_a_reply_or_a_chunk_with_too_many_values_is_no_completion():
    with pytest.raises(ModelError, match="not a chat completion"):
        Response.parse(json.dumps(says(LONG)))
    with pytest.raises(ModelError, match="not a chunk"):
        joined(events({**delta("stop"), "usage": LONG})[1])


def test_a_feishu_event_or_content_with_too_many_values_is_malformed():
    event = {"header": {"event_type": "im.message.receive_v1"}, "event": {"message": {"mentions": LONG}}}
    with pytest.raises(ValueError, match="50,000"):
        parse_event(json.dumps(event))
    with pytest.raises(ValueError, match="50,000"):
        read_content("post", json.dumps({"content": [LONG]}), [], set())
