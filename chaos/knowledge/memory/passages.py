"""Cutting Markdown into passages, each small enough to quote and titled by the headings above it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_PASSAGE_CHARACTERS = 1500

_FENCE = re.compile(r"\s*(?:[-*+] +|\d+\. +)?(`{3,}(?=[^`]*$)|~{3,})")
# Chinese writers often leave out the space after the marks.
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\u3000]+|(?=[\u3400-\u9fff]))(\S.{0,300})")
_UNDERLINE = re.compile(r"(={3,}|-{3,})")
_LABELLED_QUESTION = re.compile(r"\**(?:Q|问题?) ?\d*[:：.、].{1,200}")
_BARE_QUESTION = re.compile(r"[^\s>|-].{1,120}[?？]\**")
_QUESTION_LEVEL = 7
_BREAKS = ("\n\n", "\n", "。", ". ", " ")


@dataclass(frozen=True)
class Passage:
    headings: tuple[str, ...]
    """Outermost first."""
    text: str


@dataclass
class _Section:
    level: int
    heading: str
    lines: list[str]


def passages(markdown: str) -> list[Passage]:
    found: list[Passage] = []
    above: list[_Section] = []
    sections = _sections(markdown)
    for section, following in zip(sections, [*sections[1:], None], strict=True):
        above = [outer for outer in above if 0 < outer.level < section.level] + [section]
        text = "\n".join(section.lines).strip("\n").rstrip()
        if not text and not (following and following.level > section.level):
            text = section.heading
        headings = tuple(outer.heading for outer in above if outer.heading)
        found += (Passage(headings, piece) for piece in _pieces(text))
    return found


def _sections(markdown: str) -> list[_Section]:
    sections = [_Section(0, "", [])]
    fence = ""
    for line in map(str.rstrip, markdown.replace("\xa0", " ").split("\n")):
        lines = sections[-1].lines
        if fence:
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        elif opening := _FENCE.match(line):
            fence = opening[1]
        elif section := _opened_by(line, sections[-1]):
            sections.append(section)
            continue
        elif _UNDERLINE.fullmatch(line) and (heading := _take_underlined(sections)):
            sections.append(_Section(1 if line[0] == "=" else 2, heading, []))
            continue
        lines.append(line)
    return sections


def _opened_by(line: str, current: _Section) -> _Section | None:
    if heading := _HEADING.fullmatch(line):
        return _Section(len(heading[1]), re.sub(r"\s+#+$", "", heading[2]), [])
    # In a plain FAQ the questions are the headings.
    starts_paragraph = not current.lines[-1].strip() if current.lines else not current.level
    follows_answer = current.level == _QUESTION_LEVEL and any(current.lines[:2])
    if _LABELLED_QUESTION.fullmatch(line) or ((starts_paragraph or follows_answer) and _BARE_QUESTION.fullmatch(line)):
        return _Section(_QUESTION_LEVEL, line.replace("**", ""), [])
    return None


def _take_underlined(sections: list[_Section]) -> str:
    """Remove and return the line just read, if it stands alone and so can be a heading."""
    last = sections[-1]
    if last.level == _QUESTION_LEVEL and not last.lines:
        return sections.pop().heading
    alone = last.lines and last.lines[-1].strip() and not "".join(last.lines[-2:-1]).strip()
    return last.lines.pop().strip() if alone and len(last.lines[-1]) <= 200 else ""


def _pieces(text: str) -> Iterator[str]:
    """Cut at the largest break that leaves a piece of useful size."""
    start = 0
    while start < len(text):
        end = start + MAX_PASSAGE_CHARACTERS
        if end < len(text):
            earliest = start + MAX_PASSAGE_CHARACTERS // 3
            end = next((at + len(mark) for mark in _BREAKS if (at := text.rfind(mark, earliest, end)) >= 0), end)
        if piece := text[start:end].strip("\n").rstrip():
            yield piece
        start = end
