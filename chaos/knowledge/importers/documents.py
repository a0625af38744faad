"""Documents into trusted, shared memory. Each is one memory file, so a second import replaces it in one step."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.domain.text import decode, well_formed
from chaos.knowledge.importers.files import Source, import_each
from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.memory.entries import Entry, split_front_matter, text_field
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import passages


@dataclass(frozen=True)
class Document:
    markdown: str
    title: str = ""


def _read_text(data: bytes) -> Document:
    return Document(decode(data, "The file"))


def _read_markdown(data: bytes) -> Document:
    content = decode(data, "The file")
    try:
        fields, text = split_front_matter(content)
    except ChaosError:
        # A document may open with a horizontal rule.
        return Document(content)
    return Document(text, text_field(fields, "title"))


READERS: dict[str, Callable[[bytes], Document]] = {
    ".md": _read_markdown,
    ".markdown": _read_markdown,
    ".txt": _read_text,
}


def import_documents(paths: Sequence[Path], memory: Memory) -> Iterator[Outcome]:
    # Importing a folder that holds Chaos's home must not make one chat's memory everyone's.
    private = [path.resolve() for path in memory.home.data]
    return import_each(paths, READERS, lambda source: _import(source, memory, private), avoid=private)


def _import(source: Source, memory: Memory, private: Sequence[Path]) -> int:
    data = source.read()
    origin = source.path.resolve()
    if any(origin.is_relative_to(path) for path in private):
        raise ChaosError("The file is part of Chaos's own data. To share it, import a copy.")
    reader = READERS.get(source.path.suffix.lower())
    if reader is None:
        raise ChaosError(f"Only these kinds of file can be imported: {', '.join(READERS)}. For issues, add --issues.")
    document = reader(data)
    text = well_formed(document.markdown).strip("\n").rstrip()
    count = len(passages(text))
    if not count:
        raise ChaosError("The file holds no text.")
    today = datetime.now().astimezone().date().isoformat()
    entry = Entry(well_formed(document.title), text, well_formed(source.name), today, "trusted")
    memory.put(_entry_name(origin, memory.mask), entry)
    return count


def _entry_name(origin: Path, mask: Callable[[str], str]) -> str:
    """The same for one file however it was named on the command line, and different for a namesake elsewhere."""
    readable = "-".join(re.findall(r"\w+", mask(origin.stem)))[:40] or "document"
    return f"{readable}-{hashlib.sha256(bytes(origin)).hexdigest()[:12]}"
