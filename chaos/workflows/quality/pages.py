"""The manual's pages, as a case's `pages` names them: by source or by address."""

import re
from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import unquote

from chaos.knowledge.memory.hits import hits_of
from chaos.knowledge.memory.library import Memory

_SECTION = re.compile(r"#(?![/!]).*|(#.*)\?id=.*")
"""In Docsify's addresses, `#/` opens the page's name and `?id=` its section."""


class Pages:
    """All of shared memory, with the maintainers' notes."""

    def __init__(self, memory: Memory) -> None:
        entries = filter(None, map(memory.read, sorted(memory.files(None))))
        passages = [hit for entry in entries for hit in hits_of(entry, "", str)]
        self.source_at = {page_of(hit.url): hit.source for hit in passages if hit.url}
        self._texts: dict[tuple[str, str], list[str]] = defaultdict(list)
        for hit in passages:
            self._texts[hit.source, hit.page_url].append(f"{hit.title}\n{hit.text}")

    def text_of(self, pages: list[str]) -> str:
        return "\n".join(sorted(text for names in self._texts if is_among(pages, names) for text in self._texts[names]))


def is_among(pages: Iterable[str], names: Iterable[str]) -> bool:
    """A page may be given without its leading folders, which depend on what was imported."""
    endings = tuple(f"/{page_of(page)}" for page in pages)
    return any(f"/{page_of(name)}".endswith(endings) for name in names)


def page_of(name: str) -> str:
    """A source as it is, or an address without its section."""
    return unquote(_SECTION.sub(r"\1", name)).rstrip("/") if "://" in name else name
