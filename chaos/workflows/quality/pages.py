"""The manual's pages, as a case's `pages` names them: by source or by address."""

from collections import defaultdict
from collections.abc import Iterable

from chaos.knowledge.memory.hits import hits_of
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.manual import address_key


class Pages:
    """All of shared memory, with the maintainers' notes."""

    def __init__(self, memory: Memory) -> None:
        entries = filter(None, map(memory.read, sorted(memory.files(None))))
        passages = [hit for entry in entries for hit in hits_of(entry, "", str)]
        self.source_at = {address_key(hit.url): hit.source for hit in passages if hit.url}
        self._texts: dict[tuple[str, str], list[str]] = defaultdict(list)
        for hit in passages:
            self._texts[hit.source, hit.page_url].append(f"{hit.title}\n{hit.text}")

    def text_of(self, pages: list[str]) -> str:
        return "\n".join(sorted(text for names in self._texts if is_among(pages, names) for text in self._texts[names]))


def is_among(pages: Iterable[str], names: Iterable[str]) -> bool:
    """A page may be given without its leading folders, which depend on what was imported."""
    endings = tuple(f"/{_key(page)}" for page in pages)
    return any(f"/{_key(name)}".endswith(endings) for name in names)


def _key(name: str) -> str:
    return address_key(name) if "://" in name else name
