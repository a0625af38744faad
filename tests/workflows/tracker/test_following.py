"""Follow-ups get an issue's present state, and its reporters hear when that changes."""

import time

import pytest

from chaos.domain.issue_status import IssueStatus
from chaos.workflows.tracker.regressions import is_regression
from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE
from tests.support.standins.model import finishes


@pytest.fixture
async def groups(chaos, github):
    """Ann follows #1."""
    github.add_issue(TITLE)
    async with groups_of(chaos) as running:
        await running.say(REPORT)
        await running.say("/same")
        yield running


@pytest.fixture
async def released(github, groups):
    github.close(1)
    github.add_release("v2.2.0", "Fixes #1")
    await groups.sync()


@pytest.mark.parametrize(
    ("reason", "notes", "english", "chinese"),
    [
        (None, "", "is open", "尚未解决"),
        ("not_planned", "", "not planned", "不打算处理"),
        ("duplicate", "", "as a duplicate", "重复"),
        ("completed", "Known issues: #1", "no fix linked", "没看到相关的修复"),
        ("completed", "Fixes #1", "v2.2.0, so please upgrade", "v2.2.0 中修复并发布，请升级"),
    ],
)
async def test_a_follow_up_gets_the_present_stage(github, groups, reason, notes, english, chinese):
    if reason:
        github.close(1, reason)
    github.add_release("v2.2.0", notes)
    await groups.sync()
    assert english in await groups.say("Any news on this?")
    assert english in await groups.say("#1?", "bo", "b")
    assert chinese in await groups.say("#1 怎么样了", "li", "b")
    assert chinese in await groups.say("登录那个修好了吗", "wu")


async def test_a_follow_up_on_something_else_is_not_given_the_latest_issue(github, groups):
    github.add_issue("导出 PDF 时中文乱码")
    await groups.sync()
    assert "#1" not in await groups.say("any news on the crash when printing?")
    assert "#1" in await groups.say("any news? my whole team is waiting")
    assert "#2" in await groups.say("导出乱码那个修好了吗")
    assert "issue #99" in await groups.say("#99?", "li")
    assert "#1" not in await groups.say("any news?", "bo", "b")


async def test_same_here_offers_to_join(github, groups):
    for n, words in enumerate(["same here", "+1", "I'm also getting this", "我也是", "我这边也登录不了"]):
        assert TITLE in await groups.say(words, f"p{n}")
        await groups.say("/same", f"p{n}")
    assert "/same" not in await groups.say("same here")
    assert (len(groups.subscribers), github.posts) == (6, 0)


async def test_same_here_alone_never_becomes_an_issue(github, groups):
    await groups.say("same here", "bo")
    assert "describe your problem" in await groups.say("/different", "bo")
    await groups.say("/issue", "bo")
    assert github.posts == 0


@pytest.mark.parametrize(
    ("words", "title"),
    [("I upgraded to 2.2.0 and it's still broken", "Regression: "), ("升级到2.2.0了还是不行，怎么回事？", "回归：")],
)
async def test_a_problem_seen_after_its_fix_is_one_regression(github, groups, released, words, title):
    offer = await groups.say(words)
    assert title + TITLE in offer
    assert not any(advice in offer for advice in ("please upgrade", "请升级"))
    await groups.say("#1 is back on v2.2.0", "bo", "b")
    await groups.say("/issue")
    assert "#1" in github.issues[1]["body"]
    assert "issues/2" in await groups.say("/issue", "bo", "b")
    assert "issues/2" in await groups.say("#1 又出现了", "li", "c")
    assert github.posts == 1


async def test_an_old_version_is_told_to_upgrade_and_adds_no_comment(github, groups, released):
    assert "please upgrade" in await groups.say(f"{REPORT} again, v2.1.0", "bo")
    await groups.say("/same", "bo")
    assert "Draft" not in await groups.say("thanks, it works again on v2.2.0!")
    assert github.posts == 0


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("it's back", True),
        ("updated to 2.10, still not working", True),
        ("not working again", True),
        ("又白屏了", True),
        ("updated to 2.1.9 and it still fails", False),
        ("I tried again, still broken", False),
        ("is it still broken in the latest?", False),
        ("更新到2.2.0以后又可以了", False),
    ],
)
def test_what_counts_as_seen_after_the_fix(words, expected):
    status = IssueStatus("1", "released", release="v2.2.0")
    assert is_regression(status, words, "", is_back=None, is_report=False) == expected


async def test_the_stage_is_stated_whatever_a_model_makes_of_a_number(chaos, github, model):
    github.add_issue(TITLE)
    model.default = finishes("question", "That is the login problem.")
    async with groups_of(chaos) as groups:
        assert "is open" in await groups.say("#1?")


async def test_each_change_is_told_once_in_the_reporters_language(github, groups):
    await groups.say("我也是", "li")
    await groups.say("/same", "li")
    changes = [
        (lambda: github.close(1, "not_planned"), "not planned", "不打算处理"),
        (lambda: github.reopen(1), "reopened", "重新打开"),
        (lambda: github.close(1, commit="c0ffee1"), "no release", "还没看到"),
        (lambda: github.add_release("v2.2.0", "Fixes #1"), "please upgrade", "请升级"),
    ]
    for change, english, chinese in changes:
        change()
        await groups.sync()
        ann, li = groups.items
        assert (ann.mentions, english in ann.text, li.mentions, chinese in li.text) == (("ann",), True, ("li",), True)
        github.edit(1, body=english)
        assert await groups.sync() == ""


async def test_one_thread_gets_one_notice_that_mentions_all_its_reporters(github, groups):
    for who in ("ou_bo", "ou_li"):
        await groups.say(REPORT, who, platform="feishu", thread="t")
        await groups.say("/same", who, platform="feishu", thread="t")
    github.close(1)
    await groups.sync()
    assert [item.mentions for item in groups.items] == [("ann",), ("ou_bo", "ou_li")]


async def test_the_first_sync_announces_nothing_old(chaos, github, tmp_path):
    (tmp_path / "old.json").write_text(f'[{{"number": 1, "title": "{TITLE}", "state": "open"}}]')
    assert chaos.run("import", tmp_path / "old.json", "--issues").returncode == 0
    async with groups_of(chaos) as groups:
        await groups.say(REPORT)
        assert "is open" in await groups.say("/same")
        github.add_issue(TITLE)
        github.close(1, at=time.time() - 7 * 24 * 3600)
        groups.app.database.execute("DELETE FROM bookmarks")
        assert await groups.sync() == ""
        assert "was closed." in await groups.say("any news?")


async def test_someone_who_unsubscribed_hears_nothing(github, groups):
    await groups.say("same here", "bo")
    await groups.say("/same", "bo")
    await groups.say("/unsubscribe")
    github.close(1)
    await groups.sync()
    assert [item.mentions for item in groups.items] == [("bo",)]
