"""A whole message that answers the question just asked is a choice. Nothing else is."""

import pytest

from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE
from tests.support.standins.model import finishes

CRASH = "导出表格时程序崩溃"


@pytest.fixture
async def groups(chaos, github):
    github.add_issue(TITLE)
    async with groups_of(chaos) as running:
        yield running


def states(groups):
    return [groups.app.ledger.get(name).state for name in groups.app.ledger.all_ids()]


@pytest.mark.parametrize(
    ("report", "words", "state"),
    [
        (CRASH, "提交吧", "issue_created"),
        (CRASH, "好的，提交。", "issue_created"),
        (CRASH, "Yes, file it!", "issue_created"),
        (CRASH, "算了，不用了", "cancelled"),
        (CRASH, "是的", "offered"),
        (CRASH, "提交吗？", "offered"),
        (CRASH, "先别提交", "offered"),
        (REPORT, "是的", "joined"),
        (REPORT, "yes, same", "joined"),
        (REPORT, "是同一个问题", "joined"),
        (REPORT, "yes?", "offered"),
    ],
)
async def test_words_straight_after_the_question(groups, report, words, state):
    await groups.say(report)
    await groups.say(words)
    assert states(groups)[-1] == state


async def test_no_to_a_match_brings_the_draft_which_words_then_file(github, groups):
    await groups.say(REPORT)
    assert "/issue" in await groups.say("不是")
    assert "#2" in await groups.say("提交吧")


async def test_later_they_show_the_draft_again_and_only_then_file_it(github, groups):
    await groups.say(CRASH)
    await groups.say("怎么修改端口？")
    assert (CRASH in await groups.say("提交吧"), github.posts) == (True, 0)
    await groups.say("提交吧")
    assert github.posts == 1


async def test_they_publish_nothing_that_has_not_arrived_or_that_is_anothers(github, groups):
    await groups.send(CRASH)
    await groups.say("提交吧")
    await groups.say("提交吧", "bo")
    await groups.say("", quote="提交吧")
    assert github.posts == 0


async def test_with_two_drafts_they_ask_which(github, groups):
    await groups.say(f"{CRASH}，另外希望能增加一个深色模式")
    assert ("/issue " in await groups.say("提交吧"), github.posts) == (True, 0)


async def test_yes_to_a_later_question_joins_nothing(chaos, github, model):
    github.add_issue(TITLE)
    model.will(finishes("bug", "Sorry.", duplicate_of="1"), finishes(reply="Do you use Docker?", stage="ask"))
    async with groups_of(chaos) as groups:
        for text in REPORT, "How do I move my data?", "yes":
            await groups.say(text)
        assert (states(groups), len(model.requests)) == (["offered"], 3)


async def test_yes_to_a_maintainers_comment_joins_nothing(github, groups):
    github.add_issue(CRASH)
    await groups.sync()
    for text in CRASH, "/same", REPORT:
        await groups.say(text)
    github.add_comment(2, "Does it happen with a new profile?", "maintainer", "OWNER")
    await groups.sync()
    assert "/send" in await groups.say("yes")
    assert "joined" not in states(groups)[:2]


async def test_in_a_trial_they_publish_nothing(chaos, github):
    said = [chaos.once(text, "--chat", "a")["reply"] for text in (CRASH, "提交吧")]
    assert ("试用" in said[1], github.posts) == (True, 0)


@pytest.mark.parametrize(("duplicate_of", "words"), [("1", "yes"), ("1", "no"), ("", "提交"), ("", "是的")])
async def test_an_answer_to_the_models_question_beside_a_preview_is_no_choice(
    chaos, github, model, duplicate_of, words
):
    github.add_issue(TITLE)
    asks = finishes("follow_up", "Which button, and is there a proxy?", amends=True, stage="ask")
    model.will(finishes("bug", "Sorry.", duplicate_of=duplicate_of), asks, finishes("follow_up", "I see."))
    async with groups_of(chaos) as groups:
        for text in REPORT, "It only happens at our office":
            await groups.say(text)
        assert (await groups.say(words)).startswith("I see.")
        assert (states(groups), github.posts) == (["offered"], 0)


async def test_file_it_on_a_proposed_match_names_the_choices(github, groups):
    await groups.say(REPORT)
    assert ("/same" in await groups.say("file it"), len(groups.items), github.posts) == (True, 1, 0)


async def test_other_words_for_it_file_nothing_and_are_told_so(chaos, github, model):
    model.will(finishes("bug", "抱歉。"), finishes("follow_up", "好的。", stage="file", amends=False))
    async with groups_of(chaos) as groups:
        await groups.say(CRASH)
        assert ("还没有提交" in await groups.say("先不填了，就这样提交吧"), github.posts) == (True, 0)
        assert "#1" in await groups.say("提交吧")


async def back_to_the_draft(groups, model, words, stage):
    back = finishes("follow_up", "好的。", stage=stage, amends=False, about_draft=True)
    model.will(finishes("bug", "抱歉。"), finishes("question", "在设置里。"), back)
    for text in CRASH, "怎么修改端口？":
        await groups.say(text)
    return await groups.say(words)


@pytest.mark.parametrize("words", ["ok 那刚才那个bug帮我提了吧", "刚才那个bug能帮我提一下吗？"])
async def test_a_draft_can_be_taken_up_again_after_another_subject(chaos, github, model, words):
    async with groups_of(chaos) as groups:
        assert ("还没有提交" in await back_to_the_draft(groups, model, words, "file"), github.posts) == (True, 0)
        await groups.say("提交吧")
        assert [CRASH in issue["body"] for issue in github.issues] == [True]


async def test_dropping_it_then_leaves_the_other_subject_as_it_was(chaos, github, model):
    async with groups_of(chaos) as groups:
        assert "不提交了" in await back_to_the_draft(groups, model, "刚才那个崩溃是我自己弄错了", "solved")
        assert states(groups) == ["cancelled"]
        assert groups.app.database.rows("SELECT 1 FROM runs WHERE json_extract(run, '$.solved')") == []


@pytest.mark.parametrize(("again", "is_posted"), [("yeah same thing", False), ("same, behind an nginx proxy", True)])
async def test_saying_it_again_brings_no_second_request_and_loses_no_detail(chaos, github, model, again, is_posted):
    github.add_issue(TITLE)
    model.default = finishes("follow_up", "I see.", stage="file", me_too=True, duplicate_of="1")
    async with groups_of(chaos) as groups:
        for text in "I have the blank login page too", again:
            assert "/same" in await groups.say(text)
        assert states(groups) == ["offered"]
        await groups.say("yes")
        assert (states(groups), groups.subscribers) == (["joined"], [("1", "ann")])
        assert any(again in each["body"] for each in github.comments) == is_posted
