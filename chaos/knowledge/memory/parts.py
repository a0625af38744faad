"""The parts of a document that a maintainer opens, corrects or forgets one at a time. No I/O.

A part is a section, a stretch of a long section, or a row of a table. Unlike a passage, it is an exact span.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from chaos.knowledge.memory.blocks import blocks, table_rows
from chaos.knowledge.memory.cutting import packed, prose_parts
from chaos.knowledge.memory.ids import digest
from chaos.knowledge.memory.passages import MAX_PASSAGE_CHARACTERS
from chaos.knowledge.memory.sections import Heading, headings_of

LONGEST_SECTION = 4000
"""A longer one is cut. An FAQ's answer is nearly always shorter, and so is forgotten whole."""
PLACE = 3
"""How much of a key stays the same when the part's words change."""

Span = tuple[int, int]
Edit = tuple[Span, str]


class _Unit(NamedTuple):
    start: int
    end: int
    header: str
    table: int
    """Where a row's table starts."""


@dataclass(frozen=True)
class Part:
    kind: Literal["section", "stretch", "row"]
    headings: tuple[str, ...]
    start: int
    text: str
    removed: Span
    """What goes when it is forgotten."""
    heading: Span | None = None
    """The words of a section's own heading."""
    header: str = ""
    """The first two lines of the table whose rows it holds."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @cached_property
    def cells(self) -> list[list[str]]:
        """A row's header, and the row."""
        return list(table_rows(f"{self.header}\n{self.text}")) if self.kind == "row" else []

    @cached_property
    def key(self) -> str:
        """Made of its words, so that it never comes to name other words."""
        place = repr((self.headings, self.header, self.cells[1][:1] if self.cells else ""))
        return digest(place)[:PLACE] + digest(place + self.text)

    def edits(self, heading: str | None, text: str | None) -> Iterator[Edit]:
        if self.heading and heading:
            yield self.heading, heading
        if text:
            yield (self.start, self.end), text if self.text else f"\n\n{text}"


def after(text: str, edits: Iterable[Edit]) -> str:
    """The edits must not overlap."""
    for (start, end), words in sorted(edits, reverse=True):
        text = text[:start] + words + text[end:]
    return text.strip("\n")


def parts_of(text: str) -> Iterator[Part]:
    """All of the text, in order, but for the headings that only lead to others. Rows come from `rows_of`."""
    above: list[Heading] = []
    for heading in headings_of(text):
        yield from _under(text, above, heading)
        above = [*(outer for outer in above if outer.level < heading.level), heading]
    yield from _under(text, above, Heading(0, "", "", len(text), len(text)))


def rows_of(part: Part) -> Iterator[Part]:
    if "|" not in part.text:
        return
    lead = f"{part.header}\n" if part.header else ""
    text, offset = lead + part.text, part.start - len(lead)
    for start, end, header, _ in _units(text):
        if header:
            removed = offset + start - 1, offset + end
            yield Part("row", part.headings, offset + start, text[start:end], removed, None, header)


def trimmed(text: str, start: int, end: int) -> Span:
    """Without the blank lines around it. The first line keeps its indentation."""
    words = text[start:end].rstrip()
    return start + words.rfind("\n", 0, len(words) - len(words.lstrip())) + 1, start + len(words)


def _under(text: str, above: list[Heading], following: Heading) -> Iterator[Part]:
    own, names = above[-1] if above else None, tuple(outer.title for outer in above if outer.title)
    start, end = trimmed(text, own.end if own else 0, following.start)
    is_last = own is not None and following.level <= own.level
    if own and start == end:
        start = end = min(own.end - 1, len(text))
    if start == end and not is_last:
        return
    part = Part("section", names, start, text[start:end], (start, following.start))
    if len(part.text) > LONGEST_SECTION and len(stretches := list(_stretches(part))) > 1:
        yield from stretches
        return
    # A heading goes with the last of what stands under it.
    for outer in reversed(above):
        if following.level > outer.level or text[outer.end : part.removed[0]].strip():
            break
        part = replace(part, removed=(outer.start, following.start))
    at = text.find(own.title, own.start, own.end) if own and own.title else -1
    yield replace(part, heading=(at, at + len(own.title))) if own and at >= 0 else part


def _stretches(section: Part) -> Iterator[Part]:
    """Rows are kept apart from other text, so that forgetting some leaves the others their header."""
    text, offset = section.text, section.start
    for (header, _), units in groupby(_units(text), lambda unit: (unit.header, unit.table)):
        for run in packed(units, lambda unit: unit.end - unit.start, MAX_PASSAGE_CHARACTERS, LONGEST_SECTION):
            start, end = run[0].start, run[-1].end
            removed = offset + start - bool(header), offset + end
            yield Part("stretch", section.headings, offset + start, text[start:end], removed, None, header)


def _units(text: str) -> Iterator[_Unit]:
    """What is never cut: a block of code, a row, or a paragraph as far as it fits."""
    at = 0
    for block in blocks(text):
        at, lines = text.index(block.text, at), block.text.split("\n")
        header = "\n".join(lines[:2]) if block.kind == "table" else ""
        table, at = at if header else 0, at + len(header)
        if header:
            pieces = lines[2:]
        elif block.kind == "code":
            pieces = [block.text]
        else:
            pieces = list(prose_parts(block.text, MAX_PASSAGE_CHARACTERS, LONGEST_SECTION))
        for piece in pieces:
            start = text.index(piece, at)
            yield _Unit(start, at := start + len(piece), header, table)
