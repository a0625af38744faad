"""Where Markdown may be cut. Each function aims at a size, and passes it only to keep something whole."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import TypeVar

from chaos.knowledge.memory.blocks import Block, row_in_words, table_rows
from chaos.knowledge.memory.sections import closes, opening_fence

T = TypeVar("T")

# A match of `_WHOLE` is stepped over. The bounds keep a search from each unclosed bracket short.
_WHOLE = (
    r"(?<!`)(?P<ticks>`{1,3}+)(?!`).{1,1400}?(?P=ticks)"
    r"|\[(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,500}+\]\((?:[^()\n]|\([^()\n]{0,200}+\)){0,1400}+\)|https?://[!-~]++"
)
_SENTENCE_END = r"[。！？；][”）*]*+\s*|[.!?][\")*]*+\s+"
# From the best place to cut to the worst.
_PROSE_BREAKS = [
    re.compile(rf"{_WHOLE}|(?P<cut>{place})")
    for place in (_SENTENCE_END, r"(?<![\\:：])\n", r"[，、]|, ", r"\s+|[\u3400-\u9fff]{1,20}")
]
_CODE_BREAKS = [
    re.compile(rf"(?P<cut>{place})") for place in (r"\n\n+(?=\S)", r"(?<![\\^`|])(?<!&&)(?<!\\ )\n", r"\n", r" +")
]
_LONG_PARAGRAPH = 300


def groups(parts: Iterable[Block], aim: int, most: int) -> Iterator[list[Block]]:
    """Runs of blocks that belong together: a sentence and what it introduces, or a list, as far as they fit."""
    group: list[Block] = []
    # A long introduction is divided, so that at least its last sentence can stay with what follows.
    for part in chain.from_iterable(sentences(each) if _has_colon(each) else [each] for each in parts):
        room = most if group and _introduces(group[-1], part) else 0 if _is_paragraph(part) else aim
        if group and size(group) + len(part.text) > room:
            yield group
            group = []
        group.append(part)
    yield from filter(None, [group])


def size(group: Iterable[Block]) -> int:
    return sum(len(block.gap) + len(block.text) for block in group)


def packed(units: Iterable[T], measure: Callable[[T], int], aim: int, most: int) -> Iterator[list[T]]:
    """Neighbours in runs of up to `aim`. A very short run joins the one beside it."""
    short = aim // 4
    held: list[T] = []
    run: list[T] = []
    held_size = run_size = 0
    for unit in units:
        length = measure(unit)
        if run and run_size + length > (most if run_size < short else aim):
            if run_size < short and held and held_size + run_size <= most:
                held, held_size = held + run, held_size + run_size
            else:
                yield from filter(None, [held])
                held, held_size = run, run_size
            run, run_size = [], 0
        run.append(unit)
        run_size += length
    yield from filter(None, [held + run] if run_size < short and held_size + run_size <= most else [held, run])


def fitted(block: Block, aim: int, most: int) -> Iterable[Block]:
    """The block, or its parts if it is too long. A table is written again without its padding."""
    if block.kind != "table" and len(block.text) <= (aim + most) // 2:
        return [block]
    cut = {"table": _table_parts, "code": _code_parts}.get(block.kind, prose_parts)
    return (Block(block.kind, text, block.gap) for text in cut(block.text, aim, most) if text)


def prose_parts(text: str, aim: int, most: int) -> Iterator[str]:
    return ("".join(run).rstrip() for run in packed(_units(text, _PROSE_BREAKS, most), len, aim, most))


def _is_paragraph(block: Block) -> bool:
    """Indented text is inside a list item."""
    return block.kind == "text" and not block.text[0].isspace()


def _has_colon(block: Block) -> bool:
    return block.text.rstrip("*").endswith((":", "："))


def sentences(block: Block) -> Iterator[Block]:
    """Those of a long paragraph. Any other block stays whole."""
    gap, is_long = block.gap, _is_paragraph(block) and len(block.text) > _LONG_PARAGRAPH
    for text in _split(block.text, _PROSE_BREAKS[0]) if is_long else [block.text]:
        yield Block(block.kind, text.rstrip(), gap)
        gap = text[len(text.rstrip()) :]


def _introduces(block: Block, following: Block) -> bool:
    if block.kind == "item" and not following.text[0].isspace():
        return following.kind == "code"
    return block.kind in ("text", "item") and (following.kind != "text" or _has_colon(block))


def _code_parts(text: str, aim: int, most: int) -> Iterator[str]:
    opening, _, code = text.partition("\n")
    fence = opening_fence(opening)
    if len(opening) > aim // 4:
        # No room is left for a fence around each part.
        yield from prose_parts(text, aim, most)
        return
    body, _, last = code.rpartition("\n")
    indent = " " * opening.index(fence)
    closing = f"\n{indent}{fence}"
    frame = len(opening) + len(closing) + 1
    units = _units(body if closes(fence, last) else code, _CODE_BREAKS, most - frame)
    for run in packed(units, len, aim - frame, most - frame):
        if lines := "".join(run).strip("\n"):
            yield f"{opening}\n{lines}{closing}"
            opening = indent + opening[len(indent) :]


def _table_parts(text: str, aim: int, most: int) -> Iterator[str]:
    header = next(rows := table_rows(text))
    head = f"{_row(header)}\n{_row(['---'] * len(header))}"
    if text.count("\n") < 2:  # It has no rows.
        yield from prose_parts(head, aim, most)
    # A row too long to stand under its header is written out with the names of its columns.
    for fits, alike in groupby(rows, lambda row: len(head) + len(_row(row)) < most):
        if fits:
            room = max(aim - len(head), min(aim // 2, most - len(head)))
            runs = packed((f"\n{_row(row)}" for row in alike), len, room, most - len(head))
            yield from (head + "".join(run) for run in runs)
        else:
            names = [name[:60] for name in header]
            yield from (part for row in alike for part in prose_parts(row_in_words(names, row, "\n"), aim, most))


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _units(text: str, breaks: Sequence[re.Pattern[str]], most: int) -> Iterator[str]:
    """Cut at the best kind of break, and at a worse kind only what is still too long."""
    if not breaks:
        yield from (text[start : start + most] for start in range(0, len(text), most))
        return
    for unit in _split(text, breaks[0]):
        yield from _units(unit, breaks[1:], most) if len(unit) > most else [unit]


def _split(text: str, places: re.Pattern[str]) -> Iterator[str]:
    start = 0
    for found in places.finditer(text):
        if found["cut"] and found.end() < len(text):
            yield text[start : found.end()]
            start = found.end()
    yield text[start:]
