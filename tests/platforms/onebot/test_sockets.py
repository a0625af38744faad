"""The WebSocket in both directions: who gets in, what is refused, and what a gap costs."""

import json
import time

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.console import REPORT, Client
from tests.support.onebot import asked_and_answered, hold_model, over_onebot, question, settled, states
from tests.support.reports import LOOKALIKE
from tests.support.service import eventually
from tests.support.standins.chats import BOT, at, quoted_by, segment, text
from tests.support.standins.model import finishes
from tests.support.standins.onebot import TOKEN

BEARER = {"Authorization": f"Bearer {TOKEN}"}
KINDS = "text", "at", "reply", "forward", "image", "file", None


def dial(chats, headers, query=""):
    given = {"X-Self-ID": str(BOT), "X-Client-Role": "Universal", **headers}
    return connect(f"ws://127.0.0.1:{chats.onebot_port}/ws{query}", additional_headers=given, proxy=None)


def health(live):
    return Client(live.service.console_url).get("/healthz").status_code


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer wrong", f"Bearer {TOKEN}x", "Bearer é"])
def test_a_wrong_token_is_refused_and_does_not_displace_the_account(live, given):
    socket = live.chats.socket
    with pytest.raises(InvalidStatus) as refusal:
        dial(live.chats, {"Authorization": given} if given else {})
    assert refusal.value.response.status_code in (401, 403)
    asked_and_answered(live.chats, 400, len(given or "-"))
    assert live.chats.socket is socket
    assert TOKEN not in live.service.log


@pytest.mark.parametrize(
    ("headers", "query"), [(BEARER, ""), ({"Authorization": f"Token {TOKEN}"}, ""), ({}, f"?access_token={TOKEN}")]
)
def test_each_form_of_the_token_is_taken(live, headers, query):
    live.chats.hang_up()
    with dial(live.chats, headers, query) as socket:
        assert socket.ping().wait(30)
    live.chats.dial()


def test_bad_frames_are_passed_over_and_the_socket_goes_on(live):
    chats = live.chats
    good = chats.history[asked_and_answered(chats, 401, 1)]
    odd = None, True, 1.5, "", "x", [], [None], {}, {"a": 1}
    events = [{**good, "message_id": 10**6 + n, "group_id": 402} for n in range(len(odd) * len(good))]
    fields = [(name, value) for name in good for value in odd]
    frames = [{**event, name: value} for event, (name, value) in zip(events, fields, strict=True)]
    frames += [{**events[0], "message": [at(BOT), {"type": kind, "data": data}]} for kind in KINDS for data in odd]
    frames += [*odd, *({"echo": value, "retcode": 0} for value in odd)]
    frames += [{"post_type": "meta_event", "meta_event_type": "heartbeat", "status": value} for value in odd]
    socket = chats.socket
    for frame in ("{", "", "[" * 100_000, b"\xff\x00", *map(json.dumps, frames)):
        chats.send_frame(frame)
    asked_and_answered(chats, 401, 2)
    assert chats.socket is socket


def test_an_oversized_frame_ends_only_its_own_socket(live):
    live.chats.hang_up()
    with dial(live.chats, BEARER) as socket, pytest.raises(ConnectionClosed):
        socket.send(json.dumps({"padding": "x" * 70_000_000}))
        while True:
            socket.recv(30)
    live.chats.dial()
    asked_and_answered(live.chats, 403, 1)


def test_a_reconnect_before_the_old_socket_closes_keeps_working_after_it_has(live):
    close_old = live.chats.dial()
    asked_and_answered(live.chats, 404, 1)
    close_old()
    asked_and_answered(live.chats, 404, 2)
    assert settled(live.service, 404, 2) == ["sent"] * 2


def test_a_reply_waits_for_a_new_socket_while_only_a_dead_one_is_open(live):
    chats = live.chats
    close_old = chats.dial()
    release, held = hold_model(live.model)
    asked = chats.ask(408, 1, question(1))
    eventually(lambda: held)
    logged = len(live.service.log)
    chats.hang_up()
    eventually(lambda: "account is disconnected" in live.service.log[logged:], 10)
    release.set()
    assert eventually(lambda: states(live.service, 408)) == ["waiting"]
    chats.dial()
    assert settled(live.service, 408, 1) == ["sent"]
    assert [quoted_by(send) for send in chats.seen_in(408)] == [asked]
    close_old()


def test_an_older_socket_that_still_answers_serves_again_when_the_newer_closes(live, monkeypatch):
    chats = live.chats
    monkeypatch.setattr(chats, "heartbeat_seconds", 3600)
    chats.hang_up()
    chats.dial()
    asked_and_answered(chats, 409, 1)
    settled(live.service, 409, 1)
    logged = len(live.service.log)
    with dial(chats, BEARER) as socket:
        socket.recv(30)
    eventually(lambda: "account is connected" in live.service.log[logged:].partition("is disconnected")[2], 10)
    asked_and_answered(chats, 409, 2)
    assert settled(live.service, 409, 2) == ["sent"] * 2


