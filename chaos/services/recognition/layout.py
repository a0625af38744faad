"""Put the pieces of text that were found in a picture into reading order."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

Box = Sequence[Sequence[float]]
"""Four corners as x and y, clockwise from the top left."""


def rows_of(boxes: Iterable[Box]) -> list[list[Box]]:
    """Pieces at one height make one row, so that a label stays with its value."""
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=_middle):
        if rows and _middle(box) - _middle(rows[-1][0]) < min(_height(box), _height(rows[-1][0])) / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    return [_joined(sorted(row, key=lambda box: box[0][0])) for row in rows]


def _joined(row: Sequence[Box]) -> list[Box]:
    """A terminal's words are often found one by one. Read together, they take less time and keep their punctuation."""
    runs = [[row[0]]]
    for before, box in pairwise(row):
        if box[0][0] - before[1][0] < _height(box):
            runs[-1].append(box)
        else:
            runs.append([box])
    return [run[0] if len(run) == 1 else around(run) for run in runs]


def around(boxes: Sequence[Box]) -> Box:
    xs, ys = zip(*(corner for box in boxes for corner in box), strict=True)
    return [(min(xs), min(ys)), (max(xs), min(ys)), (max(xs), max(ys)), (min(xs), max(ys))]


def _middle(box: Box) -> float:
    return (box[0][1] + box[2][1]) / 2


def _height(box: Box) -> float:
    return box[3][1] - box[0][1]
