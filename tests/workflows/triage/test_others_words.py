"""A quoted message is published only by the person who wrote it."""

import pytest

from chaos.domain.messages import Attachment
from chaos.domain.requests import RefusedError
from chaos.knowledge.memory.entries import Entry
from tests.support.groups import groups_of
from tests.support.standins.model import finishes

THEIRS = "Syncing the Norvik customer list freezes the app halfway through"
THEIRS_ZH = "我们北岭公司的客户名单同步到一半就卡死了"
MINE = "Uploading a large folder crashes the client"
HOLE = "The Norvik order page has an SQL injection"


@pytest.fixture
async def groups(chaos, github):
    async with groups_of(chaos) as running:
        yield running


def published(github):
    return str([(each.get("title"), each["body"]) for each in (*github.issues, *github.comments)])


@pytest.mark.parametrize("text", ["", "look", "帮忙看下"])
@pytest.mark.parametrize(("quote", "advice"), [(THEIRS, "own words"), (THEIRS_ZH, "用你的话")])
async def test_a_report_that_is_all_in_anothers_message_gets_no_draft(github, groups, text, quote, advice):
    said = await groups.say(text, quote=quote)
    assert text or advice in said
    for more in "/issue", "/issue", "no luck", "/issue":
        await groups.say(more)
    assert not any(name in published(github) for name in ("Norvik", "北岭"))


@pytest.mark.parametrize("quote", [THEIRS, THEIRS_ZH])
async def test_ones_own_earlier_message_is_a_report(github, groups, quote):
    await groups.say("", quote=quote, quote_is_own=True)
    await groups.say("/issue")
    assert github.issues[0]["title"].endswith(quote)


async def test_what_one_has_told_chaos_is_ones_own_whatever_the_bridge_says(github, groups):
    for text in THEIRS, "/cancel":
        await groups.say(text)
    await groups.say("", quote=THEIRS)
    await groups.say("/issue")
    assert THEIRS in published(github)


async def test_a_draft_an_amendment_and_a_comment_leave_it_out(github, groups):
    assert "stays out of the draft" in await groups.say(MINE, quote=THEIRS)
    await groups.say("version: 2.1", quote=THEIRS)
    await groups.say("/issue")
    await groups.say("add to #1: it also happens with small folders", quote=THEIRS)
    await groups.say("/send")
    assert [each in published(github) for each in (MINE, "2.1", "small folders", "Norvik")] == [True, True, True, False]


async def test_a_question_is_answered_from_it_and_a_late_draft_leaves_it_out(chaos, github, groups):
    groups.app.memory.put("faq", Entry("Change the server port", "Set `server.port`.", "faq.md", "", "trusted"))
    assert "server.port" in await groups.say("", quote="How do I change the server port?")
    await groups.say("How do I resume an interrupted folder upload?", quote="Anyone at Norvik know how?")
    for _ in range(2):
        await groups.say("/issue")
    assert ("interrupted" in published(github), "Norvik" in published(github)) == (True, False)


async def test_a_model_cannot_copy_it_into_a_draft_then_or_later(chaos, github, model):
    copied = {"title": THEIRS, "summary": f"They say: {THEIRS}.", "steps": [f"{MINE}. {THEIRS}"]}
    model.will(finishes("bug", **copied), finishes("bug", amends=True, **copied))
    async with groups_of(chaos) as groups:
        await groups.say(MINE, quote=THEIRS)
        await groups.say("It happens every day")
        await groups.say("/issue")
    assert ("every day" in published(github), "Norvik" in published(github)) == (True, False)


@pytest.mark.parametrize(
    ("brought", "title"),
    [
        ({"quote": THEIRS}, "Upload crash at Norvik"),
        ({"quote": THEIRS_ZH}, "北岭上传时崩溃"),
        ({"context": THEIRS}, "Upload crash at Norvik"),
        ({"attachments": (Attachment("sync.log", "text", THEIRS, is_own=False),)}, "Upload crash at Norvik"),
        ({"attachments": (Attachment("image-1", "image", "", THEIRS, is_own=False),)}, "Upload crash at Norvik"),
    ],
    ids=["quote", "Chinese quote", "thread", "log", "picture"],
)
async def test_anothers_post_reaches_the_model_and_no_name_in_it_reaches_the_issue(
    chaos, github, model, brought, title
):
    model.will(finishes("bug", title=title, summary="The client dies during the upload of a large folder."))
    async with groups_of(chaos) as groups:
        await groups.say(MINE, **brought)
        await groups.say("/issue")
    assert any(name in str(model.requests[0]) for name in ("Norvik", "北岭"))
    assert [each in published(github) for each in (MINE, "client dies", "Norvik", "北岭")] == [True, True, False, False]


@pytest.mark.parametrize(("quote", "private"), [(THEIRS, []), ("", ["Norvik"])], ids=["quoted", "called private"])
async def test_a_name_in_a_report_that_chaos_has_answered_stays_out_of_anothers(chaos, github, model, quote, private):
    model.will(finishes("bug", private=private), finishes("bug", title="Upload crash, as at Norvik"))
    async with groups_of(chaos) as groups:
        await groups.say(THEIRS, "bo")
        await groups.say(MINE, quote=quote)
        await groups.say("/issue")
    assert (MINE in published(github), "Norvik" in published(github)) == (True, False)


@pytest.mark.parametrize(
    ("quote", "text", "title"),
    [
        ("anyone seen crashes today?", "I clicked export PDF and it just died on me", "App crashes on PDF export"),
        ("今天有人遇到崩溃吗", "我点了导出 PDF 它就没了", "导出 PDF 时崩溃"),
    ],
)
async def test_a_shared_symptom_does_not_cost_the_models_title(chaos, github, model, quote, text, title):
    model.will(finishes("bug", title=title))
    async with groups_of(chaos) as groups:
        assert title in await groups.say(text, quote=quote)


async def test_maintainers_read_it_in_a_withheld_report_and_a_release_leaves_it_out(github, groups):
    await groups.say(MINE, quote=HOLE)
    await groups.say("", "bo", quote=HOLE.replace("order page", "invoice form"))
    with_words, bare = groups.app.withheld.waiting()
    assert with_words.report.words == (MINE, HOLE)
    with pytest.raises(RefusedError, match="only quotes"):
        groups.app.withheld.release(bare.id, "test")
    groups.app.withheld.release(with_words.id, "test")
    await groups.hear()
    await groups.say("/issue")
    assert (MINE in published(github), "Norvik" in published(github)) == (True, False)
