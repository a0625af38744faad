"""Which page of the manual a model's answer rests on. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import replace
from urllib.parse import unquote

from chaos.domain.evidence import MemoryHit
from chaos.knowledge.memory.hits import TITLE_STEP
from chaos.knowledge.memory.manual import Page
from chaos.knowledge.search.term_weights import share_found

RESTS_ON = 0.25
"""The share of a reply's words that a passage must hold, where the model has named no page."""


def source_of(reply: str, named: str | None, shown: Sequence[MemoryHit], page: Page = ()) -> MemoryHit | None:
    """The passage that the reply links, that the model named, or else that has most of the reply's words.

    `page` is the one that the model named, of which it may have seen no more than a line from `grep`.
    """
    named = (named or "").strip()
    of_page = [hit for hit in shown if (page and hit.path == page[0].path) or (hit.url and links(named, hit))]
    linked = [hit for hit in shown if hit.url and links(reply, hit)]
    certain = linked or [hit for hit in (*of_page, *page) if is_section(named, hit)]
    best = max(certain or [*of_page, *page] or shown, key=lambda hit: share_found(reply, hit.text), default=None)
    if best is None or certain or share_found(reply, best.text) >= RESTS_ON:
        return best
    return replace(best, url=best.page_url, anchor="") if of_page or page else None  # Its section would be a guess.


def is_section(named: str, hit: MemoryHit) -> bool:
    """Whether a page's address or name ends in the passage's anchor or heading."""
    endings = f"#{hit.anchor}", f"?id={hit.anchor}", f"{TITLE_STEP}{hit.title.rpartition(TITLE_STEP)[2]}"
    return unquote(named).endswith(tuple(map(unquote, endings)))


def missing_link(reply: str, source: MemoryHit | None) -> str:
    return source.url if source and not links(reply, source) else ""


def links(text: str, hit: MemoryHit) -> bool:
    """A link to a page below it is no link to it."""
    _, *after_each = unquote(text).split(unquote(hit.page_url).rstrip("/") or "\0")
    return any(not re.match(r"/?[\w-]", rest, re.ASCII) for rest in after_each)
