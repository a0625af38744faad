"""`/mcp`: the SDK speaks ASGI, and the console's port is aiohttp's.

It keeps no session. It answers in plain JSON, unless the client asks for progress, which needs a stream of events.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler
from mcp.server.mcpserver import MCPServer
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings
from starlette.types import Message

from chaos.domain.bounded_json import bounded


@asynccontextmanager
async def mcp_handler(server: MCPServer[None]) -> AsyncIterator[Handler]:
    plain, streaming, is_running = _manager(server, in_json=True), _manager(server, in_json=False), asyncio.Event()

    async def hold() -> None:
        """In a task of its own, or the SDK's task group would wrap each of the service's errors in a group."""
        async with plain.run(), streaming.run():
            is_running.set()
            await asyncio.Future()

    async def handle(request: web.Request) -> web.StreamResponse:
        bounded((body := await request.read()).decode(errors="replace"))
        wants_progress = b'"progressToken"' in body and "text/event-stream" in request.headers.get("Accept", "")
        return await _exchange(streaming if wants_progress else plain, request, body)

    holding = asyncio.create_task(hold())
    try:
        await is_running.wait()
        yield handle
    finally:
        holding.cancel()
        await asyncio.wait([holding])


def _manager(server: MCPServer[None], in_json: bool) -> StreamableHTTPSessionManager:
    # A proxy may give it any name. A web page, which sends `Origin`, is refused as the protocol requires.
    security = TransportSecuritySettings(validate_host=False)
    server.streamable_http_app(json_response=in_json, stateless_http=True, transport_security=security)
    return server.session_manager


async def _exchange(manager: StreamableHTTPSessionManager, request: web.Request, body: bytes) -> web.StreamResponse:
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": body})
    response = web.StreamResponse()

    async def send(message: Message) -> None:
        try:
            if message["type"] == "http.response.start":
                response.set_status(message["status"])
                response.headers.extend((name.decode(), value.decode()) for name, value in message["headers"])
                await response.prepare(request)
            else:
                await response.write(message.get("body", b""))
        except ConnectionError:
            incoming.put_nowait({"type": "http.disconnect"})

    headers = [(name.lower(), value) for name, value in request.raw_headers]
    scope = {"type": "http", "method": request.method, "path": request.path, "query_string": b"", "headers": headers}
    await manager.handle_request(scope, incoming.get, send)
    return response
