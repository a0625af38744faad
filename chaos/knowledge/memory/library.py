"""Memory as one chat may see it: the shared entries and its own."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from chaos.config.home import Home, private_folder
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import STRONG, MemoryHit
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.memory.entries import Entry, render
from chaos.knowledge.memory.shelf import Shelf
from chaos.knowledge.ranking.search import Query

# An unverified entry comes before a trusted one only when it fits clearly better.
_UNVERIFIED_DISCOUNT = 0.75
_CANDIDATES = 20
_OPEN_CHATS = 256


class Memory:
    def __init__(self, home: Home, mask: Callable[[str], str]) -> None:
        self.home = home
        self.mask = mask
        self._shared = Shelf(home.memory, self._folder(None), mask, home.indexes / "memory.index")
        self._shelf_of = lru_cache(_OPEN_CHATS)(lambda chat: Shelf(home.memory, self._folder(chat), mask))

    def search(self, query: str, chat: str, limit: int = 5) -> list[MemoryHit]:
        asked = Query(query)
        hits = [
            hit for shelf in (self._shelf_of(chat), self._shared) for hit in shelf.search(asked, limit + _CANDIDATES)
        ]
        distinct: dict[tuple[str, str], MemoryHit] = {}
        for hit in sorted(hits, key=_standing, reverse=True):
            distinct.setdefault((hit.title, hit.text), hit)
        return list(distinct.values())[:limit]

    def folders(self, chat: str) -> tuple[Path, Path]:
        """The shared folder and the chat's own, ready to be mounted."""
        return self._prepare(None), self._prepare(chat)

    def put(self, name: str, entry: Entry, chat: str | None = None) -> Path:
        """Write an entry, masked, as `<name>.md` in a chat's folder or else the shared one, replacing any such file."""
        path = self._prepare(chat) / f"{_plain(name)}.md"
        masked = replace(
            entry, title=self.mask(entry.title), text=self.mask(entry.text), source=self.mask(entry.source)
        )
        with FileLock(private_folder(self.home.state) / "memory.lock", mode=0o600):
            write_atomically(path, render(masked).encode())
        (self._shared if chat is None else self._shelf_of(chat)).expire()
        return path

    def _folder(self, chat: str | None) -> Path:
        return self.home.memory / "shared" if chat is None else self.home.memory / "chats" / _plain(chat)

    def _prepare(self, chat: str | None) -> Path:
        folder = self.home.memory
        for part in self._folder(chat).relative_to(folder).parts:
            folder /= part
            if folder.is_symlink() or folder.is_file():
                raise ChaosError(f"{folder} must be a real folder, not a link or a file. Move it away.")
            private_folder(folder).chmod(0o700)
        return folder


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise ChaosError(f"{name!r} cannot name a file or folder in memory.")
    return name


def _standing(hit: MemoryHit) -> tuple[bool, float]:
    return hit.strength >= STRONG, hit.strength * (1.0 if hit.trust == "trusted" else _UNVERIFIED_DISCOUNT)
