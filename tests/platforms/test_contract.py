"""What every platform promises. A platform with a description and no driver fails here."""

import itertools
import threading
from types import SimpleNamespace

import pytest

from chaos.config.wording import Wording
from chaos.domain.platforms import PLATFORMS
from tests.support.drivers import DRIVERS
from tests.support.in_process import InProcess
from tests.support.installation import Installation
from tests.support.service import eventually
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel, echo, finishes, message_of

_numbers = itertools.count(700_001)


class World(SimpleNamespace):
    """The model repeats a question, takes "crashes" for a bug, and makes a message that starts with "slow" wait."""

    def think(self, request):
        text = message_of(request)
        if text.startswith("slow"):
            self.is_thinking.set()
            self.released.wait(60)
        if "crashes" in text:
            return finishes("bug", "That is a bug.", title=text.removeprefix("slow "), summary=text)
        return echo(request)

    def new_group(self, state="allow"):
        group = next(_numbers)
        if state:
            assert self.service.chaos.run("chats", state, self.chat.address(group)).returncode == 0
        return group

    def answer_to(self, message):
        return eventually(lambda: self.chat.replies(message))[0]

    def settle(self):
        """Until every message is answered and every reply is settled."""
        unsettled = "SELECT 1 FROM outbox WHERE state IN ('waiting', 'leased')"
        self.service.wait_until_idle()
        eventually(lambda: not (self.chat.said_in(0) or self.service.rows(unsettled)))

    def after_a_round_trip(self, group, person):
        """A later message of the same person has been answered, so all that came before it has been dealt with."""
        self.answer_to(self.chat.ask(group, person, f"How do I open table {next(_numbers)}?"))
        self.settle()

    def drafted(self, group, person, text):
        report = self.chat.ask(group, person, text)
        self.answer_to(report)
        self.settle()
        assert any(text in said for said in self.chat.said_in(group))
        return report

    def issues_with(self, word):
        return [issue for issue in list(self.github.issues) if word in issue["title"]]


@pytest.fixture(scope="module", params=PLATFORMS)
def shared(request, tmp_path_factory):
    chaos = Installation(tmp_path_factory.mktemp("contract"))
    del chaos.settings["ALLOWED_CHATS"]
    with FakeModel() as model, FakeGitHub() as github, DRIVERS[request.param]() as chat:
        chaos.settings.update(model.settings | github.settings)
        service = InProcess(chaos, **chat.settings | {"PLATFORMS": request.param})
        world = World(chat=chat, github=github, service=service, name=request.param)
        world.released, world.is_thinking, model.default = threading.Event(), threading.Event(), world.think
        with service:
            chat.connect(service)
            yield world


@pytest.fixture
def world(shared):
    shared.released.clear()
    shared.is_thinking.clear()
    yield shared
    shared.released.set()
    shared.settle()


def test_the_console_and_the_alerts_have_words_for_it(world):
    wording, keys = Wording(world.service.chaos.home), ("name", "setup", "down", "back")
    assert all(wording.has(f"platforms/{language}/{world.name}_{key}") for language in ("zh", "en") for key in keys)


def test_a_group_is_answered_only_once_it_is_let_in(world):
    chat, group = world.chat, world.new_group(state="")
    first = chat.ask(group, 1, "How do I export the first table?")
    assert f"allow {chat.address(group)}" in world.answer_to(first)
    assert world.service.chaos.run("chats", "allow", chat.address(group)).returncode == 0
    assert "About: How do I export now?" in world.answer_to(chat.ask(group, 1, "How do I export now?"))
    assert b"the first table" not in world.service.chaos.stored_bytes()


def test_a_shadow_chat_is_read_and_told_nothing(world):
    group = world.new_group("shadow")
    world.chat.ask(group, 1, "The shadow export crashes")
    eventually(lambda: world.service.rows("SELECT 1 FROM messages WHERE state = 'shadow'"))
    world.after_a_round_trip(world.new_group(), 1)
    assert world.chat.said_in(group) == []


def test_a_message_that_comes_again_is_answered_once_also_after_a_restart(world):
    chat, group = world.chat, world.new_group()
    message = chat.ask(group, 1, "slow How do I export twice?")
    chat.redeliver(message)
    world.released.set()
    world.answer_to(message)
    world.settle()
    world.service.restart()
    chat.connect(world.service)
    chat.redeliver(message)
    world.after_a_round_trip(group, 1)
    assert len(chat.replies(message)) == 1


def test_a_conversation_keeps_its_order_through_a_slow_run_and_a_refused_send(world):
    chat, group = world.chat, world.new_group()
    first = chat.ask(group, 1, "slow Which step is number 0?")
    later = [chat.ask(group, 1, f"Which step is number {number}?", after=first) for number in (1, 2, 3)]
    world.answer_to(chat.ask(group, 2, "Does someone else have to wait?"))
    chat.refuse_next_send()
    world.released.set()
    world.answer_to(later[-1])
    assert [said.partition("number ")[2][0] for said in chat.said_in(group) if "number" in said] == list("0123")


def test_a_send_whose_answer_is_lost_is_not_repeated_and_holds_up_nothing(world):
    chat, group = world.chat, world.new_group()
    world.after_a_round_trip(group, 1)
    chat.lose_next_answer()
    message = chat.ask(group, 1, "Was this answer lost?")
    world.answer_to(message)
    world.after_a_round_trip(group, 1)
    assert len(chat.replies(message)) == 1
    states = world.service.rows("SELECT state FROM outbox WHERE instr(item, 'Was this answer lost')")
    assert states in ([("sent",)], [("unknown",)])


def test_only_its_reporter_files_a_draft_and_a_second_choice_files_nothing(world):
    chat, group = world.chat, world.new_group()
    report = world.drafted(group, 1, "Printing a quartz invoice crashes")
    chat.confirm(report, group, 2)
    world.after_a_round_trip(group, 2)
    assert world.service.rows("SELECT state FROM requests WHERE instr(record, 'quartz')") == [("offered",)]
    chat.confirm(report, group, 1)
    [issue] = eventually(lambda: world.issues_with("quartz"))
    eventually(lambda: any(f"#{issue['number']}" in said for said in chat.said_in(group)))
    chat.confirm(report, group, 1)
    world.after_a_round_trip(group, 1)
    assert len(world.issues_with("quartz")) == 1


def test_a_report_that_is_recalled_while_the_model_works_is_not_posted_back(world):
    chat, group = world.chat, world.new_group()
    report = chat.ask(group, 1, "slow Exporting the Globex quote crashes")
    assert world.is_thinking.wait(60)
    chat.recall(report)
    world.released.set()
    world.after_a_round_trip(group, 1)
    assert not any("Globex" in said for said in chat.said_in(group))
    for table, column in ("messages", "message"), ("requests", "record"), ("reports", "text"):
        assert world.service.rows(f"SELECT 1 FROM {table} WHERE instr({column}, 'Globex')") == []
