"""What the bridge makes of a posted message."""

import json

import pytest

from chaos.platforms.bridge.payloads import RefusalError, parse_ack, parse_message


def posted(**fields):
    message = {"message_id": "1", "chat_id": "100", "sender_id": "7", "text": "It crashes", "timestamp": 1}
    return json.dumps({**message, **fields}).encode()


@pytest.mark.parametrize(
    ("quote", "is_own"),
    [
        ({}, True),
        ({"quote": "my log", "quote_is_own": True}, True),
        ({"quote": "", "quote_is_own": True}, True),
        ({"quote": "their log"}, False),
        ({"quote": ""}, False),
    ],
)
def test_an_unmarked_file_is_the_senders_own_only_if_nothing_of_anothers_may_be_quoted(quote, is_own):
    files = [{"name": "a.log", "data": "eA==", **mark} for mark in ({}, {"is_own": True}, {"is_own": False})]
    message = parse_message(posted(attachments=files, **quote))
    assert [file.is_own for file in message.attachments] == [is_own, True, False]


@pytest.mark.parametrize("parse", [parse_message, parse_ack])
def test_a_long_list_is_refused_in_any_field(parse):
    with pytest.raises(RefusalError, match="50,000") as refused:
        parse(posted(status="sent", unknown=[{}] * 50_000))
    assert refused.value.status == 400


def test_an_attachment_may_say_why_it_is_unread_but_only_by_a_known_reason():
    [file] = parse_message(posted(attachments=[{"unread": "voice", "data": "eA=="}])).attachments
    assert (file.kind, file.unfetched, file.content) == ("unreadable", "voice", "")
    with pytest.raises(RefusalError, match=r"attachments\.0\.unread"):
        parse_message(posted(attachments=[{"unread": "forbidden"}]))
