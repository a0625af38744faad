"""Each route refuses a wrong token, bad input and an oversized body, and carries on."""

import socket
import subprocess
import sys

import httpx
import openai
import pytest

from chaos.app.console import serving
from tests.support.api import PAGE, PROXY, TOKEN, ask, client_of, conversation, mcp_over_http
from tests.support.installation import ROOT
from tests.support.service import free_port
from tests.support.standins.model import DRIBBLE

CHAT = "/v1/chat/completions"
ROUTES = [("POST", CHAT), ("GET", "/v1/models"), ("POST", "/mcp")]
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json", "Accept": "*/*"}
MIB = 1024 * 1024


@pytest.fixture
def http(service):
    with httpx.Client(base_url=service.console_url, timeout=60) as client:
        yield client
    assert PAGE in ask(service, PROXY)
    assert '"level":"error"' not in service.log


def test_only_the_api_token_opens_the_api(service, http):
    with client_of(service, "wrong") as client, pytest.raises(openai.AuthenticationError) as refused:
        client.models.list()
    assert refused.value.code == "invalid_api_key"
    http.post("/login", data={"token": service.console_token})
    assert http.get("/runs").status_code == 200
    wrong = "", TOKEN, f"Basic {TOKEN}", "Bearer 密钥", f"Bearer {service.console_token}", f"Bearer {service.token}"
    for method, path in ROUTES:
        answers = [http.request(method, path, headers={"Authorization": each.encode()}) for each in wrong]
        assert {answer.status_code for answer in answers} == {401}


def test_the_api_token_opens_nothing_else(service, http):
    for path in ("/", "/metrics", "/runs", "/problems", "/memory", "/try", "/mcp/", "/v1"):
        assert http.get(path, headers=HEADERS).status_code == 401
    assert http.post("/login", data={"token": TOKEN}).status_code == 401
    assert service.call("GET", "/v1/outbox", Authorization=HEADERS["Authorization"])[0] == 401
    assert http.get("/v1/embeddings", headers=HEADERS).json()["error"]["code"] == "unknown_url"
    assert http.get(CHAT, headers=HEADERS).status_code == 405


@pytest.mark.parametrize(
    "messages",
    [
        [],
        "text",
        [{"role": "system", "content": "Hello"}],
        [{"role": "wizard", "content": "Hello"}],
        conversation("  "),
        conversation(None),
        conversation(7),
        conversation([{"type": "text", "text": 7}]),
        conversation([{"type": "input_audio"}]),
        conversation([{"type": "image_url", "image_url": {"url": "data:image/png;base64,"}}]),
        conversation(*["Hello"] * 1001),
    ],
)
def test_bad_messages_are_refused(service, messages):
    with pytest.raises(openai.BadRequestError) as refused:
        ask(service, messages=messages)
    assert refused.value.type == "invalid_request_error"


@pytest.mark.parametrize("path", [CHAT, "/mcp"])
def test_bad_bodies_are_refused(http, path):
    for body in (b"", b"{", b"[]", b"null", b"\xff\xfe\xfd", b"[" * 100_000):
        answer = http.post(path, content=body, headers=HEADERS)
        assert (answer.status_code, "message" in answer.json()["error"]) == (400, True), body[:9]


@pytest.mark.parametrize("path", [CHAT, "/mcp"])
def test_an_oversized_body_is_refused(http, path):
    for body in (b" " * 5 * MIB, iter([b" " * MIB] * 5)):
        answer = http.post(path, content=body, headers=HEADERS)
        assert (answer.status_code, answer.json()["error"]["code"]) == (413, "large_body")


@pytest.mark.parametrize("path", [CHAT, "/mcp"])
def test_a_long_list_is_refused_before_it_is_validated(http, path):
    answer = http.post(path, json={"messages": conversation([1] * 50_000)}, headers=HEADERS)
    assert (answer.status_code, "50,000" in answer.text) == (400, True)


def test_a_long_conversation_with_many_tools_and_commas_is_answered(service):
    fields = {f"field{n}": {"type": "string", "description": "A field", "enum": ["a", "b"]} for n in range(20)}
    tools = [{"type": "function", "function": {"name": f"tool{n}", "parameters": fields}} for n in range(128)]
    texts = *["Hello"] * 996, '[{"a": 1},' * 20_000, "Hello", PROXY
    assert PAGE in ask(service, *([{"type": "text", "text": text}] for text in texts), tools=tools)


def test_the_longest_message_is_answered_and_a_longer_one_refused(service, http):
    assert ask(service, "x" * 400_000, "y" * 400_000, "日志" * 100_000)
    with pytest.raises(openai.APIStatusError, match="200,000") as refused:
        ask(service, "x" * 200_001)
    assert refused.value.status_code == 413


def test_half_an_emoji_is_no_error(http):
    body = rb'{"user": "\ud83d", "messages": [{"role": "user", "content": "How do I set an HTTP proxy? \ud83d"}]}'
    assert PAGE in http.post(CHAT, content=body, headers=HEADERS).json()["choices"][0]["message"]["content"]


def test_a_web_page_cannot_call_the_mcp_server(http):
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert http.post("/mcp", json=ping, headers={**HEADERS, "Host": "chaos.example.com"}).status_code == 200
    assert http.post("/mcp", json=ping, headers={**HEADERS, "Origin": "https://example.com"}).status_code == 403


async def test_bad_arguments_to_a_tool_are_explained(service):
    async with mcp_over_http(service) as client:
        for tool, arguments, why in [
            ("search", {"query": ""}, "at least 1"),
            ("search", {"query": "x", "source": "archive"}, "memory"),
            ("search", {"query": "x", "source": str([{}] * 100_000)}, "200,000"),
            ("read_issue", {"number": 9}, "No known issue"),
            ("triage", {"text": " "}, "empty"),
            ("triage", {"text": "x" * 200_001}, "200,000"),
        ]:
            result = await client.call_tool(tool, arguments)
            assert result.is_error
            assert why in result.content[0].text
        assert not (await client.call_tool("search", {"query": "proxy"})).is_error


async def test_a_stream_is_kept_alive_and_its_slot_is_freed_when_the_caller_leaves(chaos, model, monkeypatch):
    monkeypatch.setattr("chaos.api.completions.KEEP_ALIVE_SECONDS", 0.05)
    model.will(DRIBBLE)
    app = chaos.app(API_TOKEN=TOKEN, CONSOLE_PORT=(port := free_port()), CONCURRENT_RUNS=1)
    body = {"messages": conversation(PROXY)}
    async with (
        app.triage(app.repo_path) as triage,
        serving(app, triage, []),
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", headers=HEADERS, timeout=60) as http,
    ):
        async with http.stream("POST", CHAT, json={**body, "stream": True}) as stream:
            async for line in stream.aiter_lines():
                if line.startswith(":") and not model.script:
                    break
        assert (await http.post(CHAT, json=body)).status_code == 200


async def test_a_failure_is_told_without_its_cause(chaos):
    app = chaos.app(API_TOKEN=TOKEN, CONSOLE_PORT=(port := free_port()))
    async with (
        app.triage(app.repo_path) as triage,
        serving(app, triage, []),
        openai.AsyncOpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key=TOKEN, max_retries=0) as client,
    ):
        await triage.sandboxes.close()
        with pytest.raises(openai.InternalServerError, match="Its log says why"):
            await client.chat.completions.create(model="chaos", messages=conversation(PROXY))
        stream = await client.chat.completions.create(model="chaos", messages=conversation(PROXY), stream=True)
        with pytest.raises(openai.APIError, match="Its log says why"):
            [chunk async for chunk in stream]


def test_a_port_in_use_is_still_explained(chaos):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = chaos.run("console", API_TOKEN=TOKEN, CONSOLE_PORT=str(taken.getsockname()[1]))
    assert done.returncode == 1
    assert done.stderr.splitlines()[-1].startswith("error: The console cannot listen")


def test_without_a_token_there_are_no_routes_and_the_sdk_is_not_loaded(chaos):
    program = """
import asyncio, sys, aiohttp
from chaos.app import App, console, listening

async def main(app):
    url, headers = f"http://127.0.0.1:{app.settings.console_port}", {"Authorization": "Bearer console-token-canary"}
    async with app.triage(None) as triage, console.serving(app, triage, []), aiohttp.ClientSession(url) as http:
        print(*[(await http.get(path, headers=headers)).status for path in ("/v1/models", "/mcp")])
    print("mcp" in sys.modules)

asyncio.run(main(App.load()))
"""
    environment = chaos.environment(CONSOLE_PORT=str(free_port()), CONSOLE_TOKEN="console-token-canary")
    done = subprocess.run([sys.executable, "-c", program], env=environment, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["404", "404", "False"], done.stderr
