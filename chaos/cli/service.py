"""The commands that run until they are stopped."""

import asyncio
import signal
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import suppress


def listen() -> None:
    """Answer the enabled platforms until stopped by SIGTERM or Ctrl-C."""
    from chaos.app import App, listening

    app = App.load(service=True)
    asyncio.run(_until_signalled(lambda stop: listening.listen(app, stop)))
    with suppress(OSError, sqlite3.Error):  # The lines stay queued, and the next start writes them.
        app.archive.flush()
    app.database.close()


def console() -> None:
    """Serve the operator's web page without the platforms. Beside `listen`, give it another CONSOLE_PORT."""
    from chaos.app import App
    from chaos.app.console import serve_alone

    app = App.load(service=True)
    asyncio.run(_until_signalled(lambda stop: serve_alone(app, stop)))
    app.database.close()


async def _until_signalled(serve: Callable[[asyncio.Event], Awaitable[None]]) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    await serve(stop)
