"""The blocks of a section: paragraphs, list items, code and tables.

This runs on all of memory at each start, so it reads a line at a time and builds no tree.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Literal

from chaos.knowledge.memory.sections import closes, lines_of, opening_fence

Kind = Literal["text", "item", "code", "table"]

_ITEM = re.compile(r"[ \t]*+(?:[-*+] |\d{1,9}(?:[.)] |、))")
TABLE_RULE = re.compile(r"[ \t]*+\|?+(?: *+:?-++:? *+(?:\||$))++[ \t]*")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True, slots=True)
class Block:
    """What is inside a list item follows it as blocks of its own, indented."""

    kind: Kind
    text: str
    gap: str = "\n\n"
    """What parts it from the block before."""


def blocks(text: str) -> Iterator[Block]:
    kind: Kind | None = None
    fence, gap = "", ""
    start = end = last_start = 0
    for line in lines_of(text):
        here, end = end, end + len(line) + 1
        if fence:
            fence = "" if closes(fence, line) else fence
            continue
        following: Kind | None
        if not line.strip():
            following = None
        elif fence := opening_fence(line):
            following = "code"
        elif kind == "text" and "|" in line and TABLE_RULE.fullmatch(line) and "|" in text[last_start:here]:
            if last_start > start:
                yield Block(kind, text[start:last_start].rstrip(), gap)
                start, gap = last_start, "\n"
            kind = "table"
            continue
        elif _ITEM.match(line):
            following = "item"
        elif kind == "text" or (kind == "table" and "|" in line) or (kind == "item" and line.lstrip()[0] != "|"):
            last_start = here
            continue
        else:
            following = "text"
        if kind:
            yield Block(kind, text[start:here].rstrip(), gap)
        kind, gap, start, last_start = following, "\n" if kind else "\n\n", here, here
    if kind:
        yield Block(kind, text[start:].rstrip(), gap)


def joined(parts: Sequence[Block]) -> str:
    return parts[0].text + "".join(part.gap + part.text for part in parts[1:])


def table_rows(table: str) -> Iterator[list[str]]:
    """The header first, and without the rule below it."""
    for number, line in enumerate(lines_of(table)):
        if number != 1:
            cells = _CELL_BORDER.split(line.strip().removeprefix("|"))
            yield [cell.strip() for cell in (cells if cells[-1] else cells[:-1])]


def row_in_words(header: Sequence[str], row: Sequence[str], between: str) -> str:
    """Each value after its column's name, for where a table cannot be shown."""
    fields = zip_longest(header[: len(row)], row, fillvalue="")
    named = (f"{name}{': ' if name.isascii() else '：'}{value}" if name else value for name, value in fields if value)
    return between.join(named).replace("\\|", "|")
