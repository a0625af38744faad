"""Where Markdown may be cut. Each function aims at a size, and passes it only to keep something whole."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from chaos.knowledge.memory.blocks import Block, row_in_words, table_rows
from chaos.knowledge.memory.sections import closes, opening_fence

T = TypeVar("T")

# A match of `_WHOLE` is stepped over. The bounds keep a search from each unclosed bracket short.
_WHOLE = (
    r"(?<!`)(?P<ticks>`{1,3}+)(?!`).{1,1400}?(?P=ticks)"
    r"|\[(?:[^\[\]]|\[[^\[\]]{0,200}+\]){0,500}+\]\((?:[^()\n]|\([^()\n]{0,200}+\)){0,1400}+\)|https?://[!-~]++"
)
_SENTENCE_END = r"[。！？；][”）*]*+|[.!?][\")*]*+ +"
# From the best place to cut to the worst.
_PROSE_BREAKS = [
    re.compile(rf"{_WHOLE}|(?P<cut>{place})")
    for place in (r"[.!?。！？]\n", r"(?<![\\:：])\n", _SENTENCE_END, r"[，、]|, ", r"\s+|[\u3400-\u9fff]{1,20}")
]
_CODE_BREAKS = [
    re.compile(rf"(?P<cut>{place})") for place in (r"\n\n+(?=\S)", r"(?<![\\^`|])(?<!&&)(?<!\\ )\n", r"\n", r" +")
]


def groups(section: Iterable[Block], aim: int, most: int) -> Iterator[list[Block]]:
    """Runs of blocks that belong together: a sentence and what it introduces, or a list, as far as they fit.

    A command or a link that is longer than `most` is cut.
    """
    group: list[Block] = []
    for block in section:
        for number, part in enumerate(_parts(block, aim, most)):
            last = group[-1] if group and not number else None
            total = size(group) + len(part.text)
            in_list = part.text[0] in " \t" or part.kind == "item"
            if last and introduces(last, part):
                if total > most:
                    before, group = _introduction(group, most - len(part.text) - 2)
                    yield from filter(None, [before])
            elif group and not (last and in_list and total <= (aim if part.kind == "item" else (aim + most) // 2)):
                yield group
                group = []
            group.append(part)
    yield from filter(None, [group])


def size(group: Iterable[Block]) -> int:
    return sum(len(block.text) + 2 for block in group)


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


def introduces(block: Block, following: Block) -> bool:
    if block.kind in ("code", "table"):
        return False
    if block.kind == "item" and not following.text[0].isspace():
        return following.kind == "code"
    return following.kind != "text" or block.text.rstrip("*").endswith((":", "："))


def _introduction(group: list[Block], room: int) -> tuple[list[Block], list[Block]]:
    """A group without its last words, and those words."""
    start = len(group)
    while start and group[start - 1].kind in ("text", "item") and size(group[start - 1 :]) <= room:
        start -= 1
        if group[start].kind == "item":
            break
    if start < len(group):
        return group[:start], group[start:]
    *_, sentence = sentences(text := group[-1].text)
    if len(sentence) > room or sentence == text:
        return group, []
    return [*group[:-1], Block("text", text[: -len(sentence)].rstrip(), group[-1].gap)], [Block("text", sentence)]


def _parts(block: Block, aim: int, most: int) -> Iterator[Block]:
    if block.kind == "table":
        texts = _table_parts(block.text, aim, most)
    elif len(block.text) <= (aim + most) // 2:
        yield block
        return
    elif block.kind == "code":
        texts = _code_parts(block.text, aim, most)
    else:
        texts = prose_parts(block.text, aim, most)
    yield from (Block(block.kind, text, block.gap) for text in texts if text)


def prose_parts(text: str, aim: int, most: int) -> Iterator[str]:
    units = _units(text, _PROSE_BREAKS, [aim] * len(_PROSE_BREAKS), most)
    return ("".join(run).rstrip() for run in packed(units, len, aim, most))


def sentences(text: str) -> Iterator[str]:
    """Each keeps the space after it. None ends inside a link or inline code."""
    return _split(text, _PROSE_BREAKS[2])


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
    aim, most = aim - frame, most - frame
    units = _units(body if closes(fence, last) else code, _CODE_BREAKS, [aim // 2, aim // 2, most, most], most)
    for run in packed(units, len, aim, most):
        if lines := "".join(run).strip("\n"):
            yield f"{opening}\n{lines}{closing}"
            opening = indent + opening[len(indent) :]


def _table_parts(text: str, aim: int, most: int) -> Iterator[str]:
    rows = table_rows(text)
    header = next(rows)
    head = f"{_row(header)}\n{_row(['---'] * len(header))}"
    is_empty = True
    # A row too long to stand under its header is written out with the names of its columns.
    for fits, alike in groupby(rows, lambda row: len(head) + len(_row(row)) < most):
        is_empty = False
        if fits:
            room = max(aim - len(head), min(aim // 2, most - len(head)))
            runs = packed((f"\n{_row(row)}" for row in alike), len, room, most - len(head))
            yield from (head + "".join(run) for run in runs)
        else:
            names = [name[:60] for name in header]
            yield from (part for row in alike for part in prose_parts(row_in_words(names, row, "\n"), aim, most))
    if is_empty:
        yield from prose_parts(head, aim, most)


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _units(text: str, breaks: Sequence[re.Pattern[str]], sizes: Sequence[int], most: int) -> Iterator[str]:
    """Cut at the best kind of break, and at a worse kind only what is still larger than the size given for it."""
    if not breaks:
        yield from (text[start : start + most] for start in range(0, len(text), most))
    elif len(text) <= sizes[0]:
        yield text
    else:
        for unit in _split(text, breaks[0]):
            yield from _units(unit, breaks[1:], sizes[1:], most)


def _split(text: str, places: re.Pattern[str]) -> Iterator[str]:
    start = 0
    for found in places.finditer(text):
        if found["cut"] and found.end() < len(text):
            yield text[start : found.end()]
            start = found.end()
    yield text[start:]
