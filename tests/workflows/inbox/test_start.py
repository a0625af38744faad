"""The messages that wait when the service starts, while its embedding model loads."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import replace

from chaos.app import App
from chaos.app.listening import orchestrator_for
from chaos.app.watching import watching
from chaos.knowledge.memory.entries import Entry
from chaos.workflows.inbox import orchestrator
from tests.support.records import message

QUESTION = "上传太占网速了，怎么限一下速"
LIMIT = Entry("Limit the bandwidth", "Set `transfer.limit` to the most that an upload may use.", "note", "", "trusted")


@asynccontextmanager
async def started(chaos, **settings):
    """A service with a question waiting. Its indexing job, which loads the model, has not run yet."""
    app = App(chaos.home, chaos.app(**settings).settings, is_listening=True)
    async with app.triage(app.repo_path) as triage:
        inbox = orchestrator_for(app, triage, watching(app, triage))
        await inbox.admit(message(QUESTION))
        async with inbox.working([]):
            yield app, inbox


async def test_the_backlog_waits_for_the_model_and_a_command_does_not(chaos, monkeypatch):
    monkeypatch.setattr(orchestrator, "LOADING_SECONDS", 600)
    before = chaos.app()
    before.memory.put("limit", LIMIT)
    before.search.index_all()
    async with started(chaos) as (app, inbox):
        await inbox.admit(replace(message("/help"), sender_id="bo", id="help"))
        [first] = await app.outbox.lease("qq", 60)
        assert first.to.message_id == "help"
        app.outbox.settle(first.id, "sent")
        assert await app.outbox.lease("qq", 1) == []
        await asyncio.to_thread(app.search.index_in_background)
        [answer] = await app.outbox.lease("qq", 60)
    assert "transfer.limit" in answer.text


async def test_a_model_that_is_slow_to_load_is_not_waited_for_long(chaos, monkeypatch):
    monkeypatch.setattr(orchestrator, "LOADING_SECONDS", 0.2)
    async with started(chaos) as (app, _):
        assert await app.outbox.lease("qq", 60) and not app.search.has_meaning


async def test_a_model_that_is_missing_is_not_waited_for(chaos, monkeypatch, tmp_path):
    monkeypatch.setattr(orchestrator, "LOADING_SECONDS", 600)
    monkeypatch.setattr("chaos.services.embedding.files.cached_folder", lambda: tmp_path / "nothing")
    async with started(chaos, EMBEDDING_MODEL="") as (app, _):
        await asyncio.to_thread(app.search.index_in_background)
        assert await app.outbox.lease("qq", 60) and not app.search.has_meaning
        app.search.close()
