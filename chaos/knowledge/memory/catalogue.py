"""The entries that memory's files make up, and whom each serves. The methods block."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from chaos.domain.errors import Refusal
from chaos.domain.text import clip, well_formed
from chaos.knowledge.memory.entries import GROUP, LEARNED, PRIVATE, Entry
from chaos.knowledge.memory.files import read_entry
from chaos.knowledge.memory.ids import digest, id_of
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.sharing import for_everyone
from chaos.knowledge.search.terms import normalised


class Item(NamedTuple):
    id: str
    entry: Entry
    """Of a shared, unverified entry, the text that approval would share: with its links and commands."""
    chat: str | None
    """The key of the one chat that it serves, or None when it serves all."""


class Broken(NamedTuple):
    path: str
    """Under `memory/`."""
    cause: Refusal


@dataclass(frozen=True)
class Files:
    """The fullest file of an entry, and the copy of it that other chats read."""

    id: str
    path: Path
    chat: str | None
    copy: Path | None = None

    @property
    def paths(self) -> list[Path]:
        return [self.copy, self.path] if self.copy else [self.path]


def is_learned(entry: Entry) -> bool:
    return entry.origin in (GROUP, PRIVATE)


def as_approved(entry: Entry) -> Entry:
    """The words that approval would share."""
    return replace(for_everyone(replace(entry, trust="trusted")), trust=entry.trust)


class Catalogue:
    """The files as they are when it is first asked."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    @cached_property
    def _by_id(self) -> dict[str, Files]:
        found: dict[str, Files] = {}
        for chat in self._memory.scopes():
            for path in self._memory.files(chat):
                entry_id = id_of(self.relative(path))
                if (twin := found.get(entry_id)) and chat and not twin.chat and twin.path.name == path.name:
                    found[entry_id] = Files(entry_id, path, chat, twin.path)
                else:
                    entry_id = digest(self.relative(path)) if twin else entry_id
                    found[entry_id] = Files(entry_id, path, chat)
        return found

    @cached_property
    def by_path(self) -> dict[str, Files]:
        return {self.relative(path): files for files in self._by_id.values() for path in files.paths}

    def items(self) -> list[Item]:
        """Every readable entry, newest first."""
        items = filter(None, map(self.readable, self._by_id.values()))
        return sorted(items, key=lambda item: item.entry.date, reverse=True)

    def broken(self) -> list[Broken]:
        paths = (path for files in self._by_id.values() for path in files.paths if not self._memory.read(path))
        return [Broken(self.relative(path), cause) for path in paths if (cause := _fault(path))]

    def find(self, typed: str) -> Files:
        """An id is only ever looked up among the files that exist, and never becomes part of a path."""
        if files := self._by_id.get(typed.strip().lower()):
            return files
        raise Refusal(f"There is no memory entry {clip(typed, 40)!r}. See `chaos memory list`.", "no_entry")

    def readable(self, files: Files) -> Item | None:
        entry = self._memory.read(files.path)
        return self._item(files, entry) if entry else None

    def item(self, files: Files) -> Item:
        return self._item(files, self.full(files))

    def full(self, files: Files) -> Entry:
        if entry := self._memory.read(files.path):
            return entry
        path = f"memory/{self.relative(files.path)}"
        raise Refusal(f"{path} cannot be read. Repair it, or forget the entry.", "entry_broken", path=path)

    def twins(self, files: Files) -> list[Item]:
        """The same advice, as other conversations taught it. What is trusted is no twin of what is not."""
        entry = self._memory.read(files.path)
        if not (entry and entry.origin):
            return []
        advice = _advice(entry)
        others = (each for each in self._by_id.values() if each != files and each.path.name.startswith(LEARNED))
        return [
            self._item(other, twin)
            for other in others
            if (twin := self._memory.read(other.path))
            and is_learned(twin)
            and (entry.trust == "trusted" or twin.trust != "trusted")
            and _advice(twin) == advice
        ]

    def relative(self, path: Path) -> str:
        return well_formed(path.relative_to(self._memory.home.memory).as_posix())

    def _item(self, files: Files, entry: Entry) -> Item:
        return Item(files.id, as_approved(entry), None) if files.copy else Item(files.id, entry, files.chat)


def _advice(entry: Entry) -> list[str]:
    """Its words, but for people, case, spacing and the marks that end them."""
    shared = as_approved(entry)
    return ["".join(normalised(words).casefold().split()).rstrip(".!?。") for words in (shared.title, shared.text)]


def _fault(path: Path) -> Refusal | None:
    try:
        read_entry(path)
    except Refusal as refusal:
        return refusal
    except FileNotFoundError:
        return None
    except OSError as error:
        return Refusal(f"It cannot be opened: {error.strerror}.", "file_closed")
    return None
