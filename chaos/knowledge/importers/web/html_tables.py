"""The tables of web pages and Word files as plain grids: Markdown has no merged cells, and no table in a table."""

import re
from collections.abc import Iterator, Mapping

from bs4 import Tag

_WIDEST_SPAN = 63
"""The most columns that a table has in Word."""
_LONGEST_REPEATED = 1500

_Grid = list[list[Tag | None]]
"""For each row and column, the cell that covers it."""


def unframe(content: Tag) -> None:
    """A title across a whole table would be taken for its header, and a table of one column is only a frame."""
    for table in content.find_all("table"):
        if table.parent and table.find_parent("table") is None:
            for caption in table.find_all("caption", recursive=False):
                caption.name = "p"
                table.insert_before(caption.extract())
            for row in list(_parts(table, "tr")):
                cells = list(_parts(row, "td", "th"))
                if len(cells) > 1 or any(map(_is_part_of_a_column, cells)):
                    break
                for cell in cells:
                    cell.name = "div"
                    table.insert_before(cell.extract())
                row.extract()
            if not table.find("tr"):
                table.name = "div"


def _is_part_of_a_column(cell: Tag) -> bool:
    return _span(cell, "rowspan") > 1 or (cell.name == "th" and _span(cell, "colspan") == 1)


def plain_rows(table: Tag, texts: Mapping[int, str]) -> list[list[str]]:
    """The header first. A merged cell counts for each of its rows and columns. `texts` has each cell's by its `id`."""
    grid = _grid(table)
    width = max(map(len, grid), default=0)
    rows: list[list[str]] = []
    seen: set[int] = set()
    for cells in grid:
        is_banner = len(set(map(id, cells))) == 1 and len(cells) == width
        rows.append([""] * width)
        for at, cell in enumerate(cells):
            text = texts.get(id(cell), "")
            if id(cell) not in seen or not (is_banner or len(text) > _LONGEST_REPEATED):
                rows[-1][at] = text
            seen.add(id(cell))
    depth = _header_depth(grid)
    header = [" ".join(dict.fromkeys(names)).strip() for names in zip(*rows[:depth], strict=True)]
    return [header, *rows[depth:]] if width else []


def _header_depth(grid: _Grid) -> int:
    """A header of several rows has a name above some columns, while the names beside it reach down."""
    top = [cell for row in grid[:1] for cell in row if cell is not None]
    is_grouped = any(_span(cell, "colspan") > 1 for cell in top)
    depth = max(_span(cell, "rowspan") for cell in top) if is_grouped else 1
    return depth if depth < len(grid) else 1


def _grid(table: Tag) -> _Grid:
    rows = list(_parts(table, "tr"))
    covered: list[dict[int, Tag]] = [{} for _ in rows]
    for y, row in enumerate(rows):
        x = 0
        for cell in _parts(row, "td", "th"):
            while x in covered[y]:
                x += 1
            columns = range(x, x + min(_span(cell, "colspan"), _WIDEST_SPAN))
            for below in covered[y : y + _span(cell, "rowspan")]:
                below.update(dict.fromkeys(columns, cell))
    return [[cells.get(x) for x in range(max(cells) + 1)] for cells in covered if cells]


def _parts(parent: Tag, *names: str) -> Iterator[Tag]:
    """Its own rows or cells, whatever wraps them, and not those of a table inside."""
    for child in parent.children:
        if isinstance(child, Tag) and child.name != "table":
            yield from [child] if child.name in names else _parts(child, *names)


def _span(cell: Tag, name: str) -> int:
    found = re.match(r"\s*([1-9]\d{0,4})", str(cell.get(name) or ""))
    return int(found[1]) if found else 1
