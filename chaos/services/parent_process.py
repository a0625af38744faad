"""A child's end of the protocol in `child_process`. It imports little, so that a child starts quickly."""

import os
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from queue import SimpleQueue

READY = b"ready"


class ParentProcess:
    """Once this exists, the process exits when its parent does."""

    def __init__(self) -> None:
        self._socket = Connection(0)
        self._received: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: bytes) -> None:
        try:
            self._socket.send_bytes(message)
        except ConnectionError:
            os._exit(0)

    def receive(self) -> bytes:
        return self._received.get()

    def _listen(self) -> None:
        """The socket closes however the parent ends. This thread sees that also while the child is at work."""
        try:
            while True:
                self._received.put(self._socket.recv_bytes())
        finally:
            os._exit(0)


def serve(load: Callable[[], Callable[[bytes], bytes]]) -> None:
    """Say `READY`, or why `load` failed. Then answer each request with the function that `load` returned."""
    parent = ParentProcess()
    try:
        answer = load()
    except Exception as error:  # Standard error goes nowhere, so this is the only trace.
        parent.send(f"{type(error).__name__}: {error}"[:400].encode(errors="replace"))
        return
    parent.send(READY)
    while True:
        parent.send(answer(parent.receive()))
