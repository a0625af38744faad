"""A table saved as CSV or TSV."""

import csv
import io
import re
from itertools import islice

from chaos.domain.errors import ChaosError
from chaos.domain.text import decode
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.office.faq import HEADER_ROWS, Row, has_header
from chaos.knowledge.importers.office.tables import read_table

_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
# As a table is copied from a chat.
_CODE_BLOCK = re.compile(r"```\w*\n(.*\n)```", re.DOTALL)
_SAMPLE_CHARACTERS = 100_000


def read_delimited(data: bytes) -> Document:
    text = decode(data, "The file")
    if copied := _CODE_BLOCK.fullmatch(text.rstrip()):
        text = "\n" + copied[1]
    if declared := _DECLARATION.match(text):
        return read_table(_rows("\n" + text[declared.end() :], declared[1]))
    return read_table(_rows(text, _separator(text)))


def _separator(text: str) -> str:
    """Answers are prose, full of commas and semicolons, so the separator is the one that yields an FAQ's shape."""
    fits = {separator: _fit(text[:_SAMPLE_CHARACTERS], separator) for separator in "\t,;|"}
    best, second = sorted(fits, key=fits.__getitem__, reverse=True)[:2]
    if fits[best] == fits[second] > (False, 0) and best != "\t" and not fits[best][0]:
        raise ChaosError(
            f"Either `{best}` or `{second}` could separate the columns. Add a header: Question{best}Answer."
        )
    if text.strip() and fits[best] == (False, 0):
        raise ChaosError("The table has one column. Separate the columns with an ASCII comma, semicolon or tab.")
    return best


def _fit(sample: str, separator: str) -> tuple[bool, int]:
    reader = csv.reader(io.StringIO(sample), delimiter=separator, skipinitialspace=True)
    rows = list(enumerate(islice((cells for cells in reader if "".join(cells).strip()), HEADER_ROWS)))
    return has_header(rows), sum(len(cells) > 1 for _, cells in rows)


def _rows(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    try:
        for cells in csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True):
            rows.append((len(rows) + 1, cells))
    except csv.Error as error:
        raise ChaosError(f"Row {len(rows) + 1} is not valid CSV ({error}). Check its quotation marks.") from None
    return rows
