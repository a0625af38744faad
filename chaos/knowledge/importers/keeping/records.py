"""What Chaos remembers of its imports. It lies in `memory/imports/`, which a backup holds and the agent cannot see."""

import hashlib
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from chaos.config.home import Home
from chaos.domain.errors import ChaosError
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.importers.keeping.parts import Outline

T = TypeVar("T")


@dataclass(frozen=True)
class Published:
    """Where a folder is on the web."""

    folder: str
    url: str
    generator: str = ""
    """As the operator named it. Empty to recognise it from the files."""


@dataclass(frozen=True)
class Record:
    """A document as its source last gave it."""

    origin: str
    """Its file's real path, or its address."""
    title: str
    source: str
    url: str
    outline: Outline
    published: Published | None = None
    conflicts: dict[str, str] = field(default_factory=dict)
    """By the digest of an edit, what to say of it for as long as it stays as it is."""
    is_gone: bool = False
    hidden: str = ""
    """The notes on what its author hid."""
    allows_contacts: bool = False
    """The operator has agreed that the contact details in it are served."""


@dataclass(frozen=True)
class Followed:
    """A folder or a site that is refreshed."""

    origin: str
    read_at: float
    """When it was last read, whatever came of it."""
    published: Published | None = None

    @property
    def is_site(self) -> bool:
        return not self.origin.startswith("/")


class Records:
    def __init__(self, home: Home) -> None:
        self.folder = home.memory / "imports"

    def get(self, name: str) -> Record | None:
        return _load(self._document(name), _record)

    def put(self, name: str, record: Record) -> None:
        write_atomically(self._document(name), json.dumps(asdict(record)).encode())

    def remove(self, name: str) -> None:
        self._document(name).unlink(missing_ok=True)

    def all(self) -> dict[str, Record]:
        names = sorted(path.stem for path in (self.folder / "documents").glob("*.json"))
        return {name: record for name in names if (record := self.get(name))}

    def followed(self) -> list[Followed]:
        found = (_load(path, _followed) for path in (self.folder / "followed").glob("*.json"))
        return sorted(filter(None, found), key=lambda each: each.origin)

    def following(self, origin: str) -> Followed | None:
        return _load(self._source(origin), _followed)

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


def _load(path: Path, build: Callable[[dict[str, Any]], T]) -> T | None:
    try:
        fields = json.loads(path.read_bytes())
        return build({**fields, "published": fields["published"] and Published(**fields["published"])})
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        raise ChaosError(f"{path} is damaged. Delete it, and import its source again.") from None


def _record(fields: dict[str, Any]) -> Record:
    return Record(**{**fields, "outline": Outline(**fields["outline"])})


def _followed(fields: dict[str, Any]) -> Followed:
    return Followed(**fields)
