"""Whether a message that does not address the bot may be a report or a question about any software."""

import re
from collections.abc import Callable
from typing import Literal

from chaos.knowledge.intent.chat_classifier import about_software, classify
from chaos.knowledge.search.meaning import Meaning
from chaos.knowledge.search.term_weights import substance, topic_terms

Heard = Literal["bug", "feature", "question", "vulnerability"]

SURE = 0.9
"""How likely a text must be to be about software."""
WORTH_A_VECTOR = 0.05
"""Below this by its words alone, a text is not embedded."""
NEW_SUBJECT = 0.6
"""How likely it must be to open a subject, and not to follow one up."""
LEAST_WORDS = 1.5
"""With less said, as in "it crashed", there is nothing to group by."""

_KEPT: tuple[Heard, ...] = ("bug", "feature", "question")
_MENTION = re.compile(r"(?<![A-Za-z0-9])@\S+\s")


def classify_overheard(text: str, meaning_of: Callable[[str], Meaning | None]) -> Heard | None:
    """None for small talk, and for all else that must not be kept."""
    text = _MENTION.sub("", text).strip()
    if sum(map(substance, set(topic_terms(text)))) < LEAST_WORDS or about_software(text) < WORTH_A_VECTOR:
        return None
    meaning = meaning_of(text)
    classified = classify(text, meaning)
    if classified.is_vulnerability:
        return "vulnerability"
    if about_software(text, meaning) < SURE or sum(classified.intents[each] for each in _KEPT) < NEW_SUBJECT:
        return None
    return max(_KEPT, key=classified.intents.__getitem__)
