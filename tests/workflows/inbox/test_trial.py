"""Try it and `once --chat` are a real conversation, in a chat that can publish nothing."""

import time
from contextlib import asynccontextmanager

import pytest

from chaos.domain.requests import PUBLISHING, TABLE, WRITING, RefusedError, State
from chaos.knowledge.memory.entries import Entry
from chaos.platforms.terminal import tried, typed
from chaos.store.activity import Activity
from chaos.store.needs import Needs
from chaos.store.runs import Runs
from chaos.workflows.inbox.local_chat import take_turn
from tests.support.groups import groups_of
from tests.support.reports import REPORT, TITLE
from tests.support.standins.model import finishes

BLANK = "预览窗口白屏，一点预览就崩溃了"
CRASH = "export_csv crashes with ValueError: cannot export an empty table"
HOLE = "There is an SQL injection vulnerability in the login form that leaks all passwords"
ONLY_A_TRIAL = "only a trial"


class Trial:
    def __init__(self, groups):
        self.groups, self.app = groups, groups.app

    async def say(self, text, make=tried, **fields):
        """The service's jobs run after each turn, as they would in a `listen` beside it."""
        turn = await take_turn(self.groups.conversations, make(text, "a", **fields))
        assert await self.groups.hear() == ""
        verdict = turn.as_verdict(self.app.ledger)
        assert verdict.reply
        return verdict

    @property
    def requests(self):
        return self.app.ledger.of(tried("", "a").chat.key, tried("", "a").sender_id)

    def count(self, table):
        return self.app.database.value(f"SELECT count(*) FROM {table}")


@asynccontextmanager
async def trial_of(chaos):
    async with groups_of(chaos) as groups:
        yield Trial(groups)


@pytest.fixture
async def trial(chaos, github):
    async with trial_of(chaos) as running:
        yield running


async def test_the_draft_comes_when_the_workaround_fails_also_without_github(chaos):
    chaos.app().memory.put("faq", Entry("预览窗口白屏", "关闭硬件加速，再重新打开预览窗口。", "faq.md", "", "trusted"))
    app = chaos.app()
    async with app.conversations() as conversations:
        texts = BLANK, "还是不行", "/提交"
        helped, shown, chosen = [
            (await take_turn(conversations, tried(text, "a"))).as_verdict(app.ledger) for text in texts
        ]
    assert ("硬件加速" in helped.reply, "/issue" in helped.reply) == (True, False)
    assert (BLANK in shown.reply, "/issue" in shown.reply, BLANK in shown.draft.body) == (True, True, True)
    assert "发布到" not in shown.reply
    assert ("只是试用" in chosen.reply, chosen.draft) == (True, None)


async def test_a_draft_is_amended_listed_and_cancelled(chaos, github, model):
    model.will(finishes("bug", "That is new.", title="Export crashes"), finishes("follow_up", "Noted.", amends=True))
    async with trial_of(chaos) as trial:
        assert (await trial.say(CRASH)).draft.title == "Export crashes"
        amended = await trial.say("It is version 2.3.1 on Windows 11")
        assert ("2.3.1" in amended.reply, "2.3.1" in amended.draft.body) == (True, True)
        assert trial.requests[0].code in (await trial.say("/status")).reply
        assert "starting over" in (await trial.say("/new")).reply
        assert "Cancelled" in (await trial.say("/cancel")).reply
        helped = await trial.say("/help")
    assert ("/status" in helped.reply, "/remember" in helped.reply, helped.mode) == (True, False, "builtin")
    assert "/help" not in model.everything_seen


@pytest.mark.parametrize("choice", ["/issue", "/same", "/send", "/dev"])
async def test_no_choice_publishes_counts_or_subscribes(trial, github, choice):
    await trial.say(CRASH)
    assert ONLY_A_TRIAL in (await trial.say(choice)).reply
    assert [request.state for request in trial.requests] == [State.OFFERED]
    assert (github.posts, trial.count("reports"), trial.count("heard")) == (0, 0, 0)


