"""Read a message's pictures in a process that lives for that message alone, so that no memory is held in between."""

import asyncio
import json
import logging
from collections.abc import Callable, Sequence
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from importlib.util import find_spec

from chaos.services.child_process import ChildError, ChildProcess
from chaos.services.recognition.child import FAILED, NEXT, PAINT

log = logging.getLogger(__name__)

WAITING_SECONDS = 30.0
READING_SECONDS = 30.0
"""For all of a message's pictures, with the loading of the models."""

_CHILD = "chaos.services.recognition.child"

ToPaint = Callable[[str], list[int]]
"""Gives the numbers of a text's lines that hold a key. It runs here, since the child must not know Chaos's own keys."""


@dataclass
class Recognised:
    """What has been read of one picture. It is not masked yet."""

    lines: list[str] = field(default_factory=list)
    is_whole: bool = False
    """Otherwise the picture's top is missing, or all of it."""
    painted: str = ""
    """The picture without its keys, as a `data:` URL. Only one that was wholly read has it."""


def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def check() -> None:
    """Load the models, or raise `ChildError` with the cause."""
    with closing(ChildProcess(_CHILD)) as process:
        process.wait_until_loaded(READING_SECONDS)


class Recogniser:
    """Reads one message's pictures at a time. Whatever goes wrong, it returns what it has read."""

    def __init__(self) -> None:
        self._turn = asyncio.Lock()

    async def read(self, pictures: Sequence[bytes], to_paint: ToPaint) -> list[Recognised]:
        results = [Recognised() for _ in pictures]
        try:
            async with asyncio.timeout(WAITING_SECONDS) as limit, self._turn:
                limit.reschedule(None)
                async with aclosing(ChildProcess(_CHILD)) as process, asyncio.timeout(READING_SECONDS):
                    await process.in_thread(_talk, process, pictures, to_paint, results)
        except (ChildError, OSError) as error:
            reason = "no time is left" if isinstance(error, TimeoutError) else str(error)
            log.warning("a message's pictures were not all read", extra={"reason": reason})
        return results


def _talk(process: ChildProcess, pictures: Sequence[bytes], to_paint: ToPaint, results: Sequence[Recognised]) -> None:
    """It sets no time limit, since the caller kills the process when the time is up."""
    process.wait_until_loaded(None)
    for picture, result in zip(pictures, results, strict=True):
        said = process.ask(picture, None)
        while said and not said.startswith(FAILED):
            result.lines.insert(0, said.decode())
            said = process.ask(NEXT, None)
        result.is_whole = not said
        if result.is_whole:
            said = process.ask(PAINT + json.dumps(to_paint("\n".join(result.lines))).encode(), None)
        if said.startswith(FAILED):
            log.info("a picture could not be read", extra={"reason": said[1:].decode()})
        else:
            result.painted = said.decode()
