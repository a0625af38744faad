"""Logistic regression over the TF-IDF of a text's terms. Its first line counts apart, as a title."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from chaos.knowledge.terms import terms

Codes = NDArray[np.uint32]
Floats = NDArray[np.float64]

FEATURE = np.dtype([("code", "<u4"), ("rarity", "<f4"), ("weights", "<f4", 3)])

_TITLE_CHARACTERS = 200
_BODY_CHARACTERS = 2000
_STEPS = 60
_STEP_SIZE = 30.0
_MOMENTUM = 0.9
_PADDING = 10.0


def features(text: str) -> Codes:
    """Checksums of the terms and their neighbouring pairs, so that a stored classifier holds no text."""
    title, _, body = text.strip().partition("\n")
    opening = terms(title[:_TITLE_CHARACTERS].replace("?", " QUESTIONMARK "))
    words = opening + terms((title[_TITLE_CHARACTERS:] + " " + body)[:_BODY_CHARACTERS].replace("?", " QUESTIONMARK "))
    found = {*words, *map(" ".join, pairwise(words)), *(f"^{word}" for word in opening)}
    return np.unique(np.array([zlib.crc32(name.encode()) for name in found], np.uint32))


@dataclass(frozen=True)
class Classifier:
    classes: tuple[str, ...]
    table: NDArray[np.void]
    """The known features, sorted by code."""

    @cached_property
    def _codes(self) -> Codes:
        return np.ascontiguousarray(self.table["code"])

    def probabilities(self, text: Codes) -> dict[str, float]:
        known = self.table[np.searchsorted(self._codes, text, "left")[self._holds(text)]]
        rarity = known["rarity"]
        scores = rarity @ known["weights"][:, : len(self.classes)] / np.sqrt(rarity @ rarity + _PADDING**2)
        return dict(zip(self.classes, _softmax(scores).tolist(), strict=True))

    def _holds(self, text: Codes) -> NDArray[np.bool_]:
        return np.searchsorted(self._codes, text, "left") < np.searchsorted(self._codes, text, "right")


def train(examples: Sequence[tuple[Codes, str]]) -> Classifier:
    texts, names = zip(*examples, strict=True)
    classes, answers = np.unique(names, return_inverse=True)
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    codes, columns, spread = np.unique(np.concatenate(texts), return_inverse=True, return_counts=True)
    shared = spread > 1
    rows, columns = rows[shared[columns]], (shared.cumsum() - 1)[columns[shared[columns]]]
    rarity = 1 + np.log(len(texts) / spread[shared])
    values = rarity[columns] / np.sqrt(np.bincount(rows, rarity[columns] ** 2) + _PADDING**2)[rows]
    wanted = np.eye(len(classes))[:, answers]
    importance = 1 / np.bincount(answers)[answers] / len(wanted)
    weights = np.zeros((len(wanted), len(rarity)))
    velocity = np.zeros_like(weights)
    for _ in range(_STEPS):
        scores = np.array([np.bincount(rows, values * row[columns], len(texts)) for row in weights])
        errors = (_softmax(scores) - wanted) * importance
        slope = np.array([np.bincount(columns, values * row[rows], len(rarity)) for row in errors])
        velocity = _MOMENTUM * velocity - _STEP_SIZE * slope
        weights += velocity
    table = np.zeros(len(rarity), FEATURE)
    table["code"], table["rarity"], table["weights"][:, : len(classes)] = codes[shared], rarity, weights.T
    return Classifier(tuple(classes.tolist()), table)


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=0))
    shares: Floats = odds / odds.sum(axis=0)
    return shares
