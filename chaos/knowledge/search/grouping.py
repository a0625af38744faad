"""Which group of short texts a new one belongs to. No I/O.

The bars are high: two groups for one problem are easily seen and merged, while one group for two problems hides one.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean

from chaos.domain.text import Language
from chaos.knowledge.search.meaning import Scale
from chaos.knowledge.search.term_weights import topic_terms, word_cosine
from chaos.knowledge.search.terms import terms
from chaos.knowledge.search.vector_store import Vector

SAME_LANGUAGE = 0.95
ACROSS_LANGUAGES = 0.85
"""Similarities. Two chat lines in one language look alike by their style alone, so they need more."""
BY_WORDS = 0.5
MOSTLY_THE_SAME = 0.4
NEAREST = 3
"""A text is compared with this many of a group's closest texts, so that one stray member draws in no others."""


@dataclass(frozen=True)
class Member:
    text: str
    language: Language
    vector: Vector | None = None


def closest_group(new: Member, grouped: Iterable[tuple[int, Member]], scale: Scale | None) -> int | None:
    """None when it fits no group."""
    margins: dict[int, list[float]] = defaultdict(list)
    barred = set()
    for group, member in grouped:
        margins[group].append(margin := _margin(new, member, scale))
        if margin >= 0 and _swaps_a_word(new.text, member.text):
            barred.add(group)
    fits = {group: fmean(sorted(each)[-NEAREST:]) for group, each in margins.items() if group not in barred}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best is not None and fits[best] >= 0 else None


def _swaps_a_word(text: str, other: str) -> bool:
    """Where two texts are mostly the same words, the one that was swapped is often the point: import for export.

    Neither vectors nor shared words can tell that from a synonym. One text may still add words to the other.
    """
    one, two = ({term for term in terms(each) if term.isascii() or len(term) == 1} for each in (text, other))
    topic = set(topic_terms(f"{text} {other}"))
    # A Chinese word is about two characters.
    fewer, more = sorted(sum(1 if term.isascii() else 0.5 for term in own & topic) for own in (one - two, two - one))
    return bool(one - two and two - one and fewer <= 1 and more) and word_cosine(text, other) >= MOSTLY_THE_SAME


def _margin(one: Member, other: Member, scale: Scale | None) -> float:
    """How far two texts are above the bar, or below it."""
    if scale is None or one.vector is None or other.vector is None:
        return word_cosine(one.text, other.text) - BY_WORDS
    bar = SAME_LANGUAGE if one.language == other.language else ACROSS_LANGUAGES
    return float(scale.similarity(one.vector @ other.vector)) - bar
