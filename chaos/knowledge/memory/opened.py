"""An entry, or one part of it, that a maintainer has opened."""

from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from chaos.domain.text import well_formed
from chaos.knowledge.memory.blocks import row_in_words
from chaos.knowledge.memory.catalogue import Files, Item, is_learned
from chaos.knowledge.memory.hits import titled
from chaos.knowledge.memory.ids import PART, digest
from chaos.knowledge.memory.parts import PLACE, Part, parts_of, rows_of, trimmed

_STILL_THE_SAME = 0.5
"""The share of its words by which a changed part is known among others under the same heading."""


@dataclass(frozen=True)
class Document:
    item: Item
    path: Path
    is_learned: bool
    """A learned entry is short, has no parts and is written whole."""

    @cached_property
    def parts(self) -> list[Part]:
        return [] if self.is_learned else list(parts_of(self.item.entry.text))

    def with_key(self, key: str) -> list[Part]:
        """More than one where the document says the same twice under one heading."""
        return [part for part in self._with_rows if part.key == key]

    def successor(self, key: str, text: str) -> Part | None:
        """What has become of a part that has changed since it read much like `text`."""
        near = [part for part in self._with_rows if part.key[:PLACE] == key[:PLACE]]
        likeness = {part: SequenceMatcher(None, part.text, text[:20_000], autojunk=False) for part in near}
        best = max(near, key=lambda part: likeness[part].quick_ratio(), default=None)
        return best if best and (len(near) == 1 or likeness[best].ratio() >= _STILL_THE_SAME) else None

    def in_place_of(self, edited: Part) -> Part | None:
        start, is_row = edited.heading[0] if edited.heading else edited.start, edited.kind == "row"
        return next((part for part in self._with_rows if (part.kind == "row") == is_row and part.end > start), None)

    def item_of(self, part: Part) -> Item:
        """A document's only part is the document."""
        if self.parts == [part]:
            return self.item
        entry, first_cell = self.item.entry, part.cells[1][:1] if part.cells else []
        title = titled(entry.title, (*part.headings, *first_cell)) or entry.source
        text = row_in_words(part.cells[0], part.cells[1], "\n") if part.cells else part.text
        return Item(f"{self.item.id}{PART}{part.key}", replace(entry, title=title, text=text), self.item.chat)

    @cached_property
    def _with_rows(self) -> list[Part]:
        return [each for part in self.parts for each in (part, *rows_of(part))]


def plain(text: str) -> str:
    """The same for a text and for what a browser sends back when nobody has touched it."""
    text = well_formed(text)
    return text[slice(*trimmed(text, 0, len(text)))]


def version_of(title: str | None, text: str) -> str:
    return digest(repr((title, plain(text))))


def document_of(item: Item, files: Files) -> Document:
    return Document(item, files.path, bool(files.copy) or is_learned(item.entry))


@dataclass(frozen=True)
class Opened:
    document: Document
    part: Part | None = None

    @classmethod
    def of(cls, document: Document, part: Part | None) -> "Opened":
        return cls(document, None if document.parts == [part] else part)

    @cached_property
    def item(self) -> Item:
        return self.document.item_of(self.part) if self.part else self.document.item

    @property
    def title(self) -> str | None:
        """The title that can be edited: of a part, its own heading, if it has one."""
        if self.part:
            return self.part.headings[-1] if self.part.heading else None
        return self.item.entry.title

    @property
    def text(self) -> str:
        """The text that can be edited."""
        return self.part.text if self.part else plain(self.item.entry.text)

    @property
    def version(self) -> str:
        """Changes when its words do."""
        return version_of(self.title, self.text)

    @cached_property
    def contents(self) -> list[Part]:
        """The smaller parts that can be opened from here."""
        parts = [self.part] if self.part else self.document.parts
        if len(parts) != 1:
            return parts
        return [] if parts[0].kind == "row" else list(rows_of(parts[0]))
