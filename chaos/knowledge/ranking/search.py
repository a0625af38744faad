"""Ranking an index's texts for a message, and judging how well each accounts for it."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from chaos.domain.text import shorten
from chaos.knowledge.ranking.index import TermIndex, term_weights
from chaos.knowledge.ranking.wording import specificity, topic_terms


@dataclass(frozen=True)
class Match:
    name: str
    strength: float


class Query:
    def __init__(self, message: str) -> None:
        text = shorten(message.strip(), 6000)
        counts = Counter(topic_terms(text))
        opening = set(topic_terms(text.partition("\n")[0][:200]))
        self.words = list(counts)
        self.weights = term_weights(np.array(list(counts.values())), np.array([w in opening for w in counts], bool))
        self.weights *= [specificity(word) for word in counts]


def rank(index: TermIndex, query: Query, limit: int) -> list[Match]:
    spread, found = index.find(query.words)
    if not found.size:
        return []
    weights = query.weights * index.rarity(spread)
    scores = np.bincount(index.texts[found], index.weights[found] * np.repeat(weights, spread)) / np.linalg.norm(
        weights
    )
    best = np.argsort(-scores, kind="stable")[:limit]
    return [Match(index.names[text], float(scores[text])) for text in best if scores[text]]
