"""Each client has its own limits on a history, and Chaos reads no more of one than it needs."""

import pytest

from tests.support.onebot import asked_and_answered, hold_model, over_onebot, question, settled
from tests.support.service import eventually
from tests.support.standins.chats import quoted_by, text, words_of
from tests.support.standins.onebot import CLIENTS, LAGRANGE

HOUR = 3600


@pytest.fixture(params=CLIENTS)
def group(request, live):
    """A test adds its own number to this one."""
    live.chats.client = request.param
    return 900 + 20 * CLIENTS.index(request.param)


def test_the_mentions_of_a_busy_gap_are_answered_in_order_and_older_pages_are_left_unread(live, group):
    chats = live.chats
    chats.hang_up()
    chats.chatter(group, 100, age=HOUR)
    asked = []
    for number in range(3):
        asked.append(chats.ask(group, group, question(number)))
        chats.chatter(group, 25)
    chats.dial()
    assert settled(live.service, group, 3) == ["sent"] * 3
    assert list(map(quoted_by, chats.seen_in(group))) == asked
    assert chats.account.listed[group] < 110


@pytest.mark.parametrize("size", [1, 3, 18])
def test_the_first_message_of_a_small_group_is_found(live, group, size):
    chats, group = live.chats, group + size
    chats.hang_up()
    asked = chats.ask(group, group, question(1))
    chats.chatter(group, size - 1)
    chats.dial()
    assert chats.answer_to(asked) == f"About: {question(1)}"


def test_a_send_in_doubt_is_found_several_pages_back(live, group):
    chats, group = live.chats, group + 2
    chats.on_send = lambda _: "unanswered"
    asked = asked_and_answered(chats, group, group)
    chats.chatter(group, 70)
    chats.wake(is_restarted=True)
    assert settled(live.service, group, 1) == ["sent"]
    assert list(map(quoted_by, chats.seen_in(group))) == [asked]


def test_lagrange_gives_all_that_was_said_after_the_last_message_of_someone_who_left(live):
    chats = live.chats
    chats.client = LAGRANGE
    chats.hang_up()
    chats.chatter(970, 30)
    chats.say(970, 9700, text("Goodbye."))
    chats.departed.add(9700)
    asked = chats.ask(970, 970, question(1))
    chats.chatter(970, 20)
    chats.dial()
    assert chats.answer_to(asked) == f"About: {question(1)}"


def test_a_very_busy_group_is_read_only_up_to_the_limit_and_the_log_says_so(live):
    chats = live.chats
    chats.hang_up()
    chats.chatter(971, 400)
    chats.dial()
    asked_and_answered(chats, 971, 971)
    assert 200 <= chats.account.listed[971] < 240
    assert any("may have been missed" in line and "qq:971" in line for line in live.service.log.splitlines())


@pytest.mark.slow
def test_a_page_that_timed_out_is_asked_for_again(live):
    chats = live.chats
    chats.hang_up()
    asked = chats.ask(972, 972, question(1))
    chats.unanswered = {("get_group_msg_history", 972)}
    chats.dial()
    eventually(lambda: chats.account.ignored.count(("get_group_msg_history", 972)))
    chats.unanswered = set()
    assert chats.answer_to(asked) == f"About: {question(1)}"


@pytest.mark.slow
@pytest.mark.parametrize("client", CLIENTS)
def test_catching_up_with_a_hundred_groups_loses_no_quote(tmp_path, client):
    with over_onebot(tmp_path) as live:
        chats, groups = live.chats, range(1000, 1100)
        chats.client = client
        chats.hang_up()
        for group in groups:
            chats.chatter(group, 200, age=HOUR)
        asked = {group: chats.ask(group, group, question(group)) for group in groups[::10]}
        release, _ = hold_model(live.model)
        chats.dial()
        eventually(lambda: all(chats.account.listed[group] for group in groups))
        release.set()
        assert all(set(settled(live.service, group, 1)) == {"sent"} for group in asked)
        eventually(lambda: sum(words_of(send).startswith("About") for send in chats.sends) == len(asked))
        assert {(send["group_id"], quoted_by(send)) for send in chats.sends} == set(asked.items())
        assert set(chats.account.listed.values()) == {16}
