"""Nothing is sent to a group while the account may not speak there, and nothing is lost."""

import json
import time
from datetime import datetime

import pytest

from chaos.platforms.onebot import mutes
from tests.support.in_process import InProcess
from tests.support.onebot import QQ_EVENTS, asked_and_answered, hold_model, over_onebot, question, settled
from tests.support.service import eventually
from tests.support.standins.chats import BOT, EVERYONE, quoted_by, words_of
from tests.support.standins.model import finishes
from tests.support.standins.onebot import CLIENTS, LAGRANGE

LINES = [f"Step {number}: open the menu, choose the table and wait." for number in range(40)]


def put_off(service, group, count):
    """Wait until that many replies have been taken up and handed back."""
    sql = "SELECT count(*) FROM outbox WHERE state = 'waiting' AND due_at AND json_extract(item, '$.to.chat.id') = ?"
    eventually(lambda: service.rows(sql, str(group)) == [(count,)])


def tries(chats, group):
    return sum(send["group_id"] == group for send in chats.muted_sends)


def announced(service, group):
    lines = [json.loads(line) for line in service.log.splitlines() if "a group is muted" in line]
    return [line["until"] for line in lines if line["chat"] == f"qq:{group}"]


@pytest.mark.parametrize(("group", "whose"), [(800, BOT), (801, EVERYONE)])
def test_replies_wait_for_a_mute_to_be_lifted_and_other_groups_go_on(live, group, whose):
    chats, service, case = live.chats, live.service, QQ_EVENTS["muted"]
    chats.mute(group, whose, case["notice"]["duration"])
    asked = [chats.ask(group, group * 10 + user, question(user)) for user in range(case["askers"])]
    put_off(service, group, case["askers"])
    asked_and_answered(chats, group + 10, group)
    chats.mute(group, whose, 0)
    assert settled(service, group, case["askers"]) == ["sent"] * case["askers"]
    assert sorted(map(quoted_by, chats.seen_in(group))) == asked
    assert tries(chats, group) == 0
    [until] = announced(service, group)
    if whose == BOT:
        assert datetime.fromisoformat(until).timestamp() > time.time()
    else:
        assert until == "it is lifted"


def test_a_mute_ends_by_its_time(live):
    live.chats.mute(802, BOT, 2)
    asked_and_answered(live.chats, 802, 802)
    assert tries(live.chats, 802) == 0


def test_neither_another_members_mute_nor_for_an_admin_that_of_everyone_holds_a_reply(live):
    chats = live.chats
    chats.admins.add((803, BOT))
    chats.mute(803, EVERYONE, 600)
    chats.mute(804, 5, 600)
    for group in 803, 804:
        asked_and_answered(chats, group, group)
        assert announced(live.service, group) == []


def test_the_account_stays_muted_when_another_mute_is_lifted(live):
    chats = live.chats
    chats.mute(805, BOT, 600)
    for whose in EVERYONE, 5:
        chats.mute(805, whose, 600)
        chats.mute(805, whose, 0)
    asked = chats.ask(805, 805, question(1))
    put_off(live.service, 805, 1)
    chats.mute(805, BOT, 0)
    chats.answer_to(asked)
    assert tries(chats, 805) == 0


@pytest.mark.parametrize("whose", [BOT, EVERYONE])
@pytest.mark.parametrize("client", CLIENTS)
def test_one_refusal_holds_the_whole_group_when_the_notice_was_missed(live, client, whose):
    chats, group = live.chats, 820 + 2 * CLIENTS.index(client) + (whose == BOT)
    chats.client = client
    chats.mute(group, whose, 600, is_told=False)
    release, held = hold_model(live.model)
    began, asked = time.monotonic(), [chats.ask(group, group * 10 + user, question(user)) for user in range(5)]
    eventually(lambda: len(held) == 5)
    release.set()
    put_off(live.service, group, 5)
    chats.mute(group, whose, 0)
    assert 1 <= tries(chats, group) <= 1 + (time.monotonic() - began) // mutes.FIRST_PAUSE_SECONDS
    assert settled(live.service, group, 5) == ["sent"] * 5
    assert sorted(map(quoted_by, chats.seen_in(group))) == asked
    assert len(announced(live.service, group)) == 1
    sql = "SELECT max(failures) FROM outbox WHERE json_extract(item, '$.to.chat.id') = ?"
    assert live.service.rows(sql, str(group)) == [(0,)]


@pytest.mark.slow
def test_the_tries_grow_rarer_while_a_mute_has_no_known_end_and_the_quote_is_kept(live):
    chats = live.chats
    chats.client = LAGRANGE
    chats.mute(806, BOT, 600, is_told=False)
    began, asked = time.monotonic(), chats.ask(806, 806, question(1))
    eventually(lambda: tries(chats, 806) == 3)
    chats.mute(806, BOT, 0, is_told=False)
    chats.answer_to(asked)
    assert chats.seen_in(806)[0]["at"] - began >= 2 + 4 + 8
    assert len(announced(live.service, 806)) == 1


def test_a_mute_between_two_parts_holds_the_second(live):
    chats = live.chats

    def mute_after_this(_):
        chats.muted_until[807, BOT], chats.on_send = int(time.time()) + 600, None

    chats.on_send = mute_after_this
    live.model.will(finishes(reply="\n".join(LINES)))
    chats.ask(807, 807, question(1))
    put_off(live.service, 807, 1)
    chats.mute(807, BOT, 0)
    assert settled(live.service, 807, 1) == ["sent"]
    assert "\n".join(map(words_of, chats.seen_in(807))).splitlines() == LINES


def test_a_mute_that_was_lifted_during_a_gap_is_over(live):
    chats = live.chats
    chats.mute(808, EVERYONE, 600)
    asked = chats.ask(808, 808, question(1))
    put_off(live.service, 808, 1)
    chats.hang_up()
    chats.mute(808, EVERYONE, 0)
    chats.dial()
    chats.answer_to(asked)


def test_a_malformed_notice_is_passed_over(live):
    good = {"sub_type": "ban", "group_id": 809, "user_id": 5, "duration": 1, "message_id": 10**7}
    for kind in "group_ban", "group_recall", "friend_recall", "notify", None, [], {}:
        for name in good:
            for value in None, True, 1e300, 10**30, "", "x", [], {"a": 1}:
                live.chats.notify(kind, **{**good, name: value})
    asked_and_answered(live.chats, 809, 809)


def test_a_mute_whose_end_was_never_told_is_over_once_a_send_gets_through(tmp_path, monkeypatch):
    monkeypatch.setattr(mutes, "LONGEST_PAUSE_SECONDS", 1)
    with over_onebot(tmp_path, running_as=InProcess) as live:
        chats = live.chats
        chats.mute(830, EVERYONE, 600)
        asked = chats.ask(830, 1, question(1))
        eventually(lambda: tries(chats, 830))
        chats.mute(830, EVERYONE, 0, is_told=False)
        chats.answer_to(asked)
        assert announced(live.service, 830) == ["it is lifted"]
