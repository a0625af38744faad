"""The tables of web pages and Word files as plain grids: Markdown has no merged cells, and no table in a table."""

import re
from collections.abc import Iterator, Mapping
from itertools import count

from bs4 import Tag

_WIDEST_SPAN = 63  # The most columns that a table has in Word.
_LONGEST_REPEATED = 1500


def unframe(table: Tag) -> None:
    """A title across a whole table would be taken for its header, and a table of one column is only a frame."""
    for row in list(_parts(table, "tr")):
        cells = list(_parts(row, "td", "th"))
        heads_a_column = any(cell.name == "th" and _span(cell, "colspan") == 1 for cell in cells)
        if len(cells) > 1 or heads_a_column or any(_span(cell, "rowspan") > 1 for cell in cells):
            break
        for part in row, *cells:
            part.name = "div"


def plain_rows(table: Tag, texts: Mapping[int, str]) -> list[list[str]]:
    """The header first. A merged cell counts for each of its rows and columns. `texts` has each cell's by its `id`."""
    rows = [list(_parts(row, "td", "th")) for row in _parts(table, "tr")]
    covered: list[dict[int, str]] = [{} for _ in rows]
    for y, cells in enumerate(rows):
        for cell, x in zip(cells, (x for x in count() if x not in covered[y]), strict=False):
            text, height = texts.get(id(cell), ""), _span(cell, "rowspan")
            is_banner = len(cells) == height == 1 and not covered[y]
            columns = range(x, x + min(_span(cell, "colspan"), _WIDEST_SPAN))
            for below in covered[y : y + height]:
                below.update(dict.fromkeys(columns, "" if is_banner or len(text) > _LONGEST_REPEATED else text))
            covered[y][x] = text
    if not (width := max((max(cells) + 1 for cells in covered if cells), default=0)):
        return []
    grid = [[cells.get(x, "") for x in range(width)] for cells in covered if cells]
    # A header of several rows has a name above some columns, while the names beside it reach down.
    is_grouped = any(_span(cell, "colspan") > 1 for cell in rows[0])
    depth = max(_span(cell, "rowspan") for cell in rows[0]) if is_grouped else 1
    depth = depth if depth < len(grid) else 1
    return [[" ".join(dict.fromkeys(names)).strip() for names in zip(*grid[:depth], strict=True)], *grid[depth:]]


def _parts(parent: Tag, *names: str) -> Iterator[Tag]:
    """Its own rows or cells, whatever wraps them, and not those of a table inside."""
    for child in parent.children:
        if isinstance(child, Tag) and child.name != "table":
            yield from [child] if child.name in names else _parts(child, *names)


def _span(cell: Tag, name: str) -> int:
    found = re.match(r"\s*([1-9]\d{0,4})", str(cell.get(name) or ""))
    return int(found[1]) if found else 1
