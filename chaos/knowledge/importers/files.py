"""Going through the files and folders named for an import, so that one bad file stops nothing else."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.outcome import Outcome
from chaos.knowledge.memory.entries import MAX_FILE_BYTES


@dataclass(frozen=True)
class Source:
    path: Path
    name: str
    """For citing: the file's name, or its path from the imported folder down."""

    def read(self) -> bytes:
        with self.path.open("rb") as file:
            # A pipe has no size to ask for, so the length of what was read is checked too.
            fits = os.fstat(file.fileno()).st_size <= MAX_FILE_BYTES
            if fits and len(data := file.read(MAX_FILE_BYTES + 1)) <= MAX_FILE_BYTES:
                return data
        raise ChaosError(f"The file is larger than the limit of {MAX_FILE_BYTES >> 20} MB. Split it.")


def import_each(
    paths: Sequence[Path], suffixes: Collection[str], take: Callable[[Source], int], avoid: Collection[Path] = ()
) -> Iterator[Outcome]:
    """Call `take` on each named file, and on the files with these suffixes in each folder, outside `avoid`."""
    for path in paths:
        if not os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where permission is missing.
            yield _attempt(take, Source(path, path.name))
            continue
        unreadable: list[OSError] = []
        files = [file for file in _walk(path, avoid, unreadable.append) if file.suffix.lower() in suffixes]
        for file in files:
            yield _attempt(take, Source(file, (path.resolve().name / file.relative_to(path)).as_posix()))
        for error in unreadable:
            yield Outcome(Path(error.filename), 0, f"{error.strerror}.")
        if not files and not unreadable:
            yield Outcome(path, 0, f"The folder holds no file to import ({', '.join(suffixes)}).")


def _walk(root: Path, avoid: Collection[Path], on_error: Callable[[OSError], None]) -> Iterator[Path]:
    for parent, folders, files in os.walk(root, onerror=on_error):
        folders[:] = sorted(name for name in folders if name[0] != "." and Path(parent, name).resolve() not in avoid)
        for file in (Path(parent, name) for name in sorted(files) if name[0] != "."):
            if os.path.isfile(file) and not file.is_symlink():  # noqa: PTH113 - as above.
                yield file


def _attempt(take: Callable[[Source], int], source: Source) -> Outcome:
    try:
        return Outcome(source.path, take(source))
    except ChaosError as error:
        return Outcome(source.path, 0, str(error))
    except OSError as error:
        return Outcome(source.path, 0, f"{error.strerror}.")
