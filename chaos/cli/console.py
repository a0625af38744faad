"""The command that serves the console alone."""

import asyncio
import signal


def console() -> None:
    """Serve the operator's web page without the platforms. Beside `listen`, give it another CONSOLE_PORT."""
    from chaos.app import App
    from chaos.app.console import serve_alone

    app = App.load(service=True)

    async def run() -> None:
        stop = asyncio.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        await serve_alone(app, stop)

    asyncio.run(run())
    app.database.close()
