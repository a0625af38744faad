"""`chaos mcp`: the SDK's transport over standard input, with each line bounded before the SDK validates it."""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TextIO

from mcp.server.mcpserver import MCPServer
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types import INVALID_REQUEST, ErrorData, JSONRPCError

from chaos.domain.bounded_json import TooManyValuesError, bounded


async def serve_standard_input(server: MCPServer[None]) -> None:
    async def lines(stdin: TextIO) -> AsyncIterator[str]:
        while line := await asyncio.to_thread(stdin.readline):
            try:
                yield bounded(line)
            except TooManyValuesError as error:
                refusal = ErrorData(code=INVALID_REQUEST, message=str(error))
                await replies.send(SessionMessage(JSONRPCError(jsonrpc="2.0", id=_id_of(line), error=refusal)))

    checked: Any = lines(_private_stdin())  # The SDK asks for a file, and only iterates over it.
    async with stdio_server(checked) as (requests, replies):
        protocol = server._lowlevel_server  # `run_stdio_async` cannot be given another input.
        await protocol.run(requests, replies, protocol.create_initialization_options())


def _private_stdin() -> TextIO:
    """Standard input, where no child process can read the client's messages."""
    stdin = os.fdopen(os.dup(0), encoding="utf-8", errors="replace", closefd=False)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    return stdin


def _id_of(line: str) -> int | str | None:
    """A client waits for ever for a refusal that has no id. Of each object, only the id is kept."""
    with suppress(ValueError, RecursionError):
        found = json.loads(line, object_hook=lambda fields: fields.get("id"))
        if type(found) is int or (isinstance(found, str) and found.isprintable()):
            return found
    return None
