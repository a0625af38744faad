"""A reporter's addition becomes one comment. Chaos runs inside the test, against the loopback GitHub."""

import pytest

from chaos.domain.messages import Attachment
from chaos.domain.requests import MARKER_START
from tests.support.groups import groups_of
from tests.support.previews import unseen_words
from tests.support.reports import REPORT
from tests.support.standins.model import finishes

LOG = "2026-03-01 10:00:01 ERROR export failed: disk quota"
QUESTION = "Could you attach the log? Which version is it, and does it happen with a new profile?"
HOLE = "there is an SQL injection here that lets anyone dump every user's password"


@pytest.fixture(autouse=True)
def _maintainers_may_ask_often(monkeypatch):
    monkeypatch.setattr("chaos.workflows.tracker.relaying.LIMITS", {})


@pytest.fixture
async def groups(chaos, github):
    """Ann has filed #1."""
    async with groups_of(chaos, PERSON_DAILY_ISSUES="3") as running:
        await running.say(REPORT)
        assert "Filed as #1" in await running.say("/issue")
        yield running


def days_pass(groups):
    """Of the report, only the subscription is left."""
    for table in ("changes", "requests", "messages", "outbox"):
        groups.app.database.execute(f"DELETE FROM {table}")


async def ask(github, groups):
    """A maintainer asks, days later. Returns what the group was told."""
    days_pass(groups)
    github.add_comment(1, QUESTION, "maintainer", "OWNER")
    notice = await groups.sync()
    assert QUESTION in notice
    return notice


def posted(github):
    return [each["body"] for each in github.comments if each["body"].startswith(MARKER_START)]


def has_offer(heard):
    return "/send" in heard or "/发送" in heard


async def test_an_addition_is_masked_previewed_and_posted_once(github, groups):
    shown = await groups.say(f"add to #1: cc @octocat, mail someone@example.org, key ghp_{'a1B2' * 9}\n{LOG}")
    assert posted(github) == []
    await groups.send("/send")
    assert "Posted on #1" in await groups.say("/send")
    await groups.say("/send")
    [body] = posted(github)
    assert unseen_words("", body.split("\n", 1)[1], [shown]) == []
    assert LOG in body
    assert not any(private in body for private in ("someone@", "ghp_", "add to"))
    assert groups.subscribers == [("1", "ann")]
    assert (await groups.say("/status")).count("#1") == 1


async def test_each_way_to_name_the_issue(github, groups):
    days_pass(groups)
    for text in (
        f"补充 #1 的日志：{LOG}",
        "补充一下#1，只有表格为空的时候才会出现",
        "给 #1 补充：版本是 2.1.0",
        "＃1 补充：macOS 上也一样",
        f"补充日志到 #1：{LOG}",
        "Add to issue 1: could it be the proxy?",
        f"please add this log to #1\n{LOG}",
        f"add to {github.issues[0]['html_url']}: it started after the update",
        f"#1 的日志：{LOG}",
        f"Here is the log for #1:\n{LOG}",
    ):
        assert has_offer(await groups.say(text)), text
        await groups.say("/取消")
    assert posted(github) == []


@pytest.mark.parametrize("is_quoted", [False, True])
async def test_a_reply_to_a_maintainers_question(github, groups, is_quoted):
    for text in (
        LOG,
        f"好了，日志如下：\n{LOG}",
        "2.1.0",
        "yes",
        "不会",
        "新建配置也一样",
        "没有日志",
        "It also happens with a new profile",
        "用的是 Docker 部署",
    ):
        notice = await ask(github, groups)
        shown = await groups.say(text, quote=notice * is_quoted)
        assert has_offer(shown), text
        assert QUESTION not in shown
        await groups.say("/cancel")


@pytest.mark.parametrize("way", ["after filing", "unquoted", "quoted", "named"])
async def test_solved_and_any_news_never_become_a_comment(github, groups, way):
    solved = "it works now, thanks", "problem solved", "已解决，谢谢", "重启以后就好了", "现在可以导出了"
    for text in (*solved, "any news?", "any update on this", "有进展吗", "什么时候能修好", "催一下", "+1", "thanks!"):
        notice = "" if way == "after filing" else await ask(github, groups)
        heard = await groups.say("add to #1: " * (way == "named") + text, quote=notice * (way == "quoted"))
        assert not has_offer(heard), text


async def test_a_vulnerability_is_withheld_and_withdraws_the_comment_before_it(github, groups):
    await groups.say(f"add to #1: {LOG}")
    assert "security" in await groups.say(f"add to #1: {HOLE}")
    await groups.say("/send")
    assert not has_offer(await groups.say("add to #1: just put a quote in the password field"))
    assert posted(github) == []


async def test_a_late_reply_still_counts_but_another_bug_or_question_does_not(github, groups):
    for text in (
        "The login button does nothing when I click it",
        "How do I change the theme?",
        "登录页面一直白屏，打不开",
    ):
        await ask(github, groups)
        assert not has_offer(await groups.say(text)), text
    await ask(github, groups)
    for text in ("ok, thanks", "好的我找一下", "ok, I'll check tonight"):
        assert not has_offer(await groups.say(text)), text
    assert has_offer(await groups.say("", attachments=(Attachment("app.log", "text", LOG),)))
    await groups.say("/send")
    assert LOG in posted(github)[0]


