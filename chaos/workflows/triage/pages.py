"""Which page of the manual a model's answer rests on. No I/O."""

from collections.abc import Sequence
from urllib.parse import unquote

from chaos.domain.evidence import MemoryHit
from chaos.knowledge.search.term_weights import share_found

RESTS_ON = 0.25
"""The share of a reply's words that a passage must hold, where the model has named no page."""


def source_of(reply: str, named: str | None, shown: Sequence[MemoryHit]) -> MemoryHit | None:
    """The passage that the reply links, that the model named, or else that has most of the reply's words."""
    published, named = [hit for hit in shown if hit.url], (named or "").strip()
    candidates = (
        [hit for hit in published if links(reply, hit)]
        or [hit for hit in published if hit.url == named]
        or [hit for hit in published if _page(hit.url) == _page(named)]
    )
    best = max(candidates or shown, key=lambda hit: share_found(reply, hit.text), default=None)
    return best if best and (candidates or share_found(reply, best.text) >= RESTS_ON) else None


def missing_link(reply: str, source: MemoryHit | None) -> str:
    return source.url if source and not links(reply, source) else ""


def links(reply: str, hit: MemoryHit) -> bool:
    return _page(hit.url) in unquote(reply)


def _page(url: str) -> str:
    return unquote(url.partition("#")[0]).rstrip("/")
