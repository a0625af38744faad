"""Imported documents: the copy of each source, the copy before it, and what maintainers have corrected.

They lie in `memory/imports/`, which a backup holds and the agent cannot see. A document's file in `memory/shared/` is
made from them. Whatever was changed in that file by hand becomes corrections before it is made again.
"""

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from chaos.domain.errors import ChaosError
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.memory.corrections import Correction, laid_over
from chaos.knowledge.memory.differences import corrected
from chaos.knowledge.memory.entries import Entry, render
from chaos.knowledge.memory.files import read_entry
from chaos.knowledge.memory.ids import digest


@dataclass(frozen=True)
class Overlay:
    corrections: list[Correction] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    """The values in the front matter that a maintainer has set."""
    outdated: str = ""
    """While the served file is being replaced, its digest. After a crash this tells it from one edited by hand."""

    def edited(self, source: Entry, edited: Entry) -> "Overlay":
        """The overlay under which the source reads like `edited`."""
        names = (name for name in ("title", "source", "url", "trust") if getattr(source, name) != getattr(edited, name))
        is_same = not self.corrections and source.text == edited.text
        corrections = [] if is_same else corrected(source.text, self.corrections, edited.text)
        return Overlay(corrections, {name: getattr(edited, name) for name in names})


_OVERLAY = TypeAdapter(Overlay)


class Copy:
    """One document. Whoever changes it holds the journal's lock."""

    def __init__(self, root: Path, name: str) -> None:
        self.name, self.served = name, root / "shared" / f"{name}.md"
        self.record = root / "imports" / "documents" / f"{name}.json"
        self.previous = root / "imports" / "previous" / f"{name}.md"
        self._source = root / "imports" / "copies" / f"{name}.md"
        self._overlay = root / "imports" / "corrections" / f"{name}.json"

    def source(self) -> Entry | None:
        return read_entry(self._source) if self._source.exists() else None

    def overlay(self) -> Overlay:
        try:
            return _OVERLAY.validate_json(self._overlay.read_bytes())
        except FileNotFoundError:
            return Overlay()
        except ValidationError:
            raise ChaosError(f"{self._overlay} is damaged. Restore it from a backup, or delete it.") from None

    def read(self, present: Entry | None) -> tuple[Entry | None, Overlay]:
        """The source and its overlay, with any edits by hand in `present`, which is what is served."""
        source, overlay = self.source(), self.overlay()
        if not (source and present) or (overlay.outdated and overlay.outdated == self._stamp()):
            return source or present, overlay
        return source, overlay.edited(source, present)

    def write(self, source: Entry | None, overlay: Overlay) -> Entry | None:
        """Store both, and give what is then served. Without a source, only the corrections stay."""
        before = read_entry(self.served).text if overlay.corrections and self.served.exists() else ""
        text, corrections = laid_over(source.text if source else "", overlay.corrections, before)
        overlay = Overlay(corrections, overlay.fields)
        served = source and replace(source, text=text, **overlay.fields)
        stored = None if overlay == Overlay() else _OVERLAY.dump_json(overlay)
        copy, data = (render(entry).encode() if entry else None for entry in (source, served))
        if (stored, copy, data) != (_content(self._overlay), earlier := _content(self._source), _content(self.served)):
            if stored or self.served.exists():
                _put(self._overlay, _OVERLAY.dump_json(replace(overlay, outdated=self._stamp())))
            if earlier != copy:
                if earlier:
                    _put(self.previous, earlier)
                _put(self._source, copy)
            _put(self.served, data)  # Also when it is the same, since the index then reads the overlay again.
            _put(self._overlay, stored)
        return served

    def _stamp(self) -> str:
        return hashlib.sha256(_content(self.served) or b"").hexdigest()


def copy_of(root: Path, file: Path) -> Copy | None:
    """None for a file of memory that was not imported."""
    copy = Copy(root, file.stem)
    return copy if file == copy.served and copy.record.exists() else None


def all_corrections(root: Path) -> dict[str, tuple[Copy, Correction]]:
    """By their ids, which change with their words."""
    copies = (Copy(root, file.stem) for file in sorted((root / "imports" / "corrections").glob("*.json")))
    return {digest(repr((copy.name, each))): (copy, each) for copy in copies for each in copy.overlay().corrections}


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None


def _put(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink(missing_ok=True)
    else:
        write_atomically(path, data)
