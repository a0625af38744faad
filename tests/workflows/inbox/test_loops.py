"""Another bot that answers each of Chaos's replies, and that its platform does not mark as a bot."""

import base64

import pytest

from tests.support.in_process import InProcess
from tests.support.onebot import PNG
from tests.support.standins.model import echo, finishes

WELCOME = "欢迎新人入群，请先阅读群公告。"


def replies_to_a_bot(service, says):
    """It answers each reply. The loop is over when one of its messages is refused without a word."""
    for number in range(30):
        heard = len(service.items)
        if service.post(says(number))[1]["status"] == "queued":
            service.answers(number + 1)
        elif len(service.collect(0)) == heard:
            return [item["text"] for item in service.items]
    raise AssertionError("the loop never ended")


@pytest.mark.parametrize(
    ("intent", "says", "most"),
    [
        ("question", lambda _: WELCOME, 4),
        ("chatter", lambda number: f"哈哈，今天你是第 {number} 个找我的", 9),
        ("question", lambda number: f"签到成功，积分 +{number}", 13),
    ],
    ids=["the same words", "small talk", "changing words"],
)
def test_it_gets_a_few_replies_and_one_notice_and_others_are_still_answered(chaos, model, intent, says, most):
    model.default = finishes(intent, "你好。")
    with InProcess(chaos) as service:
        replies = replies_to_a_bot(service, says)
        assert len(replies) == most and "来回重复" in replies[-1]
        assert "你好" in service.say(says(0), sender_id="2")
        assert "/status" in service.say("/help")
        service.rows("UPDATE messages SET received_at = received_at - 300")
        assert "你好" in service.say(says(0))


def test_a_person_may_say_something_new_at_once_or_the_same_words_with_new_pictures_or_quotes(chaos, model):
    model.default = echo
    with InProcess(chaos) as service:
        replies_to_a_bot(service, lambda _: "Why is it slow?")
        assert "About: Is there a cache?" in service.say("Is there a cache?")
        picture = {"name": "shot.png", "data": base64.b64encode(PNG).decode()}
        for _ in range(5):
            assert "About: And this one?" in service.say("And this one?", attachments=[picture])
        for number in range(5):
            assert "About: Look" in service.say("Look at this", sender_id="2", quote=f"How do I open table {number}?")
