"""The command that runs the service."""

import asyncio
import signal
import sqlite3
from contextlib import suppress


def listen() -> None:
    """Answer the enabled platforms until stopped by SIGTERM or Ctrl-C."""
    from chaos.app import App, listening

    app = App.load(service=True)

    async def run() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await listening.listen(app, stop)

    asyncio.run(run())
    with suppress(OSError, sqlite3.Error):  # The lines stay queued, and the next start writes them.
        app.archive.flush()
    app.database.close()
