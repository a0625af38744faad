"""Logistic regression over a text's words, each weighed by its rarity."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from chaos.knowledge.terms import normalised

Codes = NDArray[np.uint32]
Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

# Not the search's terms: "supports" and "support", a question mark and a form's headings all tell intents apart.
_TOKEN = re.compile(r"[^\W\u3041-\u30fc\u3400-\u9fff]+|[^\w\s]+|\w")
_TITLE_CHARACTERS = 200
_BODY_CHARACTERS = 1000
# Added to every text's length, so that a few known words do not make a confident answer.
_PADDING = 20.0
_HALF_TRUSTED = 200
"""Examples in the smallest class."""
# Stopping this early keeps the weights small, so they need no penalty.
_STEPS, _STEP_SIZE, _MOMENTUM = 35, 40.0, 0.9


def features(text: str) -> Codes:
    """Tokens and neighbouring pairs, the first line's once more as a title. Checksums, so that no text is stored."""
    first, _, rest = normalised(text.strip()[: _TITLE_CHARACTERS + _BODY_CHARACTERS]).lower().partition("\n")
    title = _TOKEN.findall(first[:_TITLE_CHARACTERS])
    tokens = title + _TOKEN.findall(f"{first[_TITLE_CHARACTERS:]} {rest}")
    in_title = [*title, *map(" ".join, pairwise(["", *title, ""]))]
    names = {*tokens, *map(" ".join, pairwise(tokens)), *(f"\n{name}" for name in in_title)}
    return np.unique(np.array([zlib.crc32(name.encode(errors="replace")) for name in names], np.uint32))


@dataclass(frozen=True)
class Classifier:
    classes: tuple[str, ...]
    codes: Codes
    """The known features, sorted."""
    rarity: Floats
    weights: Floats
    """A row for each class, and a column for each feature."""

    def probabilities(self, text: Codes) -> dict[str, float]:
        """The less of a text is known, as when it is in another language, the closer these are to each other."""
        places = np.searchsorted(self.codes, text)
        known = places[places < np.searchsorted(self.codes, text, "right")]
        rarity = self.rarity[known]
        scores = self.weights[:, known] @ rarity / np.sqrt(rarity @ rarity + _PADDING**2)
        return dict(zip(self.classes, _softmax(scores * len(known) / len(text)).tolist(), strict=True))


def train(examples: Sequence[tuple[Codes, str]]) -> Classifier:
    texts, names = zip(*examples, strict=True)
    classes, answers = np.unique(names, return_inverse=True)
    codes, columns, spread = np.unique(np.concatenate(texts), return_inverse=True, return_counts=True)
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in texts])
    # What stands in one text only teaches nothing about the next.
    shared = spread > 1
    rows, columns = rows[shared[columns]], (shared.cumsum() - 1)[columns[shared[columns]]]
    rarity = 1 + np.log(len(texts) / spread[shared])
    values = rarity[columns] / np.sqrt(np.bincount(rows, rarity[columns] ** 2) + _PADDING**2)[rows]
    return Classifier(tuple(classes.tolist()), codes[shared], rarity, _descend(rows, columns, values, answers))


def _descend(rows: Positions, columns: Positions, values: Floats, answers: Positions) -> Floats:
    """Gradient descent on a sparse matrix, which has a row for each text and a column for each feature."""
    sizes = np.bincount(answers)
    wanted = np.eye(len(sizes))[:, answers]
    # Each class counts the same: a tracker's mix of intents is not a chat group's.
    importance = 1 / (len(sizes) * sizes[answers])
    weights = velocity = np.zeros((len(sizes), columns.max(initial=-1) + 1))
    for _ in range(_STEPS):
        scores = np.array([np.bincount(rows, values * row[columns], len(answers)) for row in weights], np.float64)
        errors = (_softmax(scores) - wanted) * importance
        slope = np.array([np.bincount(columns, values * row[rows]) for row in errors])
        velocity = _MOMENTUM * velocity - _STEP_SIZE * slope
        weights = weights + velocity
    # A few examples are fitted as closely as many, but say less about the next text.
    tempered: Floats = weights * sizes.min() / (sizes.min() + _HALF_TRUSTED)
    return tempered


def _softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=0))
    shares: Floats = odds / odds.sum(axis=0)
    return shares
