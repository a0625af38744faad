"""What outlasts a kill, and a switch from the bridge."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.console import REPORT
from tests.support.onebot import asked_and_answered, hold_model, over_onebot, question, settled
from tests.support.reports import LOOKALIKE
from tests.support.service import Service, eventually
from tests.support.standins.chats import BOT, Chats, at, quoted_by, words_of
from tests.support.standins.model import echo, finishes

pytestmark = pytest.mark.slow


@pytest.fixture(params=[False, True], ids=["reverse", "forward"])
def own(request, tmp_path):
    with over_onebot(tmp_path, is_forward=request.param) as live:
        yield live


def test_mentions_in_flight_and_one_sent_during_the_restart_are_each_answered_once(own):
    chats = own.chats
    asked = [asked_and_answered(chats, 500, 1)]
    settled(own.service, 500, 1)
    release, held = hold_model(own.model)
    asked += [chats.ask(500, user, question(user)) for user in range(2, 7)]
    eventually(lambda: len(held) == 5)
    own.service.kill()
    release.set()
    asked.append(chats.ask(500, 7, question(7)))
    own.service.start()
    assert settled(own.service, 500, 7) == ["sent"] * 7
    own.service.restart()
    asked.append(asked_and_answered(chats, 500, 8))
    assert sorted(map(quoted_by, chats.seen_in(500))) == sorted(asked)


def test_a_part_that_a_kill_cut_short_is_not_repeated_and_the_rest_follows(own):
    chats, lines = own.chats, [f"Step {number}: open the menu, choose the table and wait." for number in range(40)]
    own.model.will(finishes(reply="\n".join(lines)))
    chats.on_send = lambda _: "unanswered"
    chats.answer_to(chats.ask(501, 1, question(1)))
    own.service.kill()
    chats.on_send = None
    own.service.start()
    assert settled(own.service, 501, 1, seconds=30) == ["sent"]
    assert "\n".join(map(words_of, chats.seen_in(501))).splitlines() == lines


def test_a_chat_keeps_its_memory_draft_and_subscription_after_a_switch_from_the_bridge(chaos, model, github):
    chaos.settings.update(MAINTAINERS="qq:900", SYNC_INTERVAL_SECONDS="1")
    where = {"account": str(BOT), "chat_id": "502"}
    model.default = echo
    with Chats() as chats:

        def hears(part):
            return eventually(lambda: [send for send in chats.seen_in(502) if part in words_of(send)])[0]

        answered = chats.ask(502, 3, question(3))
        with Service(chaos) as bridge:
            model.will(*(finishes("bug", "That is a bug.", title=title) for title in ("Export crashes", "No email")))
            bridge.offer(REPORT, message_id="4001", sender_id="1", **where)
            bridge.say("/issue", message_id="4002", sender_id="1", **where)
            bridge.hears("Filed as #1")
            bridge.offer(LOOKALIKE, message_id="4003", sender_id="2", **where)
            bridge.say("/remember Our staging server is called PELICAN", sender_id="900", **where)
            bridge.post(question(3), message_id=str(answered), sender_id="3", **where)
            bridge.hears(f"About: {question(3)}")
            bridge.post(question(4), message_id="4000", sender_id="4", **where)
            eventually(lambda: bridge.rows("SELECT 1 FROM outbox WHERE state = 'waiting'"))
        with Service(chaos, **chats.settings):
            assert chats.answer_to(4000) == f"About: {question(4)}"
            chats.ask(502, 2, "/issue")
            hears("Filed as #2")
            github.close(1)
            assert at(1) in hears("was closed")["message"]
            chats.answer_to(chats.ask(502, 3, "What is our staging server called?"))
            assert all(part in str(model.requests[-1]) for part in ("PELICAN", f"About: {question(3)}"))
        assert chats.replies_to(answered) == []
        assert [issue["title"] for issue in github.issues] == ["Export crashes", "No email"]


def test_beside_the_bridge_each_account_is_served_by_one_carrier(tmp_path):
    with over_onebot(tmp_path, PLATFORMS="qq,onebot") as live:
        chats, service = live.chats, live.service
        with ThreadPoolExecutor() as pool:
            # The plugin's poll is open all the while.
            polling = pool.submit(service.answers, 1)
            asked = [asked_and_answered(chats, 503, user) for user in (1, 2, 3)]
            service.post(question(4), message_id="4004", account="20000", chat_id="503")
            polling.result()
        assert [item["reply_to"] for item in service.items] == ["4004"]
        assert [quoted_by(send) for send in chats.sends] == asked
