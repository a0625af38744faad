"""A folder as the site that is made of it: each file's address, and the addresses that its links stand for."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urljoin

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.files import Source
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.records import Published
from chaos.knowledge.importers.web.addresses import escaped
from chaos.knowledge.importers.web.links.anchors import with_anchors
from chaos.knowledge.importers.web.links.generators import PAGE_SUFFIXES, RULES
from chaos.knowledge.importers.web.links.listing import listed_pages
from chaos.knowledge.importers.web.links.names import Generator
from chaos.knowledge.importers.web.links.routes import Routes
from chaos.knowledge.memory.sections import closes, lines_of, opening_fence

_CODE_OR_LINK = re.compile(
    r"""(`++).*?\1|(?<=\]\()(?![\w+.-]++:)(?P<target>(?:[^\s()]|\([^\s()]*+\))++)(?: "[^"]*+")?(?=\))"""
)
_PAGE_FILES = (*PAGE_SUFFIXES, "/index.md", "/_index.md", "/README.md", "/index.mdx", "/README.mdx")
# With these, a page's address follows from its file's name alone, so the site is not asked.
_ADDRESS_SHAPES = {
    Generator.DOCSIFY: r".*#/",
    Generator.FILES: r"\w+://[^/]+/[^/]+/.+?/(?:blob|tree|src/branch)/[^/]+/",
    Generator.WIKI: r"https://github\.com/[^/]+/[^/]+/wiki/",
}


class Site:
    def __init__(self, published: Published, earlier: Mapping[Path, str] | None = None, contact: str = "") -> None:
        """`earlier` has each file's address from the last import. It holds until the site lists another."""
        self._folder, self._url = Path(published.folder), published.url
        generator = Generator(published.generator or _evident_generator(self._folder, self._url))
        if generator == Generator.DOCSIFY and "#/" not in self._url:
            self._url += "#/"
        self._rule = RULES[generator]
        self._routes = routes = Routes(self._folder, self._url, self._rule)
        counts, opening = {}, "Addresses of pages"
        if routes.pages and generator not in _ADDRESS_SHAPES and published.generator != Generator.PLAIN:
            listed = listed_pages(self._url, contact)
            counts = {"as the site lists them": routes.match(listed), "as before": routes.keep(earlier or {})}
            opening = opening if listed else f"The site cannot be reached, or lists no pages. {opening}"
        is_plain = generator == Generator.PLAIN
        rule = "by the plain path (if that is wrong, name a --generator)" if is_plain else f"as for `{generator}`"
        counts[rule] = routes.make(routes.pages)
        used = ", ".join(f"{count} {source}" for source, count in counts.items() if count)
        self.notes: tuple[str, ...] = (f"{opening}: {used}.",) if used else ()

    def address(self, file: Path) -> str:
        """Empty for a page that is not published."""
        if file not in self._routes.addresses:
            self._routes.make([file])
        return self._routes.addresses.get(file, "")

    def linked(self, file: Path, document: Document) -> Document:
        """With its generator's anchors, and with links that work from anywhere."""
        suffix, text = file.suffix.lower(), document.markdown
        if suffix not in (*PAGE_SUFFIXES, ".html", ".htm"):
            return document
        if suffix in PAGE_SUFFIXES:
            text = with_anchors(text, self._rule.slug, self._rule.repeat)
        lines, fence = [], ""
        for line in lines_of(text):
            if fence:
                fence = "" if closes(fence, line) else fence
            elif not (fence := opening_fence(line)) and "](" in line:
                line = _CODE_OR_LINK.sub(partial(self._link, file), line)
            lines.append(line)
        return replace(document, markdown="\n".join(lines))

    def _link(self, file: Path, found: re.Match[str]) -> str:
        if not (target := found["target"]):
            return found[0]
        path = re.split("[?#]", target)[0]
        if linked := self._file_at(file, unquote(path)) if path else file:
            address, rest = self.address(linked) or self._url, escaped(target.removeprefix(path))
            return address + (rest.replace("#", "?id=") if "#" in address else rest)
        try:
            return escaped(urljoin(self.address(file) or self._url, target))
        except ValueError:
            return found[0]

    def _file_at(self, file: Path, path: str) -> Path | None:
        """The file that a link names. Any other link is the browser's to resolve, from the page's address."""
        start = self._rule.top(self._folder, self._url)[0] if path.startswith("/") else file.parent
        stems = [os.path.normpath(folder / path.lstrip("/")) for folder in (start, self._folder)]
        if path.lower().endswith(PAGE_SUFFIXES) and not path.startswith("//"):
            return Path(next(filter(os.path.isfile, stems), stems[0]))
        candidates = stems[:1]
        # Where each page is a folder, `../` leads to the page's neighbours and not to the folder above.
        if not (path.startswith("../") and self.address(file).endswith("/")):
            candidates += (stem.removesuffix(".html") + end for stem in stems for end in _PAGE_FILES)
        return next(map(Path, filter(os.path.isfile, candidates)), None)


def _evident_generator(folder: Path, url: str) -> Generator:
    for generator, shape in _ADDRESS_SHAPES.items():
        if re.match(shape, url):
            return generator
    with suppress(ChaosError, OSError):
        if (folder / "index.html").is_file() and b"$docsify" in Source(folder / "index.html", "").read():
            return Generator.DOCSIFY
    return Generator.PLAIN
