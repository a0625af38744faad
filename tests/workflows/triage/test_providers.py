"""Providers differ in what they demand, and each still gives its verdict."""

import json

import pytest

from chaos.platforms.terminal import typed
from chaos.services.completions import Response, Usage
from chaos.services.cut_prompts import was_cut
from chaos.services.streams import joined
from chaos.store.runs import Runs
from tests.support.installation import write
from tests.support.standins.model import DRIBBLE, FakeModel, calls, delta, events, fails, finishes, says

REPORT = "export crashes on an empty table"
GOOD = finishes("bug", "Good answer.")
LOOKS = calls(("list_files", {}), ("grep", {"pattern": "export"}), reasoning_content="先看看\u2028代码。")
STREAM = '{"stream": true}'


async def judge(chaos, text=REPORT, **settings):
    async with chaos.talking(**settings) as conversations:
        verdict = await conversations.answer(typed(text, "local"))
    return verdict, Runs(chaos.app().database).finished_after(0, 100)[-1].run


@pytest.mark.parametrize("extra", ["", STREAM])
async def test_signatures_are_sent_back(chaos, model, extra):
    model.provider = "gemini"
    model.will(LOOKS, GOOD)
    verdict, run = await judge(chaos, LLM_EXTRA_BODY=extra)
    assert verdict.reply == "Good answer."
    turn = model.requests[1]["messages"][2]
    assert turn["extra_content"]["google"]["thought_signature"]
    assert [tool["arguments"] for tool in run.tools] == ["{}", '{"pattern": "export"}']
    assert (run.prompt_tokens, run.cached_tokens, run.completion_tokens) == (200, 128, 20)


async def test_unknown_fields_go_back_to_their_provider_and_to_no_other(chaos, model):
    details = [{"type": "reasoning.encrypted", "data": "opaque"}]
    model.will(calls(("list_files", {}), reasoning_details=details, refusal=None, annotations=[]), fails(402))
    with FakeModel() as second:
        second.will(LOOKS, GOOD)
        fallback = {"LLM_FALLBACK_BASE_URL": second.url, "LLM_FALLBACK_MODEL": "second"}
        assert (await chaos.ask(REPORT, **fallback)).reply == "Good answer."
    turn = model.requests[1]["messages"][2]
    assert (set(turn), turn["reasoning_details"]) == ({"role", "content", "tool_calls", "reasoning_details"}, details)
    assert "opaque" not in second.everything_seen


async def test_each_model_gets_its_own_extra_body(chaos, model):
    model.provider = "openai"
    model.will(fails(402))
    with FakeModel() as second:
        second.provider = "qwen"
        verdict = await chaos.ask(
            REPORT,
            LLM_EXTRA_BODY='{"reasoning_effort": "none"}',
            LLM_FALLBACK_BASE_URL=second.url,
            LLM_FALLBACK_MODEL="second",
            LLM_FALLBACK_EXTRA_BODY='{"enable_thinking": false}',
        )
    assert (verdict.mode, list(model.script)) == ("model", [])
    assert [set(request) for request in second.requests] == [{"model", "messages", "tools", "enable_thinking"}]


@pytest.mark.parametrize("provider", ["qwen", "only streams"])
async def test_a_server_that_only_streams_refuses_once(chaos, model, provider):
    model.provider = provider
    model.will(LOOKS, GOOD)
    assert (await chaos.ask(REPORT)).reply == "Good answer."
    assert [request.get("stream") for request in model.requests] == [None, True, True]


async def test_the_extra_body_wins_over_the_defaults(chaos, model):
    model.provider = "only streams"
    assert (await chaos.ask(REPORT, LLM_EXTRA_BODY='{"stream": false}')).mode == "builtin"
    assert len(model.requests) == 1
    _, run = await judge(chaos, LLM_EXTRA_BODY='{"stream_options": {"include_usage": false}, "stream": true}')
    assert run.route == "model"
    assert 10 < run.completion_tokens < 100, "with no usage, the reply is estimated and its framing is not"


async def test_streaming_is_kept_only_if_it_helped(chaos, model):
    model.will(fails(400, "upstream error"), fails(400, "bad stream of bytes"), fails(400, "bad stream of bytes"))
    async with chaos.talking() as conversations:
        for chat in "abc":
            await conversations.answer(typed(REPORT, chat))
    assert [request.get("stream") for request in model.requests] == [None, None, True, None]


def _call(id_=None, name=None, arguments="", **fields):
    return delta(tool_calls=[{"id": id_, "function": {"name": name, "arguments": arguments}, **fields}])


