"""Finding and reading memory's files. Links are never followed."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

from chaos.domain.errors import ChaosError, Refusal
from chaos.domain.text import decode, well_formed
from chaos.knowledge.memory import entries


def markdown_files(root: Path, folder: Path) -> list[str]:
    linked = folder.is_symlink() or (folder.parent != root and folder.parent.is_symlink())
    return [] if linked else sorted(_markdown_files(str(folder)))


def read_entry(path: Path) -> entries.Entry:
    data = read_regular_file(path)
    try:
        content = decode(data, "It")
    except ChaosError as error:
        raise Refusal(str(error), "file_encoding") from None
    return entries.parse(well_formed(content), well_formed(path.name))


def _markdown_files(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (f"{parent}/{name}" for name in files if name.lower().endswith(".md") and not name.startswith("."))


def read_regular_file(path: Path) -> bytes:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise Refusal("It is a link or a special file. Put a copy here instead.", "file_link")
    # An import of the largest size can grow by half when it is stored as UTF-8.
    if status.st_size > 2 * entries.MAX_FILE_BYTES:
        raise Refusal("It is too large. Split it.", "file_size")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read()
