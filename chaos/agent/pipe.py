"""The worker's end of the pipe. Each frame is one line of JSON, and the two sides take turns.

The worker sends `ready` once. For each job it then sends any number of `call` frames, each answered by a bare
JSON value, and last a `result` or an `error`.
"""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any


def encode(value: Any) -> bytes:
    # A file name or a model's output may hold a lone surrogate, which is not worth failing a job for.
    return json.dumps(value, ensure_ascii=False, allow_nan=False).encode(errors="replace") + b"\n"


class Host:
    """The agent's only way to anything outside the sandbox."""

    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self._incoming = incoming
        self._outgoing = outgoing

    def call(self, name: str, /, **arguments: Any) -> Any:
        self.send({"type": "call", "name": name, "arguments": arguments})
        return self.receive()

    def send(self, frame: dict[str, Any]) -> None:
        self._outgoing.write(encode(frame))
        self._outgoing.flush()

    def receive(self) -> Any:
        line = self._incoming.readline()
        if not line.endswith(b"\n"):
            raise SystemExit  # The host has gone, and no handler in a job should keep the worker alive.
        return json.loads(line)
