"""The process that runs the local model. It answers texts, in UTF-8, with their vectors of float32."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chaos.services.parent_process import serve

SEPARATOR = b"\xff"
"""Between a request's texts. UTF-8 never holds it."""


def load(folder: str, threads: str) -> Callable[[bytes], bytes]:
    from chaos.services.embedding.encoder import Encoder

    encoder = Encoder(Path(folder), int(threads))
    return lambda texts: encoder.encode([text.decode() for text in texts.split(SEPARATOR)]).tobytes()


if __name__ == "__main__":
    serve(partial(load, *sys.argv[1:]))
