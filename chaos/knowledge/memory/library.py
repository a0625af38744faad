"""Memory as one chat may see it: the shared entries and its own."""

import logging
import re
import stat
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from chaos.config.home import Home, private_folder
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import MAX_SOURCES, STRONG, MemoryHit
from chaos.domain.redaction.masking import Masker
from chaos.domain.text import well_formed
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.memory.entries import LEARNED, Entry, render
from chaos.knowledge.memory.files import markdown_files, read_entry
from chaos.knowledge.memory.folder_index import FolderIndex
from chaos.knowledge.memory.journal import Journal
from chaos.knowledge.memory.manual import Manual
from chaos.knowledge.memory.questions import QuestionFiles
from chaos.knowledge.published import mask_for
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.query import Query

log = logging.getLogger(__name__)

MOST_HITS = 1000
"""Of a maintainer's search, for each folder and level of trust."""
RECALL = "recall-"
"""Starts the name of the task that takes unapproved entries out of shared memory."""
_CANDIDATES = 20
_OPEN_CHATS = 256
_PLAIN = re.compile(r"\w[\w.-]*")


class Memory:
    def __init__(self, home: Home, mask: Masker, search: Search | None = None) -> None:
        search = self._search_engine = search or Search(home)
        self.home = home
        self.mask = mask
        self.journal = Journal(home)
        self.questions = QuestionFiles(home.memory)
        self._shared = FolderIndex(home.memory, self._folder(None), mask, search, home.indexes / "memory.index")
        self._index_of = lru_cache(_OPEN_CHATS)(lambda chat: FolderIndex(home.memory, self._folder(chat), mask, search))

    def search(self, query: Query | str, chat: str, limit: int = MAX_SOURCES) -> list[MemoryHit]:
        self.journal.recover()
        asked = self._search_engine.query(query) if isinstance(query, str) else query
        own = self._index_of(chat).search(asked, limit + _CANDIDATES)
        hits = _best_first(own, self._shared.search(asked, limit + _CANDIDATES))
        distinct: dict[tuple[str, str], MemoryHit] = {}
        for hit in hits:
            distinct.setdefault((hit.title, hit.text), hit)
        return list(distinct.values())[:limit]

    def search_everywhere(self, query: str) -> list[MemoryHit]:
        """For maintainers only: it looks into every chat's folder, and hides no duplicate or translation."""
        self.journal.recover()
        asked, indexes = self._search_engine.query(query), map(self._index_of, filter(None, self.scopes()))
        own = [hit for index in indexes for hit in index.search(asked, MOST_HITS, with_translations=True)]
        return _best_first(own, self._shared.search(asked, MOST_HITS, with_translations=True))

    def similarity(self, query: Query) -> float:
        return self._shared.similarity(query)

    def published(self) -> list[str]:
        """What is public of the shared documents, as the last search found them."""
        return self._shared.published()

    @property
    def manual(self) -> Manual:
        """The shared documents, as the last search found them."""
        return self._shared.manual

    def reindex(self, chat: str | None) -> None:
        """After a removal: the folder's saved words and vectors must not outlive their text."""
        (self._shared if chat is None else self._index_of(chat)).refresh()

    def folders(self, chat: str) -> tuple[Path, Path]:
        """The shared folder and the chat's own, ready to be mounted."""
        return self._prepare(None), self._prepare(chat)

    def put(self, name: str, entry: Entry, chat: str | None = None) -> Path:
        """Write an entry, masked, as `<name>.md` in a chat's folder or else the shared one, replacing any such file."""
        path = self.path(name, chat)
        with self.journal.locked():
            if chat is None and entry.is_unapproved:
                self.journal.forget_done(f"{RECALL}*")  # The next start may have a stricter setting.
            write_atomically(path, self.encoded(entry))
        self.expire(chat)
        return path

    def expire(self, chat: str | None) -> None:
        (self._shared if chat is None else self._index_of(chat)).expire()

    def path(self, name: str, chat: str | None = None) -> Path:
        return self._prepare(chat) / f"{_plain(name)}.md"

    def encoded(self, entry: Entry) -> bytes:
        return render(self._masked(entry)).encode()

    def scopes(self) -> list[str | None]:
        """None for shared memory, then each chat that has a folder."""
        chats = (self.home.memory / "chats").glob("*/")
        return [None, *sorted(folder.name for folder in chats if _PLAIN.fullmatch(folder.name))]

    def files(self, chat: str | None) -> list[Path]:
        self.journal.recover()
        return [Path(file) for file in markdown_files(self.home.memory, self._folder(chat))]

    def read(self, path: Path) -> Entry | None:
        """A file's entry, masked. A broken file is logged."""
        try:
            entry = read_entry(path)
        except (ChaosError, OSError) as error:
            log.warning("The memory file %s is skipped. %s", path.relative_to(self.home.memory), error)
            return None
        return self._masked(entry)

    def _masked(self, entry: Entry) -> Entry:
        mask = mask_for(entry, self.mask)
        title, text, source = (mask(well_formed(part)) for part in (entry.title, entry.text, entry.source))
        return replace(entry, title=title, text=text, source=source)

    def _folder(self, chat: str | None) -> Path:
        return self.home.memory / "shared" if chat is None else self.home.memory / "chats" / _plain(chat)

    def _prepare(self, chat: str | None) -> Path:
        folder = self.home.memory
        for part in self._folder(chat).relative_to(folder).parts:
            folder /= part
            with suppress(OSError):
                if folder.lstat().st_mode == stat.S_IFDIR | 0o700:
                    continue
            if folder.is_symlink() or folder.is_file():
                raise ChaosError(f"{folder} must be a real folder, not a link or a file. Move it away.")
            private_folder(folder).chmod(0o700)
        return folder


def _plain(name: str) -> str:
    if not _PLAIN.fullmatch(name):
        raise ChaosError(f"{name!r} cannot name a file or folder in memory.")
    return name


def _best_first(own: list[MemoryHit], shared: list[MemoryHit]) -> list[MemoryHit]:
    """A chat's full text stands in for its shared copy."""
    copies = {f"shared/{name}" for hit in own if (name := Path(hit.path).name).startswith(LEARNED)}
    hits = own + [hit for hit in shared if hit.trust == "trusted" or hit.path not in copies]
    return sorted(hits, key=_rank, reverse=True)


def _rank(hit: MemoryHit) -> tuple[bool, bool, float]:
    """An unverified entry comes first only when it is a strong hit and no trusted one is."""
    return hit.strength >= STRONG, hit.trust == "trusted" and hit.strength > 0, hit.strength
