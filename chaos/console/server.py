"""Put the pages behind the gate, and serve them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from chaos.console.access import Access, add_headers
from chaos.console.memory import MemoryPages
from chaos.console.monitoring import Monitoring
from chaos.console.overview import Overview
from chaos.console.pages import FOLDER, Pages
from chaos.console.parts import Parts
from chaos.console.requests import RequestPages
from chaos.console.runs import RunPages
from chaos.console.sessions import Sessions
from chaos.console.trying import Trying
from chaos.domain.errors import ChaosError

MAX_BODY_BYTES = 4 * 1024 * 1024
"""The longest message fits, at the twelve bytes that a form may spend on a character."""


def application(parts: Parts, sessions: Sessions) -> web.Application:
    pages = Pages(parts.wording, sessions)
    access = Access(pages)
    app = web.Application(client_max_size=MAX_BODY_BYTES, middlewares=[access.guard])
    app.on_response_prepare.append(add_headers)
    app.add_routes([*access.routes(), *Monitoring(parts).routes(), web.get("/console.css", _stylesheet)])
    for section in (Overview, RunPages, RequestPages, MemoryPages, Trying):
        app.add_routes(section(parts, pages).routes())
    return app


async def _stylesheet(request: web.Request) -> web.FileResponse:
    return web.FileResponse(FOLDER / "console.css")


@asynccontextmanager
async def running(app: web.Application, host: str, port: int) -> AsyncIterator[None]:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise ChaosError(
                f"The console cannot listen on {host}:{port} ({error.strerror}). "
                "Change CONSOLE_HOST or CONSOLE_PORT, or stop what is using the port."
            ) from None
        yield
    finally:
        await runner.cleanup()
