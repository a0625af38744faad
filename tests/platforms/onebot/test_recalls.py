"""What a person takes back is not answered, and another bot is not answered for ever."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.onebot import QQ_EVENTS, asked_and_answered, hold_model, over_onebot, question, states
from tests.support.service import eventually
from tests.support.standins.chats import BOT, quoted_by, segment, text, words_of
from tests.support.standins.model import finishes
from tests.support.standins.onebot import CLIENTS

LINES = [f"Step {number}: open the menu, choose the table and wait." for number in range(70)]


@pytest.fixture(scope="module")
def _running(tmp_path_factory):
    with over_onebot(tmp_path_factory.mktemp("chaos"), ONEBOT_DIRECT_MESSAGES="1") as running:
        yield running


def recalled(live, message_id):
    """Events are read in order, so the answer to a later message shows that the recall has been stored."""
    live.chats.recall(message_id)
    live.chats.answer_to(live.chats.ask(1199, abs(message_id), "/help"))


@pytest.mark.parametrize(("group", "user"), [(1100, 1100), (None, 1101)], ids=["group", "direct"])
def test_a_message_that_is_recalled_while_the_model_works_is_not_posted_back(live, group, user):
    chats, case = live.chats, QQ_EVENTS["recalled"]
    release, held = hold_model(live.model, finishes("bug", "这是一个缺陷。", title=case["text"].strip()))
    asked = chats.ask(group, user, case["text"])
    eventually(lambda: held)
    recalled(live, asked)
    release.set()
    chats.answer_to(chats.ask(group, user, "/issue"))
    assert chats.replies_to(asked) == []
    assert not any(word in words_of(send) for send in chats.sends for word in case["reply_lacks"])
    assert live.github.issues == []


def test_a_quote_that_is_recalled_while_the_model_works_is_not_posted_back(live):
    chats = live.chats
    release, held = hold_model(live.model, finishes("bug", "Umbrella cannot export.", title="Umbrella cannot export"))
    log = chats.say(1190, 1190, text("ERROR export failed for customer Umbrella"))
    asked = chats.ask(1190, 1190, "导出闪退", segment("reply", id=log))
    eventually(lambda: held)
    recalled(live, log)
    release.set()
    chats.answer_to(chats.ask(1190, 1190, "/issue"))
    assert ["被撤回了" in each for each in chats.replies_to(asked)] == [True]
    assert not any("Umbrella" in words_of(send) for send in chats.seen_in(1190))


def test_a_recall_may_overtake_its_message(live):
    chats = live.chats
    chats.delays["get_group_member_info"] = 1
    asked = chats.ask(1102, 1102, question(1))
    chats.recall(asked)
    later = asked_and_answered(chats, 1102, 1102)
    assert list(map(quoted_by, chats.seen_in(1102))) == [later]


@pytest.mark.slow
def test_a_recall_waits_until_the_store_can_write(live):
    release, held = hold_model(live.model)
    asked = live.chats.ask(1105, 1105, question(1))
    eventually(lambda: held)
    with closing(sqlite3.connect(live.service.chaos.home.database, timeout=60)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        live.chats.recall(asked)
        eventually(lambda: "a recall could not be stored yet" in live.service.log)
    eventually(lambda: live.service.rows("SELECT 1 FROM messages WHERE state = 'waiting'") == [])
    release.set()
    later = asked_and_answered(live.chats, 1105, 1105)
    assert list(map(quoted_by, live.chats.seen_in(1105))) == [later]


def test_a_reply_stops_at_the_part_after_a_recall(live):
    chats = live.chats
    chats.on_send = lambda send: "unanswered" if send["group_id"] == 1103 else "sent"
    live.model.will(finishes(reply="\n".join(LINES)))
    chats.answer_to(asked := chats.ask(1103, 1103, question(1)))
    recalled(live, asked)
    chats.on_send = None
    chats.wake(is_restarted=True)
    later = asked_and_answered(chats, 1103, 1103)
    assert list(map(quoted_by, chats.seen_in(1103))) == [asked, later]


def test_a_reply_that_waits_out_a_mute_goes_with_its_message(live):
    chats = live.chats
    chats.mute(1104, BOT, 600)
    asked = chats.ask(1104, 1104, question(1))
    eventually(lambda: states(live.service, 1104))
    recalled(live, asked)
    chats.mute(1104, BOT, 0)
    later = asked_and_answered(chats, 1104, 1104)
    assert list(map(quoted_by, chats.seen_in(1104))) == [later]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_mention_that_came_and_went_in_a_gap_is_not_answered(live, client):
    chats, group = live.chats, 1110 + CLIENTS.index(client)
    chats.client = client
    chats.hang_up()
    chats.recall(chats.ask(group, group, question(1)))
    kept = chats.ask(group, group, question(2))
    chats.dial()
    chats.answer_to(kept)
    assert list(map(quoted_by, chats.seen_in(group))) == [kept]


@pytest.mark.parametrize("writes_cq_strings", [False, True])
def test_napcat_shows_that_a_message_was_recalled_while_its_reply_waited_for_a_socket(live, writes_cq_strings):
    chats, group = live.chats, 1120 + writes_cq_strings
    chats.account.writes_cq_strings = writes_cq_strings
    release, held = hold_model(live.model)
    asked = chats.ask(group, group, question(1))
    eventually(lambda: held)
    chats.hang_up()
    release.set()
    eventually(lambda: states(live.service, group))
    chats.recall(asked)
    chats.dial()
    later = asked_and_answered(chats, group, group)
    assert list(map(quoted_by, chats.seen_in(group))) == [later]


def test_an_account_that_answers_every_reply_gets_only_a_few(live):
    chats, service, case = live.chats, live.service, QQ_EVENTS["bot_loop"]
    for _ in range(case["most_sends"] + 1):
        asked = chats.ask(1130, 1130, case["text"])
        eventually(lambda asked=asked: chats.replies_to(asked) or '"gate":"loop"' in service.log)
        if is_stopped := '"gate":"loop"' in service.log:
            break
    assert is_stopped
    for _ in range(case["most_sends"]):
        chats.ask(1130, 1130, case["text"])
    asked_and_answered(chats, 1130, 1131)
    assert 1 <= len(chats.seen_in(1130)) - 1 <= case["most_sends"]
