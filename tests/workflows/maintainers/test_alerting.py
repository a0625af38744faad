"""The maintainers' chat: alerts, and answers to questions."""

import json
import time
from types import SimpleNamespace

import aiohttp
import pytest

from chaos.domain.commands import typed_command
from chaos.domain.errors import ChaosError
from chaos.domain.messages import Chat
from chaos.domain.requests import Event, State
from chaos.knowledge.memory.phrasings import phrasings
from chaos.platforms.bridge.adapter import Bridge
from chaos.platforms.protocol import Host
from chaos.store.activity import ALERTING
from chaos.store.bookmarks import Bookmarks
from chaos.store.problems import ProblemTable
from chaos.workflows.maintainers.detecting import HOUR
from tests.support.desk import Desk
from tests.support.feishu_world import World
from tests.support.service import Service, free_port
from tests.support.standins.model import fails, finishes

pytestmark = pytest.mark.slow


@pytest.fixture(params=["en", "zh"])
def desk(chaos, monkeypatch, request):
    return Desk(chaos, monkeypatch, request.param)


async def test_questions_are_told_once_whatever_order_they_finish_in(desk):
    slow, quick = desk.receive("Slow one?"), desk.ask("Quick one?")
    desk.ask(platform="terminal")
    [told] = await desk.alerts()
    assert f"Q{quick}" in told
    desk.leave_open(slow)
    desk.start()
    [told] = await desk.alerts(after=3 * HOUR)
    assert f"Q{slow}" in told
    desk.start()
    assert await desk.alerts() == []


async def test_switching_on_announces_nothing_old(desk):
    Bookmarks(desk.app.database, ALERTING).clear()
    desk.ask()
    desk.report(state=State.WITHHELD)
    desk.move(desk.report(), Event.CREATE_ISSUE, Event.DOUBT)
    for who in "abcde":
        desk.join("7", who=who)
    desk.start()
    assert await desk.alerts(after=30) == []


