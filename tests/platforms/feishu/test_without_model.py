"""Without a model a new draft is its message's only reply, through a real `listen` and the real SDK."""

import pytest

from tests.support.feishu_world import REPORT, World
from tests.support.in_process import InProcess


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with World(tmp_path_factory.mktemp("no-model"), InProcess, LLM_MODEL="", LLM_BASE_URL="", LLM_API_KEY="") as world:
        yield world.start()


@pytest.fixture
def world(running):
    with running.case():
        yield running
    assert running.model.requests == []


def assert_reaction_came_and_went(feishu, message):
    assert (len(feishu.called("react", message)), message.reactions) == (1, {})


def test_a_report_gets_one_card_and_no_text_and_loses_its_reaction(world):
    report, card = world.offer()
    world.settle()
    assert world.feishu.sent(world.feishu.chat) == [card]
    assert (REPORT in card.text, "create_issue" in card.buttons) == (True, True)
    assert_reaction_came_and_went(world.feishu, report)


def test_a_report_whose_card_cannot_be_made_gets_its_draft_once_as_text(world, monkeypatch):
    monkeypatch.setattr(world.feishu, "scopes", world.feishu.scopes - {"cardkit:card:write"})
    report = world.feishu.mention(REPORT)
    answer = world.feishu.answer(report)
    world.settle()
    assert (world.feishu.sent(world.feishu.chat), answer.card) == ([answer], None)
    assert all(part in answer.text for part in (REPORT, "/issue", "(no model)"))
    assert_reaction_came_and_went(world.feishu, report)


def test_an_edit_gets_one_answer_and_loses_its_reaction(world):
    """The card changes silently, and may be far above."""
    report, card = world.offer()
    edit = world.feishu.mention('remove "export_csv" from the draft', thread=report)
    world.feishu.until(lambda: "revision 2" in card.text)
    world.settle()
    assert ("export_csv" in card.text, len(world.feishu.replies(edit))) == (False, 1)
    assert_reaction_came_and_went(world.feishu, edit)
