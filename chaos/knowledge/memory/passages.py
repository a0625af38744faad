"""Cutting Markdown into passages, each small enough to quote and titled by the headings above it."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from chaos.knowledge.memory.blocks import blocks, joined
from chaos.knowledge.memory.cutting import fitted, groups, packed, size
from chaos.knowledge.memory.sections import sections

# The embedding model reads some 256 tokens of a passage.
USUAL_PASSAGE_CHARACTERS = 900
MAX_PASSAGE_CHARACTERS = 1500


@dataclass(frozen=True, slots=True)
class Passage:
    """A section, or a part of a long one."""

    headings: tuple[str, ...]
    """Outermost first."""
    text: str
    anchor: str = ""
    """The section's id on its page, without `#`. Empty for the top of the page."""


def passages(markdown: str) -> list[Passage]:
    return [Passage(each.headings, piece, each.anchor) for each in sections(markdown) for piece in _pieces(each.text)]


def _pieces(section: str) -> Iterator[str]:
    text = section.replace("\xa0", " ").strip("\n").rstrip()
    text = textwrap.dedent(text) if text[:1] == " " else text
    if len(text) <= USUAL_PASSAGE_CHARACTERS and "|" not in text:
        yield from filter(None, [text])
        return
    sizes = USUAL_PASSAGE_CHARACTERS, MAX_PASSAGE_CHARACTERS
    parts = (part for block in blocks(text) for part in fitted(block, *sizes))
    for run in packed(groups(parts, *sizes), size, *sizes):
        piece = joined(list(chain.from_iterable(run)))
        yield textwrap.dedent(piece) if piece[0] == " " else piece
