"""The manual: the trusted documents of a folder as pages, and their contents list. No I/O."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from chaos.domain.citations import page_of
from chaos.domain.evidence import MemoryHit
from chaos.domain.markdown import one_line
from chaos.domain.text import clip, estimate_tokens
from chaos.knowledge.memory.hits import TITLE_STEP

Page = Sequence[MemoryHit]
"""A document's passages, in their order."""

_HEADINGS_FOR_EACH_PAGE = 200, 50, 20, 10, 5, 2, 0
"""Tried in turn, until the list fits."""
_HEADING_CHARACTERS = 60


@dataclass(frozen=True)
class Contents:
    lines: tuple[str, ...] = ()
    """One for each page: its name, and its headings."""
    pages_left_out: int = 0


class Manual:
    def __init__(self, pages: Sequence[Page] = ()) -> None:
        self.pages = sorted(pages, key=lambda page: (page[0].source, page[0].path))
        self.contents = cache(self._contents)

    def page(self, named: str) -> Page:
        """By its name, its address, its source or its file. Empty if there is none."""
        named = named.strip()
        spellings = named, named.partition("#")[0], named.partition(": ")[0], named.partition(TITLE_STEP)[0]
        found = (self._by_key.get(key) for each in spellings for key in (each.casefold(), _loosely(each)))
        return next(filter(None, found), ())

    def name_of(self, hit: MemoryHit) -> str:
        """A page's title, or its source where several pages share that title. Empty for a note."""
        return self._names.get(hit.path, "")

    @cached_property
    def _names(self) -> dict[str, str]:
        titles = [one_line(page[0].title.partition(TITLE_STEP)[0]) for page in self.pages]
        counts = Counter(map(str.casefold, titles))
        named = zip(self.pages, titles, strict=True)
        return {page[0].path: title if counts[title.casefold()] == 1 else page[0].source for page, title in named}

    @cached_property
    def _by_key(self) -> dict[str, Page]:
        """A wiki's pages may differ only in their query, so a loose address counts only if one page has it."""
        counts = Counter(_loosely(page[0].url) for page in self.pages)
        keys = {_loosely(page[0].url): page for page in self.pages if counts[_loosely(page[0].url)] == 1}
        for page in self.pages:
            names = self.name_of(page[0]), page[0].source, f"memory/{page[0].path}", page[0].page_url
            keys |= dict.fromkeys(map(str.casefold, names), page)
        return {key: page for key, page in keys.items() if key}

    def _contents(self, tokens: int) -> Contents:
        """A large manual loses its deepest headings first, and then its deepest pages."""
        outlines = [(self.name_of(page[0]), _headings(page)) for page in self.pages]
        for most in _HEADINGS_FOR_EACH_PAGE:
            lines = [_line(name, headings, most) for name, headings in outlines]
            if sum(map(estimate_tokens, lines)) <= tokens:
                return Contents(tuple(lines))
        kept = []
        for place in sorted(range(len(lines)), key=lambda place: self.pages[place][0].source.count("/")):
            if (tokens := tokens - estimate_tokens(lines[place])) >= 0:
                kept.append(place)
        return Contents(tuple(lines[place] for place in sorted(kept)), len(lines) - len(kept))


def _loosely(url: str) -> str:
    """The same for each section and each spelling of a page's address. Docsify has the page after `#/`."""
    return page_of(url.replace("#/", "", 1))


def _headings(page: Page) -> dict[str, int]:
    """Each heading once, with its depth."""
    return {heading: depth for hit in page for depth, heading in enumerate(hit.title.split(TITLE_STEP)[1:])}


def _line(name: str, headings: dict[str, int], most: int) -> str:
    kept = set(sorted(headings, key=headings.__getitem__)[:most])
    shown = [clip(heading, _HEADING_CHARACTERS) for heading in headings if heading in kept]
    return f"{name}: {'; '.join(shown)}{'; …' * (len(headings) > most)}" if shown else name
