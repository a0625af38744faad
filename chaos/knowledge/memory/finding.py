"""A maintainer's search: each hit as the entry, section or row that they can correct or forget. It blocks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from chaos.domain.evidence import MemoryHit
from chaos.knowledge.memory.catalogue import Catalogue, Files, Item
from chaos.knowledge.memory.excerpts import rows_asked_about
from chaos.knowledge.memory.hits import titled
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.opened import Document, document_of
from chaos.knowledge.memory.parts import Part, rows_of
from chaos.knowledge.search.term_weights import topic_terms

_CLAUSE_END = re.compile(r"[\n|。！？；，]|[.!?;,] ")
_STRADDLING = 0.2
"""A passage may lie across two parts. This is the least that the lesser holds of it, against the greater."""


def find(memory: Memory, words: str, trust: str = "") -> Iterator[Item]:
    """Best first, and read from disk only as far as it is asked for. `trust` keeps those of one level."""
    hits, catalogue, asked = memory.search_everywhere(words), Catalogue(memory), set(topic_terms(words))

    @cache
    def opened(files: Files) -> tuple[Document, dict[str, list[Part]]] | None:
        if not (item := catalogue.readable(files)):
            return None
        document, by_title = document_of(item, files), defaultdict(list)
        for part in document.parts:
            by_title[titled(item.entry.title, part.headings) or item.entry.source].append(part)
        return document, by_title

    seen = set()
    for hit in hits:
        if trust in ("", hit.trust) and (files := catalogue.by_path.get(hit.path)) and (found := opened(files)):
            document, by_title = found
            parts = _parts_meant(hit, by_title[hit.title], asked)
            # A hit with no part is from an index that has not yet seen an edit.
            for item in map(document.item_of, parts) if document.parts else [document.item]:
                if item.id not in seen:
                    seen.add(item.id)
                    yield item


def _parts_meant(hit: MemoryHit, under_its_title: list[Part], asked: set[str]) -> list[Part]:
    """The part that holds a passage, or the rows in it that were asked about."""
    if not under_its_title:
        return []
    holders = _holders(hit, under_its_title) if under_its_title[1:] else under_its_title
    tables = defaultdict(list)
    for row in (row for part in holders for row in rows_of(part)):
        tables[row.header].append(row)
    meant = []
    for rows in tables.values():
        chosen = rows_asked_about(rows[0].cells[0], [row.cells[1] for row in rows], asked)
        meant += [row for row in rows if row.cells[1] in chosen]
    wanted = asked.intersection(topic_terms(hit.text))
    best = max(holders, key=lambda part: len(wanted.intersection(topic_terms(part.text))))
    # Where the text beside a table matches as well, that is found too.
    prose = "\n".join(line for line in best.text.split("\n") if "|" not in line)
    in_rows = max((len(wanted.intersection(topic_terms(row.text))) for row in meant), default=0)
    return meant if len(wanted.intersection(topic_terms(prose))) < in_rows else [*meant, best]


def _holders(hit: MemoryHit, parts: list[Part]) -> list[Part]:
    """Those that hold the most of it first. A passage's spacing and tables are not as they were written."""
    clauses = {clause.strip() for clause in _CLAUSE_END.split(hit.text)}
    held = {part: sum(len(clause) for clause in clauses if clause in part.text) for part in parts}
    ranked = sorted(parts, key=lambda part: (-held[part], len(part.text)))
    return [part for part in ranked[:3] if held[part] >= _STRADDLING * held[ranked[0]]]
