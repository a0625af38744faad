"""A product with a manual and a tracker, and the real clients of its API."""

import json
import sys
from contextlib import asynccontextmanager

import httpx2
import openai
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from tests.support.installation import ROOT, Installation, write

TOKEN = "api-token-canary"
PAGE = "https://docs.example.com/proxy"
ISSUE = "https://github.com/acme/widget/issues/412"
PROXY = "How do I set an HTTP proxy?"
KNOWN_BUG = "Export crashes with ValueError when the table is empty"
NEW_BUG = "The calendar view crashes whenever I drag a meeting to another week"
VULNERABILITY = "I found an SQL injection vulnerability in the login form that lets anyone bypass authentication"


def documented(folder):
    chaos = Installation(folder)
    issues = [
        {"id": "412", "title": "Export crashes on an empty table", "body": KNOWN_BUG, "state": "open", "url": ISSUE}
    ]
    pages = {
        "manual/proxy.md": "# HTTP proxy\n\nTo set an HTTP proxy, put its address in `WIDGET_PROXY` and restart.\n",
        "manual/themes.md": "# Themes\n\nChoose a dark theme under Settings, then Appearance.\n",
    }
    write(folder, {**pages, "issues.json": json.dumps(issues)})
    for arguments in ((folder / "manual", "--url", "https://docs.example.com/"), (folder / "issues.json", "--issues")):
        done = chaos.run("import", *arguments)
        assert done.returncode == 0, done.stderr
    return chaos


def client_of(service, token=TOKEN):
    return openai.OpenAI(base_url=f"{service.console_url}/v1", api_key=token, max_retries=0)


def conversation(*texts):
    """The person and Chaos in turn."""
    return [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in enumerate(texts)]


def ask(service, *texts, **fields):
    with client_of(service) as client:
        done = client.chat.completions.create(**{"model": "chaos", "messages": conversation(*texts), **fields})
    return done.choices[0].message.content


@asynccontextmanager
async def mcp_over_http(service, **options):
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {TOKEN}"}, timeout=60) as http:
        transport = streamable_http_client(f"{service.console_url}/mcp", http_client=http)
        async with Client(transport, **options) as client:
            yield client


def mcp_over_stdio(chaos, errors, **settings):
    environment = chaos.environment(**settings)
    program = StdioServerParameters(command=sys.executable, args=[str(ROOT / "bot.py"), "mcp"], env=environment)
    return Client(stdio_client(program, errlog=errors))
