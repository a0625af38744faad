"""`/mcp`: the SDK speaks ASGI, and the console's port is aiohttp's.

It keeps no session and answers in plain JSON, so each exchange is one body in and one body out.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from aiohttp.typedefs import Handler
from mcp.server.mcpserver import MCPServer
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Message

from chaos.domain.bounded_json import bounded


@asynccontextmanager
async def mcp_handler(server: MCPServer[None]) -> AsyncIterator[Handler]:
    # A proxy may give it any name. A web page, which sends `Origin`, is refused as the protocol requires.
    security = TransportSecuritySettings(validate_host=False)
    server.streamable_http_app(json_response=True, stateless_http=True, transport_security=security)
    manager, is_running = server.session_manager, asyncio.Event()

    async def hold() -> None:
        """In a task of its own, or the SDK's task group would wrap each of the service's errors in a group."""
        async with manager.run():
            is_running.set()
            await asyncio.Future()

    holding = asyncio.create_task(hold())
    try:
        await is_running.wait()
        yield partial(_exchange, manager)
    finally:
        holding.cancel()
        await asyncio.wait([holding])


async def _exchange(manager: StreamableHTTPSessionManager, request: web.Request) -> web.Response:
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    outgoing: list[Message] = []
    bounded((body := await request.read()).decode(errors="replace"))
    incoming.put_nowait({"type": "http.request", "body": body})

    async def send(message: Message) -> None:
        outgoing.append(message)

    headers = [(name.lower(), value) for name, value in request.raw_headers]
    scope = {"type": "http", "method": request.method, "path": request.path, "query_string": b"", "headers": headers}
    await manager.handle_request(scope, incoming.get, send)
    start, *parts = outgoing
    return web.Response(
        status=start["status"],
        headers=[(name.decode(), value.decode()) for name, value in start["headers"]],
        body=b"".join(part.get("body", b"") for part in parts),
    )
