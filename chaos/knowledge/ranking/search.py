"""Ranking an index's texts for a message, and judging how well each accounts for it."""

from dataclasses import dataclass

import numpy as np

from chaos.domain.evidence import STRONG
from chaos.domain.text import shorten
from chaos.knowledge.ranking.index import TermIndex
from chaos.knowledge.ranking.wording import prominence, substance, topic_terms

_QUERY_CHARACTERS = 6000
_OPENING_CHARACTERS = 200
# The share of a message that a text must hold to be worth naming: most of it, unless the message repeats its title.
_NEEDED_WITH_TITLE = 0.2
_NEEDED_WITHOUT_TITLE = 0.6
# The more texts there are, the likelier it is that one holds a message's words by chance.
_NEEDED_PER_TENFOLD = 0.07
# Two long reports share few of their words even when they are the same, so there the cosine also counts.
_NEEDED_COSINE = 0.5
_LONG_MESSAGE_WORDS = 4
# A message that says less than this many rare words, such as "it doesn't work", singles nothing out.
_LEAST_WORDS = 0.8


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
    cosine = np.bincount(texts, matched * index.weights[found]) / np.linalg.norm(weights)
    words = weights.sum() / index.rare_word
    of_message = np.bincount(texts, matched) / index.rare_word / max(words, _LEAST_WORDS)
    of_title = np.bincount(texts, index.title_shares[found])
    without_title = _NEEDED_WITHOUT_TITLE + _NEEDED_PER_TENFOLD * np.log10(len(index.names))
    needed = without_title + (_NEEDED_WITH_TITLE - without_title) * of_title**2
    evidence = np.maximum(of_message / needed, cosine / _NEEDED_COSINE * min(1.0, words / _LONG_MESSAGE_WORDS))
    best = np.argsort(-(cosine + (evidence >= 1)), kind="stable")[:limit]
    return [Match(index.names[text], _strength(float(evidence[text]))) for text in best if cosine[text]]


def _strength(evidence: float) -> float:
    """Bring a multiple of the needed evidence into 0 to 1, so that just enough is `STRONG`."""
    return evidence / (evidence + (1 - STRONG) / STRONG)
