"""Help first, then file."""

import pytest

from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.tracker.issue_text import workaround_in
from chaos.store.activity import Activity
from tests.support.distilling import distil
from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE
from tests.support.standins.model import finishes

MANUAL = """\
## 预览窗口白屏
关闭硬件加速，再重新打开预览窗口。

## 修改端口
在 `config.yaml` 里设置 `server.port`。

## 端口被占用
用 `acme ports` 查看是哪个程序占用了端口。"""
BLANK = "预览窗口白屏，一点预览就崩溃了"


@pytest.fixture
async def groups(chaos, github):
    chaos.app().memory.put("faq", Entry("常见问题", MANUAL, "faq.md", "", "trusted", url="https://docs.example/faq"))
    async with groups_of(chaos) as running:
        yield running


def states(groups):
    ledger = groups.app.ledger
    return [ledger.get(name).state for name in ledger.all_ids()]


async def test_a_workaround_comes_alone_and_the_draft_only_when_it_fails(github, groups):
    said = await groups.say(BLANK)
    assert ("硬件加速" in said, said.count("https://"), said.count("？"), len(groups.items)) == (True, 1, 1, 1)
    preview = await groups.say("还是不行")
    assert BLANK in preview
    assert "硬件加速" not in preview
    await groups.say("/issue")
    assert BLANK in github.issues[0]["body"]
    assert "还是不行" not in github.issues[0]["body"]


async def test_what_was_tried_goes_into_the_draft(groups):
    await groups.say(BLANK)
    assert "重装了显卡驱动" in await groups.say("重装了显卡驱动，还是不行")


async def test_a_failure_is_not_added_to_a_draft_that_is_shown(groups):
    await groups.say("导出表格时程序崩溃")
    assert "/issue" in await groups.say("还是不行")
    assert len(groups.items) == 1


@pytest.mark.parametrize("words", ["/issue", "直接提交吧"])
async def test_issue_before_a_preview_shows_it_and_files_nothing(github, groups, words):
    await groups.say(BLANK)
    assert BLANK in await groups.say(words)
    assert github.posts == 0
    assert "#1" in await groups.say("/issue")


async def test_issue_after_a_question_shows_a_draft_of_it(github, groups):
    await groups.say("怎么修改端口？")
    assert "怎么修改端口" in await groups.say("/issue")
    assert github.posts == 0
    assert "#1" in await groups.say("/issue")
    await groups.say("/issue")
    assert (github.posts, len(states(groups))) == (1, 1)


async def test_a_question_that_names_an_attack_never_becomes_a_draft(chaos, github):
    async with groups_of(chaos) as groups:
        said = [
            await groups.say(text)
            for text in ("How do I avoid this? Export has a path traversal.", "no luck", "/issue")
        ]
    assert "security" in said[-1]
    assert not any("traversal" in text for text in said)


@pytest.mark.parametrize(
    "words", ["好了，重启就行了", "可以", "搞定了，谢谢", "that worked, thanks", "好了，原来是驱动太旧"]
)
async def test_word_that_it_works_ends_the_request(github, groups, words):
    await groups.say(BLANK)
    await groups.say(words)
    assert (states(groups), len(groups.items), github.posts) == (["cancelled"], 1, 0)


async def test_a_fix_is_learned_and_never_added_to_a_comment(github, groups):
    github.add_issue("导出表格时程序崩溃")
    await groups.sync()
    assert "/same" in await groups.say("导出表格时程序崩溃，v2.1.0，Windows 11")
    await groups.say("好了，重启就行了")
    assert states(groups) == ["cancelled"]
    assert await distil(groups.app) == 1
    assert "/same" in await groups.say("/issue")
    assert "重启" not in groups.items[-1].text


@pytest.mark.parametrize(
    "words",
    [
        "装好了以后一打开就闪退",
        "好了一会儿，又崩溃了",
        "修好了吗",
        "重启就好了，过几个小时又崩",
        "好了，我去试试",
        "对了，装好了以后第一次是能启动的",
        "It works for me on Linux, only Windows crashes",
    ],
)
async def test_the_same_words_in_a_report_end_nothing(groups, words):
    await groups.say("导出表格时程序崩溃")
    await groups.say(words)
    assert "cancelled" not in states(groups)


async def test_a_request_that_was_never_shown_ends_without_a_word(groups, monkeypatch):
    await groups.say(BLANK)
    monkeypatch.setattr("chaos.workflows.requests.lifecycle.LIFE_SECONDS", -1)
    await groups.app.requests.expire()
    assert (await groups.hear(), states(groups)) == ("", ["expired"])


async def test_a_request_that_was_never_shown_does_not_stand_in_the_way_of_the_next(github, groups):
    await groups.say(BLANK)
    await groups.say("希望能增加一个导出到日历的功能")
    assert "#1" in await groups.say("/issue")
    assert "日历" in github.issues[0]["title"]


