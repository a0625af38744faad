"""The corrections that an edit comes to: one for each row, and one for each run of other lines that changed. No I/O."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import pairwise

from chaos.knowledge.memory.corrections import Correction, Target, laid_over, texts
from chaos.knowledge.memory.lines import Line, lines_in, text_of


def corrected(source: str, corrections: Sequence[Correction], edited: str) -> list[Correction]:
    """The corrections after which the source reads like `edited`."""
    old, new = lines_in(laid_over(source, corrections)[0]), lines_in(edited)
    if new and corrections and not old:
        return corrected(source, [], edited)
    if not (changes := list(_changes(old, new))):
        return list(corrections)
    # The last applies first, so that a new heading does not rename the section of a change that is yet to apply.
    found = (_correction(old, was, new[now.start : now.stop], is_whole) for was, now, is_whole in reversed(changes))
    result = _joined(corrections, list(filter(None, found)))
    # Where a line is there twice and only one was edited, the lines around it must tell them apart.
    head, tail, margin = changes[0][0].start, len(old) - changes[-1][0].stop, 1
    while _served(lines_in(laid_over(source, result)[0])) != _served(new) and margin < 2 * len(old):
        start, kept = max(head - margin, 0), max(tail - margin, 0)
        wide = Correction(Target.of(old, start, len(old) - kept), text_of(new[start : len(new) - kept]))
        result, margin = [*corrections, wide], 2 * margin
    return result


def _changes(old: list[Line], new: list[Line]) -> Iterator[tuple[range, range, bool]]:
    """The lines that went, those that came in their place, and whether a whole piece was removed.

    A piece is a heading, a header, a row, or the lines between those.
    """
    for tag, gone, came in _compared(old, new, _edges(old), _edges(new), _words):
        for kind, was, now in _compared(old, new, gone, came, _label) if tag != "equal" else ():
            if kind == "delete":
                yield from ((range(*piece), range(now[0], now[0]), True) for piece in pairwise(was))
            elif len(was) != len(now):
                yield range(was[0], was[-1]), range(now[0], now[-1]), False
            else:
                for (a, b), (c, d) in zip(pairwise(was), pairwise(now), strict=True):
                    yield from _changed_lines(old, new, range(a, b + 1), range(c, d + 1))


def _changed_lines(old: list[Line], new: list[Line], was: range, now: range) -> Iterator[tuple[range, range, bool]]:
    for tag, gone, came in _compared(old, new, was, now, texts):
        # The cells of a spreadsheet's row are the items of a list, and each is corrected by itself.
        are_cells = len(gone) == len(came) and all(line.text.startswith("- ") for line in old[gone[0] : gone[-1]])
        spans = (pairwise(edges if are_cells else (edges[0], edges[-1])) for edges in (gone, came))
        yield from ((range(*one), range(*other), False) for one, other in zip(*spans, strict=True) if tag != "equal")


def _compared(
    old: list[Line], new: list[Line], was: Sequence[int], now: Sequence[int], key: Callable[[list[Line]], Hashable]
) -> Iterator[tuple[str, Sequence[int], Sequence[int]]]:
    """Compare the pieces between these edges. Each of difflib's steps is given with the edges of its pieces."""
    before, after = ([key(lines[a:b]) for a, b in pairwise(edges)] for lines, edges in ((old, was), (new, now)))
    for tag, a, b, c, d in SequenceMatcher(None, before, after).get_opcodes():
        yield tag, was[a : b + 1], now[c : d + 1]


def _edges(lines: list[Line]) -> list[int]:
    return [at for at, line in enumerate(lines) if not (at and lines[at - 1].runs_on_to(line))] + [len(lines)]


def _words(piece: list[Line]) -> Hashable:
    return piece[0].headings[-1:], texts(piece)


def _label(piece: list[Line]) -> Hashable:
    first = piece[0]
    return first.kind, first.text.strip(" |").partition("|")[0] if first.kind == "row" else first.headings[-1:]


def _correction(old: list[Line], was: range, new: list[Line], is_whole: bool) -> Correction | None:
    if not new and old[was.start].is_frame and any(map(old[was.start].holds, old[was.stop : was.stop + 1])):
        return None  # A heading goes by itself once all under it is forgotten, and is back if the source adds to it.
    if was:
        return Correction(Target.of(old, was.start, was.stop, is_whole and not old[was.start].header), text_of(new))
    if was.start:
        return Correction(Target.of(old, was.start - 1, was.start), "\n" * new[0].gap.count("\n") + text_of(new))
    return Correction(Target.of(old, 0, 1), f"{text_of(new)}\n\n{old[0].text}")


def _joined(earlier: Sequence[Correction], later: list[Correction]) -> list[Correction]:
    """A correction of a correction takes its place."""
    result = list(earlier)
    written = {
        (old.target.headings, old.text.strip("\n")): at for at, old in enumerate(earlier) if old.state == "applies"
    }
    for new in later:
        at = written.pop((new.target.headings, new.target.text), None)
        if at is None or new.is_addition or (earlier[at].is_addition and not new.text):
            result.append(new)
        else:
            result[at] = replace(earlier[at], text=earlier[at].text.removesuffix(new.target.text) + new.text)
    return [each for each in result if each.matters]


def _served(lines: list[Line]) -> list[tuple[tuple[str, ...], str]]:
    return [(line.headings, line.text) for line in lines if not line.is_frame]
