"""The part of a passage that a reply quotes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from chaos.knowledge.memory.blocks import Block, blocks, row_in_words, table_rows
from chaos.knowledge.memory.cutting import introduces, sentences
from chaos.knowledge.search.term_weights import substance, topic_terms

_OMISSION = "…"
_PARAGRAPH_CHARACTERS = 300
"""A longer paragraph may be quoted in part, in whole sentences."""
_MOST_ROWS_SPREAD_OUT = 1
# A row stands out if it holds this share of what was asked, and so do others that come near it.
_SHARE_OF_QUERY, _NEAR_THE_BEST = 0.4, 0.75


def readable(text: str, query: str) -> str:
    """A whole passage as a reply shows it: without blank lines between its blocks, and without Markdown tables.

    Of a table, only the rows that were asked about are kept.
    """
    asked = set(topic_terms(query))
    return "\n".join(part.text for block in blocks(text) for part in _readable(block, asked, rows_stand_alone=False))


def excerpt(text: str, query: str, characters: int, lines: int) -> str:
    """The part of a passage that fits the query best, with as much around it as there is room for.

    `…` stands for what is left out. Some steps of a list or some lines of code would mislead, so the best part is
    given whole even when it alone takes more than the room.
    """

    def fits(quoted: str) -> bool:
        return len(quoted) <= characters and quoted.count("\n") < lines

    if fits(whole := readable(text, query)) or not whole:
        return whole
    asked = set(topic_terms(query))
    units = _units([part for block in blocks(text) for part in _readable(block, asked, rows_stand_alone=True)])

    def stretch(start: int, end: int) -> str:
        shown = "".join(units[start:end]).strip("\n").rstrip()
        return "\n".join([*[_OMISSION] * (start > 0), shown, *[_OMISSION] * (end < len(units))])

    scores = _scores([asked.intersection(topic_terms(unit)) for unit in units])
    start = scores.index(max(scores))
    end = start + 1
    # What follows the best part is taken first, since it is likely to complete it.
    while end < len(units) and fits(stretch(start, end + 1)):
        end += 1
    while start and fits(stretch(start - 1, end)):
        start -= 1
    return stretch(start, end)


def _units(parts: list[Block]) -> list[str]:
    """The pieces between which a quotation may be cut.

    A list or code stays whole, with the words that introduce it. A paragraph after code mostly explains that code, so
    it stays with it, unless it introduces something else.
    """
    units: list[str] = []
    for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
        is_prose = part.kind == "text" and not part.text[0].isspace()
        explains = before and before.kind == "code" and not (after and introduces(part, after))
        first, *rest = sentences(part.text) if is_prose and len(part.text) > _PARAGRAPH_CHARACTERS else [part.text]
        if before and (not is_prose or introduces(before, part) or explains):
            units[-1] += f"\n{first}"
        else:
            units.append(f"\n{first}")
        units += rest
    return units


def _readable(block: Block, asked: set[str], rows_stand_alone: bool) -> Iterator[Block]:
    if block.kind != "table":
        yield block
        return
    header, *rows = table_rows(block.text)
    chosen = rows_asked_about(header, rows, asked)
    if rows and len(chosen or rows) <= _MOST_ROWS_SPREAD_OUT:
        lines = [row_in_words(header, row, "\n") for row in chosen or rows]
    elif rows and rows_stand_alone:
        lines = [row_in_words(header, row, " · ") for row in chosen or rows]
    else:
        lines = [" · ".join(cell or "–" for cell in row).replace("\\|", "|") for row in (header, *(chosen or rows))]
    yield from (Block("text", line) for line in lines if line)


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
