"""Search text as a person reads it, and replace what is found in the text as it was written.

Colour codes, invisible characters and full-width letters break a pattern's match. They are taken out for the search
only, so everything that is not hidden stays exactly as it was.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

_INVISIBLE = r"\xad\u034f\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff\U000e0000-\U000e007f"
# A log may show a colour code's escape character as a symbol, spell it out, or lose it. The first character is matched
# apart from the rest, which lets ordinary text be passed over quickly.
_UNSEEN = re.compile(
    rf"""[\x1b←␛\ufffd\\^\#\[{_INVISIBLE}]
        (?: (?: (?<=[\x1b←␛\ufffd]) | (?<=\\)\\{{0,3}}(?:x1[bB]|u001[bB]|0?33|e) | (?<=\^)\[ | (?<=\#)033 )
            (?:\[[\d;?]{{0,40}}[mKJGHhl] | \(B)
          | (?<=\[)(?:\d[\d;]{{0,40}}|(?<=\(B\[))m(?:\[K)?
          | (?<=[{_INVISIBLE}]) )""",
    re.ASCII | re.VERBOSE,
)
# Chinese punctuation stays wide, because it ends a value that its ASCII twin would be a part of.
_WIDE = re.compile("[＂-＇＊＋－-：＜-＞＠-｝‐-–−]")


def as_read(text: str) -> str:
    """Without colour codes and invisible characters, and with ASCII in place of full-width characters."""
    plain = _UNSEEN.sub("", text)
    if plain.isascii():
        return plain
    return _WIDE.sub(lambda wide: chr(ord(wide[0]) - 0xFEE0) if wide[0] >= "＂" else "-", plain)


def as_written(spans: Iterable[Span], text: str, skipped: re.Pattern[str] = _UNSEEN) -> list[Span]:
    """Where in `text` the spans stand that were found with its `skipped` parts taken out."""
    places, shifts = [], [0]
    for part in skipped.finditer(text):
        places.append(part.start() - shifts[-1])
        shifts.append(shifts[-1] + len(part[0]))
    return [(a + shifts[bisect_right(places, a)], b + shifts[bisect_right(places, b - 1)]) for a, b in spans]


def matches(pattern: re.Pattern[str], text: str) -> Iterator[Span]:
    """Where each match's last group stands, or the whole match if the pattern has no group."""
    return (found.span(found.lastindex or 0) for found in pattern.finditer(text))


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that overlap as one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start < result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result


def replaced(text: str, spans: Iterable[Span], placeholder: str, keeps_lines: bool = False) -> str:
    parts, kept = [], 0
    for start, end in merged(spans):
        parts += [text[kept:start], placeholder, "\n" * text.count("\n", start, end) * keeps_lines]
        kept = end
    return "".join([*parts, text[kept:]])
