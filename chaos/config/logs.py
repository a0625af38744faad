"""Logs, on standard error: JSON lines for the service, plain lines for a person at a terminal.

Pass facts as `extra`, and never a message's text. Keys are masked here as well, whichever library logged them.
"""

import logging
import sqlite3
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime

import orjson

from chaos.domain.errors import ChaosError
from chaos.domain.text import well_formed

_QUOTABLE = (ChaosError, OSError, sqlite3.Error)
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Formatter(logging.Formatter):
    def __init__(self, mask: Callable[[str], str], structured: bool) -> None:
        super().__init__()
        self._mask = mask
        self._structured = structured

    def format(self, record: logging.LogRecord) -> str:
        facts = {name: value for name, value in vars(record).items() if name not in _STANDARD}
        if record.exc_info and (error := record.exc_info[1]):
            # Most exceptions quote the value that they choked on, which may be someone's message.
            facts["error"] = f"{type(error).__name__}: {error if isinstance(error, _QUOTABLE) else ''}".strip(": ")
            facts["trace"] = "".join(traceback.format_tb(error.__traceback__))
        facts = {name: v if isinstance(v, int | float) else self._clean(str(v)) for name, v in facts.items()}
        level, event = record.levelname.lower(), self._clean(record.getMessage())
        if not self._structured:
            return " ".join([f"{level}: {event}", *(f"{name}={value}" for name, value in facts.items())])
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        return orjson.dumps({"time": time, "level": level, "logger": record.name, "event": event, **facts}).decode()

    def _clean(self, text: str) -> str:
        return self._mask(well_formed(text))


class _CurrentStderr(logging.Handler):
    """A spinner swaps `sys.stderr` while it turns, so that lines are printed above it and not through it."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):  # A full disk must not fail the work that was being logged.
            print(self.format(record), file=sys.stderr, flush=True)


def start_logging(level: str, mask: Callable[[str], str], structured: bool = False) -> None:
    handler = _CurrentStderr()
    handler.setFormatter(_Formatter(mask, structured))
    # Libraries stay at `warning` whatever the setting: below it they log request bodies and addresses.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("chaos").setLevel(level.upper())
