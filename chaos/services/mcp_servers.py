"""The configured MCP servers: which tools they offer, and calling them. A failure costs one log line."""

import asyncio
import importlib
import json
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.redaction.masking import Masker
from chaos.domain.text import clip, well_formed
from chaos.services.mcp_config import WEB, configured_servers, tool_name, with_strings

if TYPE_CHECKING:
    from mcp.types import Tool

    from chaos.services.mcp_connection import Connection

log = logging.getLogger(__name__)

LIST_SECONDS = 10.0
CALL_SECONDS = 25.0
CLOSE_SECONDS = 8.0
DESCRIPTION_CHARACTERS = 1500

T = TypeVar("T")


class ServerError(Exception):
    """The server gave no answer. The cause has been logged."""


@dataclass(frozen=True)
class RemoteTool:
    server: str
    name: str
    description: str
    schema: dict[str, Any]

    @property
    def full_name(self) -> str:
        return tool_name(self.server, self.name)


class McpServers:
    def __init__(self, settings: Settings, home: Home, mask: Masker) -> None:
        self._servers = configured_servers(settings, home, mask)
        self._home = home
        self._mask = mask
        # A vendor's descriptions invite a search for everything; Chaos's say when one is called for.
        self._descriptions = Wording(home).json("prompts/web_tools.json") if WEB in self._servers else {}
        self._listed: dict[str, list[RemoteTool]] = {}
        self._programs: dict[str, Connection] = {}
        self._connections: set[Connection] = set()

    @property
    def names(self) -> list[str]:
        return sorted(self._servers)

    @property
    def tools(self) -> list[RemoteTool]:
        """The allowed tools, as last listed. An outage leaves them in place, and with them the prompt's cache."""
        return [tool for name in self.names for tool in self._listed.get(name, ())]

    async def refresh(self) -> None:
        if self._servers:
            await asyncio.to_thread(importlib.import_module, "chaos.services.mcp_connection")
            await asyncio.gather(*map(self._list, self._servers))

    async def call(self, tool: RemoteTool, arguments: dict[str, Any]) -> str | None:
        """The result, or None if the tool reported an error. Raises `ServerError`."""
        text = await self._ask(tool.server, lambda connection: connection.call(tool.name, arguments), CALL_SECONDS)
        if text is None:
            log.warning("an MCP tool reported an error", extra={"tool": tool.full_name})
        return text

    async def close(self) -> None:
        for connection in self._connections:
            connection.close()
        if tasks := [connection.task for connection in self._connections]:
            for task in (await asyncio.wait(tasks, timeout=CLOSE_SECONDS))[1]:
                task.cancel()

    async def _list(self, name: str) -> None:
        try:
            offered = {tool.name: tool for tool in await self._ask(name, lambda c: c.tools(), LIST_SECONDS)}
        except ServerError:
            # A program that hangs is started afresh next time; one that is still starting is left to finish.
            if (program := self._programs.get(name)) and not program.opening:
                program.close()
            return
        allowed = set(self._servers[name].tools)
        if missing := sorted(allowed - offered.keys()):
            log.warning("an MCP server lacks allowed tools", extra={"server": name, "tools": ",".join(missing)})
        self._listed[name] = [self._described(name, offered[tool]) for tool in sorted(allowed & offered.keys())]

    def _described(self, server: str, tool: "Tool") -> RemoteTool:
        own = self._descriptions.get(tool.name) if server == WEB else None
        description = clip(self._mask(well_formed(own or tool.description or "")), DESCRIPTION_CHARACTERS)
        schema = json.loads(json.dumps({"properties": {}, **tool.input_schema, "type": "object"}, sort_keys=True))
        return RemoteTool(server, tool.name, description, with_strings(schema, lambda t: self._mask(well_formed(t))))

    async def _ask(self, name: str, request: Callable[["Connection"], Awaitable[T]], seconds: float) -> T:
        connection = self._connection(name)
        try:
            async with asyncio.timeout(seconds):
                return await request(connection)
        except Exception as error:  # Whatever a server does wrong, the answer goes on without it.
            log.warning("an MCP server failed", extra={"server": name, "error": connection.describe(error)})
            raise ServerError from None
        finally:
            if self._servers[name].url:
                connection.close()

    def _connection(self, name: str) -> "Connection":
        """A program keeps running. An HTTP session serves one request, so that none is ever found expired."""
        from chaos.services.mcp_connection import Connection

        if (running := self._programs.get(name)) and running.usable:
            return running
        connection = Connection(self._servers[name], self._home.root)
        self._connections.add(connection)
        connection.task.add_done_callback(lambda _: self._connections.discard(connection))
        if self._servers[name].command:
            self._programs[name] = connection
        return connection
