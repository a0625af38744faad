"""One folder of memory, kept searchable while people and other processes change it."""

import logging
import os
import stat
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import MemoryHit
from chaos.domain.text import decode, well_formed
from chaos.knowledge.memory import entries
from chaos.knowledge.memory.passages import passages
from chaos.knowledge.ranking.index import TermIndex
from chaos.knowledge.ranking.search import Query, rank

log = logging.getLogger(__name__)

# A file edited in place leaves its folder's time unchanged, and looking at every file costs more than a search.
RESCAN_SECONDS = 1.0
_MOST_RANKED = 500

Stamp = tuple[int, int, int]


class Shelf:
    def __init__(self, root: Path, folder: Path, mask: Callable[[str], str], index_file: Path | None = None) -> None:
        self._root = root
        self._folder = folder
        self._mask = mask
        self._index_file = index_file
        self._lock = threading.Lock()
        self._files: dict[str, tuple[Stamp, list[MemoryHit]]] = {}
        self._passages: dict[str, MemoryHit] = {}
        self._index: TermIndex | None = None
        self._folder_stamp: Stamp | None = None
        self._rescan_at = 0.0

    def search(self, query: Query, limit: int) -> list[MemoryHit]:
        with self._lock:
            index, known = self._current_index(), self._passages
        matches = rank(index, query, _MOST_RANKED)
        # Many rumours on one subject must not crowd out its one trusted entry.
        trusted = [match for match in matches[limit:] if known[match.name].trust == "trusted"]
        return [replace(known[match.name], strength=match.strength) for match in matches[:limit] + trusted[:limit]]

    def expire(self) -> None:
        with self._lock:
            self._rescan_at = 0.0

    def _current_index(self) -> TermIndex:
        folder_stamp = _stamp(self._folder)
        if self._index and folder_stamp == self._folder_stamp and time.monotonic() < self._rescan_at:
            return self._index
        if self._rescan() or not self._index:
            self._index = self._reindex()
        self._folder_stamp, self._rescan_at = folder_stamp, time.monotonic() + RESCAN_SECONDS
        return self._index

    def _rescan(self) -> bool:
        """Read the files that changed, and say whether any did. A broken one is remembered as empty."""
        before = self._files
        self._files = {
            path: before[path] if path in before and before[path][0] == stamp else (stamp, self._read(Path(path)))
            for path in markdown_files(self._root, self._folder)
            if (stamp := _stamp(path))
        }
        return self._files != before

    def _reindex(self) -> TermIndex:
        self._passages = {f"{hit.path}#{n}": hit for _, hits in self._files.values() for n, hit in enumerate(hits)}
        before = self._index or (TermIndex.load(self._index_file) if self._index_file else TermIndex())
        texts = {name: _searchable(hit) for name, hit in self._passages.items()}
        stamps = {name: zlib.crc32("\0".join(text).encode()) for name, text in texts.items()}
        index = before.updated(stamps, texts.__getitem__)
        if self._index_file and index is not before:
            index.save(self._index_file)
        return index

    def _read(self, path: Path) -> list[MemoryHit]:
        name = well_formed(path.relative_to(self._root).as_posix())
        try:
            entry = read_entry(path)
        except (ChaosError, OSError) as error:
            log.warning("The memory file %s is skipped. %s", name, error)
            return []
        title, source = self._mask(well_formed(entry.title)), self._mask(well_formed(entry.source))
        return [
            MemoryHit(name, _title(title, part.headings) or source, part.text, source, entry.trust, 0.0)
            for part in passages(self._mask(entry.text) or title)
        ]


_STEP = " > "


def _title(title: str, headings: tuple[str, ...]) -> str:
    return _STEP.join(dict.fromkeys(filter(None, (title, *headings))))


def _searchable(hit: MemoryHit) -> tuple[str, str]:
    """Only the nearest heading says what a passage is about; those above it are shared with its neighbours."""
    outer, _, nearest = hit.title.rpartition(_STEP)
    return nearest, f"{outer}\n{hit.text}"


def _stamp(path: Path | str) -> Stamp | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def markdown_files(root: Path, folder: Path) -> list[str]:
    linked = folder.is_symlink() or (folder.parent != root and folder.parent.is_symlink())
    return [] if linked else sorted(_markdown_files(str(folder)))


def read_entry(path: Path) -> entries.Entry:
    return entries.parse(well_formed(decode(read_regular_file(path), "It")), well_formed(path.name))


def _markdown_files(folder: str) -> Iterator[str]:
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith(".")]
        yield from (f"{parent}/{name}" for name in files if name.lower().endswith(".md") and not name.startswith("."))


def read_regular_file(path: Path) -> bytes:
    status = path.lstat()
    if not stat.S_ISREG(status.st_mode):
        raise ChaosError("It is a link or a special file. Put a copy here instead.")
    # An import of the largest size can grow by half when it is stored as UTF-8.
    if status.st_size > 2 * entries.MAX_FILE_BYTES:
        raise ChaosError("It is too large. Split it.")
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return file.read()
