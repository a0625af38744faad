"""Following a group: "same here", news of a release, and two problems in one message."""

import re

import pytest

from chaos.agent.halves import halves
from chaos.knowledge.memory.entries import Entry
from tests.support.groups import groups_of
from tests.support.reports import REPORT
from tests.support.standins.model import finishes

CRASH, WISH = "导出表格时程序崩溃", "希望能增加一个深色模式"


@pytest.fixture
async def groups(chaos, github):
    chaos.app().memory.put("faq", Entry("修改端口", "设置 `server.port`。", "faq.md", "", "trusted"))
    async with groups_of(chaos) as running:
        yield running


@pytest.mark.parametrize("quote", ["", CRASH])
@pytest.mark.parametrize("words", ["同上", "俺也一样", "+1"])
async def test_same_here_after_an_unfiled_report_follows_it_and_drafts_nothing(github, groups, words, quote):
    await groups.say(CRASH)
    assert CRASH in await groups.say(words, "bo", quote=quote)
    assert len(groups.items) == 1
    await groups.say("/issue", "bo")
    assert github.posts == 0
    await groups.say("/issue")
    assert [item.mentions for item in groups.items if "issues/1" in item.text] == [(), ("bo",)]


async def test_same_here_means_the_latest_report_unless_it_quotes_another(github, groups):
    await groups.say(CRASH)
    await groups.say("/issue")
    await groups.say(REPORT, "li")
    assert "issues/1" not in await groups.say("同上", "bo")
    assert "issues/1" in await groups.say("同上", "wu", quote=f"ann: {CRASH}")
    assert "导出" not in await groups.say("同上", "wu", "another group")


@pytest.mark.parametrize(("words", "news"), [("/cancel", "再向我反馈"), ("好了，重启就行了", "说已经解决了")])
async def test_a_follower_hears_when_the_report_is_dropped(groups, words, news):
    await groups.say(CRASH)
    await groups.say("同上", "bo")
    assert news in await groups.say(words)


@pytest.mark.parametrize("words", ["I also can't log in", "我也登不上", "我也去试试"])
async def test_too_with_another_subject_is_no_same_here(groups, words):
    await groups.say(CRASH)
    assert CRASH not in await groups.say(words, "bo")
    assert groups.subscribers == []


async def test_another_members_report_is_not_published_by_quoting_it(github, groups):
    await groups.say("我们公司的客户名单同步到一半就卡死了")
    await groups.say("上传大文件夹的时候程序崩溃，进度条不动", "bo", quote="我们公司的客户名单同步到一半就卡死了")
    await groups.say("/issue", "bo")
    assert "客户名单" not in github.issues[0]["body"]


async def test_same_here_after_a_question_gets_its_answer(groups):
    await groups.say("怎么修改端口？")
    assert "server.port" in await groups.say("同问", "bo")


async def test_same_here_after_a_vulnerability_repeats_none_of_it(groups):
    await groups.say("搜索框有 SQL injection 漏洞，能查到别人的订单")
    said = await groups.say("同上", "bo")
    assert "安全漏洞" in said
    assert "订单" not in said


async def test_the_model_sees_the_groups_last_exchanges_but_no_vulnerability(chaos, github, model):
    model.will(
        finishes("bug", "Sorry about that.", title=CRASH),
        finishes("bug", "Hm.", security=True),
        finishes("bug", "Elsewhere.", title=WISH),
    )
    async with groups_of(chaos) as groups:
        await groups.say(CRASH)
        await groups.say("orders of strangers are readable", "li")
        await groups.say(WISH, "wu", "another group")
        await groups.say("what was that about?", "bo")
    prompt = model.requests[-1]["messages"][1]["content"]
    assert [text in prompt for text in (CRASH, "Sorry about that.", "strangers", WISH)] == [True, True, False, False]


@pytest.mark.parametrize("who", ["ann", "bo"])
async def test_still_broken_after_a_release_notice_is_about_that_issue(github, groups, who):
    await groups.say(REPORT)
    await groups.say("/issue")
    await groups.say(WISH)
    await groups.say("/issue", "li")
    github.close(1)
    github.add_release("v2.2.0", "Fixes #1")
    assert "v2.2.0" in await groups.sync()
    assert "Regression: Login" in await groups.say("I upgraded, and it is still broken", who)


async def test_two_problems_become_two_requests(github, groups):
    await groups.say(f"{CRASH}，另外{WISH}")
    first, second = (item.text for item in groups.items if item.revision)
    assert (CRASH in first, WISH in first, CRASH in second, WISH in second) == (True, False, False, True)
    assert all(re.search(r"/issue \w{4}", text) for text in (first, second))


async def test_a_bug_and_a_question_get_a_draft_and_an_answer(groups):
    said = await groups.say(f"{CRASH}。顺便问一下怎么修改端口？")
    assert "server.port" in said
    assert [CRASH in item.text for item in groups.items if item.revision] == [True]


@pytest.mark.parametrize(
    "text",
    [
        f"{CRASH}，另外重装了也没用",
        "Export crashes on big tables. Also happens on Windows 11",
        "上传图片一直失败，另外一台电脑上也会报错",
        "Export to PDF crashes the app. Also, the log shows a null pointer error in the renderer",
    ],
)
async def test_a_detail_is_no_second_problem(groups, text):
    await groups.say(text)
    assert [text in item.text for item in groups.items if item.revision] == [True]


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (f"两个问题：1. {CRASH} 2. {WISH}", [CRASH, WISH]),
        (
            "Export crashes on big tables. Also, icons look blurry",
            ["Export crashes on big tables.", "icons look blurry"],
        ),
        ("1. 打开设置页面 2. 点击导出按钮就崩溃", []),
    ],
)
def test_where_a_message_is_cut(text, parts):
    assert halves(text) == parts


@pytest.mark.parametrize(("words", "count"), [(WISH, 2), ("something they never wrote", 1)])
async def test_a_model_names_the_second_problem_in_the_persons_own_words(chaos, github, model, words, count):
    second = {"intent": "feature", "title": "深色模式", "words": words}
    model.will(finishes("bug", "两个都记下了。", title="导出崩溃", second=second))
    async with groups_of(chaos) as groups:
        await groups.say(f"{CRASH}，另外{WISH}")
        shown = [item.text for item in groups.items if item.revision]
    assert (len(shown), WISH in shown[-1], CRASH in shown[0]) == (count, True, True)
    assert count == 1 or not any("另外" in text for text in shown)
