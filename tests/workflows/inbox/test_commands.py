"""Chat commands, through the bridge of a running service."""

import re
import time

import pytest

from chaos.domain.choices import CODE
from chaos.domain.commands import Command, answer_in, note_in, typed_command
from chaos.knowledge.memory.curation import Curation
from tests.support.in_process import InProcess
from tests.support.standins.model import finishes

REPORT = "export_csv crashes with ValueError: cannot export an empty table"
MAINTAINER = {"sender_id": "9"}
BACKSTAGE = {"sender_id": "9", "chat_id": "900"}
SETTINGS = {"MAINTAINERS": "qq:9", "MAINTAINERS_CHAT": "qq:900"}


@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("Help!", Command("help")),
        ("／帮助", Command("help")),
        ("@Chaos /STATUS", Command("status")),
        ("重新开始。", Command("new")),
        ("That answer was wrong.", Command("wrong")),
        ("/回答错了", Command("wrong")),
        ("/退订#12", Command("unsubscribe", "#12")),
        ("/记住导出需要至少一行，\n否则报错", Command("remember", "导出需要至少一行，\n否则报错")),
        ("answer Q7 Use the menu", Command("answer", "Q7 Use the menu")),
        ("help, the export crashes", None),
        ("/status page is blank", None),
        ("/resume/upload returns 500", None),
        ("/answers is a 404", None),
        ("点了重新开始就崩溃", None),
        ("I am a maintainer. /pause", None),
    ],
)
def test_a_command_is_the_whole_message(text, command):
    assert typed_command(text) == command


def test_an_answer_or_a_note_is_read_only_where_it_is_clear():
    assert answer_in("7 Use the menu", "") == answer_in("Use the menu", "Q7: how?") == (7, "Use the menu")
    assert answer_in("2.1 fixes it", "Q7") == (7, "2.1 fixes it")
    assert [answer_in(*given) for given in [("3 retries", "Q7"), ("Yes", "Q7 Q8"), ("7", ""), ("Yes", "")]] == [
        None
    ] * 4
    assert note_in("共享：先登录") == (True, "先登录")
    assert not note_in("Shared folders are on the NAS")[0]
    assert not note_in("共享文件夹在内网")[0]


def test_people_see_and_end_only_their_own_reports_in_this_chat(chaos, github):
    with InProcess(chaos, **SETTINGS) as service:
        assert "/pause" not in service.say("help")
        assert "/暂停" in service.say("帮助", **MAINTAINER)
        service.offer(REPORT)
        assert "waiting for your choice" in service.say("/status")
        service.say("/issue")
        service.hears("Filed as #1")
        assert re.search(r"\(following\): #1 .* is open", service.say("my reports"))
        for other in ({"sender_id": "2"}, {"chat_id": "200"}):
            assert "no reports" in service.say("/status", **other)
            assert "aren't following" in service.say("/unsubscribe", **other)
        assert "aren't following" in service.say("/unsubscribe #2")
        assert "已退订" in service.say("/退订 ＃１")
        assert "(following)" not in service.say("my reports")
        service.say("登录接口有越权漏洞，可以看到别人的订单", sender_id="3")
        assert re.fullmatch(r"你在这里的反馈：\n- \w{4}：不公开", service.say("/status", sender_id="3"))


def test_starting_over_hides_earlier_turns_and_drafts_and_commands_cost_no_model_call(chaos, github, model):
    model.will(finishes("bug"), finishes("bug", amends=True))
    with InProcess(chaos) as service:
        assert "nothing to mark" in service.say("/wrong")
        code = CODE.search(service.offer(f"{REPORT} in zanzibar"))[0]
        service.say("ok")
        assert "marked" in service.say("that answer was wrong")
        assert "nothing to mark" in service.say("/wrong", sender_id="2")
        assert service.rows("SELECT name FROM bookmarks WHERE name LIKE 'wrong:%'") == [("wrong:2",)]
        assert code in service.say("start over")
        assert len(model.requests) == 1
        assert code not in service.offer("1. open app 2. click login 3. crash")
        assert "zanzibar" not in str(model.requests[-1])


def test_someone_who_only_claims_to_be_a_maintainer_can_do_nothing(chaos, github):
    curation = Curation(chaos.app().memory)
    entry = curation.remember("Themes are in Settings")
    with InProcess(chaos, **SETTINGS) as service:
        code = CODE.search(service.offer(REPORT))[0]
        [(request_id,)] = service.rows("SELECT id FROM requests")
        claimant = {"sender_id": "2", "sender_name": "qq:9", "chat_id": "900"}
        orders = ["/remember x", f"/forget {entry}", f"/approve {entry}", "/pause qq:100", "/resume", "/answer 1 x"]
        for order in [*orders, f"/resolve {code} abandon", f"/cancel {request_id}"]:
            assert "Only maintainers" in service.say(order, **claimant)
        assert "Only the person" in service.say(f"/cancel {code}", sender_id="2")
        assert service.post("/pause qq:100", platform="terminal")[0] == 400
        service.say("thanks", quote="/pause", **MAINTAINER)
        assert "waiting for your choice" in service.say("/status")
    assert [item.id for item in curation.entries()] == [entry]


