"""The part of a passage that a reply quotes."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from chaos.knowledge.memory.blocks import Block, blocks, joined, row_in_words, table_rows
from chaos.knowledge.memory.cutting import groups, size
from chaos.knowledge.search.term_weights import substance, topic_terms

_OMISSION = Block("text", "…", "\n")
_MOST_ROWS_SPREAD_OUT = 1
# A row stands out if it holds this share of what was asked, and so do others that come near it.
_SHARE_OF_QUERY, _NEAR_THE_BEST = 0.4, 0.75


def readable(text: str, query: str) -> str:
    """A whole passage as a reply shows it. Of a table, that is the rows that were asked about."""
    asked = set(topic_terms(query))
    parts = [part for block in blocks(text) for part in _readable(block, asked, rows_stand_alone=False)]
    return joined(parts) if parts else ""


def excerpt(text: str, query: str, limit: int) -> str:
    """At most `limit` characters, in whole blocks, with `…` where some are left out.

    Tables are written without Markdown, which QQ shows raw. The result is empty if the passage is nothing but a command
    or a link that is longer than the limit.
    """
    asked = set(topic_terms(query))
    found = list(blocks(text))
    if len(text) <= limit and all(block.kind != "table" for block in found):
        return text
    whole = [part for block in found for part in _readable(block, asked, rows_stand_alone=False)]
    if whole and len(joined(whole)) <= limit:
        return joined(whole)
    parts = [part for block in found for part in _readable(block, asked, rows_stand_alone=True)]
    return _best_blocks(parts, asked, limit)


def _readable(block: Block, asked: set[str], rows_stand_alone: bool) -> Iterator[Block]:
    if block.kind != "table":
        yield block
        return
    header, *rows = table_rows(block.text)
    chosen = rows_asked_about(header, rows, asked)
    if rows and len(chosen or rows) <= _MOST_ROWS_SPREAD_OUT:
        lines, gap = [row_in_words(header, row, "\n") for row in chosen or rows], "\n\n"
    elif rows and rows_stand_alone:
        lines, gap = [row_in_words(header, row, " · ") for row in chosen or rows], "\n"
    else:
        lines = [" · ".join(cell or "–" for cell in row).replace("\\|", "|") for row in (header, *(chosen or rows))]
        gap = "\n"
    yield from (Block("text", line, gap if number else block.gap) for number, line in enumerate(lines) if line)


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


def _best_blocks(parts: list[Block], asked: set[str], limit: int) -> str:
    room = limit - 2 * size([_OMISSION])
    units = list(groups(parts, max(room * 2 // 3, 60), max(room, 60), keep_whole=True))
    if not units:
        return ""
    scores = _scores([asked.intersection(topic_terms(joined(unit))) for unit in units])
    best = scores.index(max(scores))
    # Among equals, what follows the best block comes first: it is likely to complete it.
    order = sorted(range(len(units)), key=lambda number: (-scores[number], number < best, abs(number - best)))
    kept: set[int] = set()
    for number in order:
        is_wanted = scores[number] or not kept or kept & {number - 1, number + 1}
        if is_wanted and len(_with_omissions(units, kept | {number})) <= limit:
            kept.add(number)
    return _with_omissions(units, kept) if kept else ""


def _with_omissions(units: list[list[Block]], kept: set[int]) -> str:
    shown: list[Block] = []
    for number in sorted(kept):
        shown += [_OMISSION] if number and number - 1 not in kept else []
        shown += units[number]
    return joined(shown if len(units) - 1 in kept else [*shown, _OMISSION])
