"""Laying maintainers' corrections over an imported text. No I/O.

A correction names the words that it replaces, and never a position. It applies while those words are there. Once they
have changed, the source's text is served and the correction waits for a decision. Corrections apply in order, so a
later one may name words that an earlier one wrote.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from typing import Literal

from chaos.knowledge.memory.lines import NUMBER, Line, lines_in, text_of

_ALIKE = 0.5


@dataclass(frozen=True)
class Target:
    """Lines that follow one another."""

    lines: tuple[str, ...]
    headings: tuple[str, ...]
    header: str
    is_unique: bool = False
    """No others read the same under such a heading or header, so they are still known when they have moved."""
    is_whole: bool = False
    """They are all of a section's text, which has changed if it gains a line."""

    @classmethod
    def of(cls, lines: list[Line], start: int, end: int, is_whole: bool = False) -> "Target":
        first = lines[start]
        target = cls(tuple(line.text for line in lines[start:end]), first.headings, first.header, False, is_whole)
        return replace(target, is_unique=len(target._alike(lines)) == 1)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def places(self, lines: list[Line]) -> list[int]:
        alike, own = self._alike(lines), (self.headings, self.lines)
        exact = [at for at in alike if own == (lines[at].headings, texts(lines[at : at + len(self.lines)]))]
        found = exact or (alike if self.is_unique and len(alike) == 1 else [])
        return [at for at in found if not self.is_whole or _is_whole(lines, at, at + len(self.lines))]

    def _alike(self, lines: list[Line]) -> list[int]:
        """Words belong to their table or their nearest heading. The headings above, and numbering, are a position."""
        size, first, owner = len(self.lines), self.lines[0], _owner(self)
        ending = NUMBER.sub("", first)
        starts = (at for at, line in enumerate(lines[: max(len(lines) - size + 1, 0)]) if line.text.endswith(ending))
        return [at for at in starts if _owner(lines[at]) == owner and all(map(_is, self.lines, lines[at : at + size]))]


@dataclass(frozen=True)
class Correction:
    target: Target
    text: str
    """Empty for a forgetting. That of an addition starts with line breaks, and follows its target."""
    questions: tuple[str, ...] = ()
    """Phrasings by which it is found."""
    state: Literal["applies", "waits", "rests"] = "applies"
    """It rests if the source has taken it up, or has only dropped what was forgotten."""
    successor: Target | None = None
    """While it waits, what the source seems to have in its target's place. That is only ever offered."""

    @property
    def is_addition(self) -> bool:
        return self.text.startswith("\n")

    @property
    def matters(self) -> bool:
        return self.text != self.target.text or bool(self.questions)

    @property
    def passage(self) -> str:
        return f"{self.target.header}\n{self.text.strip()}".strip()

    def moved_to(self, target: Target) -> "Correction":
        """Its lines get the numbers that they have there."""
        pairs = zip(map(NUMBER.match, self.target.lines), map(NUMBER.match, target.lines), strict=False)
        numbers = {old[0]: new[0] for old, new in pairs if old and new and old[1] == new[1]}
        return Correction(target, NUMBER.sub(lambda found: numbers.get(found[0], found[0]), self.text), self.questions)

    def is_in(self, title: str, passage: str) -> bool:
        opening, heading = self.text.strip().partition("\n")[0][:80], "".join(self.target.headings[-1:])
        return bool(opening) and self.state == "applies" and opening in passage and heading in title


def laid_over(source: str, corrections: Sequence[Correction], served_before: str = "") -> tuple[str, list[Correction]]:
    """The text to serve, and the corrections as they now stand."""
    if not corrections:
        return source, []
    lines = lines_in(source)
    applied = [_apply(correction, lines) for correction in corrections]
    known = set(texts(lines_in(served_before)))
    return text_of(lines), [now or _lapsed(was, lines, known) for was, now in zip(corrections, applied, strict=True)]


def texts(lines: Sequence[Line]) -> tuple[str, ...]:
    return tuple(line.text for line in lines)


