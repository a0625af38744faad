"""A send of unknown outcome is settled from the chat's history. Most tests wait out the client's time to finish it."""

import json
import time

import pytest

from chaos.platforms.onebot.link import outcome_of
from chaos.store.backup import drop_unfinished
from chaos.store.needs import Needs
from tests.support.onebot import asked_and_answered, hold_model, over_onebot, question, settled, states
from tests.support.service import Service, eventually
from tests.support.standins.chats import BOT, quoted_by, text, words_of
from tests.support.standins.model import finishes

LINES = [f"Step {number}: open the menu, choose the table and wait." for number in range(70)]


def first_sends(chats, *outcomes):
    """Each chat's first sends end like this. The result lists the chat of every send that the client read."""
    read = []

    def outcome(send):
        read.append(chat := send.get("group_id") or send["user_id"])
        return outcomes[count - 1] if (count := read.count(chat)) <= len(outcomes) else "sent"

    chats.on_send = outcome
    return read


@pytest.mark.parametrize(("group", "outcome"), [(600, "timeout"), (601, "broken in Lagrange"), (602, "disconnected")])
def test_an_error_after_a_send_that_went_out_ends_as_sent(live, group, outcome):
    first_sends(live.chats, outcome)
    asked = [asked_and_answered(live.chats, group, user) for user in (1, 2)]
    assert settled(live.service, group, 2) == ["sent"] * 2
    assert [quoted_by(send) for send in live.chats.seen_in(group)] == asked


def test_a_send_that_went_out_and_lost_its_socket_ends_as_sent(live):
    chats = live.chats
    first_sends(chats, "unanswered")
    asked = asked_and_answered(chats, 603, 1)
    chats.wake(is_restarted=True)
    assert settled(live.service, 603, 1) == ["sent"]
    assert [quoted_by(send) for send in chats.seen_in(603)] == [asked]


@pytest.mark.slow
@pytest.mark.parametrize("is_forward", [False, True], ids=["reverse", "forward"])
def test_a_client_that_hangs_and_is_restarted_gets_one_send_and_loses_none(tmp_path, is_forward):
    with over_onebot(tmp_path, is_forward) as live:
        chats, groups = live.chats, range(610, 620)
        release, held = hold_model(live.model)
        asked = [chats.ask(group, group, question(group)) for group in groups]
        eventually(lambda: len(held) == 10)
        chats.freeze()
        release.set()
        eventually(lambda: all(states(live.service, group) for group in groups))
        time.sleep(2)
        chats.wake(is_restarted=True)
        assert [settled(live.service, group, 1) for group in groups] == [["sent"]] * 10
        assert sorted(map(quoted_by, chats.sends)) == sorted(asked)
        assert live.service.log.count("QQ did not confirm a message") == 1


@pytest.mark.slow
def test_a_send_that_the_client_posts_after_the_history_was_read_is_not_repeated(live):
    chats = live.chats
    chats.account.held.clear()
    first_sends(chats, "held")
    asked = chats.ask(604, 1, question(1))
    eventually(lambda: chats.account.held)
    chats.wake(is_restarted=True)
    eventually(lambda: chats.socket)
    time.sleep(12)
    chats.post(BOT, chats.account.held.pop())
    assert settled(live.service, 604, 1) == ["sent"]
    assert [quoted_by(send) for send in chats.seen_in(604)] == [asked]


@pytest.mark.slow
def test_a_missing_part_is_sent_again_in_its_place_and_an_earlier_copy_of_a_text_does_not_stand_for_it(live):
    chats = live.chats
    read = first_sends(chats, "sent", "disconnected, lost")
    live.model.will(finishes(reply="\n".join(LINES)))
    chats.ask(605, 1, question(1))
    eventually(lambda: read.count(605) == 2)
    chats.ask(605, 1, question(2))
    twins = [chats.ask(606, user, question(1), time=int(time.time()) + 3600) for user in (2, 3)]
    assert [settled(live.service, group, 2) for group in (605, 606)] == [["sent"] * 2] * 2
    assert "\n".join(map(words_of, chats.seen_in(605))).splitlines() == [*LINES, f"About: {question(2)}"]
    assert sorted(map(quoted_by, chats.seen_in(606))) == twins


@pytest.mark.slow
def test_a_part_that_is_lost_after_a_message_whose_id_is_zero_is_sent_again(tmp_path):
    with over_onebot(tmp_path) as live:
        chats = live.chats
        first_sends(chats, "sent", "disconnected, lost")
        live.model.will(finishes(reply="\n".join(LINES)))
        for number in range(2):  # The stand-in's ids count up from below zero.
            chats.say(607, 2, text(f"Chatter {number}"))
        chats.ask(607, 1, question(1))
        assert settled(live.service, 607, 1) == ["sent"]
        assert chats.history[0]["user_id"] == BOT
        assert "\n".join(map(words_of, chats.seen_in(607))).splitlines() == LINES


