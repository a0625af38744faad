"""Markdown, the form that every kind of document is brought to."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from chaos.domain.text import clip, decode

_HEADING_CHARACTERS = 300
_ANCHOR = re.compile(r"[^\s{}]{1,200}")
_ENDS_AN_ADDRESS = str.maketrans({" ": "%20", "(": "%28", ")": "%29"})
_STRUCTURE = re.compile(
    r"^( {0,3}(?=#+[ \t\xa0\u3000\u3400-\u9fff])|(?=[-=]{3,}[ \t]*$)|[ \t]*(?:[-*+] +|\d+\. +)?(?=```|~~~))",
    re.MULTILINE,
)
_CODE_BLOCK = re.compile(r"(^```[\w+-]*\n(?:(?![ \t]*```).*\n)*```$)", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    markdown: str
    title: str = ""
    notes: tuple[str, ...] = ()
    """What was left out or assumed."""
    hidden: tuple[str, ...] = ()
    """Notes on what was left out because its author hid it."""
    error: str = ""
    """Why the rest could not be read without what is hidden."""


DRAFT = Document("", hidden=("It is a draft, or is not to be listed, so it was left out.",))


def read_text(data: bytes) -> Document:
    return Document(decode(data, "The file"))


def heading(level: int, text: str, anchor: str = "", mark: str = "") -> str:
    """A heading, followed by its whole text if that is too long for one. `sections` describes the marks."""
    line = " ".join(text.split())
    rest = f"\n{literal(text)}" if len(line) > _HEADING_CHARACTERS else ""
    attribute = f"#{anchor}" if _ANCHOR.fullmatch(anchor) else mark
    parts = ("#" * min(level, 6), clip(line, _HEADING_CHARACTERS), attribute and f"{{{attribute}}}")
    return f"\n{' '.join(filter(None, parts))}{rest}"


def label(text: str) -> str:
    """The name of a tab or the like, as a line that introduces what follows."""
    if not text or text[-1] in ":：.。!！?？":
        return literal(text)
    return literal(text + (":" if text.isascii() else "："))


def link(text: str, address: str) -> str:
    if not text.strip() or not address or address.lower().startswith(("javascript:", "data:")):
        return text
    if text == address.removeprefix("mailto:") and ":" in address:
        return text
    return f"[{text}]({address.translate(_ENDS_AN_ADDRESS)})"


def code_span(code: str) -> str:
    if "`" not in code:
        return code and f"`{code}`"
    marks = "`" * (max(map(len, re.findall("`+", code))) + 1)
    return f"{marks} {code} {marks}"


def fenced(code: str, language: str = "") -> str:
    marks = "`" * (max(map(len, re.findall("`{3,}", code)), default=2) + 1)
    return "\n".join((marks + language, code.strip("\n"), marks))


def list_item(mark: str, blocks: Sequence[str]) -> str:
    return f"{mark} " + textwrap.indent("\n".join(blocks), " " * (len(mark) + 1)).lstrip()


def table(rows: Sequence[Sequence[str]]) -> str:
    """The first row is the header."""
    lines = [[cell.replace("\n", " ").replace("|", r"\|") for cell in row] for row in rows]
    lines.insert(1, ["---"] * len(rows[0]))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def literal(text: str) -> str:
    """Plain text in which no line can start a section, or open a code block that swallows the sections after it."""
    parts = _CODE_BLOCK.split(text)
    return "".join(part if at % 2 else _STRUCTURE.sub(r"\1\\", part) for at, part in enumerate(parts))


def listed(numbers: Sequence[int | str]) -> str:
    """Rows, columns or pages, for a note."""
    return ", ".join(map(str, numbers[:10])) + (f" and {len(numbers) - 10} more" if len(numbers) > 10 else "")
