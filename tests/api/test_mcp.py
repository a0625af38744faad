"""The MCP server, through the SDK's client: over HTTP to a real `listen`, and to a real `chaos mcp` beside it."""

import json
import subprocess
import sys
import threading
from functools import partial

import pytest
from mcp import MCPError

from chaos.domain.messages import Chat
from chaos.knowledge.memory.entries import Entry
from tests.support.api import ISSUE, NEW_BUG, PAGE, PROXY, VULNERABILITY, mcp_over_http, mcp_over_stdio
from tests.support.installation import ROOT
from tests.support.service import eventually
from tests.support.standins.model import finishes

KNOWLEDGE = ["search", "read_issue", "triage"]


async def text_of(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_knowledge_is_searched_and_a_text_triaged(service, mode):
    async with mcp_over_http(service, mode=mode) as client:
        tools = (await client.list_tools()).tools
        assert [tool.name for tool in tools if tool.annotations.read_only_hint and tool.description] == KNOWLEDGE
        assert PAGE in await text_of(client, "search", query=PROXY, source="memory")
        found = await text_of(client, "search", query="cannot export an empty table")
        assert ISSUE in found
        assert "src/export.py" in found
        assert "ValueError" in await text_of(client, "read_issue", number=412)
        bug = (await client.call_tool("triage", {"text": NEW_BUG})).structured_content
        assert (bug["intent"], bug["draft"]["title"], bug["sandboxed"]) == ("bug", NEW_BUG, True)
        hole = (await client.call_tool("triage", {"text": VULNERABILITY})).structured_content
        assert (hole["withheld"], hole["draft"]) == (True, None)


async def test_over_http_there_are_no_problems_and_no_chats_notes(service):
    memory, chat = service.chaos.app().memory, Chat("qq", "", "group", "100").key
    memory.put(
        "note", Entry("Office printer", "The office printer's name is chat-secret.", "notes", "", "trusted"), chat
    )
    assert "chat-secret" in memory.search("office printer", chat)[0].text
    async with mcp_over_http(service) as client:
        assert (await client.call_tool("list_problems", {})).is_error
        assert "chat-secret" not in await text_of(client, "search", query="office printer")
        assert "chat-secret" not in await text_of(client, "triage", text="What is the office printer's name?")


async def test_triage_over_http_spends_the_budgets_and_search_does_not(with_model):
    async with mcp_over_http(with_model) as client:
        assert "The answer." in await text_of(client, "triage", text=PROXY)
        assert with_model.rows("SELECT count FROM counters") == [(1,), (1,)]
        with_model.rows("UPDATE counters SET count = 5000 WHERE name = 'api'")
        refused = await client.call_tool("triage", {"text": PROXY})
        assert refused.is_error
        assert "tomorrow" in refused.content[0].text
        assert PAGE in await text_of(client, "search", query=PROXY)


@pytest.mark.parametrize("transport", ["auto", "legacy", "stdio"])
async def test_a_long_triage_sends_progress_while_the_model_works(with_model, monkeypatch, tmp_path, transport):
    monkeypatch.setattr("chaos.api.mcp_tools.PROGRESS_SECONDS", 0.05)
    beats, has_heard = [], threading.Event()

    async def hear(progress, *_):
        beats.append(progress)
        if len(beats) > 1:
            has_heard.set()

    with_model.model.will(lambda _: finishes(reply=f"Heard: {has_heard.wait(30)}"))
    with (tmp_path / "errors").open("w") as errors:
        over_stdio = partial(mcp_over_stdio, with_model.chaos, errors, **with_model.model.settings)
        async with over_stdio() if transport == "stdio" else mcp_over_http(with_model, mode=transport) as client:
            result = await client.call_tool("triage", {"text": PROXY}, progress_callback=hear)
    assert result.structured_content["reply"].startswith("Heard: True")
    assert beats == sorted(set(beats))


async def test_chaos_mcp_shows_problems_but_no_vulnerability_and_no_person(service, tmp_path):
    service.say(f"{NEW_BUG}, call me on 13812345678", sender_id="70001")
    service.say(NEW_BUG, sender_id="70002")
    assert "security" in service.say(VULNERABILITY, sender_id="70003")
    eventually(lambda: not service.rows("SELECT 1 FROM reports WHERE unseen_since IS NOT NULL"))
    with (tmp_path / "errors").open("w") as errors:
        async with mcp_over_stdio(service.chaos, errors) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            assert tools == [*KNOWLEDGE, "list_problems", "read_problem"]
            listed = await text_of(client, "list_problems")
            [problem] = json.loads(listed)["problems"]
            shown = await text_of(client, "read_problem", number=problem["number"])
            assert (await client.call_tool("read_problem", {"number": 999})).is_error
            assert (await client.call_tool("triage", {"text": "x" * 5_000_000})).is_error
            assert PAGE in await text_of(client, "triage", text=PROXY)
    assert (problem["reporters"], problem["reports"][1]["text"]) == (2, NEW_BUG)
    assert json.loads(shown)["reports"] == problem["reports"]
    assert [each for each in ("injection", "13812345678", "7000") if each in listed + shown] == []
    assert (tmp_path / "errors").read_text() == ""


async def test_chaos_mcp_refuses_a_long_list_and_goes_on(service, tmp_path):
    with (tmp_path / "errors").open("w") as errors:
        async with mcp_over_stdio(service.chaos, errors) as client:
            with pytest.raises(MCPError, match="50,000"):
                await client.call_tool("search", {"query": [1] * 50_000})
            assert PAGE in await text_of(client, "search", query=PROXY)


def test_chaos_mcp_prints_only_the_protocol_and_ends_with_its_input(service):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    search = {"name": "search", "arguments": {"query": "proxy"}}
    sent = [{"id": 1, "method": "initialize", "params": hello}, {"method": "notifications/initialized"}]
    sent.append({"id": 2, "method": "tools/call", "params": search})
    command, environment = [sys.executable, ROOT / "bot.py", "mcp"], service.chaos.environment(LOG_LEVEL="debug")
    with subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        print("not JSON", *(json.dumps({"jsonrpc": "2.0", **each}) for each in sent), sep="\n", file=server.stdin)
        server.stdin.flush()
        answer = next(line for line in map(json.loads, server.stdout) if line["id"] == 2)
        server.stdin.close()
        assert server.stdout.read() == ""
    assert PAGE in answer["result"]["content"][0]["text"]
    assert server.returncode == 0


def test_chaos_mcp_refuses_the_wrong_home(chaos):
    done = chaos.run("mcp")
    assert (done.returncode, done.stdout) == (1, "")
    assert "CHAOS_HOME" in done.stderr