def _apply(correction: Correction, lines: list[Line]) -> Correction | None:
    """Change the lines, if its target is among them. The correction then has the target's place and numbers of now."""
    target, now = correction.target, None
    if correction.is_addition:
        return replace(correction, state="applies") if _add(correction, lines) else None
    for start in reversed(target.places(lines)):
        old = lines[start : start + len(target.lines)]
        now = correction.moved_to(replace(target, lines=texts(old), headings=old[0].headings))
        if now.text:
            _write(lines, start, start + len(old), old[0].gap + now.text)
        else:
            _remove(lines, start, start + len(old))
    return now


def _add(correction: Correction, lines: list[Line]) -> bool:
    """It replaces nothing, so it stays when the line before it changes, and goes to the end of its section or table."""
    target, new = correction.target, lines_in(correction.text)
    if _holds(lines, correction.text):
        return True
    section = [at for at, line in enumerate(lines) if line.headings == target.headings]
    if new[0].kind == "heading":
        places = section or list(range(len(lines)))
    else:
        places = target.places(lines) or [at for at in section if lines[at].header == target.header]
    if places:
        _write(lines, places[-1] + 1, places[-1] + 1, correction.text)
    return bool(places)


def _write(lines: list[Line], start: int, end: int, text: str) -> None:
    old, new = lines[start:end], lines_in(text)
    if len(old) == len(new) == 1 and not (old[0].is_frame or new[0].is_frame):
        lines[start] = replace(old[0], text=new[0].text)  # The commonest case needs no new reading of the document.
    else:
        lines[:] = lines_in(text_of([*lines[:start], *new, *lines[end:]]))


def _remove(lines: list[Line], start: int, end: int) -> None:
    """A heading or a header goes with the last of what stands under it."""
    while start and lines[start - 1].is_frame and not any(map(lines[start - 1].holds, lines[end : end + 1])):
        start -= 1
    for following in lines[end : end + 1]:
        following.gap = max(lines[start].gap, following.gap, key=len)
    del lines[start:end]


def _lapsed(correction: Correction, lines: list[Line], known: set[str]) -> Correction:
    target = correction.target
    if correction.text and _holds([line for line in lines if _owner(line) == _owner(target)], correction.text):
        return replace(correction, state="rests", successor=None)
    own = {*target.lines, *(correction.successor.lines if correction.successor else ())}
    successor = None if correction.is_addition else _successor(target, lines, known - own)
    return replace(correction, state="waits" if correction.text or successor else "rests", successor=successor)


def _successor(target: Target, lines: list[Line], known: Collection[str]) -> Target | None:
    runs: list[range] = []
    for at, line in enumerate(lines):
        if target.is_whole or line.text not in known:
            continues = runs and runs[-1].stop == at and lines[at - 1].runs_on_to(line)
            runs.append(range(runs.pop().start if continues else at, at + 1))

    def likeness(run: range) -> float:
        first, words = lines[run.start], texts(lines[run.start : run.stop])
        if all(each in known for each in words):
            return 0
        is_in_its_section = first.kind == "text" and first.headings == target.headings
        return is_in_its_section + SequenceMatcher(None, target.text[:500], "\n".join(words)[:500]).ratio()

    best = max(runs, key=likeness, default=None)
    return Target.of(lines, best.start, best.stop, target.is_whole) if best and likeness(best) >= _ALIKE else None


def _holds(lines: list[Line], text: str) -> bool:
    return "\n".join(("", *texts(lines_in(text)), "")) in "\n".join(("", *texts(lines), ""))


def _is(text: str, line: Line) -> bool:
    return text == line.text or (line.is_numbered and NUMBER.sub(r"\1", text) == NUMBER.sub(r"\1", line.text))


def _is_whole(lines: list[Line], start: int, end: int) -> bool:
    last = lines[end - 1]
    goes_on = any(map(last.holds if last.is_frame else last.runs_on_to, lines[end : end + 1]))
    return not goes_on and not (start and lines[start - 1].runs_on_to(lines[start]))


def _owner(of: Line | Target) -> str:
    return of.header or re.sub(r"^[\d.、) ]+(?=\D)", "", "".join(of.headings[-1:]))
