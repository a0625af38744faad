"""FAQ tables on the sheets of an Excel workbook."""

import re
import warnings
from collections import defaultdict
from datetime import datetime, time
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.faq import NotAnFaq, Row, read_faq
from chaos.knowledge.importers.markdown import Document, heading
from chaos.knowledge.importers.office import checked_package


def read_xlsx(data: bytes) -> Document:
    # openpyxl warns of each feature that it would lose on saving.
    with warnings.catch_warnings(action="ignore"):
        book = load_workbook(checked_package(data, ".xlsx"), data_only=True, keep_links=False)
    tables: dict[str, str] = {}
    notes: list[str] = []
    for sheet in book.worksheets:
        if not (rows := _rows(sheet)):
            continue
        try:
            if sheet.sheet_state != "visible":
                raise NotAnFaq("It is hidden.")
            table = read_faq(rows, level=2)
        except NotAnFaq as error:
            notes.append(f"Sheet {sheet.title} was left out. {error}")
        except ChaosError as error:
            raise ChaosError(f"Sheet {sheet.title}: {error}") from None
        else:
            tables[sheet.title] = table.markdown
            notes += (f"Sheet {sheet.title}: {note}" for note in table.notes)
    if not tables:
        raise ChaosError(" ".join(notes) or "The workbook is empty.")
    parts = (f"{heading(1, name)}\n{text}" if len(tables) > 1 else text for name, text in tables.items())
    return Document("\n".join(parts), notes=tuple(notes))


def _rows(sheet: Any) -> list[Row]:
    # `iter_rows` would build every cell up to the last formatted one, which may be a million rows down.
    filled: defaultdict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), cell in sheet._cells.items():
        if text := _text(cell):
            filled[row][column] = text
    for merged in sheet.merged_cells.ranges:
        if text := filled.get(merged.min_row, {}).get(merged.min_col, ""):
            for row in range(merged.min_row + 1, merged.max_row + 1):
                if row in filled:
                    filled[row][merged.min_col] = text
    columns = sorted({column for cells in filled.values() for column in cells})
    return [(row, [filled[row].get(column, "") for column in columns]) for row in sorted(filled)]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number(value, cell.number_format)
    if isinstance(value, datetime) and value.time() == time.min:
        return value.date().isoformat()
    text = re.sub(r"\r+\n?", "\n", unescape(str(value))).strip()
    link = cell.hyperlink.target if cell.hyperlink else ""
    return f"{text} ({link})" if link and link.startswith("http") and link.rstrip("/") not in text else text


def _number(value: float, shown_as: str) -> str:
    """Keep what a format adds to the meaning: a percentage, a currency, or the zeros of `007` and `2.10`."""
    if shown_as.endswith("%"):
        return f"{value * 100:.15g}%"
    if zeros := re.fullmatch(r"(0+)(?:\.(0+))?(?:_.)?", shown_as):
        decimals = len(zeros[2] or "")
        return f"{value:0{len(zeros[1]) + decimals + bool(decimals)}.{decimals}f}"
    currency = re.search(r"[¥￥€£]|(?<!\[)\$", shown_as)
    return (currency[0] if currency else "") + (str(value) if isinstance(value, int) else f"{value:.15g}")
