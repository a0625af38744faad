"""Writing into each heading the anchor that its generator gives it. Memory assumes GitHub's where none is written."""

import re
import unicodedata
from collections.abc import Callable

from chaos.knowledge.importers.web.links.generators import Conventions
from chaos.knowledge.importers.web.links.names import Generator
from chaos.knowledge.memory.sections import github_slug, headings_of

_VITEPRESS_SEPARATORS = re.compile(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'“”‘’<>,.?/]+""")
_EMPHASIS_OR_CODE = re.compile(r"`+([^`]*)`+|(?<!\w)(\*{1,2}|_{1,2})(\S.*?)\2(?!\w)")

Taken = set[str]


def with_anchors(markdown: str, conventions: Conventions) -> str:
    anchor_of = _rule(conventions)
    headings = [each for each in headings_of(markdown) if markdown.startswith("#", each.start)]
    taken = {each.attribute[1:] for each in headings if each.attribute.startswith("#")}
    pieces, copied = list[str](), 0
    for heading in headings:
        if not heading.attribute:
            anchor = anchor_of(_as_shown(heading.title, conventions), taken)
            taken.add(anchor)
            if anchor and anchor != github_slug(heading.title):
                pieces += markdown[copied : heading.end - 1], f" {{#{anchor}}}"
                copied = heading.end - 1
    return "".join(pieces) + markdown[copied:]


def _as_shown(title: str, conventions: Conventions) -> str:
    if conventions.generator == Generator.HUGO:
        title = re.sub(r"(`[^`]*`)|---?", lambda found: found[1] or "–", title)
    return _EMPHASIS_OR_CODE.sub(lambda found: found[1] or found[3] or "", title)


def _rule(conventions: Conventions) -> Callable[[str, Taken], str]:
    match conventions.generator:
        case Generator.VITEPRESS:
            return _vitepress
        case Generator.SPHINX:
            return _sphinx
        case Generator.MKDOCS if conventions.sets(r"pymdownx\.slugs"):
            return _pymdown if conventions.sets(r"uslugify\b|case\W+lower") else _pymdown_cased
        case Generator.MKDOCS:
            return _mkdocs_unicode if conventions.sets("slugify_unicode") else _mkdocs
    return lambda title, taken: _numbered(github_slug(title), "-", taken)


def _vitepress(title: str, taken: Taken) -> str:
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title))
    slug = _VITEPRESS_SEPARATORS.sub("-", plain).strip("-").lower()
    return _numbered(re.sub(r"^(?=[0-9])", "_", slug), "-", taken)


def _sphinx(title: str, taken: Taken) -> str:
    from docutils.nodes import make_id

    slug = make_id(title)
    return slug if slug and slug not in taken else _numbered("", "id", taken)


def _mkdocs(title: str, taken: Taken) -> str:
    return _mkdocs_unicode(unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode(), taken)


def _mkdocs_unicode(title: str, taken: Taken) -> str:
    return _numbered(re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", title).strip().lower()), "_", taken)


def _pymdown(title: str, taken: Taken) -> str:
    return _pymdown_cased(title.lower(), taken)


def _pymdown_cased(title: str, taken: Taken) -> str:
    return _numbered(re.sub(r"[^\w -]", "", title).replace(" ", "-"), "_", taken)


def _numbered(slug: str, separator: str, taken: Taken) -> str:
    """A slug that is empty or taken gets the first number that is free."""
    if slug and slug not in taken:
        return slug
    return next(name for number in range(1, len(taken) + 2) if (name := f"{slug}{separator}{number}") not in taken)
