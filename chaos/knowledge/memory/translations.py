"""A manual may hold one section in several languages or scripts. The asker gets it once, in their own. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

import numpy as np

from chaos.domain.evidence import MemoryHit
from chaos.domain.text import language_of
from chaos.knowledge.memory.versions import version_of
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.term_weights import substance, topic_terms, word_cosine
from chaos.knowledge.search.vector_store import Vector

_SAME_MEANING = 1.1
"""As a similarity. A passage and its translation are closer than two short sentences are."""
_SAME_LITERALS = 0.8
_SAME_WORDS = 0.7
"""Between the two scripts of Chinese, which also differ in some words."""
_MOST_OF_QUERY = 0.75
# What a translator leaves as it is: code, numbers, and names such as `config.yaml` or `--port`.
LITERAL = re.compile(r"`[^`\n]+`|--\w[\w-]+|\w+(?:[._/=]\w+)+|\d{2,}", re.ASCII)
_PREFERRED = {"en": ("en", "Hans", "Hant"), "Hans": ("Hans", "Hant", "en"), "Hant": ("Hant", "Hans", "en")}


def in_one_language(hits: Sequence[MemoryHit], vectors: Sequence[Vector | None], query: Query) -> list[MemoryHit]:
    """Two hits are translations when each is the other's closest across two languages, and close enough."""
    written, versions = [_written_in(f"{hit.title}\n{hit.text}") for hit in hits], list(map(version_of, hits))

    def closeness(kept: int, dropped: int) -> float:
        """It is 1 where they are just close enough."""
        # A correction may be missing from the translation.
        if versions[kept] != versions[dropped] or (hits[dropped].is_maintainers and not hits[kept].is_maintainers):
            return 0.0
        if "en" not in (written[kept], written[dropped]):
            return _across_scripts(hits[kept], hits[dropped], query)
        if query.meaning and (one := vectors[kept]) is not None and (other := vectors[dropped]) is not None:
            return float(query.meaning.scale.similarity(one @ other)) / _SAME_MEANING
        first, second = (set(LITERAL.findall(hits[place].text)) for place in (kept, dropped))
        return len(first & second) / max(len(first | second), 1) / _SAME_LITERALS

    shown = dict(enumerate(hits))
    for languages in combinations(_PREFERRED[_written_in(query.text)], 2):
        own, foreign = ([place for place in shown if written[place] == language] for language in languages)
        table = np.array([[closeness(kept, dropped) for kept in own] for dropped in foreign])
        for row, column in enumerate(table.argmax(axis=1) if table.size else ()):
            if table[:, column].argmax() == row and table[row, column] >= 1:
                kept, dropped = shown[own[column]], shown.pop(foreign[row])
                is_remote = kept.is_remote and dropped.is_remote
                shown[own[column]] = replace(kept, strength=max(kept.strength, dropped.strength), is_remote=is_remote)
    return list(shown.values())


@lru_cache(maxsize=4096)
def _written_in(text: str) -> str:
    """GB 2312 has the simplified characters and Big5 the traditional ones. Text that fits both counts as simplified."""
    if language_of(text) == "en":
        return "en"
    characters = "".join(re.findall(r"[\u4e00-\u9fff]", text))
    return "Hant" if len(characters.encode("big5", "ignore")) > len(characters.encode("gb2312", "ignore")) else "Hans"


def _across_scripts(kept: MemoryHit, dropped: MemoryHit, query: Query) -> float:
    """Two different sections may share most of their words, so the kept one must also speak of what was asked."""
    one, other = (f"{hit.title}\n{hit.text}" for hit in (kept, dropped))
    if (closeness := word_cosine(one, other) / _SAME_WORDS) < 1:
        return closeness
    asked = query.weights.keys() & topic_terms(other)
    found = asked.intersection(topic_terms(one))
    return closeness if sum(map(substance, found)) >= _MOST_OF_QUERY * sum(map(substance, asked)) else 0.0
