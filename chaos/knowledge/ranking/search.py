"""Ranking an index's texts for a message, and judging how well each accounts for it."""

from dataclasses import dataclass

import numpy as np

from chaos.domain.evidence import STRONG
from chaos.domain.text import shorten
from chaos.knowledge.ranking.index import Floats, TermIndex
from chaos.knowledge.ranking.wording import prominence, substance, topic_terms

_QUERY_CHARACTERS = 6000
_OPENING_CHARACTERS = 200
# The share of a message that a text must hold to be worth naming: most of it, unless the message repeats its title.
_NEEDED_WITHOUT_TITLE = 0.8
_NEEDED_WITH_TITLE = 0.2
# Two long reports share few of their words even when they are the same, so likeness as a whole also counts.
_NEEDED_COSINE = 0.5


@dataclass(frozen=True)
class Match:
    name: str
    strength: float


class Query:
    def __init__(self, message: str) -> None:
        text = shorten(message.strip(), _QUERY_CHARACTERS)
        opening = text.partition("\n")[0][:_OPENING_CHARACTERS]
        weights = prominence(topic_terms(opening), topic_terms(text[len(opening) :]))
        self.terms = list(weights)
        self.weights = np.array([weight * substance(term) for term, weight in weights.items()])
        self.weights /= max(weights.values(), default=1.0)


def rank(index: TermIndex, query: Query, limit: int) -> list[Match]:
    """The texts that share a term with the query: those worth naming first, and otherwise by TF-IDF cosine."""
    spread, found = index.find(query.terms)
    if not found.size:
        return []
    texts = index.texts[found]
    weights = query.weights * index.rarity(spread)
    matched = np.repeat(weights, spread)
    # A message that says less than one rare word, such as "it doesn't work", singles nothing out.
    least = 0.8 * index.rarity(np.array([1]))[0]
    cosine = np.bincount(texts, matched * index.weights[found]) / np.linalg.norm(weights)
    of_query = np.bincount(texts, matched) / max(weights.sum(), least)
    of_title = np.bincount(texts, index.title_shares[found])
    strength = _strength(of_query, of_title, cosine * min(1.0, weights.sum() / least))
    best = np.argsort(-(cosine + (strength >= STRONG)), kind="stable")[:limit]
    return [Match(index.names[text], float(strength[text])) for text in best if cosine[text]]


def _strength(of_query: Floats, of_title: Floats, cosine: Floats) -> Floats:
    """Evidence as a multiple of what is needed, brought into 0 to 1 so that just enough is `STRONG`."""
    needed = _NEEDED_WITHOUT_TITLE + (_NEEDED_WITH_TITLE - _NEEDED_WITHOUT_TITLE) * of_title**2
    evidence = np.maximum(of_query / needed, cosine / _NEEDED_COSINE)
    strength: Floats = evidence / (evidence + (1 - STRONG) / STRONG)
    return strength
