"""The process that reads pictures.

A request is a picture's bytes, or `NEXT`. Each is answered with the next line of that picture, or with nothing after
the last line. Then `PAINT` and the numbers of some lines is answered with the picture, those lines painted over.
Any request may be answered with `FAILED` and the reason.
"""

import json
from collections.abc import Callable, Iterator

from chaos.services.parent_process import serve

NEXT = b"next"
PAINT = b"paint"
FAILED = b"\0"


def load() -> Callable[[bytes], bytes]:
    from chaos.services.recognition.engine import Engine

    engine = Engine()
    lines: Iterator[str] = iter(())

    def answer(request: bytes) -> bytes:
        nonlocal lines
        try:
            if request.startswith(PAINT):
                return engine.painted(json.loads(request.removeprefix(PAINT))).encode()
            if request != NEXT:
                lines = engine.lines(request)
            return next(lines, "").encode(errors="replace")
        except Exception as error:  # Decoders raise all kinds, and the message's other pictures may be sound.
            return FAILED + f"{type(error).__name__}: {error}"[:200].encode(errors="replace")

    return answer


if __name__ == "__main__":
    serve(load)
