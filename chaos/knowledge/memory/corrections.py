"""Laying maintainers' corrections over an imported text. No I/O.

A correction names the words that it replaces, and never a position. It applies while those words are there. Once they
have changed, the source's text is served and the correction waits for a decision. Corrections apply in order, so a
later one may name words that an earlier one wrote.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from chaos.knowledge.memory.lines import NUMBER, Line, lines_in, text_of, unnumbered

_ALIKE = 0.5


@dataclass(frozen=True)
class Target:
    """Lines that follow one another."""

    lines: tuple[str, ...]
    headings: tuple[str, ...]
    header: str
    is_unique: bool = False
    """No others in their section or table read the same, so they are still known when they have moved."""
    is_whole: bool = False
    """They are all of a section's text, which has changed if it gains a line."""
    above: str = ""
    """The line before them. It tells them from equal lines that the source adds."""

    @classmethod
    def of(cls, lines: list[Line], start: int, end: int, is_whole: bool = False) -> "Target":
        target = cls((), (), "", False, is_whole).at(lines, start, end)
        return replace(target, is_unique=len(target._alike(lines)) == 1)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def at(self, lines: list[Line], start: int, end: int) -> "Target":
        first, words = lines[start], texts(lines[start:end])
        return replace(self, lines=words, headings=first.headings, header=first.header, above=_above(lines, start))

    def places(self, lines: list[Line]) -> list[int]:
        size, found = len(self.lines), self._alike(lines)
        if not self.is_unique:
            found = [at for at in found if self._is_home(lines[at]) and texts(lines[at : at + size]) == self.lines]
        elif len(found) > 1:
            found = [at for at in found if _above(lines, at) == self.above]
            found = found if len(found) == 1 else []
        return [at for at in found if not self.is_whole or _is_whole(lines, at, at + size)]

    def _alike(self, lines: list[Line]) -> list[int]:
        """They are looked for in their own section or table. Once that is renamed or gone, in any that is like it."""
        size, ending = len(self.lines), NUMBER.sub("", self.lines[0])
        starts = (at for at, line in enumerate(lines[: max(len(lines) - size + 1, 0)]) if line.text.endswith(ending))
        found = [at for at in starts if all(map(_is, self.lines, lines[at : at + size]))]
        fits = self._is_home if found and any(map(self._is_home, lines)) else self._is_like_home
        return [at for at in found if fits(lines[at])]

    def _is_home(self, line: Line) -> bool:
        return line.headings == self.headings and line.header == self.header

    def _is_like_home(self, line: Line) -> bool:
        if self.header and line.header:
            return line.header == self.header or line.headings == self.headings
        return line.header == self.header and _subject(line.headings) == _subject(self.headings)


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
    def changes_nothing(self) -> bool:
        return self.text == self.target.text

    @property
    def matters(self) -> bool:
        return bool(self.questions) or not self.changes_nothing

    @property
    def passage(self) -> str:
        return f"{self.target.header}\n{self.text.strip()}".strip()

    def moved_to(self, target: Target) -> "Correction":
        """Its lines get the numbers that they have there."""
        pairs = zip(map(NUMBER.match, self.target.lines), map(NUMBER.match, target.lines), strict=False)
        numbers = {old[0]: new[0] for old, new in pairs if old and new and old[1] == new[1]}
        text = NUMBER.sub(lambda found: numbers.get(found[0], found[0]), self.text)
        return Correction(target, target.text if self.changes_nothing else text, self.questions)

    def is_in(self, title: str, passage: str) -> bool:
        """The title ends with the passage's own heading. A passage may have only the start of a long line."""
        opening = self.text.strip().partition("\n")[0]
        if self.state != "applies" or not f" > {title}".endswith("".join(f" > {h}" for h in self.target.headings[-1:])):
            return False
        lines = filter(None, map(squeezed, passage.split("\n")))
        return opening[:80] in passage if opening[80:] else squeezed(opening) in lines


def laid_over(source: str, corrections: Sequence[Correction], served_before: str = "") -> tuple[str, list[Correction]]:
    """The text to serve, and the corrections as they now stand."""
    if not corrections:
        return source, []
    lines = lines_in(source)
    applied = [_apply(correction, lines) for correction in corrections]
    known = set(map(_key, lines_in(served_before)))
    is_new = [bool(known) and _key(line) not in known for line in lines]
    return text_of(lines), [now or _lapsed(was, lines, is_new) for was, now in zip(corrections, applied, strict=True)]


