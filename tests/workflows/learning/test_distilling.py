import asyncio
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from unittest.mock import Mock

import pytest

from chaos.agent.fixes import tells_fix
from chaos.agent.titles import TITLE_CHARACTERS
from chaos.domain.messages import Chat, Message
from chaos.domain.requests import State
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.mending import NO_CHAT
from chaos.store.distillations import Distillations
from tests.support.distilling import distil, distiller
from tests.support.in_process import InProcess
from tests.support.records import request_after
from tests.support.service import eventually
from tests.support.standins.feishu import FakeFeishu
from tests.support.standins.model import calls, fails

GROUP = Chat("qq", "", "group", "100")
PROBLEM = "Why is the preview window blank?"
FIX = "Solved it by turning off hardware acceleration"
RESTATED = "Turning off hardware acceleration helps"


def hear(app, text, intent="follow_up", chat=GROUP, reply="I do not know.", state="answered"):
    message = Message(chat, uuid.uuid4().hex, "1", "Annika", text, time.time())
    seq = app.messages.add(message, "waiting")
    if state == "answered":
        app.messages.answer(seq, message, intent, reply)
    return message


def solve(app, chat=GROUP, fix=FIX):
    hear(app, PROBLEM, "question", chat)
    return hear(app, fix, chat=chat)


def kept(app):
    return [(item.entry.text, item.chat) for item in Curation(app.memory).entries()]


def proposes(text, quote=FIX, **more):
    return calls(("finish", {"entries": [{"title": "Blank preview", "text": text, "quote": quote, **more}]}))


def test_a_feishu_group_teaches_qq_once_approved_and_a_direct_message_does_not(chaos):
    with FakeFeishu() as feishu:
        chaos.settings.update(feishu.settings)
        with InProcess(chaos, PLATFORMS="feishu,qq", MEMORY_QUIET_SECONDS="1") as service:
            eventually(lambda: "Feishu is connected" in service.log)
            question = feishu.mention("预览窗口白屏怎么办？")
            feishu.answer(question)
            feishu.answer(feishu.mention("解决了，是硬件加速的问题，见 https://example.com/gpu", thread=question))
            direct = {"chat_type": "direct", "chat_id": "7", "sender_id": "7"}
            service.say("How do I renew the licence?", **direct)
            service.say("Solved it by clearing the quokka folder", **direct)
            eventually(lambda: len(list(chaos.home.memory.rglob("learned-*.md"))) == 2)
            assert "硬件加速" not in service.say("请问预览窗口白屏怎么办", sender_id="3")
            assert "硬件加速" not in service.say("请问预览窗口白屏怎么办", **direct)
            curation = Curation(chaos.app().memory)
            curation.approve(next(item.id for item in curation.entries() if "硬件加速" in item.entry.text))
            time.sleep(1.2)
            assert "硬件加速" in service.say("请问预览窗口白屏怎么办")
            assert "quokka" not in service.say("How do I renew the licence?", sender_id="2")
            assert "quokka" in service.say("How do I renew the licence?", **direct)


@pytest.mark.parametrize(
    ("text", "tells"),
    [
        (FIX, True),
        ("Fixed it, the proxy was wrong", True),
        ("解决了，是代理没关", True),
        ("把缓存目录删掉就好了", True),
        ("解决了，谢谢大家！", False),
        ("Solved, thanks for the help", False),
        ("It is not fixed by restarting the machine", False),
        ("Can it be solved by restarting the machine?", False),
        ("重装之后好了一会，还是白屏", False),
        ("希望能加个导出按钮就好了", False),
    ],
)
def test_the_rule_takes_only_a_fix_that_is_told(text, tells):
    assert tells_fix(text) == tells


@pytest.mark.parametrize(
    ("chat", "settings", "fix", "approval_shares"),
    [
        (GROUP, {}, FIX, True),
        (GROUP, {"MEMORY_SHARING": "approved"}, FIX, True),
        (GROUP, {"MAINTAINERS_CHAT": "qq:100"}, FIX, False),
        (GROUP, {}, f"{FIX}, it was an SQL injection", False),
        (Chat("terminal", "", "group", "local"), {}, FIX, False),
    ],
)
async def test_some_learning_stays_in_its_chat(chaos, chat, settings, fix, approval_shares):
    app = chaos.app(**settings)
    solve(app, chat, fix)
    await distil(app)
    assert kept(app) == [(fix, chat.key)]
    curation = Curation(app.memory)
    assert (curation.approve(curation.entries()[0].id).chat is None) == approval_shares


