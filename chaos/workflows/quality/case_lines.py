"""The lines of a replay file, as `chaos cases` makes them. No I/O."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from chaos.domain.markdown import visible
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.redaction.removals import without
from chaos.domain.text import shorten

CHARACTERS = 6000

Line = dict[str, Any]


def masked(text: str, mask: Callable[[str], str], private: Sequence[str] = (), ids: Sequence[str] = ()) -> str:
    """Without keys, personal details and `private` words. A file of cases may be kept in a public repository."""
    return without(without_private_details(mask(shorten(visible(text), CHARACTERS)), ids), private).strip()


def distinct(lines: Iterable[Line]) -> list[Line]:
    """The first of those that ask the same, apart from case, spacing and punctuation. One with no words is left out."""
    first: dict[str, Line] = {}
    for line in lines:
        words = ["".join(filter(str.isalnum, text.casefold())) for text in line.get("turns") or [line["text"]]]
        if all(words):
            first.setdefault("\n".join(words), line)
    return list(first.values())
