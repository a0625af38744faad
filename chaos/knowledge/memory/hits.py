"""An entry as the passages that a search can return."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote

from chaos.domain.evidence import MemoryHit
from chaos.domain.text import well_formed
from chaos.knowledge.memory.corrections import Correction, squeezed
from chaos.knowledge.memory.entries import REMEMBERED, Entry
from chaos.knowledge.memory.passages import passages

TITLE_STEP = " > "
_WITHOUT_ANCHORS = (".pdf", ".docx", ".xlsx", ".csv", ".tsv", ".txt")


def hits_of(entry: Entry, path: str, mask: Callable[[str], str]) -> list[MemoryHit]:
    """Each is titled by the entry's title and the headings above it."""
    title, source = mask(well_formed(entry.title)), mask(well_formed(entry.source))
    hit = MemoryHit(path, "", "", source, entry.trust, 0.0, is_maintainers=entry.origin == REMEMBERED)
    has_anchors = entry.url and not entry.url.lower().endswith(_WITHOUT_ANCHORS)
    hits, parts = [], passages(mask(entry.text) or title)
    for place, part in enumerate(parts):
        anchor = well_formed(part.anchor) if has_anchors else ""
        where = replace(hit, url=_url(entry.url, anchor), anchor=anchor, place=place, is_last=part is parts[-1])
        hits.append(replace(where, title=titled(title, part.headings) or source, text=part.text))
    return hits


def as_asked(
    hit: MemoryHit, questions: Sequence[str], corrections: Sequence[Correction]
) -> Iterator[tuple[MemoryHit, str]]:
    """The passage with each question that finds it, or with none. A corrected row is also a passage of its own."""
    own = [each for each in corrections if each.is_in(hit.title, hit.text)]
    if not questions or not hit.text.startswith(hit.title.removesuffix("…")):
        yield replace(hit, is_maintainers=True) if any(not each.target.header for each in own) else hit, ""
    yield from ((hit, question) for question in questions)
    for each in own:
        written = set(map(squeezed, each.text.split("\n"))) if each.target.header else set()
        row = [line for line in hit.text.split("\n") if squeezed(line) in written]
        found = replace(hit, text="\n".join([each.target.header, *row]) if row else hit.text, is_maintainers=True)
        yield from ((found, question) for question in (*[""] * bool(row), *each.questions))


def _url(page: str, anchor: str) -> str:
    # QQ ends a link at the first character that is not ASCII.
    mark = "?id=" if "#" in page else "#"  # The first is Docsify's form.
    return f"{page}{mark}{quote(anchor, safe='%')}" if anchor else page


def titled(title: str, headings: tuple[str, ...]) -> str:
    return TITLE_STEP.join(dict.fromkeys(filter(None, (title, *headings))))