@pytest.mark.slow
def test_look_ups_that_never_return_stall_no_message(live):
    chats = live.chats
    chats.unanswered = {"get_msg", "get_forward_msg", "get_group_file_url", "get_group_member_info"}
    extras = segment("reply", id="1"), segment("forward", id="f"), segment("file", file="a.log", file_id="a")
    stuck = chats.ask(405, 1, question(1), *extras)
    chats.unanswered.discard("get_group_member_info")
    asked_and_answered(chats, 406, 1)
    assert chats.replies_to(stuck) == []
    chats.unanswered.add("get_group_member_info")
    for asked in (chats.ask(407, 2, question(1)), stuck):
        assert chats.answer_to(asked).startswith(f"About: {question(1)}")


@pytest.mark.parametrize("is_newest_first", [False, True])
def test_a_mention_in_a_gap_is_answered_once_and_nothing_else_in_the_history_is(live, is_newest_first):
    chats, group = live.chats, 410 + is_newest_first
    chats.lists_newest_first = chats.account.writes_cq_strings = is_newest_first
    before = asked_and_answered(chats, group, 1)
    settled(live.service, group, 1)
    chats.hang_up()
    chats.ask(group, 2, question(2), time=int(time.time()) - 86400)
    chats.say(group, 3, text(question(3)))
    missed = chats.ask(group, 4, question(4))
    in_a_new_group = chats.ask(group + 10, 5, question(5))
    for _ in range(2):
        chats.hang_up()
        chats.dial()
        chats.answer_to(missed)
        chats.answer_to(in_a_new_group)
        settled(live.service, group, 2)
        settled(live.service, group + 10, 1)
    after = asked_and_answered(chats, group, 6)
    assert [quoted_by(send) for send in chats.seen_in(group)] == [before, missed, after]
    assert len(chats.seen_in(group + 10)) == 1


def test_a_confirmation_typed_in_a_gap_does_not_publish_a_draft_that_was_not_yet_shown(live):
    chats, posts = live.chats, live.github.posts
    release, held = hold_model(live.model, finishes("bug", "That is a bug.", title="The reset email is not sent"))
    chats.ask(413, 1, LOOKALIKE)
    eventually(lambda: held)
    chats.hang_up()
    release.set()
    eventually(lambda: len(states(live.service, 413)) == 2)
    blind = chats.ask(413, 1, "/issue")
    chats.delays["get_group_msg_history"] = 1.5
    chats.dial()
    chats.answer_to(blind)
    settled(live.service, 413, 3)
    assert live.service.rows("SELECT state FROM requests WHERE record LIKE '%reset email%'") == [("offered",)]
    assert live.github.posts == posts


def test_what_a_pause_turned_away_does_not_come_back_with_the_history(live):
    chats = live.chats
    chats.answer_to(chats.ask(414, 900, "/pause"))
    ignored = chats.ask(414, 1, question(1))
    eventually(lambda: '"gate":"paused"' in live.service.log)
    chats.answer_to(chats.ask(414, 900, "/resume"))
    settled(live.service, 414, 2)
    chats.hang_up()
    missed = chats.ask(414, 1, question(2))
    chats.dial()
    chats.answer_to(missed)
    assert chats.replies_to(ignored) == []


def test_a_group_whose_history_never_comes_holds_up_no_other(live):
    chats = live.chats
    chats.hang_up()
    chats.say(415, 1, text("Good morning"))
    chats.unanswered = {("get_group_msg_history", 415)}
    live.model.will(finishes("bug", "That is a bug.", title="Export of an empty table crashes"))
    chats.ask(416, 1, REPORT)
    logged = len(live.service.log)
    chats.dial()
    assert settled(live.service, 416, 2) == ["sent"] * 2
    assert "TimeoutError" not in live.service.log[logged:]  # A look-up on the old socket may end with another error.


def test_an_account_that_connects_while_signed_out_is_offline_before_any_heartbeat(live, monkeypatch):
    monkeypatch.setattr(live.chats, "heartbeat_seconds", 3600)
    for live.chats.is_online, status in ((False, 503), (True, 200)):
        live.chats.hang_up()
        logged = len(live.service.log)
        live.chats.dial()
        eventually(lambda logged=logged: "account is connected" in live.service.log[logged:])
        eventually(lambda status=status: health(live) == status, 10)


def test_the_forward_websocket_is_dialled_again_after_a_refusal_and_its_health_is_true(tmp_path):
    with over_onebot(tmp_path, is_forward=True) as live:
        chats = live.chats
        first = asked_and_answered(chats, 430, 1)
        settled(live.service, 430, 1)
        for chats.is_online, status in ((True, 200), (False, 503), (True, 200)):
            eventually(lambda status=status: health(live) == status)
        chats.account.token = "changed"
        chats.hang_up()
        missed = chats.ask(430, 2, question(2))
        eventually(lambda: chats.account.refusals and "token" in live.service.log.rpartition('"event":"ready"')[2])
        chats.account.token = TOKEN
        chats.answer_to(missed)
        assert [quoted_by(send) for send in chats.seen_in(430)] == [first, missed]
        assert chats.account.refusals < 5
        assert live.service.stop() == 0
        assert TOKEN not in live.service.log
