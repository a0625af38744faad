"""A known issue is linked, and its reporter counted and told, also when a workaround comes first."""

import pytest

from chaos.workflows.maintainers.grouping import Grouping
from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE
from tests.support.standins.model import finishes


@pytest.fixture
async def groups(chaos, github, model):
    github.add_issue(TITLE)
    async with groups_of(chaos) as running:
        yield running


def counted(groups):
    Grouping(groups.app.database, groups.app.recent_reports).group()
    return [row[0] for row in groups.app.database.rows("SELECT p.issue FROM reports JOIN problems p ON p.id = problem")]


def workaround(intent="bug"):
    return finishes(intent, "Clear the cookies. Does that help?", stage="try", duplicate_of="1")


@pytest.mark.parametrize("is_solved", [False, True])
async def test_the_reporter_has_the_link_is_counted_and_hears_of_the_fix(github, groups, model, is_solved):
    model.will(workaround(), finishes("follow_up", "Good.", stage="solved"))
    said = await groups.say(REPORT)
    assert (said.startswith("Clear the cookies."), github.issues[0]["html_url"] in said) == (True, True)
    if is_solved:
        await groups.say("that did it")
    github.close(1)
    github.add_release("v2.2.0", "Fixes #1")
    assert "v2.2.0" in await groups.sync()
    assert (counted(groups), github.posts) == (["1"], 0)


async def test_an_issue_that_turns_up_at_the_second_try_is_linked_once(groups, model):
    model.will(finishes("bug", "Which browser?", stage="ask"), workaround("follow_up"), workaround("follow_up"))
    said = [await groups.say(text) for text in (REPORT, "Firefox", "no luck")]
    assert ["issues/1" in text for text in said] == [False, True, False]
    assert (groups.subscribers, counted(groups)) == ([("1", "ann")], ["1"])


async def test_saying_that_it_is_different_takes_both_back(groups, model):
    model.will(workaround(), finishes("follow_up", "Sorry.", stage="file"))
    await groups.say(REPORT)
    assert counted(groups) == ["1"]
    assert "/same" in await groups.say("no luck")
    assert "/issue" in await groups.say("no, mine is different")
    assert (groups.subscribers, counted(groups)) == ([], [""])


async def test_the_details_are_still_offered_as_a_comment(github, groups, model):
    model.will(workaround(), finishes("follow_up", "Sorry.", stage="file", amends=True, version="2.1.0"))
    await groups.say(REPORT)
    await groups.say("still blank on 2.1.0")
    await groups.say("yes")
    assert ["2.1.0" in each["body"] for each in github.comments] == [True]
    assert groups.subscribers == [("1", "ann")]


async def test_it_holds_where_chaos_may_read_the_tracker_and_not_write(chaos, github, model):
    github.add_issue(TITLE)
    model.will(workaround())
    async with groups_of(chaos, GITHUB_TOKEN="") as groups:
        assert "issues/1" in await groups.say(REPORT)
        github.close(1, "not_planned")
        assert "not planned" in await groups.sync()


async def test_a_model_that_names_another_issue_moves_both(github, groups, model):
    github.add_issue("Printing cuts off the last line")
    await groups.sync()
    model.will(workaround(), finishes("follow_up", "Scale it down.", stage="try", amends=True, duplicate_of="2"))
    await groups.say(REPORT)
    assert "issues/2" in await groups.say("no, it is the printing that cuts off")
    assert (groups.subscribers, counted(groups)) == ([("2", "ann")], ["2"])


async def test_without_a_model_same_here_gets_the_workaround_too(chaos, github):
    github.add_issue(TITLE, body="### Workaround\n\nClear the cookies.")
    async with groups_of(chaos) as groups:
        for text, who in (TITLE, "ann"), ("+1", "bo"):
            said = await groups.say(text, who)
            assert ("Clear the cookies." in said, "issues/1" in said, len(groups.items)) == (True, True, 1)
        assert groups.subscribers == [("1", "ann"), ("1", "bo")]


@pytest.mark.parametrize(("stage", "named"), [("try", {"duplicate_of": "1"}), ("file", {})])
async def test_someone_who_has_the_fix_already_gets_a_draft_and_is_not_told_to_upgrade(
    github, groups, model, stage, named
):
    github.close(1)
    github.add_release("v2.2.0", "Fixes #1")
    await groups.sync()
    is_back = finishes("follow_up", "Then it is back.", stage="file", regression=True, version="2.2.1", **named)
    model.will(finishes("bug", "Which version?", stage=stage, duplicate_of="1"), is_back, finishes("bug"))
    await groups.say(REPORT)
    said = await groups.say("I run 2.2.1 already")
    assert ("Regression: Login" in said, "please upgrade" in said, "/same" in said) == (True, False, False)
    await groups.say("file it")
    assert "#1" in github.issues[1]["body"]


@pytest.mark.parametrize(
    ("words", "given"), [("这个啥时候修啊 有进展吗", {"stage": "file"}), ("那这个啥时候能修啊", {"amends": False})]
)
async def test_asking_for_news_gets_the_status_and_no_question_about_the_match(groups, model, words, given):
    model.will(workaround(), finishes("follow_up", "还没有。", duplicate_of="1", **given))
    await groups.say(REPORT)
    said = await groups.say(words)
    assert ("尚未解决" in said, "/same" in said) == (True, False)


async def test_a_draft_that_was_never_shown_is_not_listed_as_cancelled(groups, model):
    model.will(workaround(), finishes("follow_up", "Good.", stage="solved"))
    for text in REPORT, "that did it":
        await groups.say(text)
    said = await groups.say("/status")
    assert ("#1" in said, "ancelled" in said) == (True, False)
