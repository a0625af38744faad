"""The sources that Chaos itself writes into entries, in the reader's language. On disk they are always English."""

import re
from collections.abc import Iterable
from dataclasses import replace

from chaos.config.wording import Wording
from chaos.domain.evidence import MemoryHit
from chaos.domain.text import Language
from chaos.knowledge.memory.entries import ANSWERER, MAINTAINER

_CHAT = re.compile(r"(?P<platform>[a-z0-9_]{1,32}) (?P<type>group|direct) chat")


def source_in(wording: Wording, language: Language, source: str) -> str:
    if key := {MAINTAINER: "from_maintainer", ANSWERER: "from_answerer"}.get(source):
        return wording.render(f"memory/{language}/{key}")
    if chat := _CHAT.fullmatch(source):
        return wording.render(f"memory/{language}/from_chat", **chat.groupdict())
    return source


def cited_in(wording: Wording, language: Language, hits: Iterable[MemoryHit]) -> tuple[MemoryHit, ...]:
    """An entry with no title goes by its source."""
    worded = ((hit, source_in(wording, language, hit.source)) for hit in hits)
    return tuple(
        replace(hit, source=source, title=source if hit.title == hit.source else hit.title) for hit, source in worded
    )
