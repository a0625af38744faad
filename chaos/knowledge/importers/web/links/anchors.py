"""Writing into each heading the anchor that its generator gives it. Memory assumes GitHub's where none is written."""

import re
import unicodedata
from collections.abc import Callable
from itertools import count

from chaos.knowledge.memory.sections import github_slug, headings_of

_VITEPRESS_SEPARATORS = re.compile(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""")
_EMPHASIS = re.compile(r"(`+[^`]*`+)|(?<!\w)(\*{1,2}|_{1,2})(\S.*?)\2(?!\w)")


def with_anchors(markdown: str, slug_of: Callable[[str], str], repeat: str) -> str:
    headings = [each for each in headings_of(markdown) if markdown.startswith("#", each.start)]
    taken = {"", *(each.attribute[1:] for each in headings if each.attribute.startswith("#"))}
    pieces, copied = list[str](), 0
    for heading in (each for each in headings if not each.attribute):
        anchor = slug = slug_of(_EMPHASIS.sub(r"\1\3", heading.title))
        numbers = count(1)
        while anchor in taken:
            anchor = repeat.format(slug, next(numbers))
        taken.add(anchor)
        if anchor != github_slug(heading.title):
            pieces += markdown[copied : heading.end - 1], f" {{#{anchor}}}"
            copied = heading.end - 1
    return "".join(pieces) + markdown[copied:]


def vitepress(title: str) -> str:
    plain = re.sub("[\u0300-\u036f`]", "", unicodedata.normalize("NFKD", title))
    return re.sub(r"^(?=[0-9])", "_", _VITEPRESS_SEPARATORS.sub("-", plain).strip("-").lower())


def mkdocs(title: str) -> str:
    plain = re.sub(r"[^\w\s-]", "", unicodedata.normalize("NFKD", title), flags=re.ASCII)
    return re.sub(r"[-\s]+", "-", plain.strip().lower())


def hugo(title: str) -> str:
    """Outside code, Hugo turns `--` into a dash, which no anchor holds."""
    return github_slug(re.sub(r"(`[^`]*`)|---?", r"\1", title))


def sphinx(title: str) -> str:
    return re.sub(r"^[-0-9]+|-+$", "", mkdocs(re.sub(r"[\W_]", " ", title.replace("`", ""))))
