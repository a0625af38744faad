"""Each way that a provider fails ends in an answer, and none of the provider's words reach it."""

import pytest

from chaos.config.settings import Settings
from chaos.services.model import configured_models
from tests.support.standins.model import DRIBBLE, FakeModel, calls, fails, finishes, says

REPORT = "export crashes on an empty table"
GOOD = finishes("bug", "Good answer.")


@pytest.mark.parametrize("reasoning", ["I should look first.", ""])
async def test_reasoning_is_carried_through_parallel_calls(chaos, model, reasoning):
    model.will(calls(("list_files", {}), ("grep", {"pattern": "export"}), reasoning_content=reasoning), GOOD)
    assert (await chaos.ask(REPORT)).reply == "Good answer."
    assert model.requests[1]["messages"][2]["reasoning_content"] == reasoning


PASSING = {
    "429": fails(429, headers={"Retry-After": "0"}),
    "500": fails(500),
    "html 502": (502, "<html>provider-detail</html>"),
    "html 200": (200, "<html>provider-detail</html>"),
    "html as content": says("<!DOCTYPE html><p>provider-detail"),
    "blank lines": (200, "\n\n\n"),
    "error object": {"error": {"message": "provider-detail"}},
    "empty": says(""),
    "answer in the reasoning": says(None, reasoning_content="private thought"),
    "unclosed thinking": says("<think>private thought"),
    "broken markup": says('Let me look. <｜｜DSML｜｜invoke name="grep'),
    "cut short": says("First delete the", "length"),
    "no resources": says("Half an ans", "insufficient_system_resource"),
}


@pytest.mark.parametrize("fault", PASSING)
async def test_a_passing_fault_is_retried(chaos, model, fault):
    model.will(PASSING[fault], GOOD)
    assert (await chaos.ask(REPORT)).reply == "Good answer."


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [
        (fails(401), 1),
        (fails(402), 1),
        (fails(400, "Content Exists Risk provider-detail"), 1),
        (says("provider-detail", "content_filter"), 1),
        (says("provider-detail", "sensitive"), 1),
        (says("provider-detail", "network_error"), 3),
        (says("provider-detail", "a_reason_of_next_year"), 3),
        (fails(429, headers={"Retry-After": "3600"}), 1),
        (fails(503), 3),
    ],
)
async def test_a_lasting_fault_goes_to_the_fallback_then_the_builtin(chaos, model, caplog, fault, attempts):
    model.default = fault
    verdict = await chaos.ask(REPORT, LLM_FALLBACK_MODEL="second")
    assert [request["model"] for request in model.requests] == ["first"] * attempts + ["second"] * attempts
    assert (verdict.intent, verdict.mode) == ("bug", "builtin")
    assert "(model unavailable)" in verdict.reply
    assert "provider-detail" not in verdict.reply
    assert sum(hasattr(record, "error") and record.levelname == "WARNING" for record in caplog.records) == 2


@pytest.mark.parametrize("limit", [{"LLM_TIMEOUT_SECONDS": "2"}, {"RCM_RUN_TIMEOUT_SECONDS": "8"}])
async def test_a_dribbling_server_meets_the_deadline_and_the_fallback_answers(chaos, model, limit):
    model.default = DRIBBLE
    with FakeModel() as second:
        second.default = GOOD
        verdict = await chaos.ask(REPORT, LLM_FALLBACK_BASE_URL=second.url, LLM_FALLBACK_MODEL="second", **limit)
    assert verdict.reply == "Good answer."
    assert "model-key-canary" not in second.keys[0]


async def test_a_server_that_is_gone_silences_nobody(chaos):
    with FakeModel() as gone:
        chaos.settings.update(gone.settings)
    assert (await chaos.ask(REPORT)).mode == "builtin"


@pytest.mark.parametrize(
    "content",
    [
        "<think>private</think>Good answer.",
        "private</think>\nGood answer.",
        '<tool_call>{"name": "finish", "arguments": {"intent": "bug", "reply": "Good answer."}}</tool_call>',
        '```json\n{"intent": "bug", "reply": "<think>private</think>Good answer."}\n```',
        *(
            f'<{b}DSML{b}invoke name="finish"><{b}DSML{b}parameter name="reply" string="true">Good answer.'
            f"</{b}DSML{b}parameter></{b}DSML{b}invoke>"
            for b in ("｜", "｜｜", "|", "‖")
        ),
    ],
)
async def test_leaked_markup_never_reaches_the_chat(chaos, model, content):
    model.will(says(content))
    assert (await chaos.ask(REPORT)).reply == "Good answer."


async def test_a_tag_that_is_talked_about_is_left_alone(chaos, model):
    text = "It emits a <think> tag, `</think>` and then <tool_call> markup."
    model.will(finishes("bug", text))
    assert (await chaos.ask(REPORT)).reply == text


async def test_an_unforeseen_fault_still_reaches_the_builtin(chaos, model):
    model.default = calls(("grep", '{"pattern":' + "[" * 300 + "]" * 300 + "}"))
    assert (await chaos.ask(REPORT)).mode == "builtin"


async def test_a_lone_surrogate_is_sent_as_text(chaos, model):
    assert (await chaos.ask(f"{REPORT} \udc80")).mode == "model"


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, ("https://api.deepseek.com", "deepseek-flash", "deep-key")),
        ({"LLM_MODEL": "pro"}, ("https://api.deepseek.com", "pro", "deep-key")),
        ({"LLM_BASE_URL": "http://127.0.0.1:1/v1", "LLM_MODEL": "m"}, ("http://127.0.0.1:1/v1", "m", "none")),
    ],
)
def test_the_deepseek_key_selects_deepseek_and_stays_with_it(given, expected):
    [chosen] = configured_models(Settings.model_validate({"DEEPSEEK_API_KEY": "deep-key", **given}))
    assert (chosen.base_url, chosen.name, chosen.client.api_key) == expected
