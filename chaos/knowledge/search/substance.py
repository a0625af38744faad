"""How much a message says beside its set phrases. A measurement, from which others draw conclusions."""

from functools import lru_cache

from chaos.agent import phrases
from chaos.agent.thresholds import NO_WORD, SUBJECT
from chaos.knowledge.search.term_weights import substance, topic_terms

_CHARACTERS = 1000


def substance_of(text: str, known: str = "") -> float:
    """In English words. A system's name does not count, and nor do the words of `known`."""
    return sum(map(substance, _own_terms(text[:_CHARACTERS]).difference(topic_terms(known[:20_000]))))


def share_in(text: str, known: str) -> float:
    """The share of its substance that `known` has too."""
    whole = substance_of(text)
    return 1 - substance_of(text, known) / whole if whole else 0.0


def has_subject(text: str) -> bool:
    return substance_of(text) >= SUBJECT


def is_echo(text: str) -> bool:
    """Whether it says "same here" and no more."""
    return phrases.says_me_too(text) and substance_of(text) < NO_WORD


def points_back(text: str) -> bool:
    """Whether it only says how something went, as "still broken on 2.1" does. Its subject is in an earlier turn."""
    says_how = phrases.says_it_persists(text) or phrases.says_it_failed(text) or phrases.says_it_works(text)
    return phrases.opens_with_success(text) or (says_how and not has_subject(text))


def says_only(text: str, known: str) -> bool:
    return text in known or not (text[_CHARACTERS:] or substance_of(text, known))


@lru_cache(64)  # Each message is measured against several texts.
def _own_terms(text: str) -> frozenset[str]:
    return frozenset(topic_terms(phrases.without_set_phrases(text.replace(phrases.system_in(text), ""))))
