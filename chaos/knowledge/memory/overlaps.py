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
    kind: Literal["merged", "retired", "contradiction", "similar"]
    note: Note
    """The one that goes, if it is merged or retired."""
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


def by_rule(pair: Pair) -> Relation | None:
    """None for texts that look alike. Unless one repeats the other word for word, only a model can relate them."""
    first, second = pair.first, pair.second
    if first.subject and second.subject and _overlap(first.subject, second.subject) < _ALIKE:
        return "distinct"
    if first.entry.text.casefold().split() == second.entry.text.casefold().split():
        return "same"
    return "distinct" if _overlap(*(_NUMBER.sub(" ", note.entry.text) for note in (first, second))) < _ALIKE else None


def finding(pair: Pair, relation: Relation | None) -> Finding | None:
    """What a relation comes to, whoever proposed it, once trust, dates and the texts have been checked."""
    first, second = pair.first, pair.second
    if relation == "distinct":
        return None
    if relation in ("same", None) and not (_has_numbers_of(first, second) or _has_numbers_of(second, first)):
        return Finding("contradiction", first, second)
    if relation is None:
        return Finding("similar", first, second)
    if relation == "same":
        lesser, better = sorted((first, second), key=_worth)
        is_covered = _has_numbers_of(better, lesser) and share_found(lesser.entry.text, better.words) >= _ALIKE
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


def _has_numbers_of(note: Note, other: Note) -> bool:
    return set(_NUMBER.findall(note.words)) >= set(_NUMBER.findall(other.words))


def _overlap(one: str, other: str) -> float:
    return max(share_found(one, other), share_found(other, one))