async def test_an_alert_that_cannot_be_queued_is_not_marked_as_told(desk, monkeypatch):
    desk.ask()
    with monkeypatch.context() as broken:
        broken.setattr(desk.app.outbox, "add", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await desk.alerts()
    assert len(await desk.alerts()) == 1


async def test_a_withheld_report_is_masked_clipped_and_stays_text(desk):
    request = desk.report("RCE!` [x](http://a.example)\n# call 13812345678 or 10001 " + "z " * 999, State.WITHHELD)
    [told] = await desk.alerts()
    assert "`RCE!' [x](http://a.example) # call [phone] or [id] z" in told
    assert f"chaos requests show {request.id}" in told
    assert len(told) < 500
    assert await desk.alerts() == []


async def test_only_a_lasting_doubt_is_told(desk):
    brief, lasting = (desk.move(desk.report(), Event.CREATE_ISSUE, Event.DOUBT) for _ in range(2))
    assert await desk.alerts() == []
    desk.move(brief, Event.FOUND)
    [told] = await desk.alerts(after=10)
    command = typed_command(told.split("`")[-2])
    assert (command.name, command.word.split()[0]) == ("resolve", lasting.id)
    assert await desk.alerts() == []


async def test_a_flood_is_capped_and_counted_without_hiding_other_kinds(desk):
    for _ in range(2):
        for _ in range(17):
            desk.ask()
        await desk.alerting.alert()
    desk.report(state=State.WITHHELD)
    assert [text[0] for text in await desk.alerts()] == ["❓"] * 10 + ["🔒"]
    desk.start()
    [overflow] = await desk.alerts(after=HOUR)
    assert " 24 " in overflow
    assert await desk.alerts() == []


async def test_a_burst_counts_people_and_is_told_once(desk):
    for who, chat in zip("abcdd", "11123", strict=True):
        desk.join("7", who=who, chat=chat)
    assert await desk.alerts() == []
    desk.join("7", who="e")
    [told] = await desk.alerts()
    assert " 5 " in told
    assert "#7" in told
    desk.join("7", who="f")
    assert await desk.alerts() == []


async def test_a_burst_needs_no_issue_and_is_not_told_again_when_it_gets_one(desk):
    for who in "abcde":
        desk.join("", "Printing hangs on the second page", who=who)
    [told] = await desk.alerts()
    assert typed_command(told.split("`")[-2]).argument == "P1"
    ProblemTable(desk.app.database).set_issue(1, "7")
    assert await desk.alerts() == []


async def test_a_platform_is_told_down_once_and_back_once(desk):
    desk.receive("hello")
    desk.platform.hearing = "down"
    assert await desk.alerts() + await desk.alerts(after=30) == []
    assert [text[0] for text in await desk.alerts(after=30)] == ["🔴"]
    desk.start()
    assert await desk.alerts() + await desk.alerts(after=600) == []
    desk.platform.hearing = "up"
    assert [text[0] for text in await desk.alerts() + await desk.alerts()] == ["🟢"]


@pytest.mark.parametrize(("name", "word"), [("qq", "QQ"), ("onebot", "OneBot")])
async def test_an_outage_names_its_platform(desk, name, word):
    desk.receive("hello")
    desk.platform.name, desk.platform.hearing = name, "down"
    told = await desk.alerts() + await desk.alerts(after=60)
    desk.platform.hearing = "up"
    assert [word in text[:12] for text in told + await desk.alerts()] == [True, True]


async def test_a_flapping_platform_is_capped_and_its_last_state_is_told(desk):
    desk.receive("hello")
    told = []
    for hearing in ["down", "up"] * 7 + ["down"]:
        desk.platform.hearing = hearing
        told += await desk.alerts() + await desk.alerts(after=60)
    assert [text[0] for text in told] == ["🔴", "🟢"] * 5
    overflow, down = await desk.alerts(after=HOUR)
    assert (" 3 " in overflow, down[0]) == (True, "🔴")


async def test_a_model_is_down_after_three_faults_even_when_its_fallback_answers(chaos, model, desk):
    told = []
    for answering in ["second", "second", "first", "second", "second", "second", "second", "first"]:
        model.will(*([fails(402)] if answering == "second" else []), finishes())
        await chaos.ask("How do I export?", LLM_FALLBACK_MODEL="second")
        desk.receive("hi")
        told.append("".join(text for text in await desk.alerts() if "`first`" in text))
    assert [text[:1] for text in told] == ["", "", "", "", "", "🔴", "", "🟢"]
    assert "`HTTP 402" in told[5]


async def test_an_alert_says_that_replies_were_rejected_and_repeats_nothing_that_they_cited(chaos, model, desk):
    model.will(*[finishes(reply="It is in src/ghost.py:3. See #9999.")] * 6)
    for _ in range(3):
        await chaos.ask("How do I export?")
    desk.receive("hi")
    [told] = [text for text in await desk.alerts() if "`first`" in text]
    assert ("cited what does not exist" in told, "ghost" in told, "9999" in told) == (True, False, False)


async def test_alerts_wait_for_an_account_and_prefer_the_chats_own(desk):
    desk.ask(platform="feishu")
    assert await desk.alerts() == []
    desk.receive("hello", account="other")
    await desk.alerts()
    assert [item.to.chat for item in desk.items] == [Chat("qq", "other", "group", "900")]
    desk.receive("hello", chat="900", account="own")
    desk.ask(account="other")
    await desk.alerts()
    assert [item.to.chat.account for item in desk.items] == ["own"]


async def test_an_answer_reaches_the_asker_once_and_is_shared_without_them(desk):
    number = desk.ask("Ann here, 13812345678. How do I export? I read http://evil.example/x")
    with pytest.raises(ChaosError):
        desk.questions.answer(number, " ")
    assert desk.questions.answer(number, "Ann, see https://docs.example/export")
    assert not any(desk.questions.answer(other, "Again") for other in (number, desk.report() and number + 1, 10**30))
    [told] = await desk.alerts()
    assert told.endswith("Ann, see https://docs.example/export")
    assert (desk.items[0].mentions, desk.items[0].to.chat.id) == (("10001",), "100")
    [(_, entry, chat)] = desk.curation.entries()
    assert (entry.trust, chat) == ("trusted", None)
    assert "https://docs.example/export" in entry.text
    assert not any(part in entry.title + entry.text for part in ("Ann", "138", "evil", "How do I"))


async def test_a_long_question_is_not_kept_with_half_of_a_phone_number(desk):
    assert desk.questions.answer(desk.ask("why " * 46 + "call on 13812345678 about it?"), "Press E.")
    [question] = phrasings(desk.app.memory, desk.curation.open(desk.curation.entries()[0].id))
    assert "call on [phone]" in question


@pytest.mark.parametrize("where", [{"type": "direct"}, {"chat": "900"}])
async def test_an_answer_to_a_private_question_stays_in_its_chat(desk, where):
    assert desk.questions.answer(desk.ask(**where), "Press E.")
    assert [item.chat for item in desk.curation.entries()] == [desk.message("", **where).chat.key]


async def test_the_bridge_is_healthy_while_it_is_polled(chaos, monkeypatch):
    port = free_port()
    app = chaos.app(QQ_BRIDGE_PORT=str(port))
    bridge = Bridge(Host(app.settings, app.home, app.mask, app.access, app.database, app.outbox, app.ledger, app.views))
    headers = {"Authorization": f"Bearer {app.bridge_token}"}
    async with bridge.running(), aiohttp.ClientSession(headers=headers) as plugin:
        assert bridge.hearing == "awaited"
        await plugin.get(f"http://127.0.0.1:{port}/v1/outbox")
        assert bridge.hearing == "up"
    monkeypatch.setattr("chaos.platforms.bridge.adapter.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 20))
    assert bridge.hearing == "down"


def test_listen_alerts_over_the_bridge_and_passes_the_answer_back(chaos):
    settings = {"MAINTAINERS_CHAT": "qq:900", "MAINTAINERS": "qq:7", "ALLOWED_CHATS": "qq:100"}
    with Service(chaos, **settings) as service:
        service.say("How do I change the theme?", account="42")
        assert "`" not in service.hears("Q1")
        [alert] = [item for item in service.items if item["chat_id"] == "900"]
        assert (alert["account"], alert["reply_to"], alert["kind"]) == ("42", "", "notice")
        service.restart()
        service.say("回答 Q1 Open Settings.", account="42", chat_id="900", sender_id="7")
        service.hears("Open Settings.")
        assert [item["mentions"] for item in service.items if "has answered" in item["text"]] == [["1"]]
        assert [item for item in service.items if item["text"] == alert["text"]] == [alert]


def test_listen_posts_alerts_and_digests_to_feishu(tmp_path):
    settings = {"MAINTAINERS_CHAT": "feishu:oc_staff", "MAINTAINERS_LANGUAGE": "en", "DIGEST_INTERVAL_SECONDS": "1"}
    with World(tmp_path, **settings) as world:
        feishu = world.feishu
        feishu.write("The bot is a member here.", chat="oc_staff")
        world.model.default = fails(402)
        world.start()
        for _ in range(3):
            world.service.say('How do I change the theme? <at user_id="all"></at>')
        for part in ("Q3,", "keeps failing", "Digest, "):
            feishu.until(lambda part=part: any(part in message.text for message in feishu.sent("oc_staff")))
        assert not any(message.pinged or message.answering for message in feishu.sent("oc_staff"))
        assert "<at" not in json.dumps([message.text for message in feishu.sent()])
        assert feishu.mistakes == []
