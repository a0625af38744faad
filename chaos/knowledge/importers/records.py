"""What Chaos remembers of its imports. It lies in `memory/imports/`, which a backup holds and the agent cannot see."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, fields
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TypeVar

from chaos.config.home import Home
from chaos.domain.errors import ChaosError
from chaos.knowledge.atomic import write_atomically

T = TypeVar("T", "Record", "Followed")


@dataclass(frozen=True)
class Published:
    """Where a folder is on the web."""

    folder: str
    url: str
    generator: str = ""
    """As the operator named it, if they did."""


@dataclass(frozen=True)
class Record:
    """Where a document came from."""

    origin: str
    """Its file's real path, or its address."""
    published: Published | None = None
    hidden: str = ""
    """The notes on what its author hid."""
    allows_contacts: bool = False
    """The operator has agreed that the contact details in it are served."""
    source: str = ""
    url: str = ""
    digest: str = ""
    """Of its source's text. A forgotten document is known by it when it is renamed."""
    title: str = ""
    outline: dict[str, list[str]] | None = None
    """These two are from format 2, until the document's edits have been migrated."""


@dataclass(frozen=True)
class Followed:
    """A folder or a site that is refreshed."""

    origin: str
    read_at: float
    """When it was last read, whatever came of it."""
    published: Published | None = None
    exclude: list[str] = field(default_factory=list)
    is_held: bool = False
    """Its last refresh would have taken most of its text away."""

    @property
    def is_site(self) -> bool:
        return not self.origin.startswith("/")


class Records:
    def __init__(self, home: Home) -> None:
        self.folder = home.memory / "imports"

    def get(self, name: str) -> Record | None:
        return _load(self._document(name), Record)

    def put(self, name: str, record: Record) -> None:
        write_atomically(self._document(name), json.dumps(asdict(record)).encode())

    def remove(self, name: str) -> None:
        self._document(name).unlink(missing_ok=True)

    def all(self) -> dict[str, Record]:
        names = sorted(path.stem for path in (self.folder / "documents").glob("*.json"))
        return {name: record for name in names if (record := self.get(name))}

    def followed(self) -> list[Followed]:
        found = (_load(path, Followed) for path in (self.folder / "followed").glob("*.json"))
        return sorted(filter(None, found), key=lambda each: each.origin)

    def following(self, origin: str) -> Followed | None:
        return _load(self._source(origin), Followed)

    def follow(self, followed: Followed) -> None:
        write_atomically(self._source(followed.origin), json.dumps(asdict(followed)).encode())

    def unfollow(self, origin: str) -> None:
        self._source(origin).unlink(missing_ok=True)

    def waiting(self) -> list[str]:
        """The files in followed folders that wait for the operator's consent."""
        files = (Path(os.fsdecode(each.read_bytes())) for each in (self.folder / "waiting").glob("*.txt"))
        folders = [each.origin for each in self.followed()]
        return sorted(str(file) for file in files if os.path.lexists(file) and any(map(file.is_relative_to, folders)))

    def set_waiting(self, name: str, origin: str, is_waiting: bool) -> None:
        path = self.folder / "waiting" / f"{name}.txt"
        if is_waiting:
            write_atomically(path, os.fsencode(origin))
        else:
            path.unlink(missing_ok=True)

    def _document(self, name: str) -> Path:
        return self.folder / "documents" / f"{name}.json"

    def _source(self, origin: str) -> Path:
        return self.folder / "followed" / f"{hashlib.sha256(os.fsencode(origin)).hexdigest()[:12]}.json"


def is_excluded(globs: Sequence[str], base: str, below: str) -> bool:
    """As in `.gitignore`, a glob names a page or a folder at any depth. One with a slash may start in the base."""
    paths = (f"/{base.strip('/')}/{below}/" if "/" in glob else f"/{below}/" for glob in globs)
    patterns = (re.sub(r"^(?:\.?/|\*+/)+|(?:/\**)+$", "", glob) for glob in globs)
    return any(pattern and fnmatchcase(path, f"*/{pattern}/*") for path, pattern in zip(paths, patterns, strict=True))


def _load(path: Path, kind: type[T]) -> T | None:
    try:
        stored = json.loads(path.read_bytes())
        stored["published"] = stored["published"] and Published(**stored["published"])
        return kind(**{each.name: stored[each.name] for each in fields(kind) if each.name in stored})
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise ChaosError(f"{path} is damaged. Delete it, and import its source again.") from None
