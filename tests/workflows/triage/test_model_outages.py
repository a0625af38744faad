"""What a model's calls leave in the record of outages."""

import asyncio

import pytest

from chaos.domain.context import Context
from chaos.domain.verdict import Run
from chaos.platforms.terminal import typed
from chaos.services.completions import ModelError
from chaos.store.erasure import PersonRows
from chaos.store.outages import Outages
from tests.support.standins.model import fails, finishes

QUESTION = "How do I export?"


def refuse_writes(database):
    database.execute("CREATE TRIGGER full BEFORE INSERT ON bookmarks BEGIN SELECT RAISE(FAIL, 'full'); END")


async def route(triage):
    return (await triage.read(Context(typed(QUESTION, "local"))))[1].route


async def test_a_call_that_is_no_news_writes_nothing(chaos, model):
    app = chaos.app()
    async with app.triage(None) as triage:
        await route(triage)
        assert Outages(app.database).of("model") == {"first": None}
        before = app.database.value("SELECT total_changes()")
        assert (await route(triage), app.database.value("SELECT total_changes()")) == ("model", before)


async def test_a_record_that_cannot_be_written_costs_no_answer(chaos, model):
    app = chaos.app(LLM_FALLBACK_MODEL="second")
    model.will(fails(402), finishes())
    async with app.triage(None) as triage:
        refuse_writes(app.database)
        _, run = await triage.read(Context(typed(QUESTION, "local")))
    assert (run.model, [fault[:15] for fault in run.faults]) == ("second", ["first: HTTP 402"])


async def test_only_an_outage_since_the_start_makes_messages_skip_the_model(chaos, model):
    app = chaos.app()
    Outages(app.database).fail("model", "first", "unreachable")
    async with app.triage(None) as triage:
        assert await asyncio.gather(route(triage), route(triage)) == ["model", "model"]
        Outages(app.database).fail("model", "first", "unreachable")
        with triage.models[0].attempt(triage.outages, triage.mask):
            assert await route(triage) == "builtin"
        assert await route(triage) == "model"


async def test_an_error_that_quotes_a_person_is_masked_and_is_erased_with_them(chaos, model):
    model.will(fails(400, f"model-key-canary may not ask {QUESTION}"))
    await chaos.ask(QUESTION)
    database = chaos.app().database
    detail = Outages(database).get("model", "first").detail
    assert (QUESTION in detail, "canary" in detail) == (True, False)
    with database.transaction():
        PersonRows(database, "terminal:operator").remove()
    assert not database.rows("SELECT 1 FROM bookmarks WHERE instr(value, ?)", QUESTION)


@pytest.mark.parametrize(("with_images", "failing"), [(True, []), (False, ["first"])])
async def test_a_refusal_of_pictures_is_no_failure(chaos, model, with_images, failing):
    app = chaos.app()
    model.will(fails(400, "unknown variant `image_url`"))
    async with app.triage(None) as triage:
        with pytest.raises(ModelError), triage.models[0].attempt(triage.outages, triage.mask, with_images):
            await triage.models[0].complete([{"role": "user", "content": QUESTION}], [], 30, Run())
    assert list(Outages(app.database).of("model")) == failing
