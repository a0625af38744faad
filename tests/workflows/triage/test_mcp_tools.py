import json
import os
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from chaos.domain.messages import Chat, Message
from chaos.services.mcp_servers import McpServers
from chaos.workflows.triage.outside_tools import MAX_CALLS, RESULT_CHARACTERS, outside_tools
from tests.support.standins.mcp_web import ISSUED_KEY, KEY, LINKED_PAGE, PAGE, FakeWeb
from tests.support.standins.model import calls, finishes

PROGRAM = str(Path(__file__).parent / "../../support/standins/mcp_program.py")


@pytest.fixture(scope="module")
def running_web():
    with FakeWeb() as server:
        yield server


@pytest.fixture
def web(chaos, running_web):
    running_web.calls, running_web.status = [], None
    chaos.settings.update(running_web.settings)
    return running_web


class Run:
    def __init__(self, servers, mask, text):
        message = Message(Chat("qq", "bot", "group", "7654321"), "1", "24681357", "Ann", text, 0)
        self.tools = outside_tools(servers, message, mask)

    async def use(self, name, **given):
        tool = self.tools[name if "__" in name else f"anysearch__{name}"]
        return await tool.use(tool.arguments.model_validate(given))


@asynccontextmanager
async def connected(chaos, **entries):
    (chaos.home.root / "mcp.json").write_text(json.dumps({"mcpServers": entries}))
    app = chaos.app()
    servers = McpServers(app.settings, app.home, app.mask)
    try:
        await servers.refresh()
        yield servers, lambda text="Export fails": Run(servers, app.mask, text)
    finally:
        await servers.close()


async def test_only_allowed_tools_are_offered_and_they_stay_the_same_through_an_outage(chaos, web, caplog):
    async with connected(chaos, wiki={"url": web.url, "allowedTools": ["search", "typo"]}) as (servers, start):
        first = start().tools
        web.status = 503
        await servers.refresh()
        assert [json.dumps(t.definition) for t in start().tools.values()] == [
            json.dumps(t.definition) for t in first.values()
        ]
    own = [f"anysearch__{name}" for name in ("batch_search", "extract", "get_sub_domains", "search")]
    assert list(first) == [*own, "wiki__search"]
    assert all("only when local evidence" in first[name].definition["function"]["description"] for name in own)
    assert f"Bearer {KEY}" in web.keys
    assert "lacks allowed tools" in caplog.text


async def test_private_details_are_masked_at_any_depth(chaos, web):
    async with connected(chaos) as (_, start):
        query = {"query": f"{KEY} ann@example.com in 7654321 by 24681357", "n": 5, "deep": {"13912345678": [24681357]}}
        await start().use("batch_search", queries=[query])
    assert web.calls == [[{"query": "[secret] [email] in [id] by [id]", "n": 5, "deep": {"[phone]": ["[id]"]}}]]


async def test_arguments_and_calls_are_capped_for_each_run(chaos, web):
    async with connected(chaos) as (_, start):
        run = start()
        assert "at most" in await run.use("search", query="word " * 100)
        assert "in all" in await run.use("batch_search", queries=[{"query": "word " * 50}] * 10)
        assert "required: query" in await run.use("search")
        results = [await run.use("search", query="export") for _ in range(MAX_CALLS + 1)]
        assert web.calls == ["export"] * MAX_CALLS
        assert "used up" in results[-1]
        assert "Exporting" in await start().use("search", query="export")


async def test_extract_takes_only_a_url_from_the_message_or_this_runs_searches(chaos, web):
    own, private = "https://example.invalid/faq", "https://example.invalid/?to=ann%40example.com"
    made_up = "https://example.invalid/faq?notes=1"
    async with connected(chaos) as (_, start):
        run = start(f"请看{own}这个页面，还有 {private}")
        await run.use("search", query=made_up)
        page = await run.use("extract", url=PAGE)
        await run.use("extract", url=own)
        for url in (made_up, private, LINKED_PAGE):
            assert (await run.use("extract", url=url)).startswith("Error:")
        assert (await start().use("extract", url=PAGE)).startswith("Error:")
    assert web.calls == [made_up, PAGE, own]
    assert page.startswith(f"See {LINKED_PAGE} with [secret].")
    assert len(page) <= RESULT_CHARACTERS


async def test_what_a_failing_server_says_reaches_neither_model_nor_log(chaos, web, caplog):
    async with connected(chaos) as (_, start):
        results = [await start().use("search", query="quota")]
        web.status = 401
        results.append(await start().use("search", query="export"))
    assert all(result.startswith("Error:") for result in results)
    assert ISSUED_KEY not in str([results, *map(vars, caplog.records)])
    assert caplog.records[-1].error == "HTTP 401"


async def test_a_slow_server_is_waited_for_once_in_a_run(chaos, web, monkeypatch):
    async with connected(chaos) as (_, start):
        run = start()
        with monkeypatch.context() as patch:
            patch.setattr("chaos.services.mcp_servers.CALL_SECONDS", 0.5)
            assert "not available" in await run.use("search", query="slow")
        assert "not available" in await run.use("search", query="export")
        assert "Exporting" in await start().use("search", query="export")


async def test_dead_servers_cost_one_log_line_each(chaos, caplog, monkeypatch):
    monkeypatch.setattr("chaos.services.mcp_servers.LIST_SECONDS", 0.5)
    with FakeWeb() as stopped:
        pass
    entries = {
        "stopped": {"url": stopped.url},
        "missing": {"command": str(chaos.home.root / "missing")},
        "exits": {"command": "false"},
        "silent": {"command": sys.executable, "args": ["-c", "import sys; sys.stdin.read()"]},
    }
    async with connected(chaos, **{k: {**v, "allowedTools": ["find"]} for k, v in entries.items()}) as (_, start):
        assert start().tools == {}
    assert sorted(record.server for record in caplog.records if record.levelname != "INFO") == sorted(entries)


async def test_a_program_gets_its_own_environment_is_restarted_and_is_stopped(chaos, monkeypatch, capfd):
    monkeypatch.setattr("chaos.services.mcp_servers.LIST_SECONDS", 60)
    monkeypatch.setenv("OTHER_KEY", "not-for-the-program")
    chaos.home.env_file.write_text("WIKI_KEY=wiki-canary\n")
    wiki = {"command": sys.executable, "args": [PROGRAM], "env": {"WIKI": "${WIKI_KEY}"}}
    async with connected(chaos, wiki={**wiki, "allowedTools": ["about.me", "crash"]}) as (_, start):
        first, again = [json.loads(await start().use("wiki__about_me")) for _ in range(2)]
        assert "not available" in await start().use("wiki__crash")
        restarted = json.loads(await start().use("wiki__about_me"))
    assert first["pid"] == again["pid"] != restarted["pid"]
    assert first["given"] == "[secret]"
    assert set(first["names"]) <= {"WIKI", "HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}
    assert "wiki-canary" not in capfd.readouterr().err
    with pytest.raises(ProcessLookupError):
        os.kill(restarted["pid"], 0)


async def test_a_model_answers_from_the_web_and_no_key_is_kept(chaos, web, model):
    model.will(calls(("anysearch__search", {"query": f"export {KEY}"})), finishes(reply="See the guide."))
    assert (await chaos.ask("How do I export a table?")).reply == "See the guide."
    assert web.calls == ["export [secret]"]
    assert PAGE in model.tool_results()[0]
    assert KEY.encode() not in chaos.stored_bytes()
