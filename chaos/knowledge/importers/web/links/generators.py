"""Recognising the program that makes a site of a folder, from its configuration or else from the pages."""

import os
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from urllib.parse import urlsplit

from chaos.knowledge.importers.web.links.names import Generator

PAGE_SUFFIXES = (".md", ".mdx", ".markdown", ".rst")

_CONFIGURATIONS = (
    (Generator.VITEPRESS, ".vitepress/config.*"),
    (Generator.VITEPRESS, ".vitepress/config/index.*"),
    (Generator.DOCUSAURUS, "docusaurus.config.*"),
    (Generator.MKDOCS, "mkdocs.y*ml"),
    (Generator.HUGO, "hugo.[tyj]*"),
    (Generator.HUGO, "config/_default/*.[tyj]*"),
    (Generator.HUGO, "config.toml"),
    (Generator.SPHINX, "conf.py"),
)
# Words that a file of so common a name must hold to count.
_PROOF = {"config.toml": "baseurl", "conf.py": "project"}
# Each is matched in a page's file name, followed by its text.
_SIGNS = {
    Generator.SPHINX: re.compile(r"\A.*\.rst$|^```\{toctree\}", re.MULTILINE),
    Generator.HUGO: re.compile(r"\A_index\.|\{\{[<%]|^(?:weight|linkTitle) ?[:=]", re.MULTILINE),
    Generator.DOCUSAURUS: re.compile(r"\A.*\.mdx$|^(?:sidebar_\w+|id):|@theme/|^:::[a-z]", re.MULTILINE),
    Generator.MKDOCS: re.compile(r'^(?:!!!|\?\?\?\+?) [a-z]|^=== "', re.MULTILINE),
    Generator.VITEPRESS: re.compile(r"^::: [a-z]|^layout: home|^<script setup|^\[\[toc\]\]", re.MULTILINE),
}
_REPOSITORY_VIEW = re.compile(r"/[^/]+/.+?/(?:blob|tree|src/branch)/[^/]+/")
_FOLDERS_UP, _PAGES_SAMPLED, _BYTES_SAMPLED = 5, 200, 50_000


@dataclass(frozen=True)
class Conventions:
    generator: Generator | None
    configuration: str = ""
    """The text of the generator's configuration, without comments. It is a program for some, and is never run."""

    def sets(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.configuration, re.IGNORECASE))


def recognise(folder: Path, url: str, named: Generator | None = None) -> Conventions:
    if not named and _REPOSITORY_VIEW.match(urlsplit(url).path):
        return Conventions(Generator.FILES)
    for parent in [folder, *folder.parents][: _FOLDERS_UP + 1]:
        for generator, pattern in _CONFIGURATIONS:
            text = "\n".join(_start_of(file) for file in sorted(parent.glob(pattern)))
            if named in (None, generator) and any(parent.glob(pattern)) and _PROOF.get(pattern, "") in text.lower():
                return Conventions(generator, re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text))
        if os.path.lexists(parent / ".git"):
            break
    return Conventions(named or _by_signs(folder))


def _by_signs(folder: Path) -> Generator | None:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in sorted(names))
    pages = islice((file for file in files if file.suffix.lower() in PAGE_SUFFIXES), _PAGES_SAMPLED)
    texts = (f"{page.name}\n{_start_of(page)}" for page in pages)
    votes = Counter(generator for text in texts for generator, sign in _SIGNS.items() if sign.search(text))
    return votes.most_common(1)[0][0] if votes else None


def _start_of(file: Path) -> str:
    """Only ASCII is looked for in it."""
    if not os.path.isfile(file) or not os.access(file, os.R_OK):  # noqa: PTH113 - Path's own raises without permission.
        return ""
    with file.open("rb") as opened:
        return opened.read(_BYTES_SAMPLED).decode("ascii", "ignore")
