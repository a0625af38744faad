"""The part of a passage that a reply quotes."""

import math
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from chaos.knowledge.memory.blocks import Block, blocks, joined, row_in_words, table_rows
from chaos.knowledge.memory.cutting import groups, sentences
from chaos.knowledge.search.term_weights import substance, topic_terms

_OMISSION = "…"
# A row stands out if it holds this share of what was asked, and so do others that come near it.
_SHARE_OF_QUERY, _NEAR_THE_BEST = 0.4, 0.75


def readable(text: str, query: str) -> str:
    """A whole passage as a reply shows it: without blank lines between its blocks, and without Markdown tables.

    Of a table, only the rows that were asked about are kept.
    """
    return "\n".join(part.text for part in _readable(text, query, rows_stand_alone=False))


def excerpt(text: str, query: str, characters: int, lines: int) -> str:
    """The part of a passage that fits the query best, with as much around it as there is room for.

    `…` stands for what is left out. Some steps of a list or some lines of code would mislead, so the best part is
    given whole even when it alone takes more than the room.
    """

    def fits(quoted: str) -> bool:
        return len(quoted) <= characters and quoted.count("\n") < lines

    if fits(whole := readable(text, query)) or not whole:
        return whole
    parts = chain.from_iterable(map(sentences, _readable(text, query, rows_stand_alone=True)))
    units = list(groups(parts, sys.maxsize, sys.maxsize))

    def stretch(start: int, end: int) -> str:
        shown = joined(list(chain.from_iterable(units[start:end])))
        return "\n".join([*[_OMISSION] * (start > 0), shown, *[_OMISSION] * (end < len(units))])

    asked = set(topic_terms(query))
    scores = _scores([asked.intersection(topic_terms(joined(unit))) for unit in units])
    start = scores.index(max(scores))
    end = start + 1
    # What follows the best part is taken first, since it is likely to complete it.
    while end < len(units) and fits(stretch(start, end + 1)):
        end += 1
    while start and fits(stretch(start - 1, end)):
        start -= 1
    return stretch(start, end)


def _readable(text: str, query: str, rows_stand_alone: bool) -> Iterator[Block]:
    for block in blocks(text):
        if block.kind != "table":
            yield Block(block.kind, block.text, "\n")
            continue
        header, *rows = table_rows(block.text)
        rows = rows_asked_about(header, rows, set(topic_terms(query))) or rows
        if len(rows) == 1 or (rows and rows_stand_alone):
            lines = [row_in_words(header, row, " · " if rows[1:] else "\n") for row in rows]
        else:
            lines = [" · ".join(cell or "–" for cell in row).replace("\\|", "|") for row in (header, *rows)]
        yield from (Block("text", line, "\n") for line in lines if line)


def rows_asked_about(header: list[str], rows: list[list[str]], asked: set[str]) -> list[list[str]]:
    """The rows that the query names by their first cell, or that clearly fit it best. None if it is about them all."""
    shared = [asked.intersection(topic_terms(" ".join(row))) for row in rows]
    scores = _scores(shared)
    best = max(scores, default=0.0)
    if not best:
        return []
    keys = (set(topic_terms(" ".join(row[:1]))) for row in rows)
    named = {number for number, key in enumerate(keys) if key and key <= asked and scores[number]}
    # What the header says, or every row, is about the table as a whole.
    open_terms = asked - set(topic_terms(" ".join(header))) - set.intersection(*shared)
    needed = _SHARE_OF_QUERY * sum(map(substance, open_terms))
    fitting = {
        number
        for number, score in enumerate(scores)
        if score >= _NEAR_THE_BEST * best and sum(map(substance, shared[number] & open_terms)) >= needed > 0
    }
    if named and max(scores[number] for number in named) == best:
        fitting = set()
    chosen = named | fitting
    return [rows[number] for number in sorted(chosen)] if named or len(chosen) <= len(rows) / 2 else []


def _scores(shared: Sequence[set[str]]) -> list[float]:
    """A term counts by how few of the candidates have it."""
    counts = Counter(term for terms in shared for term in terms)
    return [math.fsum(substance(term) * math.log(len(shared) / counts[term]) for term in terms) for terms in shared]
