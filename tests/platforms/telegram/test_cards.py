"""A request is one message with buttons, which follows the ledger."""

import pytest

from tests.support.feishu_world import REPORT, TITLE
from tests.support.previews import unseen_words
from tests.support.standins.model import finishes
from tests.support.standins.telegram import BO
from tests.support.standins.telegram.messages import ANONYMOUS_ADMIN

LOG = "\n".join(f"ERROR step{number} " + "😀" * 60 for number in range(38))


def assert_all_was_seen(world, report):
    [issue] = world.github.issues
    shown = [view for reply in world.telegram.replies(report) for view in reply.views]
    assert not unseen_words(issue["title"], issue["body"].partition("\n")[2], shown)


def test_only_the_reporter_can_press_and_the_card_changes_in_place(world, telegram):
    report, card = world.offer(f"{REPORT}, as @bo_lee saw at https://example.org/a")
    assert (list(card.buttons), TITLE in card.text, card.pinged) == (["create_issue", "cancel"], True, [])
    data = card.buttons["create_issue"]
    assert telegram.click(card, data, by=BO) == "Only the person who reported this can choose."
    assert "Filing the issue" in telegram.click(card, data)
    assert telegram.hears(report, "Filed as #1") is card
    assert "Filed as #1" in telegram.click(card, data)
    world.settle()
    assert (card.buttons, len(telegram.replies(report))) == ({}, 2)
    assert_all_was_seen(world, report)


def test_an_amendment_edits_the_card_and_the_old_button_publishes_nothing(world, telegram):
    report, card = world.offer()
    old = card.buttons["create_issue"]
    telegram.say("Also, this is on Ubuntu 24.04", quote=card)
    assert telegram.hears(report, "Ubuntu 24.04") is card
    assert "so I did nothing" in telegram.click(card, old)
    assert world.github.issues == []


@pytest.mark.parametrize(("typed", "state"), [("/issue", "Filed as #1"), ("/cancel@chaos_bot", "Cancelled.")])
def test_a_typed_choice_is_answered_and_moves_the_card(world, telegram, typed, state):
    _, card = world.offer()
    world.settle()
    others = [telegram.say("/cancel@other_bot"), telegram.say("/issue", sender=BO)]
    others.append(telegram.say("/issue", quote=telegram.write("Send /issue to open a ticket", sender=BO)))
    telegram.answer(telegram.say(typed))
    telegram.until(lambda: state in card.text)
    world.settle()
    assert state in telegram.sent(telegram.chat)[-1].text and telegram.sent(telegram.chat)[-1] is not card
    assert [telegram.replies(each) for each in others] == [[], [], []]


def test_the_reporter_is_told_when_a_deleted_report_and_card_cost_them_the_draft(world, telegram):
    report, card = world.offer()
    world.settle()
    report.deleted = card.deleted = True
    telegram.mention("Also, this is on Ubuntu 24.04")
    telegram.until(lambda: [each for each in telegram.sent(telegram.chat) if "is withdrawn" in each.text])


def test_words_in_reply_to_anothers_voice_message_confirm_nothing(world, telegram):
    world.offer()
    world.settle()
    voice = telegram.write("", sender=BO, voice=telegram.upload(b"OggS", duration=1))
    telegram.answer(telegram.mention("file it", quote=voice))
    world.settle()
    assert world.github.issues == []


@pytest.mark.parametrize("data", ["", "create_issue:1:nosuch", "done:x:1"])
def test_an_unknown_button_is_answered(world, telegram, data):
    _, card = world.offer()
    assert "I don't know this request." in telegram.click(card, data)


@pytest.mark.parametrize("fault", ["answer lost", "call lost", 429])
def test_an_edit_is_repeated_until_it_is_sure(world, telegram, fault):
    report, card = world.offer()
    world.settle()
    telegram.will("editMessageText", fault)
    telegram.click(card, "cancel")
    assert world.endings(report) == ["sent"] * 3
    assert ("Cancelled." in card.text, TITLE in card.text, len(telegram.replies(report))) == (True, False, 2)


def test_a_card_that_was_deleted_is_sent_again_when_its_draft_changes(world, telegram):
    report, card = world.offer()
    world.settle()
    card.deleted = True
    telegram.mention("Also, this is on Ubuntu 24.04")
    assert telegram.hears(report, "Ubuntu 24.04").buttons


def test_after_a_card_that_may_be_lost_the_draft_is_shown_as_text_before_it_is_filed(world, telegram):
    telegram.will("sendMessage", None, "call lost")
    report = telegram.mention(REPORT)
    assert world.endings(report) == ["sent", "unknown"]
    assert "so I did nothing" in telegram.answer(telegram.say("/issue")).text
    world.settle()
    telegram.say("/issue")
    telegram.hears(report, "Filed as #1")
    assert_all_was_seen(world, report)


def test_a_draft_longer_than_a_message_gets_its_buttons_after_all_of_its_text(world, telegram):
    report, card = world.offer(f"{REPORT}\n{LOG}")
    assert (telegram.replies(report)[-1], "too long for this card" in card.text) == (card, True)
    telegram.click(card, "create_issue")
    assert telegram.hears(report, "Filed as #1") is card
    assert_all_was_seen(world, report)


def test_a_long_draft_with_a_part_in_doubt_cannot_be_confirmed(world, telegram):
    telegram.will("sendMessage", None, None, "call lost")
    report = telegram.mention(f"{REPORT}\n{LOG}")
    assert world.endings(report) == ["sent", "unknown"]
    assert not any(reply.is_card for reply in telegram.replies(report))
    assert "so I did nothing" in telegram.answer(telegram.say("/issue")).text
    assert telegram.card(report).buttons
    assert world.github.issues == []


@pytest.mark.parametrize("choice", ["/issue", "@Chaos_Bot file it"])
def test_nobody_can_confirm_what_was_posted_anonymously(world, telegram, choice):
    anonymously = {"sender": ANONYMOUS_ADMIN, "sender_chat": {"id": telegram.chat, "type": "supergroup"}}
    report = telegram.mention(REPORT, **anonymously)
    assert telegram.hears(report, "from your own account").buttons == {}
    world.settle()
    assert "from your own account" in telegram.answer(telegram.say(choice, **anonymously)).text
    world.settle()
    assert world.github.issues == []


def test_a_chinese_report_gets_a_chinese_card(world):
    world.model.script.append(finishes("bug", "这是个 bug。", title="导出空表时崩溃", summary="导出空表会崩溃。"))
    _, card = world.offer("导出空表的时候直接崩溃了")
    assert [row[0]["text"] for row in card.keyboard] == ["创建 GitHub issue", "取消"]
