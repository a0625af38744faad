"""A model that hangs, GitHub down, a full disk, a clock set back, and a platform that returns after days."""

import asyncio
import sqlite3
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from chaos.app.listening import orchestrator_for
from chaos.app.watching import watching
from chaos.domain.fairness import FairQueue, Ticket
from chaos.domain.outgoing import Origin, Outgoing
from chaos.platforms.bridge.payloads import render_item
from chaos.store.deliveries import Deliveries
from chaos.workflows.inbox import acknowledging, orchestrator
from tests.support.groups import groups_of
from tests.support.in_process import InProcess
from tests.support.records import message
from tests.support.reports import REPORT
from tests.support.service import eventually
from tests.support.standins.model import DRIBBLE, finishes


async def test_one_message_probes_a_model_that_is_down_and_the_next_find_it_back(chaos, github, model):
    model.default = DRIBBLE
    async with groups_of(chaos, LLM_TIMEOUT_SECONDS="1") as groups:

        async def ask_together():
            await asyncio.gather(*(groups.send("How do I export?", f"p{n}", f"g{n}") for n in range(5)))
            return await groups.hear()

        await groups.say("How do I export?")
        assert (await ask_together()).count("(model unavailable)") == 5
        assert len(model.requests) == 2
        model.default = finishes("chatter", "Back.")
        await groups.say("How do I export?")
        assert (await ask_together()).count("Back.") == 5


def test_a_command_needs_no_slot_but_keeps_its_conversations_order():
    queue, slow = FairQueue(1), Ticket(1, "a", "ann")
    for ticket in slow, Ticket(2, "a", "bo"), Ticket(3, "a", "ann", True), Ticket(4, "a", "li", True):
        queue.add(ticket)
    assert [ticket and ticket.seq for ticket in (queue.take(), queue.take(), queue.take())] == [4, 1, None]
    queue.finish(slow)
    assert [queue.take().seq, queue.take().seq] == [3, 2]


@pytest.mark.slow
def test_a_maintainers_command_is_answered_while_every_run_hangs(chaos, model):
    model.default = DRIBBLE
    with InProcess(chaos, CONCURRENT_RUNS="1", MAINTAINERS="qq:9") as service:
        for number in range(3):
            service.post("How do I export?", sender_id=str(number))
        eventually(lambda: model.requests)
        assert "paused" in service.say("/pause", sender_id="9").lower()
        assert len(model.requests) == 1


async def answered(app, triage, text):
    inbox = orchestrator_for(app, triage, watching(app, triage))
    async with inbox.working([]):
        await inbox.admit(message(text))
        return [item.text for item in await app.outbox.lease("qq", 60)]


async def test_a_message_that_has_waited_long_gets_the_built_in_answer(chaos, model, monkeypatch):
    monkeypatch.setattr(orchestrator, "OVERDUE_SECONDS", -1)
    app = chaos.app()
    async with app.triage(app.repo_path) as triage:
        assert await answered(app, triage, REPORT) == ["I found nothing for you to try. (model unavailable)"]
    assert model.requests == []


async def test_an_overdue_message_does_not_wait_for_a_slot_that_a_slow_run_holds(chaos, model, monkeypatch):
    monkeypatch.setattr(orchestrator, "OVERDUE_SECONDS", 0.5)
    model.default, app = DRIBBLE, chaos.app(CONCURRENT_RUNS="1")
    async with app.triage(app.repo_path) as triage:
        inbox = orchestrator_for(app, triage, watching(app, triage))
        monkeypatch.setattr(orchestrator, "GRACE_SECONDS", 0)
        async with inbox.working([]):
            for person in "ann", "bo":
                await inbox.admit(replace(message(REPORT), sender_id=person, id=person))
            await asyncio.sleep(0.6)
            await inbox.attend_to_the_waiting()
            [item] = await app.outbox.lease("qq", 30)
    assert (item.to.message_id, item.text) == ("bo", "I found nothing for you to try. (model unavailable)")


@pytest.mark.parametrize(("shows_progress", "told"), [(False, 1), (True, 0)])
async def test_a_chat_that_waits_long_is_told_so_once(chaos, model, monkeypatch, shows_progress, told):
    async def take_up(*_):
        await asyncio.Event().wait()

    monkeypatch.setattr(orchestrator, "GRACE_SECONDS", 0)
    app = chaos.app()
    async with app.triage(app.repo_path) as triage:
        inbox = orchestrator_for(app, triage, watching(app, triage))
        async with inbox.working([SimpleNamespace(name="qq", shows_progress=shows_progress, take_up=take_up)]):
            for person in "ann", "bo", "li":
                await inbox.admit(replace(message("导出的时候闪退了"), sender_id=person, id=person))
            await inbox.attend_to_the_waiting()
            assert await app.outbox.lease("qq", 0) == []
            monkeypatch.setattr(acknowledging, "AFTER_SECONDS", 0)
            await inbox.attend_to_the_waiting()
            await inbox.attend_to_the_waiting()
    items = [render_item(item) for item in await app.outbox.lease("qq", 0)]
    assert [(item["kind"], item["text"][:2]) for item in items] == [("notice", "收到")] * told


