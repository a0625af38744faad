"""Changing several memory files as one step: the whole change is recorded first, and finished after a crash."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from chaos.config.home import Home, private_folder
from chaos.domain.errors import ChaosError
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.memory.files import read_regular_file
from chaos.store.locks import LockedError

# By path under memory/: the content before and after, None for no file. Latin-1 carries any bytes through JSON.
Steps = dict[str, tuple[str | None, str | None]]


class Journal:
    def __init__(self, home: Home) -> None:
        self._root = home.memory
        self._state = home.state
        self._pending = home.state / "memory.pending"
        self._last = home.state / "memory.undo"
        self._lock = FileLock(home.state / "memory.lock", mode=0o600)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other threads and processes from writing memory. Never await inside."""
        private_folder(self._pending.parent)
        with self._lock:
            self._finish()
            yield

    @contextmanager
    def locked_at_once(self) -> Iterator[None]:
        """For a caller inside a transaction, whose waiting would hold up every other use of the database."""
        try:
            held = self._lock.acquire(blocking=False)
        except Timeout:
            raise LockedError("another writer holds the memory's lock") from None
        with held:
            yield

    def recover(self) -> None:
        if self._pending.exists():
            with self.locked():
                pass

    def apply(self, files: Mapping[Path, bytes | None], undoable: bool = False) -> None:
        """Give each file its new content, or remove it for None."""
        with self.locked():
            steps = {
                path.relative_to(self._root).as_posix(): (_content(path), data and data.decode("latin-1"))
                for path, data in files.items()
            }
            if steps:
                self._commit({"steps": steps, "then": "keep" if undoable else ""})

    def undo(self) -> list[str]:
        """Reverse the last undoable change, and name its files."""
        with self.locked():
            if not self._last.exists():
                raise ChaosError("There is no consolidation to undo.")
            steps = _load(self._last)[0]
            for name, contents in steps.items():
                if _content(self._root / name) not in contents:
                    raise ChaosError(f"memory/{name} was written since, so nothing was undone. Move it away first.")
            self.forget_done("*")  # What comes back may be from before a migration.
            self._commit({"steps": {name: (new, old) for name, (old, new) in steps.items()}, "then": "drop"})
            return list(steps)

    def drop_undo(self) -> None:
        self._last.unlink(missing_ok=True)

    def is_done(self, task: str) -> bool:
        return (self._state / f"memory.done-{task}").exists()

    def mark_done(self, task: str) -> None:
        """The record stays out of backups, and a restore removes it, since it speaks of the files that are here."""
        write_atomically(self._state / f"memory.done-{task}", b"")

    def forget_done(self, pattern: str) -> None:
        for record in self._state.glob(f"memory.done-{pattern}"):
            record.unlink()

    def _commit(self, record: Mapping[str, object]) -> None:
        write_atomically(self._pending, json.dumps(record).encode())
        self._finish()

    def _finish(self) -> None:
        if not self._pending.exists():
            return
        steps, then = _load(self._pending)
        for name, (before, after) in steps.items():
            path = self._root / name
            # Otherwise the step is done, or someone has edited the file since the crash, and their edit stands.
            if path.parent.resolve() == self._root.resolve() / Path(name).parent and _content(path) == before:
                if after is None:
                    path.unlink(missing_ok=True)
                else:
                    write_atomically(path, after.encode("latin-1"))
        if then == "drop":
            self.drop_undo()
        if then == "keep":
            self._pending.replace(self._last)
        else:
            self._pending.unlink()


def _content(path: Path) -> str | None:
    return read_regular_file(path).decode("latin-1") if path.is_file() and not path.is_symlink() else None


def _load(path: Path) -> tuple[Steps, str]:
    try:
        record = json.loads(path.read_bytes())
        return {name: (before, after) for name, (before, after) in record["steps"].items()}, record["then"]
    except (ValueError, KeyError, TypeError):
        raise ChaosError(f"{path} is damaged. Delete it, and check the result with `chaos memory list`.") from None
