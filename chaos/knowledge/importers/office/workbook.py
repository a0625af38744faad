"""The tables on the sheets of an Excel workbook."""

import io
import re
import warnings
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, time, timedelta
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.markdown.document import Document, heading, listed
from chaos.knowledge.importers.office.faq import NoTable, Row
from chaos.knowledge.importers.office.number_formats import format_number, format_text
from chaos.knowledge.importers.office.package import Package
from chaos.knowledge.importers.office.tables import read_table
from chaos.knowledge.importers.office.workbook_styles import without_looks

_LAST_COLUMN = 16_384
# In characters and in points. No text can be read in less.
_NARROWEST, _LOWEST = 0.5, 2


def read_xlsx(data: bytes) -> Document:
    # openpyxl warns of each feature that it would lose on saving.
    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(io.BytesIO(without_looks(Package(data, ".xlsx"))), data_only=True, keep_links=False)
    tables: dict[str, str] = {}
    notes: list[str] = []
    hidden: list[str] = []
    error = ""
    for sheet in book.worksheets:
        cells, left_out = _visible_cells(sheet)
        hidden += (f"Sheet {sheet.title}{note}" for note in left_out)
        if not cells:
            continue
        try:
            table = read_table(_rows(sheet, cells, across=False), 2, _rows(sheet, cells, across=True))
        except NoTable as reason:
            notes.append(f"Sheet {sheet.title} was left out. {reason}")
        except ChaosError as reason:
            error = error or f"Sheet {sheet.title}: {reason}"
        else:
            tables[sheet.title] = table.markdown
            notes += (f"Sheet {sheet.title}: {note}" for note in table.notes)
    if error or not tables:
        error = error or " ".join(notes) or f"The workbook {'shows nothing' if hidden else 'is empty'}."
        return Document("", hidden=tuple(hidden), error=error)
    parts = (f"{heading(1, name)}\n{text}" if len(tables) > 1 else text for name, text in tables.items())
    return Document("\n".join(parts), notes=tuple(notes), hidden=tuple(hidden))


def _visible_cells(sheet: Any) -> tuple[dict[tuple[int, int], str], list[str]]:
    """The texts that Excel shows, and notes on the others."""
    # `iter_rows` would build every cell up to the last formatted one, which may be a million rows down.
    texts = {place: _text(cell) for place, cell in sheet._cells.items() if cell.value is not None}
    cells = {place: text for place, text in texts.items() if text}
    if sheet.sheet_state != "visible":
        return {}, [" was left out. It is hidden."] if cells else []
    # Excel also marks as hidden what a filter or a collapsed group hides.
    rows = {
        row for row, line in sheet.row_dimensions.items() if line.hidden or (line.ht is not None and line.ht < _LOWEST)
    }
    spans = (span for span in sheet.column_dimensions.values() if span.hidden or span.width < _NARROWEST)
    columns = {column for span in spans for column in range(span.min, min(span.max or span.min, _LAST_COLUMN) + 1)}
    for merged in sheet.merged_cells.ranges:
        # A merged cell is shown for as long as any part of it is, so it starts at that part.
        top = next((row for row in range(merged.min_row, merged.max_row + 1) if row not in rows), 0)
        left = next((column for column in range(merged.min_col, merged.max_col + 1) if column not in columns), 0)
        if top and left and (text := cells.pop((merged.min_row, merged.min_col), "")):
            cells[top, left], merged.min_row, merged.min_col = text, top, left
    blanked = (sheet.cell(*place) for place, text in texts.items() if not text)
    left_out: dict[str, Sequence[int | str]] = {
        "rows": sorted(rows & {row for row, _ in cells}),
        "columns": [get_column_letter(column) for column in sorted(columns & {column for _, column in cells})],
        "cells": [cell.coordinate for cell in blanked if cell.value and ";;" in cell.number_format],
    }
    notes = [f": Hidden {name} were left out: {listed(places)}." for name, places in left_out.items() if places]
    shown = {(row, column): text for (row, column), text in cells.items() if not (row in rows or column in columns)}
    return shown, notes


def _rows(sheet: Any, cells: dict[tuple[int, int], str], across: bool) -> list[Row]:
    """A merged cell counts for each of its rows and, with `across`, for each of its columns."""
    filled: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), text in cells.items():
        filled[row][column] = text
    columns = sorted({column for _, column in cells})
    for merged in sheet.merged_cells.ranges:
        if text := cells.get((merged.min_row, merged.min_col), ""):
            last = merged.max_col if across else merged.min_col
            for row in range(merged.min_row, merged.max_row + 1):
                # A cell that is alone in its row is a title, and the value of no column.
                if row in filled and set(filled[row]) != {merged.min_col}:
                    filled[row] |= {column: text for column in columns if merged.min_col <= column <= last}
    return [(row, [filled[row].get(column, "") for column in columns]) for row in sorted(filled)]


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e" or cell.number_format == ";;;":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return format_number(value, cell.number_format)
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    shown = format_text(unescape(value), cell.number_format) if isinstance(value, str) else str(value)
    text = re.sub(r"\r+\n?", "\n", shown).strip()
    link = cell.hyperlink.target if cell.hyperlink else ""
    return f"{text} ({link})" if link and link.startswith("http") and link.rstrip("/") not in text else text
