"""A document's lines, each with the headings and the table that it stands under. Blank lines are left out. No I/O."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from chaos.knowledge.memory.blocks import TABLE_RULE
from chaos.knowledge.memory.sections import Heading, headings_of

NUMBER = re.compile(r"^([ |]*+|- [^:\n]+: )(\d{1,6})(?=[.)] |、| *\||$)", re.MULTILINE)
"""Starts a list's item or a table's row. In a spreadsheet's row it is a value, after the column's name."""
_LINE = re.compile(rf"(?P<header>^(?=.*\|).*\n(?=.*\|){TABLE_RULE.pattern}$)|^.*\S", re.MULTILINE)


@dataclass(slots=True)
class Line:
    kind: Literal["heading", "header", "row", "text"]
    gap: str
    """The line breaks before it."""
    text: str
    headings: tuple[str, ...]
    """Outermost first. A heading is the last of its own."""
    header: str = ""
    """The first two lines of its table."""
    is_numbered: bool = False
    """Its number only counts lines, and changes when one is added above it."""

    @property
    def is_frame(self) -> bool:
        return self.kind in ("heading", "header")

    def holds(self, other: "Line") -> bool:
        """Whether the other line, which follows this heading or header, stands under it."""
        if self.kind == "header":
            return other.kind == "row"
        depth = len(self.headings)
        return other.headings[:depth] == self.headings and (other.kind != "heading" or len(other.headings) > depth)

    def runs_on_to(self, other: "Line") -> bool:
        return self.kind == other.kind == "text" and self.headings == other.headings


def lines_in(text: str) -> list[Line]:
    starts = {heading.start: heading for heading in headings_of(text)}
    above: list[Heading] = []
    lines: list[Line] = []
    names, end = tuple[str, ...](), 0
    while found := _LINE.search(text, end):
        gap, words = text[end : found.start()], found[0].rstrip()
        if heading := starts.get(found.start()):
            above = [*(outer for outer in above if outer.level < heading.level), heading]
            names = tuple(outer.title for outer in above)
            line = Line("heading", gap, text[heading.start : heading.end].rstrip(), names)
        elif found["header"]:
            line = Line("header", gap, words, names, words)
        elif lines and lines[-1].header and "|" in words and gap.count("\n") == 1:
            line = Line("row", gap, words, names, lines[-1].header)
        else:
            line = Line("text", gap, words, names)
        lines.append(line)
        end = found.start() + len(line.text)
    _mark_numbered(lines)
    return lines


def text_of(lines: Iterable[Line]) -> str:
    return re.sub(r"\A\s*\n", "", "".join(line.gap + line.text for line in lines))


def unnumbered(text: str) -> str:
    return NUMBER.sub(r"\1", text)


def _mark_numbered(lines: list[Line]) -> None:
    """Numbers count lines if they start near 1 and mostly rise by one. Forgotten rows leave gaps. Codes start at 0."""
    columns = defaultdict[tuple[str, str], list[tuple[int, Line]]](list)
    for line in lines:
        if found := NUMBER.match(line.text):
            columns[line.header, found[1]].append((int(found[2]), line))
    for column in columns.values():
        steps = sum(later == earlier + 1 for (earlier, _), (later, _) in pairwise(column))
        for _, line in column:
            line.is_numbered = 0 < column[0][0] <= len(column) <= 2 * steps
