"""What people say while a draft is open."""

import pytest

from chaos.domain.redaction.removals import words_to_remove
from chaos.platforms.terminal import typed
from tests.support.in_process import InProcess
from tests.support.standins.model import finishes

REPORT = "export_csv crashes with ValueError: cannot export an empty table 导出崩溃"


async def requests_after(chaos, *texts):
    async with chaos.talking() as conversations:
        for text in texts:
            await conversations.respond(*conversations.take_typed(typed(text, "a")))
        return list(conversations.contexts.read(typed("", "a")).requests)


@pytest.mark.parametrize(
    ("text", "revisions"),
    [
        ("1. open app 2. click export 3. crash", [2]),
        ("Sorry, it crashes only with empty tables", [2]),
        ("版本是2.1.0，还需要别的吗", [2]),
        ("系统托盘图标不见了", [1, 1]),
        ("Version check fails with a timeout error", [1, 1]),
        ("对了，希望能加个深色模式", [1, 1]),
        ("go ahead", [1]),
        ("/issue please", [1]),
        ("It would be great to have a dark theme", [1, 1]),
        ("报错 500，登录页面打不开了", [1, 1]),
        ("版本 2.1.0，登录页面打不开了", [1, 1]),
        ("上传附件报 500，换了浏览器也是这样", [1, 1]),
        ("打印 PDF 乱码，试了几次，还是不行", [1]),
        ("This page is blank after the update", [1, 1]),
        ("只有表格为空的时候才会出现", [2]),
        ("重装了显卡驱动，还是不行", [2]),
        ("please remove the error text from the draft", [1]),
        ("how do I change the theme?", [1]),
    ],
)
async def test_a_message_amends_starts_another_or_changes_nothing(chaos, github, text, revisions):
    requests = await requests_after(chaos, REPORT, text)
    assert [(request.revision, request.state) for request in requests] == [(n, "offered") for n in revisions]


async def test_the_reporter_can_set_the_title(chaos, github):
    [request] = await requests_after(chaos, REPORT, "标题改成：空表导出崩溃")
    assert request.draft.title == "空表导出崩溃"


async def test_a_sentence_after_a_new_title_is_no_part_of_it(chaos, github):
    requests = await requests_after(chaos, REPORT, "标题改成：空表导出崩溃。另外版本是 2.1.0")
    assert "另外" not in requests[-1].draft.title


async def test_the_steps_of_a_withheld_report_are_withheld_too(chaos, github):
    requests = await requests_after(
        chaos, "登录接口有越权漏洞，可以看到别人的订单", "复现步骤：把 uid=1 改成 uid=2，返回不对"
    )
    assert [request.state for request in requests] == ["withheld", "withheld"]


async def test_a_model_can_withhold_an_open_draft_but_cannot_invent_its_facts(chaos, github, model):
    made_up = {"version": "1.0", "system": "Windows 10", "steps": ["Restart the router", "Export an empty table"]}
    model.will(finishes("bug", **made_up), finishes(security=True, amends=False))
    _, first = await requests_after(chaos, f"{REPORT} on Windows 11, v11.0.3, 10 times a day", "Is that dangerous?")
    assert first.state == "withheld"
    assert (first.report.version, first.report.system, first.report.steps) == ("", "", ("Export an empty table",))


def test_a_quoted_draft_is_the_one_that_is_meant_and_is_never_the_reporters_words(chaos, github):
    with InProcess(chaos) as service:
        first = service.offer(REPORT)
        service.offer("Please add a dark mode for the settings page")
        assert "本人" in service.say("/issue", quote=first, sender_id="2")
        assert "ValueError" not in service.offer("The login page crashes", quote=first, sender_id="2")
        service.say("/cancel", quote=first)
        assert "已取消" in service.say("/issue", quote=first)
        assert github.posts == 0


async def test_an_exploit_after_a_withheld_report_is_withheld_and_another_bug_is_not(chaos, github):
    hole = "There is a SQL injection vulnerability in the login form"
    texts = "Login crashes when the name is admin'--", "The editor freezes when I delete a draft"
    requests = await requests_after(chaos, hole, *texts)
    assert [request.state for request in requests] == ["offered", "withheld", "withheld"]


PRIVATE = f"{REPORT} at Norvik Ltd, 北岭公司也是"


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        ('remove "Norvik Ltd"', ["Norvik"]),
        ("Please take norvik ltd out of the draft.", ["Norvik"]),
        ("could you delete the name Norvik from my report?", ["Norvik"]),
        ("Remove “Norvik” and “北岭公司” from the draft", ["Norvik", "北岭"]),
        ("把“北岭公司”删掉", ["北岭"]),
        ("把草稿里的北岭公司去掉吧", ["北岭"]),
        ("请从草稿中删除北岭公司、Norvik", ["Norvik", "北岭"]),
    ],
)
async def test_the_reporter_can_take_words_out(chaos, github, text, gone):
    [request] = await requests_after(chaos, PRIVATE, text)
    public = request.draft.title + request.draft.body
    assert request.revision == 2 and "cannot export an empty table" in public
    assert [word for word in ("Norvik", "北岭") if word not in public] == gone


async def test_words_that_were_taken_out_stay_out(chaos, github):
    [request] = await requests_after(chaos, PRIVATE, 'remove "Norvik"', "version: 2.1.0, the NORVIK build")
    assert "2.1.0" in request.draft.body and "norvik" not in request.draft.body.lower()


@pytest.mark.parametrize("text", ["把草稿里的公司名删掉", "删掉草稿里的公司名", 'remove "Norv" from the draft'])
async def test_words_that_are_not_in_the_draft_change_nothing(chaos, github, text):
    [request] = await requests_after(chaos, PRIVATE, text)
    assert request.revision == 1


@pytest.mark.parametrize("text", ["delete the table", "把缓存删了", 'Delete "a.csv" crashes too', "删除“草稿”时崩溃"])
def test_a_step_or_a_report_is_no_request_to_remove(text):
    assert words_to_remove(text) == ()


def test_the_issue_is_filed_without_the_removed_words(chaos, github):
    with InProcess(chaos) as service:
        service.offer(PRIVATE)
        service.post('remove "Norvik Ltd"')
        assert "Norvik" not in service.hears("[…]")
        service.say("/issue")
        service.hears("issues/1")
    [issue] = github.issues
    assert "[…]" in issue["body"] and "Norvik" not in issue["title"] + issue["body"]