async def test_a_known_issue_is_proposed_but_never_joined(trial, github):
    github.add_issue(TITLE)
    await trial.groups.sync()
    assert "issues/1" in (await trial.say(f"{REPORT}, on version 2.3.1")).reply
    assert ONLY_A_TRIAL in (await trial.say("/same")).reply
    assert (github.posts, trial.count("reports"), trial.count("heard")) == (0, 0, 0)
    assert "2.3.1" in (await trial.say("/different")).draft.body


async def test_the_ledger_refuses_every_way_to_a_write(trial):
    ways = {event for moves in TABLE.values() for event, state in moves.items() if state in (*WRITING, State.SUMMONING)}
    assert ways == set(PUBLISHING)
    await trial.say(CRASH)
    for event in ways:
        with pytest.raises(RefusedError, match="trial"):
            trial.app.ledger.move(trial.requests[0], event, "a maintainer")


async def test_a_trial_and_the_terminal_chat_never_meet_each_others_drafts(trial, github):
    await trial.say(CRASH)
    [own] = trial.requests
    assert "no such draft" in (await trial.say(f"/issue {own.code}", typed)).reply
    await trial.say("/new", typed)
    await trial.say("It would be great to have a dark theme for the editor", typed)
    [real] = trial.app.ledger.sound(trial.app.ledger.all_ids())
    for choice in "/issue", "/cancel":
        assert "no such draft" in (await trial.say(f"{choice} {real.code}")).reply
    assert (trial.app.ledger.sound([own.id, real.id]), github.posts) == ([own, real], 0)


async def test_a_new_thread_has_none_of_the_last_ones_drafts(trial):
    await trial.say(CRASH, thread="first")
    assert "no reports" in (await trial.say("/status", thread="second")).reply


async def test_a_trial_has_the_turns_and_memory_of_its_terminal_chat(chaos, github, model):
    # A release stored this key and this conversation for `once --chat a`.
    message = tried("", "a")
    assert (message.chat.key, message.conversation) == (
        "terminal-direct-64534d7e582dedae1849816c",
        "0769680be9320645907e269c",
    )
    await chaos.ask("My workspace is called Tangerine.", "a")
    async with trial_of(chaos) as trial:
        await trial.say("What is it called again?")
    assert "Tangerine" in str(model.requests[-1])


async def test_a_withheld_report_reaches_no_maintainer_and_its_release_publishes_nothing(trial, github):
    assert (await trial.say(HOLE)).withheld
    database, [withheld] = trial.app.database, trial.requests
    assert Activity(database).unalerted_requests("withheld", State.WITHHELD, 0, time.time()) == []
    assert (list(Needs(database).all()), Runs(database).request_ids().items) == ([], [])
    trial.app.withheld.release(withheld.id, "a maintainer")
    assert ONLY_A_TRIAL in (await trial.say("/issue")).reply
    assert (github.posts, trial.count("reports")) == (0, 0)


@pytest.mark.parametrize(
    "command", ["/remember shared: x", "/allow qq:1", "/pause qq:1", "/digest", "/wrong", "/quiet"]
)
async def test_a_command_that_reaches_further_does_nothing(chaos, github, command):
    chaos.settings["MAINTAINERS"] = tried("", "a").sender
    async with trial_of(chaos) as trial:
        await trial.say("How do I export a table?")
        before = trial.count("bookmarks"), trial.count("approvals")
        assert ONLY_A_TRIAL in (await trial.say(command)).reply
        assert (trial.count("bookmarks"), trial.count("approvals")) == before
    assert list(chaos.home.root.glob("memory/**/*.md")) == []


@pytest.mark.slow
def test_once_with_a_chat_is_one_conversation_that_a_later_chat_cannot_file(chaos, github):
    shown = chaos.once(CRASH, "--chat", "a")
    assert (shown["intent"], "/issue" in shown["reply"], CRASH in shown["draft"]["body"]) == ("bug", True, True)
    chosen = chaos.once("/issue", "--chat", "a")
    assert (ONLY_A_TRIAL in chosen["reply"], chosen.keys(), chosen["draft"]) == (True, shown.keys(), None)
    assert chaos.run("once", "/status", "--chat", "a").stdout.startswith("Your reports here:")
    assert chaos.run("chat", "--chat", "a", input="/issue\n").returncode == 0
    assert github.posts == 0
