"""Each reply arrives once, or the operator can see that it may not have."""

import pytest

from tests.support.feishu_world import REPORT
from tests.support.in_process import InProcess
from tests.support.service import Service, eventually
from tests.support.standins.model import finishes
from tests.support.standins.telegram import ANN, BO, FakeTelegram
from tests.support.telegram_world import World, basic_group, supergroup

LONG = "\n".join(f"Step {number}: " + "😀" * 40 for number in range(100))


@pytest.mark.parametrize(
    ("fault", "replies", "ending"),
    [
        ("answer lost", 1, "unknown"),
        ("call lost", 0, "unknown"),
        ("done 502", 1, "unknown"),
        (500, 0, "unknown"),
        (401, 1, "sent"),
        ("relay refuses", 1, "sent"),
        (403, 0, "abandoned"),
        ("muted", 0, "abandoned"),
        ("topic closed", 0, "abandoned"),
    ],
)
def test_only_a_send_that_surely_failed_and_may_yet_succeed_is_repeated(world, telegram, fault, replies, ending):
    telegram.will("sendMessage", fault)
    question = telegram.mention("nice weather in Oslo")
    assert (world.endings(question), len(telegram.replies(question))) == ([ending], replies)


def test_a_429_silences_the_whole_chat_for_as_long_as_it_says_and_is_no_failure(world, telegram):
    before = len(telegram.called("sendMessage"))
    telegram.will("sendMessage", 429)
    questions = [telegram.mention("nice weather in Oslo", sender=sender) for sender in (ANN, BO)]
    assert [world.endings(each) for each in questions] == [["sent"], ["sent"]]
    refused, *later = telegram.called("sendMessage")[before:]
    assert [call.at - refused.at >= 1 for call in later] == [True, True]
    assert world.service.rows("SELECT failures FROM outbox ORDER BY position DESC LIMIT 2") == [(0,), (0,)]


@pytest.mark.parametrize(("fault", "ending"), [(429, "sent"), (401, "sent"), ("answer lost", "unknown")])
def test_a_long_reply_goes_in_parts_and_none_twice(world, telegram, fault, ending):
    world.model.script.append(finishes("chatter", LONG))
    telegram.will("sendMessage", None, fault)
    question = telegram.mention("tell me all")
    assert world.endings(question) == [ending]
    assert len(telegram.replies(question)) == 3
    assert "\n".join(part.text for part in telegram.replies(question)) == LONG


def test_a_models_markdown_is_plain_text_that_pings_nobody(world, telegram):
    world.model.script.append(finishes("chatter", "Ask **@bo_lee** about `<b>x</b>`."))
    answer = telegram.answer(telegram.mention("who knows"))
    assert (answer.text, answer.pinged) == ("Ask @bo_lee about <b>x</b>.", [])


def test_a_deleted_report_gets_nothing_and_its_draft_is_withdrawn(world, telegram):
    report = telegram.write(f"@Chaos_Bot {REPORT}")
    report.deleted = True
    telegram.deliver(report)
    world.settle()
    assert telegram.sent(telegram.chat) == []
    assert (
        world.service.rows("SELECT 1 FROM requests WHERE state = 'offered' AND record GLOB ?", f"*{report.chat}*") == []
    )


def test_news_reaches_its_topic_and_its_person_though_the_report_was_deleted(tmp_path):
    with World(tmp_path, SYNC_INTERVAL_SECONDS="1", EMBEDDING_MODEL="off") as world:
        telegram = world.start().telegram
        report, card = world.offer(topic=telegram.open_topic())
        telegram.click(card, "create_issue")
        telegram.hears(report, "Filed as #1")
        report.deleted = True
        world.github.close(1)
        [news] = telegram.until(lambda: [each for each in telegram.sent() if "was closed" in each.text])
    assert (news.answering, news.topic, news.pinged) == (None, report.topic, [ANN])


@pytest.mark.parametrize("is_announced", [True, False])
def test_a_group_that_becomes_a_supergroup_keeps_its_approval_draft_and_news(tmp_path, is_announced):
    old, new = basic_group(), supergroup()
    with World(tmp_path, ALLOWED_CHATS=f"telegram:{old}", SYNC_INTERVAL_SECONDS="1", EMBEDDING_MODEL="off") as world:
        telegram = world.start().telegram
        report, card = world.offer(chat=old)
        telegram.click(card, "create_issue")
        telegram.hears(report, "Filed as #1")
        world.model.script.append(finishes("feature", "Noted.", title="Add a dark theme", summary="A dark theme."))
        wish, _ = world.offer("please add a dark theme", chat=old, sender=BO)
        world.settle()
        telegram.upgrade(old, new, is_announced)
        world.github.close(1)
        [news] = telegram.until(lambda: telegram.sent(new))
        assert ("was closed" in news.text, news.pinged) == (True, [ANN])
        telegram.write("welcome to the supergroup", chat=new)
        assert telegram.say("/issue", chat=new, sender=BO).id == wish.id  # It is no redelivery of that.
        telegram.until(lambda: "Filed as #2" in telegram.sent(new)[-1].text)
        assert telegram.mistakes == []


def test_a_send_that_a_kill_cuts_short_is_unknown_and_never_repeated(tmp_path):
    with World(tmp_path, Service) as world:
        telegram = world.start().telegram
        telegram.will("sendMessage", None, world.service.kill)
        report = telegram.write(f"@Chaos_Bot {REPORT}")
        telegram.push(message=report.as_json())
        card = telegram.card(report)
        world.service.start()
        assert (world.endings(report), len(telegram.replies(report))) == (["sent", "unknown"], 2)
        telegram.click(card, "create_issue")
        assert telegram.hears(report, "Filed as #1") is card


def test_a_notice_for_a_group_that_waits_is_given_up_when_the_group_has_become_a_supergroup(tmp_path):
    with World(tmp_path, ALLOWED_CHATS="", EMBEDDING_MODEL="off") as world:
        mention = world.telegram.write("@Chaos_Bot hello", chat=(old := basic_group()))
        world.telegram.upgrade(old, supergroup(), is_announced=False)
        world.start().telegram.deliver(mention)
        assert world.endings(mention) == ["abandoned"]


def test_a_maintainers_chat_that_the_bridge_brings_gets_its_alerts_there(chaos):
    with FakeTelegram() as telegram:
        settings = {"PLATFORMS": "qq,telegram", "MAINTAINERS_CHAT": "telegram:-100777#5", **telegram.settings}
        with InProcess(chaos, **settings) as service:
            service.say("/help", platform="telegram", account="astr_bot", chat_id="-100777#5")
            service.say("There is an SQL injection in the search box that dumps every user's password.")
            eventually(lambda: [item for item in service.collect() if not item["reply_to"]])
    assert [(item["account"], item["chat_id"]) for item in service.items if not item["reply_to"]] == [
        ("astr_bot", "-100777#5")
    ]
    assert telegram.sent() == []
