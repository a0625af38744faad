"""Documents into trusted, shared memory. Each is one memory file, so a second import replaces it in one step."""

import hashlib
import pkgutil
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.domain.text import clip, well_formed
from chaos.knowledge.importers.files import Source, import_each
from chaos.knowledge.importers.markdown import Document
from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.memory.entries import MAX_FILE_BYTES, Entry, render
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import passages

# By name, so that a library is loaded only when a file needs it.
_READERS = {
    ".md": "markdown:read_markdown",
    ".markdown": "markdown:read_markdown",
    ".txt": "markdown:read_text",
    ".html": "pages:read_html",
    ".htm": "pages:read_html",
    ".pdf": "pdf:read_pdf",
    ".docx": "word:read_docx",
    ".csv": "delimited:read_delimited",
    ".tsv": "delimited:read_delimited",
    ".xlsx": "workbook:read_xlsx",
}
# Whoever keeps one of these in a folder expects it to be read, so it gets an error and is not just counted.
_SAVE_AS = {".doc": ".docx", ".wps": ".docx", ".xls": ".xlsx", ".et": ".xlsx"}


def import_documents(paths: Sequence[Path], memory: Memory) -> Iterator[Outcome]:
    # Importing a folder that holds Chaos's home must not make one chat's memory everyone's.
    private = [path.resolve() for path in memory.home.data]
    return import_each(paths, [*_READERS, *_SAVE_AS], lambda source: _import(source, memory, private), avoid=private)


def _import(source: Source, memory: Memory, private: Sequence[Path]) -> int:
    data = source.read()
    origin = source.path.resolve()
    if any(origin.is_relative_to(path) for path in private):
        raise ChaosError("The file is part of Chaos's own data. To share it, import a copy.")
    document = _read(data, source.path.suffix.lower())
    text = well_formed(document.markdown).strip("\n").rstrip()
    today = datetime.now().astimezone().date().isoformat()
    entry = Entry(well_formed(document.title), text, well_formed(source.name), today, "trusted")
    if len(render(entry).encode()) > MAX_FILE_BYTES:
        raise ChaosError(f"The file's text is larger than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")
    count = len(passages(text))
    if not count:
        raise ChaosError("The file holds no text.")
    memory.put(_entry_name(origin, memory.mask), entry)
    source.notes.extend(document.notes)
    return count


def _read(data: bytes, suffix: str) -> Document:
    if suffix in _SAVE_AS:
        raise ChaosError(f"The {suffix} format cannot be read. Open the file and save it as {_SAVE_AS[suffix]}.")
    if suffix not in _READERS:
        raise ChaosError(f"Only these kinds of file can be imported: {', '.join(_READERS)}. For issues, add --issues.")
    if not data:
        raise ChaosError("The file is empty.")
    reader: Callable[[bytes], Document] = pkgutil.resolve_name(f"{__package__}.{_READERS[suffix]}")
    try:
        return reader(data)
    except ChaosError:
        raise
    except Exception as error:
        # On a damaged file the parsers raise errors of every kind.
        cause = clip(str(error) or type(error).__name__, 120)
        raise ChaosError(f"The file is damaged, or is not a {suffix} file ({cause}). Save it again.") from error


def _entry_name(origin: Path, mask: Callable[[str], str]) -> str:
    """The same for one file however it was named on the command line, and different for a namesake elsewhere."""
    readable = "-".join(re.findall(r"\w+", mask(origin.stem)))[:40] or "document"
    return f"{readable}-{hashlib.sha256(bytes(origin)).hexdigest()[:12]}"
