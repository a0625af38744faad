"""Someone else's words inform an answer, but only they can publish them. No I/O."""

import re

from chaos.agent.thresholds import ONE_WORD
from chaos.knowledge.search.symptoms import without_symptoms
from chaos.knowledge.search.term_weights import substance, topic_terms

_COPIED_BYTES = 24
"""Eight Chinese characters, or about five English words."""


def copies(text: str, others: str, own: str) -> bool:
    """Whether a model's text repeats a run of the others' words that the person did not write too."""
    if not (text and others):
        return False
    said, theirs, mine = (re.sub(r"\W", "", each.casefold()).encode() for each in (text, others, own))
    runs = (said[at : at + _COPIED_BYTES] for at in range(len(said) - _COPIED_BYTES + 1))
    return any(run in theirs and run not in mine for run in runs)


def is_quotation(text: str, said: str) -> bool:
    """Whether a model's whole text is a sentence of the person's, and not just the name of a thing."""
    copied, own = (re.sub(r"\W", "", each.casefold()).encode() for each in (text, said))
    return len(copied) >= _COPIED_BYTES and copied in own


def borrows(text: str, quoted: str, own: str) -> bool:
    """Whether a model's text has even one word, such as a name, that only another's post has. A symptom is nobody's."""
    if not (text and quoted):
        return False
    words = {term for start in range(0, len(text), 500) for term in topic_terms(without_symptoms(text[start:]))}
    theirs = words.intersection(topic_terms(quoted)).difference(topic_terms(own))
    return sum(map(substance, theirs)) > ONE_WORD
