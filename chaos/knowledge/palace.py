"""MemPalace as a second way into shared memory. It only points: what a hit says, and its trust, come from `Memory`.

It mines masked copies, one passage a file, and never memory itself. So it meets no link and no key, and the bare
file name that it reports is enough to find the passage again.
"""

import hashlib
import logging
import re
import shutil
import threading
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from chaos.config.home import Home, private_folder
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import PLAUSIBLE, MemoryHit
from chaos.domain.text import clip, well_formed
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.memory.files import markdown_files, read_entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import passages
from chaos.services.mempalace import MemPalace

log = logging.getLogger(__name__)

MAX_HITS = 3
MIN_SIMILARITY = 0.3
QUERY_CHARACTERS = 500
SHORTEST_NOTE = 60
"""MemPalace skips a shorter text, which in Chinese can be a whole fact."""
CONCURRENT_SEARCHES = 2
"""Each is a process of some hundreds of megabytes."""

_NO_CHAT = "nobody"


class Palace:
    def __init__(self, settings: Settings, home: Home, mask: Callable[[str], str]) -> None:
        program = _program(settings, home)
        chosen = settings.mempalace_palace_path
        self._palace = home.root / Path(chosen).expanduser() if chosen else home.indexes / "mempalace/palace"
        self._folder = home.indexes / "mempalace"
        self._notes = self._folder / "notes"
        self._mined = self._folder / "mined"
        self._memory = home.memory
        self._mask = mask
        self._program = MemPalace(program, self._palace)
        self._searches = threading.Semaphore(CONCURRENT_SEARCHES)
        self.enabled = bool(program)

    def refresh(self) -> None:
        """Mine shared memory again if it changed. It blocks."""
        if not self.enabled:
            return
        try:
            with FileLock(private_folder(self._folder) / "lock", mode=0o600, blocking=False):
                self._mine()
        except Timeout:
            log.debug("another process is mining shared memory")
        except (ChaosError, OSError) as error:
            log.warning("MemPalace could not mine shared memory", extra={"error": error})

    def search(self, query: str, memory: Memory) -> list[MemoryHit]:
        """It blocks. Similarity alone never makes a hit strong, since unrelated Chinese texts also score high."""
        query = clip(" ".join(self._mask(well_formed(query)).split()), QUERY_CHARACTERS)
        if not (self.enabled and query and self._ready() and self._searches.acquire(blocking=False)):
            return []
        try:
            found = self._program.search(query, 3 * MAX_HITS)
        except ChaosError as error:
            log.warning("MemPalace could not search", extra={"error": error})
            return []
        finally:
            self._searches.release()
        hits: dict[MemoryHit, float] = {}
        for name, similarity in found:
            if similarity >= MIN_SIMILARITY and len(hits) < MAX_HITS and (hit := self._current(name, memory)):
                hits.setdefault(replace(hit, strength=0.0), min(similarity, 1.0))
        # Below `PLAUSIBLE`, a model gets to judge the hit and the built-in reasoner does not offer it.
        return [replace(hit, strength=similarity * PLAUSIBLE * 0.99) for hit, similarity in hits.items()]

    def close(self) -> None:
        """Stop a run of the program, which would otherwise hold up the exit."""
        self._program.close()

    def _ready(self) -> bool:
        return self._mined.exists() and self._palace.is_dir() and any(self._notes.glob("*.md"))

    def _current(self, name: str, memory: Memory) -> MemoryHit | None:
        """The passage that a note was copied from, as a chat with no memory of its own is shown it now."""
        if not re.fullmatch(r"[0-9a-f]+-[0-9a-f]+\.md", name):
            return None
        try:
            note = (self._notes / name).read_text("utf-8")
        except OSError:
            return None
        for hit in memory.search(note, _NO_CHAT):
            if name.startswith(f"{_digest(hit.path)}-") and (self._memory / hit.path).is_file():
                return hit
        return None

    def _mine(self) -> None:
        files = [Path(file) for file in markdown_files(self._memory, self._memory / "shared")]
        state = _digest(repr([self._palace, *((file, file.lstat().st_ctime_ns) for file in files)]))
        if self._ready() and self._mined.read_text() == state:
            return
        notes = {name: text for file in files for name, text in self._notes_of(file).items()}
        present = {note.name for note in private_folder(self._notes).glob("*.md")}
        stale = self._folder / "stale"  # A file, so that a failed pruning is tried again.
        for name in present - notes.keys():
            stale.touch(0o600)
            (self._notes / name).unlink()
        for name in notes.keys() - present:
            write_atomically(self._notes / name, notes[name].encode())
        if notes:
            # MemPalace prunes a file only while another that it mined is still beside it.
            write_atomically(self._notes / "anchor.txt", b"." * SHORTEST_NOTE)
            private_folder(self._palace)
            self._program.mine(self._notes)
        if stale.exists():
            self._program.prune(self._notes)
            stale.unlink()
        write_atomically(self._mined, state.encode())

    def _notes_of(self, file: Path) -> dict[str, str]:
        try:
            entry = read_entry(file)
        except (ChaosError, OSError):
            return {}  # `Memory` reports a broken file.
        origin, title = _digest(well_formed(file.relative_to(self._memory).as_posix())), self._mask(entry.title)
        parts = passages(self._mask(entry.text) or title)
        texts = ("\n".join(dict.fromkeys([title, *part.headings, part.text])).strip() for part in parts)
        return {f"{origin}-{_digest(text)}.md": well_formed(text).ljust(SHORTEST_NOTE, ".") for text in texts}


def _program(settings: Settings, home: Home) -> str:
    """The program's absolute path, or nothing when MemPalace is off."""
    if not settings.mempalace_enabled:
        return ""
    name = settings.mempalace_bin
    found = shutil.which(home.root / Path(name).expanduser() if "/" in name else name)
    if not found and settings.mempalace_enabled is True:
        raise ChaosError(
            f"MEMPALACE_ENABLED is on, but there is no program {name}. Install it, or correct MEMPALACE_BIN."
        )
    return str(Path(found).absolute()) if found else ""


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