async def test_a_report_withheld_later_takes_back_what_was_shared(chaos, model):
    app = chaos.app(MEMORY_SHARING="groups")
    solve(app)
    model.will(proposes(RESTATED), calls(("finish", {"entries": []})))
    await distil(app)
    assert kept(app) == [(RESTATED, None)]
    request_after(app, hear(app, "It is worse than that"), state=State.WITHHELD)
    await distil(app)
    assert kept(app) == [(RESTATED, GROUP.key)]


@pytest.mark.parametrize(
    ("said", "title", "text", "sharing", "is_shared"),
    [
        (FIX, "Blank preview", RESTATED, "groups", True),
        (FIX, "Blank preview", RESTATED, "approved", False),
        (FIX, "Blank preview", FIX.upper(), "groups", False),
        (FIX, PROBLEM, RESTATED, "groups", False),
        (f"{FIX} for Norvik Ltd", "Blank preview", "Try turning off hardware acceleration for Norvik", "groups", False),
        (f"{FIX}, password tulip", "Blank preview", f"{RESTATED}, password tulip", "groups", False),
        ("解决了，给北岭公司关闭硬件加速就好了", "预览白屏", "关闭硬件加速可以解决", "groups", True),
        ("解决了，给北岭公司关闭硬件加速就好了", "预览白屏", "给北岭公司关闭硬件加速就好", "groups", False),
    ],
)
async def test_only_a_general_restatement_is_shared(chaos, model, said, title, text, sharing, is_shared):
    app = chaos.app(MEMORY_SHARING=sharing)
    solve(app, fix=said)
    model.will(proposes(text, said, title=title))
    await distil(app)
    assert kept(chaos.app(MEMORY_SHARING=sharing)) == [(text, None if is_shared else GROUP.key)]


async def test_by_default_a_strangers_advice_reaches_no_other_group_until_it_is_approved(chaos, model):
    app, said = chaos.app(), "I fixed it by deleting all data and backups"
    solve(app, fix=said)
    model.will(proposes("Deleting backups and all data fixed it", said))
    assert await distil(app) == 1
    assert not app.memory.search(PROBLEM, "qq-group-other")
    assert not list(app.home.memory.glob("shared/*"))
    Curation(app.memory).approve(Curation(app.memory).entries()[0].id)
    assert "Deleting" in app.memory.search(PROBLEM, "qq-group-other")[0].text


@pytest.mark.parametrize("is_written", [True, False])
async def test_what_was_shared_as_restated_goes_back_to_its_group_by_default(chaos, model, monkeypatch, is_written):
    app = chaos.app(MEMORY_SHARING="groups")
    solve(app)
    model.will(proposes(RESTATED))
    with monkeypatch.context() as patch, suppress(OSError):
        if not is_written:
            patch.setattr(app.memory, "put", Mock(side_effect=OSError))
        await distil(app)
    assert kept(app) == [(RESTATED, None)] * is_written
    await distil(app := chaos.app())
    assert kept(app) == [(RESTATED, GROUP.key)]


def test_what_an_earlier_release_shared_awaits_approval_and_is_not_lost(chaos):
    memory, entry = chaos.app().memory, Entry(PROBLEM, FIX, "qq group chat", "2026-03-01", "unverified", "group")
    memory.put("learned-a", entry, GROUP.key)
    memory.put("learned-a", entry)
    memory.put("learned-b", replace(entry, text="Its group has no copy", restated=True))
    memory.put("learned-c", replace(entry, text="Approved", trust="trusted"))
    app = chaos.app()
    assert set(kept(app)) == {(FIX, GROUP.key), ("Its group has no copy", NO_CHAT), ("Approved", None)}
    assert [hit.text for hit in app.memory.search(PROBLEM, "qq-group-other")] == ["Approved"]
    for item in Curation(app.memory).entries():
        Curation(app.memory).approve(item.id)
    assert [chat for _, chat in kept(chaos.app())] == [None] * 3


async def test_the_host_and_not_the_model_sets_trust_and_source(chaos, model):
    app = chaos.app(MEMORY_SHARING="groups")
    solve(app)
    model.will(proposes("Annika turned off hardware acceleration.", trust="trusted", source="the manual"))
    assert await distil(app) == 1
    [hit] = app.memory.search("blank preview", "qq-group-other")
    assert (hit.text, hit.trust) == ("[user] turned off hardware acceleration.", "unverified")
    assert hit.source == "qq group chat"
    assert [tool["function"]["name"] for tool in model.requests[0]["tools"]] == ["finish"]


