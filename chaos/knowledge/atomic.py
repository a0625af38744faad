"""Replacing a private file in one step."""

import os
import tempfile
from pathlib import Path

from chaos.config.home import private_folder


def write_atomically(path: Path, data: bytes) -> None:
    """A reader, or a restart, finds the old file or the new one. A link at `path` is replaced, not followed."""
    descriptor, name = tempfile.mkstemp(dir=private_folder(path.parent), prefix=".", suffix=".tmp")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(descriptor)
        Path(name).replace(path)
    finally:
        Path(name).unlink(missing_ok=True)
