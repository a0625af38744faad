"""What a group sees of Chaos's replies."""

import itertools
import time

import pytest

from tests.support.onebot import asked_and_answered, hold_model, question, settled, states
from tests.support.service import eventually
from tests.support.standins.chats import BOT, at, quoted_by, text, words_of
from tests.support.standins.model import finishes

LINES = [f"Step {number}: type [CQ:at,qq=all] & wait, then read rows[{number}] aloud." for number in range(40)]


def test_a_long_reply_is_split_into_segment_arrays_and_a_chats_sends_are_paced(live):
    chats = live.chats
    live.model.will(finishes(reply="\n".join(LINES)))
    asked = chats.ask(300, 1, question(1))
    eventually(lambda: chats.seen_in(300))
    chats.ask(300, 2, question(2))
    assert settled(live.service, 300, 2) == ["sent"] * 2
    *parts, _ = sends = chats.seen_in(300)
    assert [[part["type"] for part in send["message"]] for send in parts] == [["reply", "text"], ["text"]]
    assert quoted_by(parts[0]) == asked
    assert "\n".join(map(words_of, parts)).splitlines() == LINES
    pause = float(live.service.settings["ONEBOT_PAUSE_SECONDS"])
    assert all(later["at"] - earlier["at"] >= pause for earlier, later in itertools.pairwise(sends))


@pytest.mark.slow
def test_a_refused_part_is_sent_again_without_the_part_before_it(live):
    outcomes = iter(["sent", "refused by Lagrange"])
    live.chats.on_send = lambda _: next(outcomes, "sent")
    live.model.will(finishes(reply="\n".join(LINES)))
    live.chats.ask(304, 1, question(1))
    assert settled(live.service, 304, 1) == ["sent"]
    assert "\n".join(map(words_of, live.chats.seen_in(304))).splitlines() == LINES


@pytest.mark.slow
def test_a_reply_whose_quote_is_refused_goes_without_it(live):
    live.chats.on_send = lambda send: "sent" if quoted_by(send) is None else "refused"
    live.chats.ask(305, 1, question(1))
    assert settled(live.service, 305, 1) == ["sent"]
    assert [words_of(send) for send in live.chats.seen_in(305)] == [f"About: {question(1)}"]


def test_a_send_that_hangs_in_one_group_holds_up_no_other(live):
    chats = live.chats
    chats.on_send = lambda send: "unanswered" if send["group_id"] == 306 else "sent"
    asked_and_answered(chats, 306, 1)
    asked_and_answered(chats, 307, 1)
    assert settled(live.service, 307, 1) == ["sent"]
    assert states(live.service, 306) == ["leased"]
    chats.wake(is_restarted=True)
    assert settled(live.service, 306, 1) == ["sent"]


def test_an_answer_waits_for_its_account_to_come_back(live):
    release, held = hold_model(live.model)
    asked = live.chats.ask(308, 1, question(1))
    eventually(lambda: held)
    live.chats.hang_up()
    release.set()
    eventually(lambda: states(live.service, 308))
    live.chats.dial()
    assert settled(live.service, 308, 1) == ["sent"]
    assert live.chats.replies_to(asked) == [f"About: {question(1)}"]


def test_each_of_two_accounts_in_a_group_answers_its_own_mentions(live):
    chats, other = live.chats, 20000
    chats.sign_in(other)
    asked = {}
    for user, account in enumerate((other, BOT, other)):
        # Both accounts hear each message.
        for hearer in (BOT, other):
            heard = chats.say(309, user + 1, at(account), text(question(user)), self_id=hearer)
            asked |= {heard: account} if hearer == account else {}
    assert settled(live.service, 309, 3) == ["sent"] * 3
    assert sorted((quoted_by(send), send["account"]) for send in chats.seen_in(309)) == sorted(asked.items())
    chats.hang_up(other)


def test_a_message_that_mentions_two_accounts_is_answered_once_also_after_a_restart(live):
    chats, other, now = live.chats, 20000, int(time.time())
    chats.sign_in(other)
    for hearer in (BOT, other):
        chats.say(310, 1, at(BOT), at(other), text(question(1)), self_id=hearer, time=now)
    for number, hearer in enumerate((BOT, other)):
        chats.answer_to(chats.ask(310, 1, question(2), self_id=hearer, time=now + number))
    settled(live.service, 310, 3)
    live.service.restart()
    chats.answer_to(chats.ask(310, 1, question(3), self_id=other))
    assert [words_of(send)[-2] for send in chats.seen_in(310)].count("1") == 1
    chats.hang_up(other)
