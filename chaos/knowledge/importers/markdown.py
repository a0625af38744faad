"""Markdown, the form that every kind of document is brought to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from chaos.domain.errors import ChaosError
from chaos.domain.text import clip, decode
from chaos.knowledge.memory.entries import split_front_matter, text_field

_HEADING_CHARACTERS = 300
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


def read_text(data: bytes) -> Document:
    return Document(decode(data, "The file"))


def read_markdown(data: bytes) -> Document:
    content = decode(data, "The file")
    try:
        fields, text = split_front_matter(content)
    except ChaosError:
        # A document may open with a horizontal rule.
        return Document(content)
    return Document(text, text_field(fields, "title"))


def heading(level: int, text: str) -> str:
    """A heading, followed by its whole text if that is too long for one."""
    line = " ".join(text.split())
    rest = f"\n{literal(text)}" if len(line) > _HEADING_CHARACTERS else ""
    return f"\n{'#' * min(level, 6)} {clip(line, _HEADING_CHARACTERS)}{rest}"


def literal(text: str) -> str:
    """Plain text in which no line can start a section, or open a code block that swallows the sections after it."""
    parts = _CODE_BLOCK.split(text)
    return "".join(part if at % 2 else _STRUCTURE.sub(r"\1\\", part) for at, part in enumerate(parts))


def listed(numbers: Sequence[int]) -> str:
    """Rows or pages, for a note."""
    return ", ".join(map(str, numbers[:10])) + (f" and {len(numbers) - 10} more" if len(numbers) > 10 else "")