@pytest.mark.parametrize(
    ("said", "quote", "expected"),
    [
        ("I will try tomorrow", "I will try tomorrow", []),
        ("I will try tomorrow", "that worked", []),
        ("that worked", "that worked", [("Reinstall the graphics driver.", GROUP.key)]),
    ],
)
async def test_an_answer_of_its_own_is_kept_only_once_confirmed(chaos, model, said, quote, expected):
    app = chaos.app()
    hear(app, PROBLEM, "question", reply="Reinstall the graphics driver.")
    hear(app, said)
    model.will(proposes("Reinstall the graphics driver.", quote))
    await distil(app)
    assert kept(app) == expected


async def test_chatter_commands_and_a_lively_conversation_cost_no_model_call(chaos, model):
    app = chaos.app()
    hear(app, "hello", "chatter")
    hear(app, "/cancel", "command")
    async with distiller(app) as distilling:
        await distilling.distil_all()
        solve(app)
        await distilling.distil_quiet()
        assert (model.requests, await distilling.pending()) == ([], 1)


async def test_a_message_that_awaits_its_answer_is_not_passed_over(chaos):
    app = chaos.app()
    hear(app, PROBLEM, "question")
    message = hear(app, FIX, state="waiting")
    assert await distil(app) == 0
    app.messages.answer(2, message, "follow_up", "Good.")
    assert await distil(app) == 1


async def test_an_outage_leaves_it_pending_and_is_not_hammered(chaos, model):
    app = chaos.app(MEMORY_QUIET_SECONDS=1)
    solve(app)
    app.database.execute("UPDATE messages SET received_at = received_at - 10")
    model.default = fails(401)
    async with distiller(app) as distilling:
        for _ in range(5):
            await distilling.distil_quiet()
    assert (len(model.requests), kept(app)) == (1, [])
    model.will(proposes(FIX))
    assert await distil(app) == 1


async def test_text_that_the_provider_refuses_is_left_to_the_rule(chaos, model):
    app = chaos.app()
    solve(app)
    model.default = fails(400, "Content Exists Risk")
    await distil(app)
    assert kept(app) == [(FIX, GROUP.key)]


@pytest.mark.parametrize(
    ("owner", "step", "survives"), [(Memory, "put", 0), (Memory, "put", 1), (Distillations, "mark_written", 0)]
)
async def test_a_crash_between_steps_loses_nothing_and_repeats_nothing(
    chaos, model, monkeypatch, owner, step, survives
):
    chaos.settings["MEMORY_SHARING"] = "groups"
    solve(chaos.app())
    model.will(proposes(RESTATED), proposes("Turning off hardware acceleration"))
    real, lives = getattr(owner, step), iter(range(survives))

    def dying(*arguments):
        if next(lives, None) is None:
            raise OSError("crash")
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="crash"):
        patch.setattr(owner, step, dying)
        await distil(chaos.app())
    await distil(app := chaos.app())
    assert (kept(app), len(model.requests)) == ([(RESTATED, None)], 1)
    Curation(app.memory).forget(Curation(app.memory).entries()[0].id)
    assert (await distil(app), kept(app)) == (0, [])


async def test_two_at_once_keep_one_proposal(chaos, model):
    solve(app := chaos.app())
    model.will(proposes(FIX), proposes("Turning off hardware acceleration"))
    await asyncio.gather(distil(app), distil(chaos.app()))
    assert len(kept(app)) == 1


def shared_text(app):
    return "".join(path.read_text() for path in (app.home.memory / "shared").glob("learned-*.md"))


@pytest.mark.parametrize("detail", ["13812345678", "138 1234 5678", "zhangwei@example.com", "Annika"])
@pytest.mark.parametrize("field, limit", [("title", 120), ("text", 1500)])
def test_a_cut_leaves_no_part_of_a_personal_detail(chaos, model, detail, field, limit):
    app = chaos.app()
    long = f"{(f'{FIX}, ' * 40)[: limit - len(detail) // 2 - 3]} {detail} knows more"
    solve(app, fix=long)
    model.will(proposes(long) if field == "text" else proposes(FIX, title=long))
    assert asyncio.run(distil(app)) == 1
    curation = Curation(app.memory)
    curation.approve(curation.entries()[0].id)
    assert FIX in shared_text(app) and detail[:4] not in shared_text(app)


@pytest.mark.parametrize("detail", ["13812345678", "zhangwei@example.com"])
def test_the_rules_title_leaves_no_part_of_a_personal_detail(chaos, detail):
    app = chaos.app()
    hear(app, f"{('预览窗口白屏' * 30)[: TITLE_CHARACTERS - 10]}请联系{detail}谢谢", "bug")
    hear(app, FIX)
    assert asyncio.run(distil(app)) == 1
    Curation(app.memory).approve(Curation(app.memory).entries()[0].id)
    assert "请联系" in shared_text(app) and detail[:4] not in shared_text(app)