async def test_a_thin_report_gets_one_question_and_its_answer_is_the_title(github, groups):
    assert (await groups.say("闪退了")).count("？") == len(groups.items) == 1
    await groups.say("导出表格的时候")
    await groups.say("/issue")
    assert "导出表格" in github.issues[0]["title"]
    assert "闪退了" in github.issues[0]["body"]


async def test_an_issues_workaround_is_given_as_unverified_and_then_the_issue_is_offered(github, groups):
    github.add_issue(TITLE, body="It is blank.\n\n### Workaround\n\nClear the site's cookies.\n\n### Logs\n\nnone")
    await groups.sync()
    said = await groups.say(REPORT)
    assert all(part in said for part in ("Clear the site's cookies.", "unverified", "issues/1"))
    assert len(groups.items) == 1
    assert "/same" in await groups.say("didn't work")


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ("**临时解决办法：** 先退回 1.2", "先退回 1.2"),
        ("Workaround: get [the tool](https://evil.example/a) or https://evil.example/b", "get the tool or …"),
        ("### Workaround\r\n\r\n_No response_\r\n\r\n### Logs\r\nx", ""),
        ("### Workaround\n\n### Logs\nx", ""),
        ("I found no workaround: it always fails", ""),
    ],
)
def test_a_workaround_is_what_stands_under_its_heading(body, found):
    assert workaround_in(body) == found


async def test_an_answer_that_does_not_help_brings_the_next_and_then_a_maintainer(chaos, github):
    manual = f"{MANUAL}\n\n## 备份\n运行 `acme backup`。"
    chaos.app().memory.put("faq", Entry("常见问题", manual, "faq.md", "", "trusted"))
    async with groups_of(chaos, MAINTAINERS_CHAT="qq:900") as groups:
        assert "acme ports" not in await groups.say("怎么修改端口？")
        assert "acme ports" in await groups.say("还是不行")
        assert "转给维护者" in await groups.say("还是不行")
        activity = Activity(groups.app.database)
        assert [activity.exchange(seq).text for seq in activity.unalerted_questions(0)] == ["怎么修改端口？"]


async def test_a_problem_that_is_back_after_it_was_solved_gets_its_draft(groups):
    await groups.say(BLANK)
    await groups.say("好了")
    assert BLANK in await groups.say("还是不行")


@pytest.mark.parametrize("words", ["希望能支持深色模式", "怎么修改端口"])
async def test_another_subject_is_no_answer_to_the_question_about_a_thin_report(groups, words):
    await groups.say("程序崩溃了")
    assert "崩溃" not in await groups.say(words)


async def test_a_suspect_question_is_answered_but_gets_no_draft(groups):
    assert "vulnerability" not in await groups.say("How do I protect my own site against XSS?")
    assert "vulnerability" in await groups.say("/issue")


async def test_a_question_about_a_withheld_report_never_becomes_a_draft(groups):
    await groups.say("The export endpoint has a path traversal, and reads any file")
    await groups.say("How do I stop the export endpoint from returning other files when f is set?")
    assert "endpoint" not in await groups.say("no luck") + await groups.say("/issue")


async def test_of_two_problems_the_one_with_a_workaround_gets_the_answer(groups):
    await groups.say(f"{BLANK}，另外希望能增加一个深色模式")
    assert BLANK in await groups.say("还是不行")


async def test_with_no_maintainers_chat_it_brings_the_draft(github, groups):
    await groups.say("怎么把笔记同步到手机？")
    for _ in range(3):
        await groups.say("还是不行")
    await groups.say("/issue")
    assert "同步到手机" in github.issues[0]["title"]


async def test_code_is_named_to_someone_who_asks_about_it_and_in_the_draft_of_an_exact_error(groups):
    assert "src/export.py" in await groups.say("Where in the code is export_csv defined?")
    await groups.say("export_csv crashes with ValueError: cannot export an empty table", "bo")
    assert [item.revision for item in groups.items] == [1]
    assert "src/export.py" in groups.items[0].text


async def test_a_models_word_decides_whether_it_is_solved(chaos, github, model):
    model.will(
        finishes("bug", "Sorry.", title=TITLE, stage="file"),
        finishes("follow_up", "Noted.", stage="file", amends=True),
        finishes("follow_up", "Good.", stage="solved"),
    )
    async with groups_of(chaos) as groups:
        await groups.say(REPORT)
        await groups.say("it works now and then")
        assert states(groups) == ["offered"]
        await groups.say("my proxy was to blame")
        assert states(groups) == ["cancelled"]


@pytest.mark.parametrize("typed", ["/issue", "/cancel", "/status"])
async def test_a_bare_command_is_answered_in_its_senders_language_or_else_the_groups(groups, typed):
    await groups.say("hello", "bo")
    assert (await groups.say(typed, "new")).isascii()
    for greeting in "你好", "在吗", "谢谢":
        await groups.say(greeting)
    assert [(await groups.say(typed, who)).isascii() for who in ("ann", "new", "bo")] == [False, False, True]
