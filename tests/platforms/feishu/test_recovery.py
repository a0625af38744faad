"""Chaos on Feishu through kills, outages and missing permissions."""

import asyncio
import json

import pytest

from chaos.platforms.feishu.api import Credentials
from chaos.platforms.feishu.connection import Connection
from tests.support.feishu_world import CONNECTED, REPORT, World
from tests.support.standins.feishu import BOT, CREDENTIALS, SYNERGY
from tests.support.standins.feishu.api import SECRET
from tests.support.standins.feishu.messages import APP_ID

pytestmark = pytest.mark.slow

DOWN = 503, "<html>Service Unavailable</html>", None
REFUSED = 1000040345


@pytest.fixture
def world(tmp_path):
    with World(tmp_path) as made:
        yield made
        made.assert_clean_log()
        assert made.feishu.mistakes == []


@pytest.fixture
def feishu(world):
    return world.feishu


def test_messages_caught_at_each_stage_by_a_kill_and_delivered_again_are_answered_once(world, feishu):
    world.start()
    answered = feishu.mention("how do I export?")
    world.settle()
    thinking = feishu.mention("slow: how do I import?")
    feishu.until(lambda: thinking.reactions and len(world.model.requests) == 2)
    feishu.will("reply", world.service.kill)
    sending = feishu.mention("how do I sign in?")
    feishu.answer(sending)
    world.released.set()

    world.restart()
    questions = answered, thinking, sending
    assert [feishu.deliver(question).code for question in questions] == [200] * 3
    world.settle()

    assert [len(feishu.replies(question)) for question in questions] == [1, 1, 1]
    assert len(feishu.called("reply", sending)) == 2
    feishu.until(lambda: not any(question.reactions for question in questions))


def test_a_kill_between_clicks_and_their_updates_leaves_every_card_right_after_the_restart(world, feishu):
    world.start()
    (_, filed), (_, cancelled), (report, summoned) = (world.offer(chat=f"oc_{n}") for n in range(3))
    world.github.will(403)
    feishu.click(filed, "create_issue")
    feishu.until(lambda: "(403)" in filed.text)
    world.settle()
    feishu.failing["update_card"] = lambda: world.released.wait() and DOWN
    feishu.failing["reply"] = feishu.failing["update_card"]
    feishu.click(filed, "create_issue")
    feishu.click(cancelled, "cancel")
    feishu.click(summoned, "summon")
    feishu.until(lambda: world.github.issues)
    world.service.kill()
    feishu.heal()
    world.released.set()
    assert all(len(card.buttons) == 3 for card in (filed, cancelled, summoned))

    world.restart()

    feishu.until(lambda: "acme/widget/issues/1" in filed.text and "Cancelled" in cancelled.text)
    feishu.card(report, "end")
    assert len(world.github.issues) == 1
    assert 300317 not in [call.code for call in feishu.called("update_card")]
    assert not any(SYNERGY in message.pinged for message in feishu.sent())
    feishu.click(summoned, "summon")
    assert feishu.hears(report, "/plan ").pinged == [SYNERGY]


def test_a_card_that_arrived_at_a_kill_and_has_lost_its_choices_is_not_followed_by_its_draft_as_text(world, feishu):
    world.start()
    feishu.will("reply", None, world.service.kill)
    report, card = world.offer()
    world.chaos.run("requests", "cancel", card.buttons["cancel"]["request_id"]).check_returncode()

    world.restart()
    world.settle()

    assert (feishu.around(report)[1:], card.buttons) == ([card], {})


def test_a_dropped_socket_and_a_refused_rediscovery_stop_neither_qq_nor_reconnecting(world, feishu):
    service = world.start().service
    feishu.failing["discover"] = REFUSED
    feishu.link.drop()
    feishu.until(lambda: any(call.code == REFUSED for call in feishu.called("discover")))
    assert service.say("is QQ still there?") == "re: is QQ still there?"
    feishu.heal()

    assert feishu.answer(feishu.mention("are you back?")).text == "re: are you back?"
    feishu.until(lambda: service.log.count(CONNECTED) == 2)
    assert len(feishu.link.connections) == 1
    assert service.stop() == 0
    feishu.until(lambda: not feishu.link.connections)
    assert not any(secret.encode() in world.chaos.stored_bytes() for secret in CREDENTIALS)


