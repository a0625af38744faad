"""A real `listen` process, and a client of its bridge that behaves as the plugin does."""

import http.client
import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
import uuid
from contextlib import closing, suppress
from pathlib import Path

from tests.support.installation import COVERAGE

_given_ports = set()


def free_port():
    """It is left in TIME_WAIT, so for a minute the kernel offers it to no other process, while a server can bind it."""
    while True:
        with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
            port = listener.getsockname()[1]
            listener.accept()[0].close()
        if port not in _given_ports:
            _given_ports.add(port)
            return port


def eventually(condition, seconds=60):
    """The condition's first true value. The limit only ends a test that would otherwise hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


class Service:
    token = "bridge-token-canary"
    console_token = "console-token-canary"
    program = None
    """A script to run in place of `bot.py`."""

    def __init__(self, chaos, **settings):
        self.chaos = chaos
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.settings = {"PLATFORMS": "qq", "QQ_BRIDGE_PORT": str(self.port), "QQ_BRIDGE_TOKEN": self.token, **settings}
        self.settings = {"CONSOLE_PORT": str(free_port()), "CONSOLE_TOKEN": self.console_token, **self.settings}
        self.console_url = f"http://127.0.0.1:{self.settings['CONSOLE_PORT']}"
        self.items = []
        self._log = chaos.repo.parent / f"listen-{self.port}.log"
        self._log.touch()

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, failure, *_):
        if COVERAGE in os.environ:  # A process that is killed cannot save what it measured.
            with suppress(subprocess.TimeoutExpired):
                self.stop()
        self.kill()
        if failure:
            print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    def spawn(self):
        with self._log.open("a") as log, Path(os.devnull).open("r+") as nothing:
            if self.program:
                command, environment = [sys.executable, self.program, "listen"], self.chaos.environment(**self.settings)
                self.process = subprocess.Popen(command, env=environment, stderr=log)
            else:
                self.process = self.chaos.start(["listen"], nothing, nothing, log, **self.settings)

    def start(self):
        starts = self.log.count('"event":"ready"')
        self.spawn()
        eventually(lambda: self.log.count('"event":"ready"') > starts or not self.is_running)
        assert self.is_running, self.log

    @property
    def is_running(self):
        return self.process.poll() is None

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        return self.process.wait(30)

    def restart(self):
        self.kill()
        self.start()

    def rows(self, sql, *values):
        with closing(sqlite3.connect(self.chaos.home.database, timeout=10)) as connection, connection:
            return connection.execute(sql, values).fetchall()

    def wait_until_idle(self):
        """Until no message waits. In a shared `listen`, one left by an earlier test would take this test's replies."""
        eventually(lambda: not self.rows("SELECT 1 FROM messages WHERE state GLOB '*waiting'"))

    def call(self, method, path, body=None, **headers):
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, path, data, {"Authorization": f"Bearer {self.token}", **headers})
            response = connection.getresponse()
            return response.status, json.loads(response.read())

    def post(self, text, **fields):
        message = {"message_id": uuid.uuid4().hex, "chat_id": "100", "sender_id": "1", "sender_name": "reporter"}
        return self.call("POST", "/v1/messages", {**message, "timestamp": time.time(), "text": text, **fields})

    def collect(self, wait=0.2):
        """Fetch and acknowledge what is in the outbox. `items` keeps all that was ever collected."""
        for item in self.call("GET", f"/v1/outbox?wait={wait}")[1]["items"]:
            self.items.append(item)
            self.call("POST", f"/v1/outbox/{item['id']}/ack", {"status": "sent"})
        return self.items

    def answers(self, count):
        eventually(lambda: sum(item["kind"] == "answer" for item in self.collect()) >= count)
        return [item for item in self.items if item["kind"] == "answer"]

    def say(self, text, message_id="", **fields):
        """Send a message and return its answer's text."""
        message_id = message_id or uuid.uuid4().hex
        assert self.post(text, message_id=message_id, **fields) == (202, {"status": "queued"})
        return eventually(lambda: [item for item in self.collect() if item["reply_to"] == message_id])[0]["text"]

    def offer(self, text, **fields):
        """Send a report and return the text of the draft that it brings."""
        before = len(self.items)
        self.say(text, **fields)
        return eventually(lambda: [item for item in self.collect()[before:] if self.is_preview(item)])[-1]["text"]

    def is_preview(self, item):
        """A draft may also come as the answer itself, which only the store can tell from any other answer."""
        holds_draft = "SELECT 1 FROM outbox WHERE id = ? AND revision > 0"
        return item["kind"] == "request" or bool(self.rows(holds_draft, item["id"]))

    def hears(self, part):
        """Wait for an item that holds `part`, and return its text."""
        return eventually(lambda: [item for item in self.collect() if part in item["text"]], 30)[-1]["text"]
