"""What was said in a gap comes before what is said after it."""

import time

import pytest

from tests.support.onebot import asked_and_answered, over_onebot, question, settled
from tests.support.service import eventually
from tests.support.standins.chats import quoted_by, text, words_of
from tests.support.standins.model import finishes

EDIT = "Remove 'Globex' from the draft"
GROUPS = ",".join(f"qq:{group}" for group in (*range(700, 708), 709))


@pytest.fixture(scope="module")
def _running(tmp_path_factory):
    """A `listen` of their own, since these tests file issues."""
    with over_onebot(tmp_path_factory.mktemp("chaos"), ONEBOT_DIRECT_MESSAGES="1", ALLOWED_CHATS=GROUPS) as running:
        yield running


def offered(live, group):
    live.model.will(finishes("bug", "That is a bug.", title=f"Export of table {group} crashes"))
    live.chats.ask(group, group, f"Export of the table {group} for Globex crashes in version 2.{group}.0")
    assert settled(live.service, group, 2) == ["sent"] * 2
    assert "/issue" in words_of(live.chats.seen_in(group)[-1])


def state_of(live, group):
    return live.service.rows("SELECT state FROM requests WHERE reporter = ?", str(group))[0][0]


@pytest.mark.parametrize(("group", "gap"), [(700, "reconnect"), (701, "start"), (702, "sign-in")])
def test_a_live_choice_does_not_overtake_an_edit_from_the_gap(live, monkeypatch, group, gap):
    chats, logged = live.chats, len(live.service.log)
    offered(live, group)
    chats.delays["get_group_msg_history"] = 1.5
    if gap == "sign-in":
        chats.is_online = False
        eventually(lambda: "account is offline" in live.service.log[logged:])
    else:
        chats.hang_up() if gap == "reconnect" else live.service.kill()
    with monkeypatch.context() as unheard:
        unheard.setattr(chats, "deliver", lambda _: None)
        chats.ask(group, group, EDIT)
    if gap != "sign-in":
        chats.dial() if gap == "reconnect" else live.service.start()
        eventually(lambda: chats.socket)
    choice = chats.ask(group, group, "/issue")
    time.sleep(0.3)
    chats.is_online = True
    chats.answer_to(choice)
    assert state_of(live, group) == "offered"
    assert "Globex" not in [words_of(send) for send in chats.seen_in(group) if "/issue to" in words_of(send)][-1]


@pytest.mark.parametrize(
    ("group", "fault"),
    [(703, "unsupported"), (704, "short"), (705, "stale"), pytest.param(706, "unanswered", marks=pytest.mark.slow)],
)
def test_a_draft_is_shown_again_when_an_edit_may_have_been_missed(live, group, fault):
    chats = live.chats
    offered(live, group)
    chats.hang_up()
    chats.ask(group, group, EDIT, time=int(time.time()) - 3600 * (fault == "stale"))
    if fault == "short":
        chats.longest_history = 30
        for number in range(30):
            chats.say(group, 2, text(f"Chatter {number}"))
    elif fault == "stale":
        for event in chats.history.values():
            event["time"] -= 7200 * (event.get("group_id") == group and EDIT not in str(event))
    else:
        setattr(chats, fault, {"get_group_msg_history"})
    chats.dial()
    chats.answer_to(chats.ask(group, group, "/issue"))
    assert state_of(live, group) == "offered"
    settled(live.service, group, 4)
    assert "Globex" in words_of(chats.seen_in(group)[-1])
    chats.answer_to(chats.ask(group, group, "/issue"))
    assert state_of(live, group) != "offered"
    eventually(lambda: state_of(live, group) == "issue_created")


def test_one_confirmation_is_enough_after_a_gap_in_which_nothing_was_missed(live):
    offered(live, 707)
    live.chats.hang_up()
    live.chats.chatter(707, 40, age=3600)
    live.chats.dial()
    live.chats.ask(707, 707, "/issue")
    eventually(lambda: state_of(live, 707) == "issue_created")


def test_a_draft_in_a_direct_chat_is_shown_again_after_a_gap(live):
    chats = live.chats
    asked_and_answered(chats, 709, 708)
    live.model.will(finishes("bug", "That is a bug.", title="The reset email is not sent"))
    chats.say(None, 708, text("The password reset email for Globex is never sent in version 3.1.0"))
    settled(live.service, 708, 2)
    chats.hang_up()
    chats.say(None, 708, text(EDIT))
    chats.dial()
    chats.answer_to(chats.say(None, 708, text("/issue")))
    assert state_of(live, 708) == "offered"


@pytest.mark.slow
def test_what_was_said_before_a_group_was_allowed_is_not_answered_later(tmp_path):
    with over_onebot(tmp_path, ALLOWED_CHATS="qq:710") as live:
        chats, service = live.chats, live.service
        chats.hang_up()
        chats.ask(711, 1, question(1))
        chats.dial()
        eventually(lambda: "get_group_list" in chats.account.calls[-2:])
        asked_and_answered(chats, 710, 9)
        chats.ask(711, 2, question(2), time=int(time.time()) + 60)
        eventually(lambda: "message not admitted" in service.log)
        asked_and_answered(chats, 710, 8)
        service.settings["ALLOWED_CHATS"] = "qq:710,qq:711"
        service.restart()
        time.sleep(1 - time.time() % 1)  # QQ's times are whole seconds, and this must be later than the refusal.
        allowed = asked_and_answered(chats, 711, 3)
        assert settled(service, 711, 1) == ["sent"]
        assert [quoted_by(send) for send in chats.seen_in(711)] == [allowed]