async def test_only_a_quote_lets_someone_else_reply(github, groups):
    notice = await ask(github, groups)
    assert not has_offer(await groups.say("yes", "bo"))
    assert QUESTION not in await groups.say("For me it is 2.1.0", "bo", quote=notice[:120])
    await groups.say("/send")
    assert posted(github) == []
    await groups.say("/send", "bo")
    assert (len(posted(github)), groups.subscribers) == (1, [("1", "ann"), ("1", "bo")])


async def test_details_after_filing_are_gathered_in_one_comment(github, groups):
    assert "add to #1:" in await groups.say(REPORT)
    assert has_offer(await groups.say("It only happens on Windows 11"))
    assert not has_offer(await groups.say("any news?"))
    assert "read it first" in await groups.say("send it")
    assert "isn't one of the choices" in await groups.say("/issue")
    await groups.send(LOG)
    assert "hadn't reached you" in await groups.say("/send")
    await groups.say("/send")
    [body] = posted(github)
    assert ("Windows 11" in body, LOG in body, "news" in body, len(github.issues)) == (True, True, False, 1)


async def test_solving_it_drops_the_comment(github, groups):
    await groups.say(f"add to #1: {LOG}")
    assert "Glad" in await groups.say("it works now")
    await groups.say("/send")
    assert posted(github) == []


async def test_send_and_issue_each_find_their_own_draft(github, groups):
    await groups.say(f"add to #1: {LOG}")
    await groups.say("Please add a dark mode")
    assert "#2" in await groups.say("/issue")
    await groups.say("希望支持自定义快捷键")
    assert "Posted on #1" in await groups.say("/send")


@pytest.mark.parametrize(
    ("fault", "heard", "posts", "comments"),
    [("stored_502", "Posted on", 1, 1), ("lost_502", "won't send it again", 1, 0), (403, "couldn't post", 2, 1)],
)
async def test_only_a_sure_refusal_may_be_sent_again(github, groups, fault, heard, posts, comments):
    await groups.say(f"add to #1: {LOG}")
    github.will(fault)
    assert heard in await groups.say("/send")
    await groups.say("/send")
    assert (github.posts - 1, len(posted(github))) == (posts, comments)


async def test_issues_and_comments_share_the_daily_limit(github, groups):
    for number in range(3):
        await groups.say(f"add to #1: {LOG} {number}")
        heard = await groups.say("/send")
    assert ("tomorrow" in heard, len(posted(github))) == (True, 2)


async def test_what_cannot_be_added_is_explained(github, groups):
    assert "#77" in await groups.say(f"add to #77: {LOG}")
    assert "要补充什么" in await groups.say("补充 #1 的日志：")
    assert "只能发文字" in await groups.say("补充 #1", attachments=(Attachment("a.zip", "unreadable"),))
    await groups.say(f"add to #1: {LOG}")
    await groups.sync()
    github.issues.clear()
    assert "已被删除或转移" in await groups.say("/send")


async def test_without_a_token_the_person_is_sent_to_github(chaos, github):
    github.add_issue("Export fails")
    async with groups_of(chaos, GITHUB_TOKEN="") as groups:
        assert "comment there yourself" in await groups.say(f"add to #1: {LOG}")


async def test_a_model_is_shown_the_question_and_decides_but_adds_no_word(chaos, github, model):
    async with groups_of(chaos) as groups:
        model.will(finishes("bug", "A bug.", title=REPORT, stage="file"))
        await groups.say(REPORT)
        await groups.say("/issue")
        for text, verdict, is_offered in (
            ("my colleague has that laptop", {"amends": False}, False),
            ("any news?", {}, False),
            ("a new profile did the trick", {"amends": True, "stage": "solved"}, False),
            ("a new profile breaks as well", {"amends": True, "security": True}, False),
            ("the printer dialog freezes first", {"amends": True, "summary": "Invented."}, True),
        ):
            await ask(github, groups)
            model.will(finishes("follow_up", "Noted.", **verdict))
            assert has_offer(await groups.say(text)) == is_offered, text
            assert QUESTION in model.requests[-1]["messages"][1]["content"]
        await groups.say("/send")
    [body] = posted(github)
    assert ("printer dialog" in body, "Invented" in body) == (True, False)


async def test_an_addition_in_two_parts_is_one_comment(chaos, github, model):
    github.add_issue("Export fails")
    second = {"intent": "bug", "title": "The printer dialog freezes", "words": "the printer dialog freezes"}
    model.will(finishes("bug", "Two bugs.", title="Export crashes", second=second))
    async with groups_of(chaos) as groups:
        assert (await groups.say("add to #1: the export crashes, and the printer dialog freezes")).count("/send") == 1
        await groups.say("/send")
    [body] = posted(github)
    assert "the export crashes, and the printer dialog freezes" in body
