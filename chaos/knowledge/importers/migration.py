"""Format 2 edited an import in place. Of its source it kept only an outline: a key and a digest for each part.

A part was a short section, or a line of a long one. The source's text at that time is put together again when the
source is next read, and what differs from it in the edited file becomes corrections.
"""

import hashlib
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import chain, count, islice, pairwise, product

from chaos.knowledge.memory.lines import NUMBER, lines_in, text_of, unnumbered
from chaos.knowledge.memory.sections import headings_of

Outline = dict[str, list[str]]

_LONGEST_SHORT_SECTION = 1500
_FARTHEST, _MOST_MIXES = 50, 4096
_UNKNOWN = " […]"


def earlier_source(outline: Outline, edited: str, source: str) -> str:
    """A part that both sides have changed may stay unknown. Its lines get a mark, so corrections to them wait."""
    digests, ours, theirs = set(outline["digests"]), list(_parts(outline, edited)), list(_parts(outline, source))
    known = {_digest(text): text for _, text in (*ours, *theirs)}
    changed = {key: text for key, text in ours if _digest(text) not in digests}
    missing = digests - known.keys()
    for key, text in (part for part in theirs if missing and _digest(part[1]) not in digests):
        if found := next((each for each in _candidates(changed.get(key, text), text) if _digest(each) in missing), ""):
            known[_digest(found)] = found
        else:
            changed[key] = text
    pairs = zip(outline["keys"], outline["digests"], strict=True)
    return "".join(known.get(digest) or _marked(changed.pop(key, "")) for key, digest in pairs).strip("\n")


def _candidates(edited: str, source: str) -> Iterator[str]:
    """What a part may have been: the source's with other row numbers, or a mix of both. Its digest gives the proof."""
    for shift in range(-_FARTHEST, _FARTHEST) if NUMBER.search(source) else ():
        yield _numbered(source, (int(found[2]) + shift for found in NUMBER.finditer(source)))
    ours, theirs = edited.split("\n"), source.split("\n")
    one, other = (unnumbered(text).split("\n") for text in (edited, source))
    steps = SequenceMatcher(None, one, other).get_opcodes()
    choices = ([ours[a:b]] if tag == "equal" else [ours[a:b], theirs[c:d]] for tag, a, b, c, d in steps)
    for choice in islice(product(*choices), _MOST_MIXES):
        yield (text := "\n".join(chain(*choice)))
        yield _numbered(text, count(1))


def _numbered(text: str, numbers: Iterator[int]) -> str:
    return NUMBER.sub(lambda found: f"{found[1]}{next(numbers)}", text)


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