async def test_an_acknowledgement_is_not_sent_beside_its_answer(chaos):
    outbox, to = chaos.app().outbox, Origin.of(message("any"))
    outbox.add(Outgoing(to, "notice", "Which version?"))
    outbox.add(Outgoing(to, "acknowledgement", "Hold on."))
    outbox.add(Outgoing(to, "answer", "Thanks."))
    assert [item.text for item in await outbox.lease("qq", 0)] == ["Which version?", "Thanks."]


async def test_a_full_disk_does_not_count_against_a_message(chaos, monkeypatch):
    monkeypatch.setattr(orchestrator, "RETRY_SECONDS", 0)
    app, failures = chaos.app(), iter(range(2 * orchestrator.MAX_ATTEMPTS))
    record_run = app.messages.record_run

    def on_a_full_disk(*arguments):
        if next(failures, None) is not None:
            full = sqlite3.connect(":memory:")
            full.executescript("PRAGMA max_page_count = 1; CREATE TABLE one (value)")
        record_run(*arguments)

    monkeypatch.setattr(app.messages, "record_run", on_a_full_disk)
    async with app.triage(app.repo_path) as triage:
        assert await answered(app, triage, REPORT) == ["I found nothing for you to try. (no model)"]
    assert next(failures, None) is None


async def test_a_service_that_dies_at_every_start_does_not_use_up_a_last_try(chaos, monkeypatch):
    monkeypatch.setattr(orchestrator, "GRACE_SECONDS", 0)
    app, used = chaos.app(), orchestrator.MAX_ATTEMPTS - 1
    seq = app.messages.add(message(REPORT), "waiting")
    app.messages.count_attempt(seq, used)
    async with app.triage(app.repo_path) as triage:
        monkeypatch.setattr(orchestrator, "STEADY_SECONDS", 3600)
        async with orchestrator_for(app, triage, watching(app, triage)).working([]):
            await asyncio.sleep(0.5)
            assert app.messages.get(seq)[1] == used  # What a kill would leave.
        monkeypatch.setattr(orchestrator, "STEADY_SECONDS", 0.1)
        async with orchestrator_for(app, triage, watching(app, triage)).working([]):
            assert (await app.outbox.lease("qq", 30))[0].text == "I found nothing for you to try. (no model)"


@pytest.mark.parametrize("path", ["/repos/acme/widget", "/repos/acme/widget/issues"])
async def test_a_confirmation_waits_while_github_is_down(chaos, github, path):
    async with groups_of(chaos) as groups:
        await groups.say(REPORT)
        github.read_faults[path] = 503
        assert "GitHub is down" in await groups.say("/issue")
        groups.filing = groups.app.filing(groups.conversations.triage)  # As after a restart.
        assert (await groups.hear(), github.posts) == ("", 0)
        github.read_faults.clear()
        assert "Filed as #1" in await groups.hear()


async def test_a_clock_that_is_set_back_holds_no_reply_and_blocks_no_choice(chaos, github, monkeypatch):
    async with groups_of(chaos) as groups:
        await groups.say(REPORT)
        await groups.send("hello", "bo")
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() - 3600)
        assert "Hi!" in await groups.hear()
        assert "Filed as #1" in await groups.say("/issue")


async def test_after_days_only_the_latest_notice_of_a_conversation_is_sent(chaos):
    app, to = chaos.app(), Origin.of(message("any"))
    for kind, text in [("answer", "old")] * 120 + [("request", "draft"), ("notice", "filed"), ("notice", "fixed")]:
        app.outbox.add(Outgoing(to, kind, text))
    app.database.execute("UPDATE outbox SET created_at = created_at - 2 * 86400")
    app.outbox.add(Outgoing(to, "answer", "new"))
    assert [item.text for item in await app.outbox.lease("qq", 0)] == ["fixed", "new"]
    assert Deliveries(app.database).counts() == {"abandoned": 122, "leased": 2}


async def test_a_message_over_the_limit_is_explained_once_wherever_chaos_may_speak(chaos):
    app = chaos.app(ALLOWED_CHATS="qq:100", MAINTAINERS_CHAT="qq:900")
    async with app.triage(app.repo_path) as triage:
        inbox = orchestrator_for(app, triage, watching(app, triage))
        for said in [message("word " * 50_000, chat=chat) for chat in ("100", "900", "200")] * 2:
            assert await inbox.admit(said) == "refused"
    told = [(item.to.chat.id, "250,000 characters" in item.text) for item in await app.outbox.lease("qq", 0)]
    assert told == [("100", True), ("900", True)]
