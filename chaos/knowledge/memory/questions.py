"""The questions that maintainers' entries answer.

A question is its asker's own sentence, so it serves only to find the entry. It is kept in `memory/questions/`, which a
backup holds and no sandbox sees, in a file that is named for its asker, so that it can be erased without the answer.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import filter as matching
from functools import lru_cache
from pathlib import Path

from chaos.domain.markdown import one_line
from chaos.domain.text import well_formed
from chaos.knowledge.memory.entries import REMEMBERED_NAME
from chaos.knowledge.memory.ids import digest, id_of
from chaos.knowledge.search.terms import normalised

UNKNOWN = "unknown"
"""In place of the asker, whom earlier releases did not record."""

_PLACEHOLDER = re.compile(r"\[[a-z]*(?:\]|…)")


class QuestionFiles:
    def __init__(self, memory_root: Path) -> None:
        self._root = memory_root
        self._folder = memory_root / "questions"

    def path(self, entry: Path, asker: str, question: str) -> Path:
        """`asker` is a pseudonym."""
        return self._folder_of(entry) / f"{asker}-{digest(question)}.txt"

    def files(self, entry: Path) -> list[Path]:
        return sorted(self._folder_of(entry).glob("*.txt")) if entry.name.startswith(REMEMBERED_NAME) else []

    def of(self, entry: Path) -> list[str]:
        return list(filter(None, map(_read, self.files(entry))))

    def changes(self, entry: Path, wanted: Sequence[str]) -> dict[Path, bytes | None]:
        """What leaves the entry with these questions. One that stays keeps its asker, who can have it erased."""
        present = {file: one_line(_read(file)) for file in self.files(entry)}
        new = {self.path(entry, "typed", each): each.encode() for each in wanted if each not in present.values()}
        return {**{file: None for file, question in present.items() if question not in wanted}, **new}

    def asked_by(self, asker: str, said: Sequence[str]) -> list[Path]:
        """Those of an unknown asker are recognised by what the person `said`."""
        unknown = (file for file in self._folder.glob(f"*/{UNKNOWN}-*") if was_cut_from(_read(file), said))
        return [*self._folder.glob(f"*/{asker}-*"), *unknown]

    def _folder_of(self, entry: Path) -> Path:
        return self._folder / id_of(well_formed(entry.relative_to(self._root).as_posix()))


def was_cut_from(excerpt: str, texts: Sequence[str], is_whole: bool = False) -> bool:
    """Whether one of the texts starts like this, apart from punctuation and from what placeholders have replaced."""
    pieces = list(map(_letters, _PLACEHOLDER.split(excerpt)))
    pattern = "*".join(pieces) + ("" if is_whole else "*")
    return any(pieces) and bool(matching(map(_letters, texts), pattern))


@lru_cache(10_000)
def _letters(text: str) -> str:
    """Each of many entries is compared with the same texts."""
    return re.sub(r"[\W_]+", "", normalised(_PLACEHOLDER.sub("", text)).casefold())


def _read(file: Path) -> str:
    with suppress(FileNotFoundError):  # Its entry may be forgotten at this moment.
        return file.read_text("utf-8", errors="replace")
    return ""
