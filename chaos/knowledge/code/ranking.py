"""Score files against weighted keys: BM25 of the whole file and of its best passage, plus paths and definitions."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from chaos.knowledge.code.features import DEFINES, PATH, PHRASE
from chaos.knowledge.code.index import COUNT_BITS, Index
from chaos.knowledge.search.term_weights import topic_terms

Floats = NDArray[np.floating]

_K1, _B = 1.2, 0.75
_MARKS = (DEFINES, PATH, PHRASE)
_MAX_POSTINGS = 400_000
# What it takes, of each kind of evidence alone, for a file to be worth naming.
_NEEDED_WORDS = 1.15
_NEEDED_PHRASES = 2.0
_NEEDED_NAMES = 2.0
_FEWEST_WORDS = 4.0
_QUOTED_PHRASES = 3.0
"""Five words in a row, or six Chinese characters, that one file alone holds. Fewer are shared by chance."""


@dataclass(frozen=True)
class Matches:
    """One row for each passage in which a key occurs, ordered by key and then by passage."""

    keys: list[str]
    key: NDArray[np.intp]
    passage: NDArray[np.intp]
    file: NDArray[np.int32]
    count: NDArray[np.uint32]

    @classmethod
    def find(cls, index: Index, keys: list[str]) -> "Matches":
        postings = index.postings(keys)
        keys = sorted(postings, key=lambda key: len(postings[key]))
        sizes = np.array([len(postings[key]) for key in keys], dtype=np.intp)
        # The commonest words cost the most and tell the least, so they are the ones that a long query goes without.
        sizes = sizes[sizes.cumsum() <= _MAX_POSTINGS]
        keys = keys[: len(sizes)]
        entries = np.concatenate([np.empty(0, np.uint32), *(postings[key] for key in keys)])
        passage = (entries >> COUNT_BITS).astype(np.intp)
        file = index.file_of[passage]
        live = file >= 0
        key = np.repeat(np.arange(len(keys)), sizes)
        return cls(keys, key[live], passage[live], file[live], entries[live] & ((1 << COUNT_BITS) - 1))


class Ranking:
    def __init__(self, index: Index, weights: dict[str, float]) -> None:
        self._index = index
        self._found = found = Matches.find(index, list(weights))
        self._numbers = {key: number for number, key in enumerate(found.keys)}
        self._weight = np.array([weights[key] for key in found.keys])
        self._kind = np.array([key[0] if key[0] in _MARKS else "" for key in found.keys], dtype="U1")
        self._value = self._weight * _idf(np.bincount(found.key, minlength=len(found.keys)), index.passage_count)
        is_first = np.ones(len(found.key), bool)
        is_first[1:] = (found.key[1:] != found.key[:-1]) | (found.file[1:] != found.file[:-1])
        self._first_in_file = firsts = np.flatnonzero(is_first)
        # A name or a string that several source files hold points at each of them only in part.
        holders = _sums(found.key[firsts], index.is_source[found.file[firsts]], len(found.keys))
        self._share = self._weight / np.maximum(holders, 1)
        self._passages = self._score_passages()
        self.files = self._score_files()
        # Words are measured in units of one that occurs only once. A word that occurs nowhere is asked for in full.
        self._worth = dict(zip(found.keys, (self._value / math.log1p(index.passage_count)).tolist(), strict=True))
        self._asked = sum(self._worth.get(key, weight) for key, weight in weights.items() if key[0] not in _MARKS)

    def best_passage(self, file: int) -> int:
        span = self._index.spans[file]
        return int(span.start + self._passages[span].argmax())

    def keys_in(self, passage: int) -> dict[str, float]:
        """The query's keys that a passage holds, and what each is worth."""
        keys = (self._found.keys[key] for key in self._found.key[self._found.passage == passage].tolist())
        return {key: self._worth[key] for key in keys if key[0] != PATH}

    def evidence(self, keys: Iterable[str]) -> float:
        """How well these keys account for the query, as a multiple of what it takes to be worth naming."""
        words = quoted = names = 0.0
        for key in keys:
            if key[0] == PHRASE:
                quoted += self._share[self._numbers[key]] * _topic_count(key) / 3
            elif key[0] == DEFINES:
                names += self._share[self._numbers[key]]
            elif len(key) > 1:  # Any two Chinese texts share single characters.
                words += self._worth[key]
        # A longer message matches more words by chance, yet no passage could hold them all: hence the root.
        words /= math.sqrt(max(self._asked, _FEWEST_WORDS))
        return float(words / _NEEDED_WORDS + quoted / _NEEDED_PHRASES + names / _NEEDED_NAMES)

    def is_quoted(self, phrases: Iterable[str]) -> bool:
        """Whether these phrases, which the query and a line share, are enough to say that one repeats the other."""
        shares = (self._share[self._numbers[key]] * (1 if key.isascii() else 0.75) for key in phrases)
        return bool(sum(shares) >= _QUOTED_PHRASES)

    def _score_passages(self) -> Floats:
        found, index = self._found, self._index
        as_word = _saturated(found.count, index.passage_lengths[found.passage])
        gains = np.where((self._kind == "")[found.key], as_word, (self._kind != PATH)[found.key])
        return _sums(found.passage, self._value[found.key] * gains, len(index.file_of))

    def _score_files(self) -> Floats:
        found, index, firsts = self._found, self._index, self._first_in_file
        key, file, total = found.key[firsts], found.file[firsts], len(index.files)
        value = self._weight * _idf(np.bincount(key, minlength=len(found.keys)), total)
        gains = _saturated(np.add.reduceat(found.count, firsts), index.file_lengths[file])
        words = _sums(file, (value * (self._kind == ""))[key] * gains, total)
        paths = _sums(file, (value * (self._kind == PATH))[key], total)
        exact = _sums(file, (self._share * ((self._kind == DEFINES) | (self._kind == PHRASE)))[key], total)
        best = np.maximum.reduceat(self._passages, index.firsts)
        return _scaled(words) + _scaled(best) + 0.25 * _scaled(paths) + exact / (exact + 5)


@lru_cache(256)  # A query's best passages hold the same phrases.
def _topic_count(phrase: str) -> int:
    return len(topic_terms(phrase))


def _sums(groups: NDArray[np.integer], values: Floats | NDArray[np.bool_], size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def _idf(counts: NDArray[np.intp], total: int) -> Floats:
    return np.log1p((total - counts + 0.5) / (counts + 0.5))


def _saturated(counts: NDArray[np.uint32], lengths: Floats) -> Floats:
    return counts * (_K1 + 1) / (counts + _K1 * (1 - _B + _B * lengths))


def _scaled(scores: Floats) -> Floats:
    return scores / (scores.max() or 1.0)
