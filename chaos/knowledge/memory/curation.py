"""What a maintainer does with memory, from the command line, a chat or the console. The methods block."""

import base64
import hashlib
import itertools
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from chaos.agent.builtin import title_of
from chaos.domain.errors import ChaosError
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS
from chaos.domain.text import clip, well_formed
from chaos.knowledge.memory.entries import GROUP, LEARNED, REMEMBERED, Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.sharing import for_everyone


class Item(NamedTuple):
    id: str
    entry: Entry
    """Of a shared, unverified entry, the text that approval would share: with its links and commands."""
    chat: str | None
    """The key of the one chat that it serves, or None when it serves all."""


@dataclass
class _Files:
    """The fullest file of an entry, and the copy of it that other chats read."""

    path: Path
    chat: str | None
    copy: Path | None = None


def id_of(path: str) -> str:
    """The id of a file, by its path under `memory/`. A learned entry keeps its id when approval moves it."""
    name = path.rpartition("/")[2]
    return _short(name if name.startswith(LEARNED) else path)


class Curation:
    def __init__(self, memory: Memory) -> None:
        self._memory = memory

    def entries(self) -> list[Item]:
        """Every readable entry, newest first."""
        items = (self._item(entry_id, files) for entry_id, files in self._catalogue().items())
        return sorted(filter(None, items), key=lambda item: item.entry.date, reverse=True)

    def get(self, entry_id: str) -> Item:
        entry_id, files = self._find(entry_id)
        if item := self._item(entry_id, files):
            return item
        raise self._broken(files)

    def approve(self, entry_id: str) -> Item:
        """Trust an entry. What a group taught is then shared; anything else stays where it is."""
        with self._memory.journal.locked():
            entry_id, files = self._find(entry_id)
            before = self._full(files)
            entry = replace(before, trust="trusted")
            if files.chat and entry.origin == GROUP and files.path.name.startswith(LEARNED):
                shared = files.copy or self._memory.path(files.path.stem)
                self._write({shared: for_everyone(entry), files.path: None})
            elif entry != before:
                self._write({files.path: entry})
            return self.get(entry_id)

    def forget(self, entry_id: str) -> None:
        with self._memory.journal.locked():
            _, files = self._find(entry_id)
            # The last consolidation may hold a duplicate of it, which must not come back.
            self._memory.journal.drop_undo()
            self._write(dict.fromkeys(filter(None, (files.copy, files.path))))

    def edit(self, entry_id: str, title: str, text: str) -> Item:
        """Replace an entry's words. Its trust and its scope stay."""
        with self._memory.journal.locked():
            entry_id, files = self._find(entry_id)
            entry = replace(self._full(files), title=_title(title), text=_checked(text))
            changes = {files.path: for_everyone(entry) if entry.origin and not files.chat else entry}
            self._write(changes | ({files.copy: for_everyone(entry)} if files.copy else {}))
            return self.get(entry_id)

    def remember(self, text: str, title: str = "", chat: str | None = None) -> str:
        """Keep a maintainer's words as a trusted entry, for the chat with this key or else for all."""
        text, today = self._memory.mask(_checked(text)), datetime.now().astimezone().date().isoformat()
        entry = Entry(_title(title) or title_of(text), text, "a maintainer", today, "trusted", REMEMBERED)
        entry = entry if chat else for_everyone(entry)
        with self._memory.journal.locked():
            # A name whose entry has since been edited is passed over.
            paths = (self._memory.path(f"remembered-{_short(f'{n} {entry.text}')}", chat) for n in itertools.count())
            path = next(p for p in paths if not p.exists() or ((e := self._memory.read(p)) and e.text == entry.text))
            if not path.exists():
                self._write({path: entry})
        return id_of(self._relative(path))

    def _catalogue(self) -> dict[str, _Files]:
        found: dict[str, _Files] = {}
        for chat in self._memory.scopes():
            for path in self._memory.files(chat):
                entry_id = id_of(self._relative(path))
                if (twin := found.get(entry_id)) and chat and not twin.chat and twin.path.name == path.name:
                    found[entry_id] = _Files(path, chat, twin.path)
                else:
                    found[_short(self._relative(path)) if twin else entry_id] = _Files(path, chat)
        return found

    def _find(self, typed: str) -> tuple[str, _Files]:
        """An id is only ever looked up among the files that exist, and never becomes part of a path."""
        entry_id = typed.strip().lower()
        if files := self._catalogue().get(entry_id):
            return entry_id, files
        raise ChaosError(f"There is no memory entry {clip(typed, 40)!r}. See `chaos memory list`.")

    def _item(self, entry_id: str, files: _Files) -> Item | None:
        entry = self._memory.read(files.path)
        if entry and files.copy:
            return Item(entry_id, replace(for_everyone(replace(entry, trust="trusted")), trust=entry.trust), None)
        return Item(entry_id, entry, files.chat) if entry else None

    def _full(self, files: _Files) -> Entry:
        if entry := self._memory.read(files.path):
            return entry
        raise self._broken(files)

    def _broken(self, files: _Files) -> ChaosError:
        return ChaosError(f"memory/{self._relative(files.path)} cannot be read. Repair it, or forget the entry.")

    def _write(self, changes: dict[Path, Entry | None] | dict[Path, Entry]) -> None:
        self._memory.journal.apply({path: self._memory.encoded(e) if e else None for path, e in changes.items()})

    def _relative(self, path: Path) -> str:
        return well_formed(path.relative_to(self._memory.home.memory).as_posix())


def _short(text: str) -> str:
    return base64.b32encode(hashlib.sha256(text.encode()).digest()[:5]).decode().lower()


def _title(title: str) -> str:
    return clip(" ".join(well_formed(title).split()), 200)


def _checked(text: str) -> str:
    if not text.strip():
        raise ChaosError("The entry is empty. Say what Chaos should remember.")
    if len(text) > MAX_MESSAGE_CHARACTERS:
        raise ChaosError(f"The entry is over {MAX_MESSAGE_CHARACTERS:,} characters. Import it as a file instead.")
    return well_formed(text).strip()