@pytest.mark.parametrize(
    "chunks",
    [
        [_call("a", "grep", '{"pattern"'), _call(arguments=': "x"}'), _call("b", "list_files", "{}")],
        [_call("a", "grep", '{"pattern": "x"}', index=0), _call("b", "list_files", "{}", index=0)],
        [
            _call("a", "grep", index=0),
            _call("b", "list_files", index=1),
            _call(None, None, '{"pattern": "x"}', index=0),
        ],
        [_call("a", "grep", '{"pattern"', index=0), _call("a", "grep", ': "x"}', index=0), _call("b", "list_files")],
        [_call(None, "grep", '{"pattern": "x"}'), _call(None, "list_files", "{}")],
    ],
    ids=["no index", "one index", "interleaved", "repeated name", "no id"],
)
def test_calls_are_put_together_however_they_are_numbered(chunks):
    completion = Response.parse(joined(events(*chunks, delta("stop"))[1])).completion()
    assert [(call.name, call.arguments) for call in completion.calls] == [
        ("grep", {"pattern": "x"}),
        ("list_files", {}),
    ]


@pytest.mark.parametrize(
    "broken",
    [
        events(delta(content="First delete the"), end=""),
        events(delta(content="First delete the"), {"error": {"message": "provider-detail"}}),
        events(delta("length", content="First delete the")),
        events(delta(content="First delete the"), end='data: {"choi'),
        events({"choices": [{"delta": {"tool_calls": 3}}]}),
    ],
)
async def test_half_a_stream_is_never_an_answer(chaos, model, broken):
    model.will(broken, says("Good answer."))
    assert (await chaos.ask(REPORT, LLM_EXTRA_BODY=STREAM)).reply == "Good answer."


async def test_an_endless_stream_meets_the_deadline(chaos, model):
    model.provider, model.default = "only streams", DRIBBLE
    _, run = await judge(chaos, LLM_TIMEOUT_SECONDS="1")
    assert run.faults == ["first: no answer before the deadline"]


@pytest.mark.parametrize(("context", "cut_by"), [(4096, "first"), (32_768, "")])
async def test_a_cut_prompt_is_warned_of(chaos, model, caplog, context, cut_by):
    write(chaos.repo, {"notes.md": "When the table is empty, the export stops with an error message.\n" * 200})
    chaos.commit()
    model.context = context
    model.will(calls(("read_file", {"path": "notes.md"})), GOOD)
    verdict, run = await judge(chaos)
    assert (verdict.reply, run.cut_by) == ("Good answer.", cut_by)
    assert ("cut the prompt" in caplog.text) == bool(cut_by)


PROSE = "Internationalization considerations notwithstanding, applications misbehave. " * 500


@pytest.mark.parametrize(
    ("content", "usage", "expected"),
    [
        (PROSE, {"prompt_tokens": 2050}, True),
        ("导出空表格的时候程序就会崩溃。" * 600, {"prompt_tokens": 2050}, True),
        (PROSE, {"prompt_tokens": 3500}, False),
        (PROSE, {}, False),
        (PROSE, {"prompt_tokens": 12}, False),
        (PROSE, {"prompt_tokens": 1500, "prompt_tokens_details": {"cached_tokens": 2000}}, False),
        (PROSE, {"prompt_tokens": 1500, "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 1000}, False),
        ("导出空表格的时候程序就会崩溃。" * 600, {"prompt_tokens": 4200}, False),
        (f"{'=' * 80}\n{' ' * 60}x\n" * 300, {"prompt_tokens": 1200}, False),
        ([{"text": "hi"}, {"image_url": {"url": "data:," + "ab/" * 9000}}], {"prompt_tokens": 1200}, False),
    ],
    ids=["English", "Chinese", "long words", "none", "tiny", "cached", "gateway", "dense", "rulers", "image"],
)
def test_only_a_count_that_no_tokenizer_could_reach_shows_a_cut(content, usage, expected):
    messages = [{"role": "user", "content": content}]
    assert was_cut(Usage(**usage), messages, [], len(json.dumps(messages, ensure_ascii=False).encode())) == expected


async def test_the_last_step_sends_mistral_no_users_turn_after_tool_results(chaos, model):
    model.provider = "mistral"
    model.will(calls(("list_files", {})), finishes(reply="Restart it."))
    assert (await chaos.ask("Why does login fail?", RCM_MAX_STEPS="2")).mode == "model"
    last = model.requests[-1]["messages"][-1]
    assert (last["role"], "last step" in last["content"].rpartition("</data>")[2]) == ("tool", True)


@pytest.mark.parametrize("ending", [None, "", "stop", "STOP", "eos", "end_turn"])
async def test_each_way_to_say_that_a_reply_is_whole_is_accepted(chaos, model, ending):
    model.will(says("Hello there.", ending))
    assert (await chaos.ask("Why does login fail?")).mode == "model"
