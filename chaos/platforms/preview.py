"""Read a draft's Markdown as a few lines of plain text.

The preview is made from the stored text that would be published, so the two cannot differ. Only known markup is left
out, and any other line is kept. People's own text cannot pass for that markup: drafting fences it or makes it inert.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from chaos.platforms.plain_text import without_marks

SHORT_LINE_BYTES = 72
"""Entries that together fit in this share a line."""

_BLOCK = re.compile(r"^(`{3,})text\n(?P<quote>.*?)\n\1$|^(?P<line>[^\n]+)", re.DOTALL | re.MULTILINE)
_HEADING = re.compile(r"### (.+)|\*\*((?:(?!\*\*).)+)\*\*")
_HINT = re.compile(r"(?<=\S) ?[(（][^()（）]*[)）]")
_FORMS_OWN = re.compile(r"_No response_|- \[ \] .*")
_LOCATION = re.compile(r"- (?:\[`([^`]*)`\]\(\S*\)|`([^`]*)`)(?: `([^`]*)`)?")
_FOOTER = re.compile(r"_(.+)_")


@dataclass(frozen=True)
class Entry:
    """A text, and the heading that it stands under."""

    label: str
    text: str


def entries(body: str) -> list[Entry]:
    """A quote keeps its line breaks. The other lines under a heading become one."""
    found: list[Entry] = []
    was_prose = False
    for entry, is_prose in _pieces(body):
        if is_prose and was_prose and found[-1].label == entry.label:
            found[-1] = Entry(entry.label, f"{found[-1].text} {entry.text}")
        else:
            found.append(entry)
        was_prose = is_prose
    return found


def _pieces(body: str) -> Iterator[tuple[Entry, bool]]:
    label, is_listing = "", False
    for block in _BLOCK.finditer(body):
        line = block["line"] or ""
        if _FORMS_OWN.fullmatch(line):
            continue
        location = _LOCATION.fullmatch(line)
        if not line:
            yield Entry(label, re.sub(r"\n\s*\n", "\n", block["quote"])), False
        elif heading := _HEADING.fullmatch(line):
            label = _HINT.sub("", without_marks(heading[1] or heading[2])).rstrip(":：?？.。 ")
        elif footer := _FOOTER.fullmatch(line):
            yield Entry("", footer[1]), False
        elif location:
            yield Entry(label, "· " * is_listing + " ".join(filter(None, location.groups()))), True
        else:
            yield Entry(label, without_marks(line)), True
        is_listing = location is not None


def packed(texts: Sequence[str], most: int) -> list[str]:
    """Join the shortest neighbours, while they are short or there are more than `most` texts."""
    lines = list(texts)
    while True:
        pairs = [(f"{lines[at]} | {lines[at + 1]}", at) for at in range(len(lines) - 1)]
        sized = [(len(joined.encode()), at, joined) for joined, at in pairs if "\n" not in joined]
        if not sized:
            return lines
        size, at, joined = min(sized)
        if size > SHORT_LINE_BYTES and len(lines) <= most:
            return lines
        lines[at : at + 2] = [joined]
