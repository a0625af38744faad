"""One connection to an MCP server. Importing this module loads the SDK, which takes over a second."""

import asyncio
import json
import logging
import os
from contextlib import AsyncExitStack
from pathlib import Path

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError
from mcp.types import Tool

from chaos.services.mcp_config import Server

OPENING_SECONDS = 120
"""A program such as `npx` may first have to download itself."""
HTTP_SECONDS = 30


class Connection:
    """The SDK's client must be entered and left by one task, so a task of its own holds it for all callers."""

    def __init__(self, server: Server, folder: Path) -> None:
        # The SDK's own log lines quote addresses and replies, either of which may hold a key.
        for name in ("mcp", "client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._server = server
        self._folder = folder
        self._client: Client | None = None
        self._failure: Exception | None = None
        self._status = 0
        self._settled = asyncio.Event()
        self._closing = asyncio.Event()
        self.task = asyncio.create_task(self._hold())

    @property
    def usable(self) -> bool:
        return not (self._closing.is_set() or self.task.done())

    @property
    def opening(self) -> bool:
        return not self._settled.is_set()

    def close(self) -> None:
        """Start closing. `task` ends when that is done."""
        if self.usable and self.opening:
            self.task.cancel()
        self._closing.set()

    async def tools(self) -> list[Tool]:
        client = await self._opened()
        page = await client.list_tools()
        tools = list(page.tools)
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        return tools

    async def call(self, tool: str, arguments: dict[str, object]) -> str | None:
        """The result's text, or None if the tool failed: what it says of that may hold a newly issued key."""
        client = await self._opened()
        try:
            result = await client.call_tool(tool, arguments)
        except ConnectionClosedError:
            self.close()
            raise
        if result.is_error:
            return None
        parts = (getattr(getattr(part, "resource", part), "text", "") for part in result.content)
        text = "\n\n".join(filter(None, parts))
        return text or (json.dumps(result.structured_content, ensure_ascii=False) if result.structured_content else "")

    def describe(self, error: BaseException) -> str:
        """The kind of a failure, without a word of what the server said."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return "no answer in time"
        if self._status >= 400:
            return f"HTTP {self._status}"
        if isinstance(error, ConnectionClosedError):
            return "the connection closed"
        return f"MCP error {error.code}" if isinstance(error, MCPError) else type(error).__name__

    async def _opened(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise self._failure or ConnectionError()
        return self._client

    async def _hold(self) -> None:
        try:
            async with asyncio.timeout(OPENING_SECONDS) as deadline, AsyncExitStack() as stack:
                self._client = await self._open(stack)
                deadline.reschedule(None)
                self._settled.set()
                await self._closing.wait()
        except Exception as error:  # It is raised again to whoever uses the connection.
            self._failure = error
        finally:
            self._client = None
            self._settled.set()

    async def _open(self, stack: AsyncExitStack) -> Client:
        server = self._server
        if server.url:
            # Loading the certificates blocks.
            http = await asyncio.to_thread(httpx2.AsyncClient, headers=server.headers, timeout=HTTP_SECONDS)
            http.event_hooks["response"].append(self._note_status)
            transport = streamable_http_client(server.url, http_client=await stack.enter_async_context(http))
        else:
            program = StdioServerParameters(
                command=server.command, args=list(server.args), env=server.env, cwd=self._folder / server.cwd
            )
            # What a program prints may hold its keys, and would reach the log unmasked.
            transport = stdio_client(program, errlog=stack.enter_context(Path(os.devnull).open("w")))  # noqa: SIM115
        return await stack.enter_async_context(Client(transport, cache=None, validate_tool_results=False))

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code
