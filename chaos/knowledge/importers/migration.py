"""Format 2 edited an import in place. Of its source it kept only an outline: a key and a digest for each part.

A part was a short section, or a line of a long one. The source's text at that time is put together again when the
source is next read, and what differs from it in the edited file becomes corrections.
"""

import hashlib
import re
from collections.abc import Iterator
from itertools import pairwise

from chaos.knowledge.memory.lines import lines_in, text_of
from chaos.knowledge.memory.sections import headings_of

Outline = dict[str, list[str]]

_LONGEST_SHORT_SECTION = 1500
_UNKNOWN = " […]"


def earlier_source(outline: Outline, edited: str, source: str) -> str:
    """A part that both sides have changed is unknown. Its lines get a mark, so the corrections to them will wait."""
    parts, digests = [*_parts(outline, edited), *_parts(outline, source)], set(outline["digests"])
    known = {_digest(text): text for _, text in parts}
    changed = {key: text for key, text in parts if _digest(text) not in digests}
    pairs = zip(outline["keys"], outline["digests"], strict=True)
    return "".join(known.get(digest) or _marked(changed.pop(key, "")) for key, digest in pairs).strip("\n")


def _marked(text: str) -> str:
    for line in (lines := lines_in(text)):
        line.text += "" if line.is_frame else _UNKNOWN
    return text[: len(text) - len(text.lstrip("\n"))] + text_of(lines)


def _parts(outline: Outline, text: str) -> Iterator[tuple[str, str]]:
    keys, long = set(outline["keys"]), set(outline["long_sections"])
    starts = [(0, ""), *((heading.start, heading.title) for heading in headings_of(text)), (len(text), "")]
    for (start, title), (end, _) in pairwise(starts):
        key, body = _digest(title), "\n\n" + text[start:end].strip("\n").rstrip()
        if key in long or (key not in keys and len(body) > _LONGEST_SHORT_SECTION):
            for at, line in enumerate(re.findall(r"\s*+[^\n]++", body)):
                first_cell = re.sub(r"^[\s|]*", "", line).partition("|")[0][:24]
                yield _digest(f"{title}\n{first_cell}") if at else key, line
        elif body.strip():
            yield key, body


def _digest(text: str) -> str:
    lines = "\n".join(filter(None, map(str.rstrip, text.split("\n"))))
    return hashlib.sha256(lines.encode(errors="replace")).hexdigest()[:12]
