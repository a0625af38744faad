"""Where each generator puts a page and a heading when it runs with its default settings."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit

from chaos.knowledge.importers.web.links import anchors
from chaos.knowledge.importers.web.links.names import Generator
from chaos.knowledge.memory.sections import github_slug

PAGE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst")


@dataclass(frozen=True)
class Rule:
    ending: str | None = ""
    """What takes the place of a file's suffix. None keeps the suffix."""
    indexes: tuple[str, ...] = ("index", "readme", "_index")
    """The names of the files that are published as their folder."""
    renames: tuple[str, ...] = ()
    """The fields of the front matter that give a page another name. Only the first applies to an index."""
    spelling: Callable[[str], str] = str
    slug: Callable[[str], str] = github_slug
    repeat: str = "{}-{}"
    """How a number is added to an anchor that is empty or taken."""
    has_partials: bool = False
    """Whether a name that starts with `_` marks text that is only shown inside other pages."""
    roots: tuple[str, ...] = ("docs", "current")
    """The usual names of the folder that holds all the pages."""

    def route(self, file: str, fields: Mapping[str, str]) -> str:
        """A page's path below the folder's address. A path that starts with `/` counts from the top of the site."""
        if self.ending is None:
            return file
        folder, name = posixpath.split(self.spelling(posixpath.splitext(file)[0]))
        is_index = name.lower() in self.indexes
        field = next(filter(fields.get, self.renames[:1] if is_index else self.renames), "")
        name = fields[field] if field else "" if is_index else name
        is_whole = field in ("url", "permalink")
        path = name if "://" in name else posixpath.join("/" if is_whole else folder, name)
        has_ending = not path or path.endswith("/") or (is_whole and "." in posixpath.basename(path))
        return path if has_ending else path + self.ending

    def is_partial(self, file: str) -> bool:
        return self.has_partials and "/_" in f"/{file}"

    def top(self, folder: Path, url: str) -> tuple[Path, str]:
        """The folder and address from which a path with `/` first counts. The imported folder may lie below it."""
        while "#" not in url and folder.name not in self.roots and _ends_in(url, folder.name):
            folder, url = folder.parent, urljoin(url, "..")
        return folder, url


def _ends_in(url: str, name: str) -> bool:
    return unquote(urlsplit(url).path).lower().endswith(f"/{name.lower()}/")


def _docusaurus(path: str) -> str:
    """A leading number is dropped, unless it starts a date or a version. `faq/faq` is the index of `faq`."""
    path = re.sub(r"(?<![^/])(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/])", "", path)
    return re.sub(r"(?i)(?<![^/])([^/]+)/\1$", r"\1/index", path)


def _hugo(path: str) -> str:
    """`a.zh` is published as `zh/a`, and `a/index` as `a`."""
    path = re.sub(r"(.+)\.((?:zh|ja|ko|fr|de|es|pt|ru)(?:[-_][a-z]{2,4})?)$", r"\2/\1", path.lower())
    return re.sub(r"(?:/index)?(?:\.en)?$|[^\w./#+~@-]", "", re.sub(r"\s+", "-", path))


def _wiki(path: str) -> str:
    return posixpath.basename(path).replace(" ", "-")


RULES = {
    Generator.PLAIN: Rule(renames=("permalink",)),
    Generator.VITEPRESS: Rule(".html", ("index",), slug=anchors.vitepress),
    Generator.VUEPRESS: Rule(".html", renames=("permalink",), slug=anchors.vitepress),
    Generator.DOCUSAURUS: Rule(renames=("slug", "id"), spelling=_docusaurus, has_partials=True),
    Generator.MKDOCS: Rule("/", slug=anchors.mkdocs, repeat="{}_{}"),
    Generator.HUGO: Rule("/", ("index", "_index"), ("url", "slug"), _hugo, anchors.hugo, roots=("content",)),
    Generator.SPHINX: Rule(".html", (), slug=anchors.sphinx, repeat="id{1}"),
    Generator.DOCSIFY: Rule(indexes=("readme",), has_partials=True),
    Generator.WIKI: Rule(indexes=(), spelling=_wiki, has_partials=True),
    Generator.FILES: Rule(None),
}
