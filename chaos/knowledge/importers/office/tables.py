"""Any table with a header. An FAQ is read by its questions; in any other, each row is a section of named values."""

import re
from collections.abc import Iterator, Sequence
from statistics import median_low

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.markdown.document import Document, heading, list_item, literal
from chaos.knowledge.importers.office.faq import HEADER_ROWS, NoTable, Row, filled_rows, read_faq

# What an import template tells the person who fills it in. Other brackets hold units, and stay.
_INSTRUCTION = re.compile(r"\s*[(（](?:[必选選]填|required|optional).*[)）]$", re.IGNORECASE | re.DOTALL)


def read_table(rows: Sequence[Row], level: int = 1, spread: Sequence[Row] | None = None) -> Document:
    """Headings start at `level`. `spread` is the same rows, with a merged cell's value in each of its columns."""
    if not (rows := filled_rows(rows)):
        raise NoTable("The table is empty.")
    if faq := read_faq(rows, level):
        return faq
    at = _header_position(rows)
    rows, above = filled_rows(spread or rows)[at:], rows[:at]
    names, depth = _names(rows)
    if not (body := [row for row in rows[depth:] if row[1] != rows[0][1]]):
        raise NoTable("The table has a header and no rows.")
    parts = _preface(above, level)
    parts += _sections(names, body, level + bool(parts))
    which = f"Row {rows[0][0]} was" if depth == 1 else f"Rows {rows[0][0]} and {rows[1][0]} were"
    return Document("\n".join(parts), notes=(f"{which} read as the names of the columns.",))


def _preface(above: Sequence[Row], level: int) -> list[str]:
    """The title and the remarks above a header, without the comments that programs write there."""
    lines = [line for _, cells in above if not (line := " ".join(filter(None, cells))).startswith("# ")]
    return [heading(level, lines[0]), literal("\n".join(lines[1:]))] if lines else []


def _header_position(rows: Sequence[Row]) -> int:
    """The first row of several cells that is not a remark above the table, such as `Updated:,2024-03-01`."""
    sizes = [sum(map(bool, cells)) for _, cells in rows[:HEADER_ROWS]]
    usual = median_low([size for size in sizes if size > 1] or [0])
    for at, size in enumerate(sizes):
        first = next(filter(None, rows[at][1]))
        full = next((later for later in range(at, len(sizes)) if sizes[later] >= usual), at)
        set_apart = rows[full][0] - rows[at][0] > full - at
        if size > 1 and not (size < usual and (set_apart or first.endswith((":", "：")) or first.startswith("# "))):
            return at
    raise NoTable("The table has one column.")


def _names(rows: Sequence[Row]) -> tuple[list[str], int]:
    """The names of the columns, and how many rows they take."""
    number, names = rows[0]
    lower, data = ((rows[at][1] if at < len(rows) else []) + [""] * len(names) for at in (1, 2))
    first = next(at for at, name in enumerate(names) if name)
    # Beside a blank corner, values such as years are the names of columns.
    if _shape(names[first]) and _shape(names[first]) == _shape(lower[first]) and not any(lower[:first]):
        raise NoTable(f"Row {number} looks like data. Add a row above it that names the columns.")
    # A merged cell is saved to CSV as one value with empty cells beside it.
    upper = [name or (lower[at] and next(filter(None, reversed(names[:at])), "")) for at, name in enumerate(names)]
    depth = 2
    if _are_groups(upper, lower, data):
        names = [" ".join(dict.fromkeys(pair)) for pair in zip(upper, lower, strict=False)]
    elif not lower[first] and _are_units(lower, data):
        names = [f"{name} ({unit})" if unit.strip("-–—") else name for name, unit in zip(names, lower, strict=False)]
    else:
        depth = 1
    return [" ".join(_INSTRUCTION.sub("", name).split()) for name in names], depth


def _are_groups(upper: list[str], lower: list[str], data: list[str]) -> bool:
    """Whether a name stands above several columns, and the row below holds their own names."""
    shared = [at for at, name in enumerate(upper) if name and upper.count(name) > 1]
    alone = [at for at, name in enumerate(upper) if name and at not in shared]
    if not shared or not all(lower[at] for at in shared):
        return False
    if alone and all(lower[at] in ("", upper[at]) for at in alone):
        return True
    return not any(map(_shape, lower)) and (len(shared) > 2 or any(_shape(data[at]) for at in shared))


def _are_units(cells: list[str], data: list[str]) -> bool:
    filled = [(cell, below) for cell, below in zip(cells, data, strict=False) if cell]
    return bool(filled) and all(len(cell) <= 10 and not _shape(cell) and _shape(below) for cell, below in filled)


def _shape(cell: str) -> str:
    """The same for `E101` and `E2048`, and empty for a cell without a digit."""
    return re.sub(r"\d+", "0", cell) if re.search(r"\d", cell) else ""


def _sections(names: list[str], body: Sequence[Row], level: int) -> Iterator[str]:
    body = list(_continued(body, next(at for at, name in enumerate(names) if name)))
    keys = _key_columns(len(names), body)
    for number, cells in body:
        if any(cells[len(names) :]):
            raise ChaosError(f"Row {number} has more cells than the header. Quote any text that holds the separator.")
        pairs = enumerate(zip(names, cells, strict=False))
        values = {at: f"{name}: {cell}" if name else cell for at, (name, cell) in pairs if cell}
        title = [values[at] for at in keys if at in values] or list(values.values())[:1]
        yield heading(level, ", ".join(dict.fromkeys(title)))
        # As items of a list, no value can be taken for a question that starts a section.
        others = dict.fromkeys(value for value in values.values() if value not in title)
        yield literal("\n".join(list_item("-", [value]) for value in others))


def _continued(body: Sequence[Row], column: int) -> Iterator[Row]:
    """An empty cell in the first column stands for the value above it, as a merged cell is saved to CSV."""
    value = ""
    for number, cells in body:
        value = "".join(cells[column : column + 1]) or value
        yield number, [*cells[:column], value, *cells[column + 1 :]]


def _key_columns(width: int, body: Sequence[Row]) -> list[int]:
    """What names a row: its first column after any row numbers, and the next too if the first repeats."""
    columns = {at: [cells[at] for _, cells in body if any(cells[at : at + 1])] for at in range(width)}
    counts = [[str(number) for number in range(start, start + len(body))] for start in (0, 1)]
    used = [at for at, cells in columns.items() if cells and cells not in counts]
    return used[:1] if used and len(set(columns[used[0]])) == len(columns[used[0]]) else used[:2]
