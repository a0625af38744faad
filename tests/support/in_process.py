"""`listen` on a thread of the test, for conversations that need the gates, the bridge or the jobs."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from threading import Thread, current_thread, main_thread

from chaos.app.listening import listen
from chaos.cli.stopping import MOST_THREADS
from chaos.config.logs import _Formatter
from tests.support.service import Service

_service = ContextVar("service")
"""Tasks and `to_thread` inherit it, which keeps two services' logs apart. Any other thread's lines go to both."""


class _Log(logging.FileHandler):
    def __init__(self, path, service, mask):
        super().__init__(path, encoding="utf-8")
        self.setFormatter(_Formatter(mask, structured=True))
        self.addFilter(lambda _: _service.get(service) is service and current_thread() is not main_thread())


class InProcess(Service):
    """A `Service` that shares the test's imports and embedding model. It can be stopped, but not killed."""

    def __exit__(self, failure, *_):
        self.stop()
        if failure:
            print(self.log)

    def spawn(self):
        app = self.chaos.app(**self.settings)
        self._failure, self._stopping, self._loop = None, asyncio.Event(), asyncio.new_event_loop()
        self._loop.set_default_executor(ThreadPoolExecutor(MOST_THREADS))
        self._handler = _Log(self._log, self, app.mask)
        logging.getLogger().addHandler(self._handler)
        self._set_level((app.settings.log_level or "info").upper())
        self._thread = Thread(target=self._listen, args=(app,), daemon=True)
        self._thread.start()

    def _set_level(self, level):
        """All services share the logger, which lets through whatever one of them wants."""
        self._handler.setLevel(level)
        levels = [handler.level for handler in logging.getLogger().handlers if isinstance(handler, _Log)]
        logging.getLogger("chaos").setLevel(min(filter(None, levels), default=logging.NOTSET))

    def _listen(self, app):
        _service.set(self)
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(listen(app, self._stopping))
            app.archive.flush()
            app.database.close()
        except BaseException as error:
            self._failure = error

    @property
    def is_running(self):
        if self._failure:
            raise self._failure
        return self._thread.is_alive()

    def stop(self):
        if self.is_running:
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(30)
        self._set_level(logging.NOTSET)
        logging.getLogger().removeHandler(self._handler)
        self._handler.close()
        assert not self.is_running

    def kill(self):
        raise TypeError("Only a `Service` is a process that can be killed.")

    def restart(self):
        self.stop()
        self.start()
