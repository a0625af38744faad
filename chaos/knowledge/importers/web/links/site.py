"""A folder as the site that is made of it: each file's address, and the addresses that its links stand for."""

import os
import posixpath
import re
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from urllib.parse import quote, unquote, urljoin, urlsplit

from chaos.domain.errors import ChaosError
from chaos.domain.text import decode
from chaos.knowledge.importers.files import Source
from chaos.knowledge.importers.keeping.records import Published
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.markdown.reader import front_matter
from chaos.knowledge.importers.web.addresses import escaped
from chaos.knowledge.importers.web.links.anchors import with_anchors
from chaos.knowledge.importers.web.links.generators import PAGE_SUFFIXES, recognise
from chaos.knowledge.importers.web.links.names import Generator
from chaos.knowledge.importers.web.links.routes import route
from chaos.knowledge.memory.sections import closes, lines_of, opening_fence

_CODE_OR_LINK = re.compile(
    r"""(`++).*?\1|(?<=\]\()(?![\w+.-]++:)(?P<target>(?:[^\s()]|\([^\s()]*+\))++)(?: "[^"]*+")?(?=\))"""
)
_PAGE_FILES = (*PAGE_SUFFIXES, "/index.md", "/_index.md", "/README.md", "/index.mdx", "/README.mdx")
_CONTENT_FOLDERS = {Generator.HUGO: ("content",), Generator.DOCUSAURUS: ("docs", "current")}


class Site:
    def __init__(self, published: Published) -> None:
        self._folder, self._url = Path(published.folder), published.url
        named = Generator(published.generator) if published.generator else None
        self.conventions = recognise(self._folder, self._url, named)
        self._top_folder, self._top_url = self._top()
        self._addresses: dict[Path, str] = {}

    def address(self, file: Path) -> str:
        """Empty for a page that is not published."""
        if file not in self._addresses:
            relative = PurePosixPath(os.path.relpath(file, self._folder))
            is_page = file.suffix.lower() in PAGE_SUFFIXES
            path = route(relative, self._fields(file), self.conventions) if is_page else relative.as_posix()
            self._addresses[file] = "" if path is None else self._absolute(path)
        return self._addresses[file]

    def linked(self, file: Path, document: Document) -> Document:
        """With its generator's anchors, and with links that work from anywhere."""
        suffix, text = file.suffix.lower(), document.markdown
        if suffix not in (*PAGE_SUFFIXES, ".html", ".htm"):
            return document
        if suffix in PAGE_SUFFIXES:
            text = with_anchors(text, self.conventions)
        lines, fence = [], ""
        for line in lines_of(text):
            if fence:
                fence = "" if closes(fence, line) else fence
            elif not (fence := opening_fence(line)) and "](" in line:
                line = _CODE_OR_LINK.sub(partial(self._link, file), line)
            lines.append(line)
        return replace(document, markdown="\n".join(lines))

    def _top(self) -> tuple[Path, str]:
        """The folder and address from which a path with `/` first counts. The imported folder may lie below it."""
        folder, url = self._folder, self._url
        stops = _CONTENT_FOLDERS.get(self.conventions.generator or Generator.FILES, ("docs",))
        while folder.name not in stops and unquote(urlsplit(url).path).lower().endswith(f"/{folder.name.lower()}/"):
            folder, url = folder.parent, urljoin(url, "..")
        return folder, url

    def _absolute(self, path: str) -> str:
        if re.match(r"https?://", path):
            return escaped(path)
        base = self._top_url if path.startswith("/") else self._url
        return urljoin(base, "./" + quote(path.lstrip("/"), safe="/+@,=", errors="replace"))

    def _fields(self, file: Path) -> dict[str, str]:
        if not (file.is_relative_to(self._top_folder) and _is_file(file)):
            return {}
        try:
            fields = front_matter(decode(Source(file, "").read(), ""))[0]
        except (ChaosError, OSError):
            return {}  # Importing that file says what is wrong with it.
        return {name.lower(): str(value).strip() for name, value in fields.items() if isinstance(value, str | int)}

    def _link(self, file: Path, found: re.Match[str]) -> str:
        if not (target := found["target"]):
            return found[0]
        try:
            parts = urlsplit(target)
        except ValueError:
            return found[0]
        if parts.path and not parts.netloc and (linked := self._file_at(file, unquote(parts.path))):
            return (self.address(linked) or self._url) + escaped(target.removeprefix(parts.path))
        return escaped(urljoin(self.address(file) or self._url, target))

    def _file_at(self, file: Path, path: str) -> Path | None:
        """The file that a link names. Any other link is the browser's to resolve, from the page's address."""
        names_a_page, generator = path.lower().endswith(PAGE_SUFFIXES), self.conventions.generator
        if path.startswith("/"):
            places = [self._top_folder / path.lstrip("/"), self._folder / path.lstrip("/")]
        else:
            places = [file.parent / path, self._folder / path] if names_a_page else [file.parent / path]
        stems = [posixpath.normpath(place) for place in places]
        candidates = stems if names_a_page or generator == Generator.MKDOCS else []
        # Where each page is a folder, `../` leads to the page's neighbours and not to the folder above.
        leaves_the_page = path.startswith("../") and self.address(file).endswith("/")
        if not (names_a_page or leaves_the_page):
            candidates = candidates + [stem.removesuffix(".html") + end for stem in stems for end in _PAGE_FILES]
        return next(filter(_is_file, map(Path, candidates)), Path(stems[0]) if names_a_page else None)


def _is_file(path: Path) -> bool:
    return os.path.isfile(path)  # noqa: PTH113 - Path.is_file raises for a name that is too long, or without permission.