def test_a_killed_listen_leaves_no_connection_to_take_messages_and_lose_them(world, feishu):
    feishu.failing.update(discover=DOWN, token=DOWN)
    service = world.start(connected=False).service
    assert service.say("is QQ there without Feishu?") == "re: is QQ there without Feishu?"
    feishu.heal()
    # The connection may be back before the bot's own id is known, which a direct message does not need.
    assert feishu.answer(feishu.say("is Feishu there now?", chat="oc_direct_ann")).text == "re: is Feishu there now?"
    service.kill()
    feishu.until(lambda: not feishu.link.connections)


def test_without_its_own_id_it_answers_no_group_and_keeps_trying(world, feishu):
    feishu.failing["bot_info"] = DOWN
    world.start()
    unheard = [feishu.write("@_user_1 who am I asking?", mentions=[(who, "Chaos")]) for who in ("", "ou_namesake", BOT)]
    for message in unheard:
        feishu.deliver(message)
    assert feishu.answer(feishu.say("are you there?", chat="oc_direct_ann")).text == "re: are you there?"
    world.settle()
    assert feishu.sent(feishu.chat) == []

    feishu.heal()
    feishu.until(lambda: any(call.code == 0 for call in feishu.called("bot_info")))
    question = feishu.write("@_user_1 and now?", mentions=[(BOT, "Chaos")])
    feishu.until(lambda: feishu.deliver(question) and feishu.replies(question))
    assert not any(map(feishu.replies, unheard[:2]))


def test_with_a_configured_id_and_few_permissions_it_still_answers_and_names_each_scope_once(world, feishu):
    missing = {"im:message.group_msg", "im:message.reactions:write_only", "cardkit:card:write"}
    feishu.scopes -= missing
    feishu.failing["bot_info"] = DOWN
    world.service.settings["FEISHU_BOT_OPEN_ID"] = BOT
    world.start()
    feishu.until(lambda: "own id could not be looked up" in world.service.log)
    for person in ("ou_ann", "ou_bo"):
        report = feishu.mention(REPORT, sender=person, thread=feishu.write("out of sight"))
        assert "/issue" in feishu.hears(report, "/cancel").text
    world.settle()
    feishu.mention("/issue", sender="ou_bo", thread=report)
    feishu.hears(report, "acme/widget/issues/1")
    assert "out of sight" not in world.model.everything_seen
    lines = world.service.log.splitlines()
    assert {scope: sum(scope in line for line in lines) for scope in missing} == dict.fromkeys(missing, 1)


def test_doctor_checks_the_credentials_and_the_bot_only_on_request(world, feishu):
    def finding(**settings):
        done = world.chaos.run("doctor", "--feishu", "--json", **settings)
        assert not any(secret in done.stdout + done.stderr for secret in (*CREDENTIALS, "mistyped-secret"))
        [found] = [one for one in json.loads(done.stdout)["checks"] if one["name"] == "feishu"]
        return done.returncode, found["status"], f"{found['detail']} {found['fix']}"

    assert (world.chaos.run("doctor").returncode, feishu.calls) == (0, [])
    code, status, words = finding()
    assert (code, status, BOT in words) == (0, "ok", True)
    code, status, words = finding(FEISHU_APP_SECRET="mistyped-secret")
    assert (code, status, "FEISHU_APP_SECRET" in words) == (1, "fail", True)
    feishu.failing["bot_info"] = DOWN
    assert finding()[:2] == (1, "fail")
    assert feishu.link.connected == 0


async def test_an_sdk_that_loads_slowly_is_not_taken_for_a_hung_one(feishu, monkeypatch):
    monkeypatch.setattr("chaos.platforms.feishu.connection.SILENCE_SECONDS", 1)
    connection = Connection(Credentials(feishu.settings["FEISHU_DOMAIN"], APP_ID, SECRET), receive=None)
    keeping = asyncio.create_task(connection.keep())
    try:
        await asyncio.to_thread(feishu.until, lambda: connection.connected)
    finally:
        keeping.cancel()
        await asyncio.wait([keeping])