@pytest.mark.slow
def test_what_the_history_cannot_settle_is_not_repeated_and_the_operator_is_told(tmp_path):
    with over_onebot(tmp_path, ONEBOT_DIRECT_MESSAGES="1") as live:
        chats, service = live.chats, live.service
        chats.longest_history = 30
        read = first_sends(chats, "disconnected, lost")
        for group in 620, 621, 622:
            chats.ask(group, group, question(group))
        chats.say(None, 623, text(question(623)))
        eventually(lambda: len(read) == 4)
        for number in range(30):
            chats.say(620, 2, text(f"Chatter {number}"))
        for message_id in [key for key, event in list(chats.history.items()) if event.get("group_id") == 621]:
            del chats.history[message_id]
        chats.post(BOT, {"group_id": 622, "message": [text("About: How do I ****** table 622?")]})
        assert [settled(service, chat, 1) for chat in (620, 621, 622, 623)] == [["unknown"]] * 4
        assert len(read) == 4
        assert service.log.count('"state":"unknown"') == 4
        assert [need.kind for need in Needs(service.chaos.app().database).all()].count("sends") == 4

        first_sends(chats, "disconnected")
        chats.say(None, 624, text(question(624)))
        assert settled(service, 624, 1) == ["sent"]


@pytest.mark.slow
@pytest.mark.parametrize(("earlier", "state", "copies"), [(1, "sent", 1), (0, "unknown", 0)])
def test_a_lost_alert_is_sent_again_only_if_its_group_had_an_earlier_message(tmp_path, earlier, state, copies):
    with over_onebot(tmp_path, MAINTAINERS="qq:900", MAINTAINERS_CHAT="qq:628") as live:
        chats, service = live.chats, live.service
        for _ in range(earlier):
            chats.say(628, 900, text("Good morning."))
        read = first_sends(chats, "disconnected, lost")
        live.model.will(finishes(reply="I don't know.", supported=False))
        chats.ask(629, 2, "How do I print a chart?")
        eventually(lambda: 628 in read)
        chats.say(628, 900, text("Anything new?"))
        assert settled(service, 628, 1) == [state]
        assert len(chats.seen_in(628)) == copies
        assert [need.kind for need in Needs(service.chaos.app().database).all()].count("sends") == 1 - copies


@pytest.mark.slow
def test_kills_during_a_send_and_during_its_settling_lose_nothing(tmp_path):
    with over_onebot(tmp_path) as live:
        chats, service = live.chats, live.service
        first_sends(chats, "held")
        asked = chats.ask(625, 1, question(1))
        eventually(lambda: chats.account.held)
        service.restart()
        eventually(lambda: chats.account.calls[-2:] == ["get_group_msg_history"] * 2, 10)
        service.kill()
        with Service(service.chaos) as bridge:
            assert bridge.collect(1) == []
        service.start()
        assert settled(service, 625, 1) == ["sent"]
        assert [quoted_by(send) for send in chats.sends] == [asked]


@pytest.mark.slow
def test_a_doubt_from_an_older_release_or_a_backup_is_not_sent_again(tmp_path):
    with over_onebot(tmp_path) as live:
        chats, service = live.chats, live.service
        read = first_sends(chats, "held")
        for group in 626, 627:
            chats.ask(group, group, question(group))
        eventually(lambda: len(read) == 2)
        service.kill()
        app = service.chaos.app()
        with app.database.transaction():
            drop_unfinished(app.database)
        older = json.loads(service.rows("SELECT item FROM outbox WHERE item LIKE '%table 626%'")[0][0])["id"]
        service.rows("UPDATE outbox SET state = 'leased' WHERE id = ?", older)
        service.rows("DELETE FROM platform_notes WHERE key GLOB 'doubt:*' AND value LIKE ?", f"%{older}%")
        service.start()
        later = [asked_and_answered(chats, group, group - 600) for group in (626, 627)]
        assert [settled(service, group, 2) for group in (626, 627)] == [["unknown", "sent"]] * 2
        assert list(map(quoted_by, chats.sends)) == later


@pytest.mark.parametrize(
    ("code", "said", "outcome"),
    [
        (1200, "当前处于被禁言状态", "muted"),
        (1200, "发送消息失败 (code=120): ", "muted"),
        (1200, "发送消息失败 (code=46): ", "refused"),
        (1200, 'EventChecker Failed: NTEvent EventRet:\n{"result": 120, "errMsg": ""}', "muted"),
        (1200, 'EventChecker Failed: NTEvent EventRet:\n{"result": 1200, "errMsg": ""}', "refused"),
        (1400, "group_id is missing", "refused"),
        (120, None, "muted"),
        (1200, 'EventChecker Failed: NTEvent EventRet:\n{"result": -1, "errMsg": "网络连接异常!"}', "unknown"),
        (1200, "发送消息失败 (sequence=0)", "unknown"),
        (1200, "Disconnected", "unknown"),
        (1200, "Cannot read properties of undefined", "unknown"),
        (9000, None, "unknown"),
    ],
)
def test_only_a_known_refusal_is_one(code, said, outcome):
    assert outcome_of({"retcode": code, "message": said}) == outcome
