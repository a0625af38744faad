"""The model's file tools. They confine paths themselves, because they must also hold when there is no sandbox."""

import os
import re
import signal
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path, PurePosixPath

NO_MATCHES, NO_LINES = "No matches.", "The file has no such lines."
MAX_LINES = 200
MAX_MATCHES = 60
MAX_LINE_CHARACTERS = 2000
MAX_CHARACTERS = 12_000
GREP_SECONDS = 10


class ToolError(Exception):
    """A request that the model can correct."""


class Files:
    def __init__(self, folders: dict[str, str]) -> None:
        self._roots = {PurePosixPath(name): Path(path).resolve() for name, path in folders.items()}
        self.tools: dict[str, Callable[..., str]] = {
            "read_file": self.read_file,
            "grep": self.grep,
            "list_files": self.list_files,
        }

    def read_file(self, path: str, start_line: int = 1, end_line: int | None = None) -> str:
        _, real = self._locate(path)
        if not real.is_file():
            raise ToolError(f"{path} is not a file. Use list_files.")
        return lines_between(_numbered(real), start_line, end_line)

    def list_files(self, path: str = "") -> str:
        if not _clean(path).parts or _clean(path) == PurePosixPath("memory"):
            return _listing((f"{name}/" for name, _ in self._starts(path)), MAX_LINES, "No files.")
        name, real = self._locate(path)
        if not real.is_dir():
            return str(name)
        return _listing(
            (f"{name / child.name}{'/' if child.is_dir() else ''}" for child in _children(real)), MAX_LINES, "No files."
        )

    def grep(self, pattern: str, path: str = "") -> str:
        flags = re.IGNORECASE if pattern.islower() else 0
        try:
            expression = re.compile(pattern, flags)
        except re.error:
            # Models often paste error text, such as "open(", where a pattern belongs.
            expression = re.compile(re.escape(pattern), flags)
        matches = (
            f"{name}:{number}: {line.strip()}"
            for start in self._starts(path)
            for name, real in _walk(*start)
            for number, line in _numbered(real)
            if expression.search(line)
        )
        previous = signal.signal(signal.SIGALRM, _too_slow)
        signal.alarm(GREP_SECONDS)
        try:
            return _listing(matches, MAX_MATCHES, NO_MATCHES)
        finally:
            signal.alarm(0)
            signal.signal(signal.SIGALRM, previous)

    def _starts(self, path: str) -> list[tuple[PurePosixPath, Path]]:
        """The roots at or below a path, or else the one place that it names."""
        below = [(name, real) for name, real in self._roots.items() if name.is_relative_to(_clean(path))]
        return below or [self._locate(path)]

    def _locate(self, path: str) -> tuple[PurePosixPath, Path]:
        given = _clean(path)
        # Evidence and stack traces give paths relative to the repository, and models copy them.
        for name in (given, "repo" / given):
            for root, folder in self._roots.items():
                if name.is_relative_to(root):
                    real = folder / name.relative_to(root)
                    if real.exists() and real.resolve() == real:
                        return name, real
        raise ToolError(f"No such file. Paths start with one of: {', '.join(f'{root}/' for root in self._roots)}")


def lines_between(numbered: Iterable[tuple[int, str]], start_line: int, end_line: int | None) -> str:
    start = max(start_line, 1)
    lines = islice(numbered, start - 1, None if end_line is None else max(end_line, start))
    return _listing((f"{number}: {line[:MAX_LINE_CHARACTERS]}" for number, line in lines), MAX_LINES, NO_LINES)


def _clean(path: str) -> PurePosixPath:
    return PurePosixPath(os.path.normpath(path.strip().lstrip("/")))


def _children(folder: Path) -> list[Path]:
    return sorted(child for child in folder.iterdir() if not child.is_symlink())


def _walk(name: PurePosixPath, real: Path) -> Iterator[tuple[PurePosixPath, Path]]:
    if real.is_dir():
        for child in _children(real):
            yield from _walk(name / child.name, child)
    elif real.is_file():
        yield name, real


def _numbered(file: Path) -> Iterator[tuple[int, str]]:
    """A file's lines. The body of a private key is left out here, since a range or a match would hide its markers."""
    in_key = False
    with file.open(encoding="utf-8-sig", errors="replace", newline="\n") as lines:
        for number, line in enumerate(lines, start=1):
            if "PRIVATE KEY-----" in line:
                in_key = "-----END" not in line
            elif in_key:
                line = re.sub(r"[A-Za-z0-9+/=]{40,}", "[secret]", line)
            yield number, line.rstrip("\r\n")[:MAX_LINE_CHARACTERS]


def _listing(lines: Iterable[str], most: int, if_empty: str) -> str:
    kept: list[str] = []
    size = 0
    for line in lines:
        size += len(line) + 1
        if len(kept) == most or size > MAX_CHARACTERS:
            kept.append("[There is more. Narrow the request to see it.]")
            break
        kept.append(line)
    return "\n".join(kept) or if_empty


def _too_slow(*_: object) -> None:
    raise ToolError("The search took too long. Use a simpler pattern or a narrower path.")