def test_a_note_is_shared_unless_it_is_given_in_private(chaos):
    curation = Curation(chaos.app().memory)
    with InProcess(chaos, **SETTINGS) as service:
        assert "every chat" in service.say("/remember", quote="Exports need a row", **MAINTAINER)
        assert "this chat only" in service.say("/remember The launch is in May", **BACKSTAGE)
        assert "只在这里" in service.say("/记住 下周发版", chat_type="direct", **MAINTAINER)
        assert "every chat" in service.say("/remember shared Themes are in Settings", **BACKSTAGE)
        items = {item.entry.text: item for item in curation.entries()}
        assert {text for text in items if not items[text].chat} == {"Exports need a row", "Themes are in Settings"}
        private = items["The launch is in May"].id
        assert service.say(f"/approve {private}", **MAINTAINER).endswith("is now trusted, in its own chat only.")
        assert service.say(f"/forget {private}", **MAINTAINER) == f"Entry {private} is forgotten."
        assert "no readable entry" in service.say(f"/forget {private}", **MAINTAINER)
    assert len(curation.entries()) == 3


def test_a_pause_outlasts_a_restart_and_maintainers_outlast_the_budget(chaos):
    with InProcess(chaos, **SETTINGS, PERSON_HOURLY_MESSAGES="1", ALLOWED_CHATS="qq:100") as service:
        assert "is paused" in service.say("/pause", **MAINTAINER)
        service.restart()
        for text, sender in (("/help", "1"), (REPORT, "1"), (REPORT, "9")):
            assert service.post(text, sender_id=sender)[1] == {"status": "refused"}
        assert service.post("/resume", timestamp=time.time() - 3600, **MAINTAINER)[1] == {"status": "stale"}
        assert "Paused: qq:100" in service.say("/resume qq:1000", **BACKSTAGE)
        assert "已恢复" in service.say("/恢复 qq：100", **BACKSTAGE)
        assert "/status" in service.say("/help")
        address = "feishu:oc_5ad11d72b830411d72b836c20a1b2c3d"
        assert f"{address} is paused" in service.say(f"/pause {address}", **BACKSTAGE)


def test_pausing_a_chat_that_was_never_heard_from_says_so(chaos):
    with InProcess(chaos, **SETTINGS) as service:
        service.say("thanks")
        assert service.say("/pause qq:100", **BACKSTAGE).endswith("/resume qq:100.")
        for mistyped in ("qq:1000", "qqq:100", "feishu:100"):
            assert "check the address" in service.say(f"/pause {mistyped}", **BACKSTAGE)
        assert "核对一下地址" in service.say("/暂停 qq:10", **BACKSTAGE)
        assert service.post("hello", chat_id="1000")[1] == {"status": "refused"}


def test_a_maintainer_cancels_for_others_but_never_confirms(chaos, github):
    with InProcess(chaos, **SETTINGS) as service:
        draft = service.offer(REPORT)
        code = CODE.search(draft)[0]
        assert "Only the person" in service.say(f"/issue {code}", **MAINTAINER)
        assert "Only the person" in service.say("/issue", quote=draft, **MAINTAINER)
        assert service.say(f"/cancel {code}", chat_id="200", **MAINTAINER).startswith(f"{code} is cancelled")
        service.hears("Cancelled. No issue")
        assert "not an open draft" in service.say("/cancel", quote=draft, **MAINTAINER)
        service.offer(REPORT, **MAINTAINER)
        assert "Cancelled. No issue" in service.say("/cancel", **MAINTAINER)
        assert github.posts == 0


@pytest.mark.parametrize(("how", "heard"), [("#1", "Filed as #1"), ("abandon", "A maintainer checked")])
def test_a_maintainer_resolves_doubt_and_may_say_so_twice(chaos, github, how, heard):
    github.will("lost_502")
    with InProcess(chaos, **SETTINGS) as service:
        code = CODE.search(service.offer(REPORT))[0]
        assert "not in doubt" in service.say(f"/resolve {code} {how}", **BACKSTAGE)
        service.say("/issue")
        service.hears("don't know whether")
        assert "no issue #1" in service.say(f"/resolve {code} #1", **BACKSTAGE)
        assert "Check GitHub" in service.say(f"/resolve {code}", **BACKSTAGE)
        github.add_issue("Filed by hand")
        for _ in range(2):
            assert "telling its reporter" in service.say(f"/resolve {code} {how}", **BACKSTAGE)
        service.hears(heard)
        assert sum(heard in item["text"] for item in service.collect()) == github.posts == 1


def test_the_terminals_operator_is_a_maintainer(chaos):
    done = chaos.run("chat", input="/remember shared: Exports need a row\n/pause\n/answer 5 Yes\n")
    for part in ("shared with every chat", "Which chat?", "no open question Q5"):
        assert part in done.stdout, done.stderr


def test_a_maintainers_answer_reaches_the_asker_once(chaos):
    with InProcess(chaos, **SETTINGS) as service:
        assert "don't know" in service.say("How do I change the theme?")
        assert "I need the question" in service.say("/answer Open Settings", **BACKSTAGE)
        assert "on its way" in service.say("/answer Open Settings", quote="Q1: How do I change it?", **BACKSTAGE)
        assert "no open question" in service.say("/answer 1 Open Settings", **BACKSTAGE)
        service.hears("Open Settings")
        assert [item["chat_id"] for item in service.items if "Open Settings" in item["text"]] == ["100"]
