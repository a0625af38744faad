"""Rank texts by words and meaning together, and judge how sure each hit is. No I/O.

A score alone tells little: in a large tracker something always looks alike. So a hit's strength is its margin, which
is how far its score stands above the scores of the next few texts.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chaos.domain.evidence import STRONG, WEAK
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.word_index import Floats, TermIndex
from chaos.knowledge.search.word_ranking import score_words

MEANING_WEIGHT = 0.6
"""A score is the TF-IDF cosine plus this multiple of the similarity."""
_NEIGHBOURS = slice(2, 12)
"""By rank. The second is left out, since it is often a duplicate of the first."""
# Similarities. The first stands in for the neighbours that a small index lacks. The second is the most that neighbours
# count for, so that many reports of one problem do not hide each other.
_NEAR, _VERY_NEAR = 0.32, 0.75
_VERY_NEAR_IN_WORDS = 0.25
"""The same, as a TF-IDF cosine."""
_RELATED = 0.2
"""The least similarity of a hit that shares no term with the query."""
_REMOTE = 0.4
"""Below the score that this similarity gives, a text is almost never the one that was wanted."""
_STRENGTH_PER_MARGIN = 2.0
_STRENGTH_PER_WORD_MARGIN = 3.0


@dataclass(frozen=True)
class Match:
    """A text, by its name in its index."""

    name: str
    strength: float
    is_remote: bool = False


def rank(
    index: TermIndex,
    query: Query,
    limit: int,
    similarity: Floats | None = None,
    only: Callable[[str], bool] | None = None,
) -> list[Match]:
    """The best texts first, of all or of those that `only` accepts.

    `similarity` is NaN for a text that has no vector yet, which is judged by its words.
    """
    if not index.names:
        return []
    chosen = np.ones(len(index.names), bool) if only is None else np.array(list(map(only, index.names)))
    words = score_words(index, query)
    is_strong, is_hit = words.strength >= STRONG, words.cosine > 0
    score, margin = words.cosine, words.cosine - min(_background(words.cosine[chosen], 0), _VERY_NEAR_IN_WORDS)
    strength = np.minimum(words.strength, _STRENGTH_PER_WORD_MARGIN * margin)
    strength = np.where(words.shared > 1, strength, strength.clip(max=WEAK))  # One word in common is chance.
    is_remote = np.zeros(len(index.names), bool)
    if similarity is not None and (has_vector := ~np.isnan(similarity)).any():
        score = words.cosine + MEANING_WEIGHT * np.where(has_vector, similarity, _NEAR + words.cosine)
        margin = score - min(_background(score[chosen], MEANING_WEIGHT * _NEAR), MEANING_WEIGHT * _VERY_NEAR)
        strength = np.where(has_vector, _STRENGTH_PER_MARGIN * margin, strength)
        is_hit |= has_vector & (similarity >= _RELATED)
        is_remote = has_vector & ~is_strong & (score < MEANING_WEIGHT * _REMOTE)
    strength = np.maximum(strength, words.strength * is_strong).clip(0, 1)
    hits = np.flatnonzero(is_hit & chosen)
    best = hits[np.argsort(-(score + is_strong)[hits], kind="stable")[:limit]]
    return [Match(index.names[text], float(strength[text]), bool(is_remote[text])) for text in best]


def _background(scores: Floats, least: float) -> float:
    padded = np.append(scores, [least] * _NEIGHBOURS.stop)
    return float(np.sort(np.partition(-padded, _NEIGHBOURS.stop - 1)[: _NEIGHBOURS.stop])[_NEIGHBOURS].mean() * -1)
