"""Real `bot.py` processes that start quickly, since each is forked from one that has already done the imports.

Imports are a second of each start, and several under coverage. All else is as in a new interpreter: the environment,
the standard streams, signals, and the way out through `atexit`.
"""

import atexit
import gc
import importlib
import json
import math
import os
import runpy
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
IMPORTED = (
    "chaos.cli",
    "chaos.app.listening",
    "chaos.platforms.bridge.adapter",
    "github",
    "openai.resources.chat",
    "mcp",
)


class Forked:
    """`bot.py ARGUMENTS` on three open files, with the methods of a `Popen` that tests use."""

    def __init__(self, arguments, environment, streams, inherited):
        """`inherited` is the part of the environment that every process has, and that imports may read."""
        self.args, self.returncode = [str(ROOT / "bot.py"), *map(str, arguments)], None
        self._reading = threading.Lock()
        reader, writer = os.pipe()
        self._news = os.fdopen(reader, "rb", buffering=0)
        order = json.dumps([self.args, {name: str(value) for name, value in environment.items()}, str(Path.cwd())])
        socket.send_fds(_server(**inherited), [order.encode()], [writer, *(stream.fileno() for stream in streams)])
        os.close(writer)
        self.pid = int(self._news.readline())
        os.set_blocking(reader, False)

    def poll(self):
        with self._reading:  # A stand-in's thread may kill the process while the test watches it.
            if self.returncode is None and (line := self._news.read(16)):
                self.returncode = int(line)
                self._news.close()
        return self.returncode

    def wait(self, timeout=math.inf):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(self.args, timeout)
            time.sleep(0.005)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


@cache
def _server(**environment):
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        process = subprocess.Popen([sys.executable, "-m", __name__], cwd=ROOT, env=environment, stdin=theirs)
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _next_order():
    """Serve until the tests end. It returns only in a new process, which is to carry out the order."""
    with socket.socket(fileno=os.dup(0)) as tests:
        while True:
            order, descriptors, *_ = socket.recv_fds(tests, 2**20, 4)
            if not order:
                sys.exit()
            if not os.fork():
                _fork_and_report(descriptors[0])
                for number, descriptor in enumerate(descriptors[1:]):
                    os.dup2(descriptor, number)
                    os.close(descriptor)
                return json.loads(order)
            for descriptor in descriptors:
                os.close(descriptor)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass


def _fork_and_report(news):
    """Only a parent learns how a process ended, so each has one that passes its id and its status on."""
    if pid := os.fork():
        try:
            os.write(news, b"%d\n" % pid)
            os.write(news, b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
        finally:
            os._exit(0)
    os.close(news)


if __name__ == "__main__":
    for name in IMPORTED:
        importlib.import_module(name)
    gc.freeze()  # Else each process would walk, and so copy, all that was imported.
    sys.argv, given, folder = _next_order()
    os.environ.clear()
    os.environ.update(given)
    os.chdir(folder)
    runpy.run_path(sys.argv[0], run_name="__main__")
