"""A message goes to the subject that it is about."""

import pytest

from tests.support.groups import groups_of
from tests.support.reports import TITLE
from tests.support.standins.model import finishes

CRASH = "Export of big sheets to PDF crashes the app"
HOLE = "The login form has an SQL injection"


@pytest.fixture
async def groups(chaos, github, request):
    if "model" in request.fixturenames:
        request.getfixturevalue("model")
    github.add_issue(TITLE)
    async with groups_of(chaos) as running:
        yield running


def requests(groups):
    return [groups.app.ledger.get(name) for name in groups.app.ledger.all_ids()]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("导出 CSV 就闪退，版本 2.3.1，我同事也是这样", "bug"),
        ("上传附件报 500，换了浏览器也是这样", "bug"),
        ("还是不行", "bug"),
    ],
)
async def test_a_first_message_is_no_follow_up(chaos, text, intent):
    assert (await chaos.ask(text)).intent == intent


async def test_without_a_model_a_question_with_also_in_it_is_not_anothers_crash(groups):
    await groups.say("导出 PDF 时程序崩溃")
    assert "崩溃" not in await groups.say("我也能导出 PDF 吗？", "bo")
    assert groups.subscribers == []


async def test_word_that_another_issue_works_leaves_the_draft(groups):
    await groups.say(CRASH)
    await groups.say("#1 works now, thanks")
    assert [each.state for each in requests(groups)] == ["offered"]


async def test_a_bare_version_reaches_the_draft_past_another_question(groups):
    for text in CRASH, "How do I change the theme?", "Windows 11":
        await groups.say(text)
    assert [each.report.system for each in requests(groups)] == ["Windows 11"]


async def test_the_steps_of_an_exploit_stay_withheld_whatever_they_look_like(groups):
    await groups.say(HOLE)
    await groups.say("1. open the page 2. type a quote 3. press enter")
    assert {each.state for each in requests(groups)} == {"withheld"}


async def test_the_answer_to_a_models_question_adds_to_its_report_unless_the_model_says_no(groups, model):
    model.will(finishes("bug", "Which version?", stage="ask"), finishes("bug", "Thanks.", stage="file"))
    await groups.say(CRASH)
    await groups.say("2.1 on Windows")
    assert [each.report.words for each in requests(groups)] == [(CRASH, "2.1 on Windows")]


async def test_a_harmless_follow_up_to_a_withheld_report_gets_its_reply(groups, model):
    model.will(finishes("bug", security=True), finishes("follow_up", "Thank you.", security=False))
    await groups.say(HOLE)
    assert (await groups.say("Done, I have sent it by email"), len(requests(groups))) == ("Thank you.", 1)


async def test_a_question_that_a_model_calls_solved_cancels_nothing(groups, model):
    model.will(finishes("bug", "Sorry."), finishes(stage="solved"))
    await groups.say(CRASH)
    await groups.say("How do I change the theme?")
    assert [each.state for each in requests(groups)] == ["offered"]


async def test_anothers_words_in_the_same_thread_stay_out_of_a_draft(groups, model):
    exploit = "Typing admin'-- as the name signs anyone in as the administrator"
    model.will(finishes("bug", security=True), finishes("bug", "Sorry.", title=exploit, security=False))
    await groups.say(exploit, platform="feishu", thread="t")
    assert "admin" not in await groups.say("My own login page is odd too", "bo", platform="feishu", thread="t")


async def test_a_question_that_turns_out_to_be_a_bug_keeps_all_that_was_said(chaos, github, model):
    model.will(finishes(), finishes("follow_up", stage="ask"), finishes("follow_up", stage="file", title="No export"))
    async with groups_of(chaos, MAINTAINERS_CHAT="qq:900") as groups:
        for text in "How do I export?", "That button does nothing":
            await groups.say(text)
        assert "That button does nothing" in await groups.say("yes")


async def test_nobody_is_told_that_a_draft_they_never_saw_is_dropped(groups, model):
    model.will(finishes("bug", stage="try"), finishes("follow_up", "Good.", stage="solved"))
    await groups.say(CRASH)
    assert (await groups.say("that did it"), requests(groups)[0].state) == ("Good.", "cancelled")


async def test_a_model_is_told_of_an_earlier_draft_and_quoting_it_makes_it_the_subject(groups, model):
    model.will(finishes("bug", title="PDF export crashes"), finishes("feature", title="Dark mode", amends=False))
    model.will(finishes("chatter"), finishes("follow_up", amends=True, title="Big sheets crash"))
    await groups.say(CRASH)
    preview = groups.items[-1].text
    for text in "Please add a dark mode", "the first one's title is wrong":
        await groups.say(text)
    assert "PDF export crashes" in model.requests[-1]["messages"][1]["content"].partition("other open drafts")[2]
    await groups.say("it is about big sheets", quote=preview)
    assert [each.draft.title for each in requests(groups)] == ["Dark mode", "Big sheets crash"]


@pytest.mark.parametrize("fields", [{"intent": "follow_up"}, {"intent": "bug", "me_too": True}])
async def test_a_first_message_that_a_model_gives_a_title_is_a_report(groups, model, fields):
    model.will(finishes(title="Export crashes", **fields))
    assert "/issue" in await groups.say(f"{CRASH}, for my colleague too")


@pytest.mark.parametrize(
    ("words", "state"),
    [("Solved it by turning off the cache", "cancelled"), ("解决了，另外打印的时候会闪退", "offered")],
)
async def test_word_of_a_fix_ends_the_draft_unless_it_brings_another_problem(groups, words, state):
    await groups.say(CRASH)
    await groups.say(words)
    assert requests(groups)[0].state == state
