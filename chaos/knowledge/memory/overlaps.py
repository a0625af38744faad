"""Entries of one folder that speak of the same thing, and what may be done about it. No text is ever rewritten."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.passages import passages
from chaos.knowledge.search.fusion import rank
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.term_weights import share_found
from chaos.knowledge.search.terms import terms
from chaos.knowledge.search.word_index import TermIndex

Relation = Literal["same", "first_replaces_second", "second_replaces_first", "conflict", "distinct"]

_NEIGHBOURS = 6
_RELATED = 0.4
_ALIKE = 0.6
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_NEGATION = re.compile(r"(?i)\b(?:not|no|never|cannot|without|off|false|disabl\w+)\b|n['’]t\b|[不没无别勿禁]|关闭|关掉")
_CHANGE = re.compile(
    r"(?i)\b(?:is now|are now|now (?:defaults|uses)|no longer|(?:changed|moved) to)\b|现在是|改[为成]了|已改[为成]|不再"
)


@dataclass(frozen=True)
class Note:
    """An entry that Chaos wrote, or one passage of a document."""

    path: Path
    entry: Entry
    question: str = ""
    """What it answers. The rules compare it, and no model is shown it."""

    @property
    def subject(self) -> str:
        return self.question or self.entry.title

    @property
    def words(self) -> str:
        return f"{self.subject}\n{self.entry.text}"

    @property
    def trusted(self) -> bool:
        return self.entry.trust == "trusted"


@dataclass(frozen=True)
class Pair:
    first: Note
    second: Note

    @property
    def key(self) -> str:
        return hashlib.sha256(repr((self.first.entry, self.second.entry)).encode()).hexdigest()[:24]


@dataclass(frozen=True)
class Finding:
    kind: Literal["merged", "retired", "contradiction"]
    note: Note
    """The one that goes, unless this is a contradiction."""
    other: Note


def notes_of(path: Path, entry: Entry, questions: Sequence[str] = ()) -> list[Note]:
    if entry.origin:
        return [Note(path, entry, "\n".join(questions))]
    return [
        Note(path, replace(entry, title=part.headings[-1] if part.headings else entry.title, text=part.text))
        for part in passages(entry.text)
    ]


def pairs(notes: list[Note]) -> list[Pair]:
    """Each entry that Chaos wrote, with those of its nearest neighbours that share much of its words."""
    texts = {str(number): (note.subject, note.entry.text, 0) for number, note in enumerate(notes)}
    if len(notes) < 2 or not any(note.entry.origin for note in notes):
        return []
    index = TermIndex().updated(dict.fromkeys(texts, 0), texts.__getitem__)
    near = {
        (min(number, int(match.name)), max(number, int(match.name)))
        for number, note in enumerate(notes)
        if note.entry.origin
        for match in rank(index, Query(note.words), _NEIGHBOURS)
    }
    found = (Pair(notes[a], notes[b]) for a, b in sorted(near) if a != b)
    return [pair for pair in found if _overlap(pair.first.words, pair.second.words) >= _RELATED]


def by_rule(pair: Pair) -> Relation:
    first, second = pair.first, pair.second
    titles = first.subject, second.subject
    if all(titles) and _overlap(*titles) < _ALIKE:
        return "distinct"
    if any(_repeats(a.entry.text, b.entry.text) and _agrees(a, b) for a, b in ((first, second), (second, first))):
        return "same"
    if _agrees(first, second) or _agrees(second, first):
        return "distinct"
    if _overlap(*(_NUMBER.sub(" ", _CHANGE.sub(" ", note.entry.text)) for note in (first, second))) < _ALIKE:
        return "distinct"
    changed = bool(_CHANGE.search(first.entry.text)), bool(_CHANGE.search(second.entry.text))
    if changed[0] == changed[1]:
        return "conflict"
    return "first_replaces_second" if changed[0] else "second_replaces_first"


def finding(pair: Pair, relation: Relation) -> Finding | None:
    """What a relation comes to, whoever proposed it, once trust, dates and the texts have been checked."""
    first, second = pair.first, pair.second
    if relation == "distinct":
        return None
    if relation == "same":
        lesser, better = sorted((first, second), key=_worth)
        if not (_agrees(lesser, better) or _agrees(better, lesser)):
            return Finding("contradiction", first, second)
        is_covered = _agrees(lesser, better) and share_found(lesser.entry.text, better.words) >= _ALIKE
        return Finding("merged", lesser, better) if is_covered and _may_yield(lesser, better) else None
    old, new = (second, first) if relation == "first_replaces_second" else (first, second)
    if relation != "conflict" and _may_yield(old, new) and new.entry.date >= old.entry.date:
        return Finding("retired", old, new)
    return Finding("contradiction", first, second)


def _may_yield(note: Note, other: Note) -> bool:
    """A document never goes, nor a trusted entry for an unverified one, nor a group's entry for a private one.

    An answer takes its question with it, so it gives way only to an entry that the question would find too.
    """
    if note.question and share_found(note.question, other.words) < _ALIKE:
        return False
    same_kind = not note.trusted and note.entry.origin == other.entry.origin
    return bool(note.entry.origin) and (other.trusted or same_kind)


def _worth(note: Note) -> tuple[bool, bool, int, str, Path]:
    return note.trusted, not note.entry.origin, len(terms(note.entry.text)), note.entry.date, note.path


def _agrees(note: Note, other: Note) -> bool:
    """Whether the other has all of its numbers, and denies as often."""
    denials = [len(_NEGATION.findall(each.entry.text)) for each in (note, other)]
    return set(_NUMBER.findall(note.words)) <= set(_NUMBER.findall(other.words)) and denials[0] == denials[1]


def _repeats(text: str, other: str) -> bool:
    """In order, since "A before B" is not "B before A"."""
    part, whole = (" ".join(re.findall(r"[a-z0-9]+|\w", words.casefold())) for words in (text, other))
    return f" {part} " in f" {whole} "


def _overlap(one: str, other: str) -> float:
    return max(share_found(one, other), share_found(other, one))