def texts(lines: Sequence[Line]) -> tuple[str, ...]:
    return tuple(line.text for line in lines)


def _apply(correction: Correction, lines: list[Line]) -> Correction | None:
    """Change the lines, if its target is among them. The correction then has the target's place and numbers of now."""
    target, now = correction.target, None
    if correction.is_addition:
        return replace(correction, state="applies") if _add(correction, lines) else None
    for start in reversed(target.places(lines)):
        old = lines[start : start + len(target.lines)]
        now = correction.moved_to(target.at(lines, start, start + len(old)))
        if now.text:
            _write(lines, start, start + len(old), old[0].gap + now.text)
        else:
            _remove(lines, start, start + len(old))
    return now


def _add(correction: Correction, lines: list[Line]) -> bool:
    """It replaces nothing, so a row, a paragraph or a section stays when the line before it changes."""
    target, new = correction.target, lines_in(correction.text)
    section = [at for at, line in enumerate(lines) if line.headings == target.headings]
    if _holds(lines if new[0].kind == "heading" else [lines[at] for at in section], correction.text):
        return True
    if new[0].kind == "heading":
        places = section or list(range(len(lines)))
    else:
        stands_alone = target.header or correction.text.startswith("\n\n")
        places = target.places(lines) or [at for at in section if stands_alone and lines[at].header == target.header]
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


def _lapsed(correction: Correction, lines: list[Line], is_new: list[bool]) -> Correction:
    target = correction.target
    if correction.text and _holds([line for line in lines if line.headings == target.headings], correction.text):
        return replace(correction, state="rests", successor=None)
    successor = None if correction.is_addition else _successor(correction, lines, is_new)
    if successor and correction.changes_nothing:
        return correction.moved_to(successor)
    return replace(correction, state="waits" if correction.text or successor else "rests", successor=successor)


def _successor(correction: Correction, lines: list[Line], is_new: list[bool]) -> Target | None:
    """What was offered before, if it is still there, or else the new lines that are most like the target."""
    target = correction.target
    if correction.successor and (places := correction.successor.places(lines)):
        return correction.successor.at(lines, places[0], places[0] + len(correction.successor.lines))
    runs: list[range] = []
    for at, line in enumerate(lines if any(is_new) else ()):
        if target.is_whole or is_new[at] or line.text in target.lines:
            may_span = target.is_whole or target.lines[1:] or line.gap.count("\n") == 1
            continues = may_span and runs and runs[-1].stop == at and lines[at - 1].runs_on_to(line)
            runs.append(range(runs.pop().start if continues else at, at + 1))

    def likeness(run: range) -> float:
        first, words = lines[run.start], texts(lines[run.start : run.stop])
        old, new, is_home = _words(target.text), _words("\n".join(words)), first.headings == target.headings
        share = 1 if set(target.lines) <= set(words) else 2 * len(old & new) / (len(old) + len(new) or 1)
        return share + (is_home and (first.kind == "text" or share >= _ALIKE))

    best = max((run for run in runs if any(is_new[run.start : run.stop])), key=likeness, default=None)
    if not best or likeness(best) < _ALIKE:
        return None
    return replace(Target.of(lines, best.start, best.stop, target.is_whole), is_unique=True)


def _key(line: Line) -> tuple[str, str]:
    return _subject(line.headings), unnumbered(line.text) if line.is_numbered else line.text


@lru_cache(20_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"[a-z0-9]+|\w", text[:2000].casefold()))


def _above(lines: list[Line], at: int) -> str:
    return unnumbered(lines[at - 1].text) if at else ""


def _holds(lines: list[Line], text: str) -> bool:
    return "\n".join(("", *texts(lines_in(text)), "")) in "\n".join(("", *texts(lines), ""))


def _is(text: str, line: Line) -> bool:
    return text == line.text or (line.is_numbered and unnumbered(text) == unnumbered(line.text))


def _is_whole(lines: list[Line], start: int, end: int) -> bool:
    last = lines[end - 1]
    goes_on = any(map(last.holds if last.is_frame else last.runs_on_to, lines[end : end + 1]))
    return not goes_on and not (start and lines[start - 1].runs_on_to(lines[start]))


def _subject(headings: tuple[str, ...]) -> str:
    """The nearest heading, without its number."""
    return re.sub(r"^[\d.、) ]+(?=\D)", "", "".join(headings[-1:]))


def squeezed(line: str) -> str:
    return "".join(line.split()).strip("|")
