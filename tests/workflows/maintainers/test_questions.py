"""An asker's sentence finds a maintainer's answer, is shown to no other chat, and is erased with its asker."""

import pytest

from chaos.workflows.inbox.consulting import Consulting, Question
from tests.support.desk import Desk
from tests.support.groups import groups_of
from tests.support.standins.model import calls, finishes

ASKED = "How can Zanzibar schedule a report for the weekend?"
ANSWER = "Open Automation. Pick the days there."
ASKER = "7654321098"


@pytest.fixture
def desk(chaos, monkeypatch):
    return Desk(chaos, monkeypatch)


def erase(chaos, person=ASKER):
    done = chaos.run("erase", f"qq:{person}")
    assert done.returncode == 0, done.stderr


def holds(chaos, word):
    return word.lower().encode() in chaos.stored_bytes().lower()


@pytest.mark.parametrize("by_meaning", [False, True])
@pytest.mark.parametrize(
    ("asked", "answer", "again"),
    [
        (ASKED, ANSWER, "Is there a way to schedule reports on weekends?"),
        ("Zanzibar 的报表能不能在周末定时发送？", "可以，在自动化里选日期。", "报表怎么在周末定时发送"),
    ],
)
async def test_a_paraphrase_finds_the_answer_without_the_question(
    chaos, desk, request, by_meaning, asked, answer, again
):
    desk.questions.answer(desk.ask(asked), answer)
    if not by_meaning:
        request.getfixturevalue("words_only")
    async with chaos.talking() as conversations:
        verdict, _ = await Consulting(conversations).answer(Question(again))
    assert answer in verdict.reply
    assert "Zanzibar" not in repr(verdict)


async def test_no_model_tool_file_or_notice_shows_the_question(chaos, desk, model):
    number = desk.ask(ASKED)
    desk.ask("How can schedule a report for the weekend?", who="2", chat="200")
    desk.group()
    assert desk.questions.answer(number, ANSWER).told == 2
    assert "Zanzibar" not in str(await desk.sent())
    looks = ("search", {"query": "schedule weekend report"}), ("grep", {"pattern": ".", "path": "memory"})
    model.will(calls(*looks, ("list_files", {"path": "memory/shared"})), finishes())
    await chaos.ask("How can I schedule a report for the weekend?")
    assert [ANSWER in result for result in model.tool_results()] == [True, True, False]
    assert "who answered a similar question" in model.requests[0]["messages"][1]["content"]
    assert "zanzibar" not in model.everything_seen.lower()


@pytest.mark.parametrize("kind", ["group", "direct"])
async def test_erasing_the_asker_removes_the_question_and_keeps_the_answer(chaos, desk, kind):
    desk.questions.answer(desk.ask(ASKED, who=ASKER, type=kind), ANSWER)
    desk.questions.answer(desk.ask("Can a quokka export run at night?", type=kind), ANSWER)
    assert desk.app.memory.search_everywhere("zanzibar")
    erase(chaos)
    assert not holds(chaos, "zanzibar")
    assert [hit.text for hit in chaos.app().memory.search_everywhere("quokka export at night")] == [ANSWER]


def test_maintainers_read_the_question_and_it_is_forgotten_with_its_entry(chaos, desk):
    desk.questions.answer(desk.ask(ASKED), ANSWER)
    [item] = desk.curation.entries()
    assert ASKED in chaos.run("memory", "show", item.id).stdout
    desk.curation.forget(item.id)
    assert not [path for path in chaos.home.memory.rglob("*") if path.is_file()]


async def test_consolidating_keeps_like_answers_to_different_questions_and_shows_no_model_either(chaos, desk, model):
    desk.questions.answer(desk.ask(ASKED), "Yes, open Automation and pick the days.")
    desk.questions.answer(desk.ask("Is a backup ever skipped?"), "Yes, open Automation and pick the days you want.")
    model.default = calls(("finish", {"pairs": [{"pair": 1, "relation": "same"}]}))
    app = chaos.app()
    async with app.triage(None) as triage:
        assert (await app.consolidating(triage).plan()).removals == []
    assert ("Automation" in model.everything_seen, "Zanzibar" in model.everything_seen) == (True, False)


async def test_a_message_that_a_maintainer_remembered_is_erased_with_its_author(chaos, github):
    said = "In Zanzibar we export at night, and it never fails"
    async with groups_of(chaos, MAINTAINERS="qq:9") as groups:
        await groups.say(said, ASKER)
        await groups.say("/remember", "9", quote=said)
        await groups.say("/remember Exports need a row", "9", quote=said)
    erase(chaos)
    assert [chaos.app().memory.read(path).text for path in groups.app.memory.files(None)] == ["Exports need a row"]
