"""A module of Chaos in a process of its own, which can be killed at any moment.

The child's standard input is a socket, which carries whole messages both ways. A child inherits no key. One that needs
a key is sent it as a message, since other programs can read a command line. The child's end is in `parent_process`.
"""

import asyncio
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any, TypeVar

from chaos.config.home import PACKAGE
from chaos.domain.errors import ChaosError
from chaos.services.parent_process import READY

T = TypeVar("T")

_INHERITED = re.compile(
    r"HOME|LANG|TZ|LC_\w+|LD_\w+|PYTHON[A-Z0-9]+|\w*SSL_CERT_(?:FILE|DIR)|\w+_CA_BUNDLE|OPENSSL_\w+"
)
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1"}
"""Unless this is set before its import, onnxruntime reports its use to Microsoft."""


class ChildError(ChaosError):
    """The child gives no answer. The message says why."""


class ChildProcess:
    """One thread receives from it. Any thread may `kill` it, which ends that thread's wait."""

    def __init__(
        self, module: str, *arguments: str, environment: Mapping[str, str] | None = None, may_log: bool = False
    ) -> None:
        """What the child prints goes nowhere, unless `may_log` lets it share standard error."""
        inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        path = [str(PACKAGE.parent), inherited.get("PYTHONPATH")]  # So that it imports this copy of Chaos.
        inherited["PYTHONPATH"] = os.pathsep.join(filter(None, path))
        # Their threads start on first use. The event loop's shared threads may all be busy for a long time.
        self._waiter, self._writer = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._socket, theirs = Pipe()
        with theirs:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *arguments],
                env={**inherited, **_ONE_THREAD, **_NO_TELEMETRY, **(environment or {})},
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=None if may_log else subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C then reaches only the parent, which stops it in turn.
            )

    def send(self, message: bytes) -> None:
        with suppress(ConnectionError):  # `receive` tells that the child has ended.
            self._socket.send_bytes(message)

    def send_soon(self, message: bytes) -> None:
        """For an event loop, which a child that has stopped reading must not hold up."""
        with suppress(RuntimeError):  # It has been closed.
            self._writer.submit(self.send, message)

    def receive(self, seconds: float | None) -> bytes:
        if not self._socket.poll(seconds):
            raise ChildError("its process hung")
        try:
            return self._socket.recv_bytes()
        except (EOFError, OSError):
            raise ChildError("its process ended") from None

    def wait_until_loaded(self, seconds: float | None) -> None:
        if (said := self.receive(seconds)) != READY:
            raise ChildError(f"it cannot be loaded ({said.decode()})")

    def ask(self, request: bytes, seconds: float | None) -> bytes:
        self.send(request)
        return self.receive(seconds)

    async def in_thread(self, talk: Callable[..., T], *arguments: Any) -> T:
        """Make a call that waits for the child, without holding up the event loop."""
        return await asyncio.wrap_future(self._waiter.submit(talk, *arguments))

    def check(self) -> None:
        if self._child.poll() is not None:
            raise ChildError("its process ended")

    def kill(self) -> None:
        self._child.kill()

    def close(self) -> None:
        self.kill()
        self._child.wait()
        self._writer.shutdown()
        self._waiter.shutdown(wait=False)
        self._socket.close()

    async def aclose(self) -> None:
        self.kill()
        await asyncio.shield(self.in_thread(self.close))
