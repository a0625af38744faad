"""Giving each file of a folder an address of its own: the one that the site lists, or else one that a rule makes."""

import os
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from urllib.parse import quote, unquote, urljoin

from chaos.domain.text import decode
from chaos.knowledge.importers.files import Source, import_each
from chaos.knowledge.importers.markdown.reader import front_matter, is_draft
from chaos.knowledge.importers.web.addresses import escaped
from chaos.knowledge.importers.web.links.generators import PAGE_SUFFIXES, RULES, Rule
from chaos.knowledge.importers.web.links.names import Generator
from chaos.knowledge.importers.web.scope import identity


class Routes:
    """Each method gives addresses only to the pages that have none yet, and tells how many it gave."""

    def __init__(self, folder: Path, url: str, rule: Rule) -> None:
        self._folder, self._url, self._rule = folder, url, rule
        self.addresses: dict[Path, str] = {}
        self.pages: dict[Path, dict[str, str]] = {}
        """The front matter of each page that an import of the folder reads."""
        list(import_each([folder], (*PAGE_SUFFIXES, ".html", ".htm"), self._read))

    def match(self, listed: Collection[str]) -> int:
        """Every generator's rule proposes addresses, and the site confirms them. The rule that fits best goes first."""
        known = {spelling(url): url for url in listed for spelling in (_without_ending, unquote)}
        confirmed = []
        # A wiki's rule drops the folders, so on another site it would confirm any page of the same name.
        others = (rule for generator, rule in RULES.items() if generator != Generator.WIKI)
        for rule in (self._rule, *others) if listed else ():
            proposed = ((file, self._address(file, rule)) for file in self.pages)
            found = ((file, known.get(unquote(url)) or known.get(_without_ending(url))) for file, url in proposed)
            confirmed.append({file: url for file, url in found if url})
        return sum(map(self._give, sorted(confirmed, key=lambda each: -len(set(each.values())))))

    def keep(self, earlier: Mapping[Path, str]) -> int:
        top = self._rule.top(self._folder, self._url)[1]
        return self._give({file: earlier[file] for file in self.pages if earlier.get(file, "").startswith(top)})

    def make(self, files: Collection[Path]) -> int:
        """Where two pages would share an address, the later rules keep more of their files' names."""
        rules = self._rule, Rule(self._rule.ending, self._rule.indexes[:1]), Rule(ending=None)
        shown = [file for file in files if not self._rule.is_partial(os.path.relpath(file, self._folder))]
        return sum(self._give({file: self._address(file, rule) for file in shown}) for rule in rules)

    def _give(self, proposed: Mapping[Path, str]) -> int:
        """An address that two pages ask for goes to neither."""
        asked = {file: url for file, url in proposed.items() if file not in self.addresses}
        claims = Counter([*asked.values(), *self.addresses.values()])
        given = {file: url for file, url in asked.items() if claims[url] == 1}
        self.addresses |= given
        return len(given)

    def _address(self, file: Path, rule: Rule) -> str:
        path, base = os.path.relpath(file, self._folder), self._url.partition("#")[0]
        if file.suffix.lower() in PAGE_SUFFIXES:
            path, base = rule.route(path, self.pages.get(file, {})), self._url
        if re.match(r"https?://", path):
            return escaped(path)
        base = rule.top(self._folder, base)[1] if path.startswith("/") else base
        # Docsify's paths follow a `#`, which `urljoin` would take for the start of a fragment.
        path = quote(path.lstrip("/"), safe="/+@,=", errors="replace")
        return base + path if "#" in base else urljoin(base, f"./{path}")

    def _read(self, source: Source) -> int:
        fields = front_matter(decode(source.read(), ""))[0]
        if not is_draft(fields):
            texts = {name.lower(): str(value).strip() for name, value in fields.items() if isinstance(value, str | int)}
            self.pages[source.path] = texts
        return 0


def _without_ending(url: str) -> str:
    """The same for `/guide`, `/guide/` and `/guide.html`, between which a generator's settings choose."""
    return identity(url).removesuffix(".html")
