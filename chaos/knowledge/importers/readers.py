"""Choosing the reader for a kind of file."""

import pkgutil
from collections.abc import Callable

from chaos.domain.errors import ChaosError
from chaos.domain.text import clip
from chaos.knowledge.importers.markdown.document import Document

# By name, so that a library is loaded only when a file needs it.
_READERS = {
    ".md": "markdown.reader:read_markdown",
    ".markdown": "markdown.reader:read_markdown",
    ".mdx": "markdown.reader:read_mdx",
    ".rst": "markdown.restructured_text:read_rst",
    ".txt": "markdown.document:read_text",
    ".html": "web.html:read_html",
    ".htm": "web.html:read_html",
    ".pdf": "office.pdf:read_pdf",
    ".docx": "office.word:read_docx",
    ".csv": "office.delimited:read_delimited",
    ".tsv": "office.delimited:read_delimited",
    ".xlsx": "office.workbook:read_xlsx",
}
# Whoever keeps one of these in a folder expects it to be read, so it gets an error and is not just counted.
_SAVE_AS = {".doc": ".docx", ".wps": ".docx", ".xls": ".xlsx", ".et": ".xlsx"}

SUFFIXES = (*_READERS, *_SAVE_AS)


def read_document(data: bytes, suffix: str) -> Document:
    if suffix in _SAVE_AS:
        raise ChaosError(f"The {suffix} format cannot be read. Open the file and save it as {_SAVE_AS[suffix]}.")
    if suffix not in _READERS:
        raise ChaosError(f"Only these kinds of file can be imported: {', '.join(_READERS)}. For issues, add --issues.")
    if not data and suffix in (".pdf", ".docx", ".xlsx"):
        raise ChaosError("The file is empty.")
    reader: Callable[[bytes], Document] = pkgutil.resolve_name(f"{__package__}.{_READERS[suffix]}")
    try:
        return reader(data)
    except ChaosError:
        raise
    except Exception as error:
        # On a damaged file the parsers raise errors of every kind.
        cause = clip(str(error) or type(error).__name__, 120)
        raise ChaosError(f"The file is damaged, or is not a {suffix} file ({cause}). Save it again.") from error
