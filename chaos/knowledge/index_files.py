"""Saved indexes. Each can be rebuilt, so one that cannot be written or believed costs only time."""

import logging
import zlib
from pathlib import Path

from chaos.knowledge.atomic import write_atomically

log = logging.getLogger(__name__)

_CHECKSUM_BYTES = 4


def save_index(path: Path, data: bytes) -> None:
    try:
        write_atomically(path, _checksum(data) + data)
    except OSError as error:
        log.warning("The index %s was not saved (%s), so the next start will rebuild it.", path, error.strerror)


def load_index(path: Path) -> bytes:
    """What was saved, or nothing if the file is missing or damaged."""
    try:
        with path.open("rb", buffering=0) as file:
            checksum, data = file.read(_CHECKSUM_BYTES), file.readall()
    except OSError:
        return b""
    return data if _checksum(data) == checksum else b""


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES)
