"""Carrying an edit of an entry's masked text over to its file, whose other lines stay as they are. No I/O."""

from collections.abc import Callable, Mapping
from itertools import takewhile
from operator import eq

from chaos.domain.errors import Refusal
from chaos.domain.redaction.masking import SECRET
from chaos.domain.text import well_formed
from chaos.knowledge.memory.entries import front_matter_end, opens_front_matter, with_fields


def unmasked(original: str, shown: str, edited: str, mask: Callable[[str], str]) -> str:
    """The lines before and after the edit keep what is masked in them. Between those, nothing may be masked."""
    true, old, new = (text.split("\n") for text in (original, shown, mask(edited)))
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    typed = new[head : len(new) - tail]
    result = "\n".join([*true[:head], *typed, *true[len(true) - tail :]])
    is_in_doubt = SECRET in "".join(typed) and true[head : len(true) - tail] != old[head : len(old) - tail]
    if len(true) != len(old) or is_in_doubt or mask(well_formed(result)) != mask(edited):
        raise Refusal("Saving would change what is masked in this file. Edit the file itself.", "entry_masked")
    return result


def _alike(one: list[str], other: list[str]) -> int:
    """How many lines at their start."""
    return len(list(takewhile(bool, map(eq, one, other))))


def rewritten(content: str, text: Callable[[str], str], fields: Mapping[str, str]) -> str:
    """A file with its text changed by the function, and with these values in its front matter."""
    head, body = content[: (cut := front_matter_end(content))], content[cut:]
    new = text(body.strip("\n"))
    if fields or (not head and opens_front_matter(new)):
        head = with_fields(head, fields)
    before, end = body[: len(body) - len(body.lstrip("\n"))], body[len(body.rstrip("\n")) :]
    return (head and head.removesuffix("\n") + "\n") + before + new + end
