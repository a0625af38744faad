"""The host's end of the pipe to one worker. Nothing that comes from the worker is trusted."""

import asyncio
import logging
import os
import signal
import subprocess
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import orjson

from chaos.agent.pipe import encode
from chaos.domain.errors import ChaosError

log = logging.getLogger(__name__)

MAX_FRAME_BYTES = 8 * 2**20
MAX_CALLS = 1000
END_SECONDS = 5
_CHUNK_BYTES = 2**16
_FIELDS: dict[str, dict[str, type]] = {
    "ready": {},
    "call": {"name": str, "arguments": dict},
    "result": {"value": dict},
    "error": {"message": str, "trace": str},
}

Handler = Callable[[str, dict[str, Any]], Awaitable[Any]]


class SandboxError(ChaosError):
    """The worker died, failed or broke the protocol."""


def kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:  # Once it is reaped, its number may be someone else's.
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a zombie.
            os.killpg(process.pid, signal.SIGKILL)


class Worker:
    """One worker process. After any exception from `run`, it must be stopped."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout and process.stderr
        self._process = process
        self._stdin, self._stdout, self._stderr = process.stdin, process.stdout, process.stderr
        for stream in (self._stdin, self._stdout, self._stderr):
            os.set_blocking(stream.fileno(), False)
        self._ending: asyncio.Task[str] | None = None
        self._running = False
        self._calls = 0
        self.runs = 0
        self.died_unheard = False
        """It died before a word about its job, which can therefore be given to another."""

    async def run(self, job: dict[str, Any], handle: Handler) -> dict[str, Any]:
        self._running, self._calls = True, 0
        try:
            # Until it is ready, a worker might outlive the host, so it gets nothing that would keep it busy.
            if not self.runs:
                await self._receive("ready")
            self.runs += 1
            await self._send(job)
            return await self._converse(handle)
        finally:
            self._running = False
            self._close_if_stopped()

    def stop(self) -> asyncio.Task[str]:
        """Kill the worker now. The task ends when its processes have, with what they wrote to standard error."""
        if self._ending is None:
            kill(self._process)
            self._ending = asyncio.create_task(self._await_end())
            self._close_if_stopped()
        return self._ending

    async def _converse(self, handle: Handler) -> dict[str, Any]:
        while (frame := await self._receive("call", "result", "error"))["type"] == "call":
            self._calls += 1
            if self._calls > MAX_CALLS:
                raise SandboxError(f"The agent made more than {MAX_CALLS} calls in one job.")
            await self._send(await handle(frame["name"], frame["arguments"]))
        if frame["type"] == "error":
            log.debug("The agent's traceback:\n%s", frame["trace"][-8000:])
            raise SandboxError(f"The agent failed: {_printable(frame['message'])}")
        return dict(frame["value"])

    async def _send(self, value: Any) -> None:
        rest = memoryview(encode(value))
        while rest:
            if self._ending:
                raise await self._death()
            try:
                rest = rest[os.write(self._stdin.fileno(), rest) :]
            except BlockingIOError:
                await _until_ready(self._stdin.fileno(), writing=True)
            except BrokenPipeError:
                raise await self._death() from None

    async def _receive(self, *kinds: str) -> dict[str, Any]:
        line = bytearray()
        while True:
            chunk = await _read(self._stdout.fileno())
            if not chunk:
                raise await self._death()
            line += chunk
            if len(line) > MAX_FRAME_BYTES:
                raise SandboxError(f"The agent sent a frame of more than {MAX_FRAME_BYTES // 2**20} MB.")
            if b"\n" in chunk:  # A frame sent out of turn spoils this one's JSON, and so is refused too.
                return _parse(line, kinds)

    async def _death(self) -> SandboxError:
        ending = self.stop()
        self._stdin.close()
        said = _printable(await asyncio.shield(ending))
        self.died_unheard = not self._calls
        return SandboxError(f"The agent's process ended with status {self._process.returncode}. {said}".strip())

    def _close_if_stopped(self) -> None:
        # A running job may be waiting on these descriptors, and closes them itself when the kill wakes it.
        if self._ending and not self._running:
            self._stdin.close()
            self._stdout.close()

    async def _await_end(self) -> str:
        """Standard error closes only when Bubblewrap, its init process and the worker have all gone."""
        said = b""
        try:
            async with asyncio.timeout(END_SECONDS):
                while chunk := await _read(self._stderr.fileno()):
                    said = (said + chunk)[-500:]
                while self._process.poll() is None:
                    await asyncio.sleep(0.001)
        except TimeoutError:
            log.warning("Process %d was killed but has not ended yet.", self._process.pid)
        finally:
            self._stderr.close()
        return said.decode(errors="replace")


def _parse(line: bytearray, kinds: tuple[str, ...]) -> dict[str, Any]:
    try:
        frame = orjson.loads(line)
    except orjson.JSONDecodeError:
        raise SandboxError("The agent sent a malformed frame: it is not JSON.") from None
    if not isinstance(frame, dict) or frame.get("type") not in kinds:
        raise SandboxError(f"The agent sent a malformed frame: expected {' or '.join(kinds)}.")
    if {name: type(value) for name, value in frame.items()} != {"type": str, **_FIELDS[frame["type"]]}:
        raise SandboxError(f"The agent sent a malformed frame: wrong fields for {frame['type']}.")
    return frame


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text[:500]).strip()


async def _read(descriptor: int) -> bytes:
    # Waiting first, even when data is there, keeps a worker that never pauses from starving the event loop.
    await _until_ready(descriptor, writing=False)
    return os.read(descriptor, _CHUNK_BYTES)


async def _until_ready(descriptor: int, writing: bool) -> None:
    loop = asyncio.get_running_loop()
    ready = asyncio.Event()
    (loop.add_writer if writing else loop.add_reader)(descriptor, ready.set)
    try:
        await ready.wait()
    finally:
        (loop.remove_writer if writing else loop.remove_reader)(descriptor)


async def refuse_calls(request: str, arguments: dict[str, Any]) -> None:
    """The handler for a job that works by rules alone."""
    raise SandboxError("The built-in reasoner may not call the host.")
