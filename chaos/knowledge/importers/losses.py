"""Holding back a refresh that would take most of a source's text away, whatever the cause. No I/O."""

import re
import shlex
from collections.abc import Mapping
from itertools import pairwise

from chaos.knowledge.importers.outcome import Outcome

MOST_LOST = 0.5
_WORD = re.compile(r"[a-z0-9]+|\w")


def share_lost(before: Mapping[str, str], after: Mapping[str, str]) -> float:
    """The texts are by their documents' names. Words that are still there count as kept, on whichever page."""
    remaining = {pair for name, text in after.items() if text != before.get(name) for pair in _pairs(text)}
    lost = 0.0
    for name, text in before.items():
        if text != after.get(name) and (pairs := _pairs(text)):
            lost += len(text) * sum(pair not in remaining for pair in pairs) / len(pairs)
    return lost / max(sum(map(len, before.values())), 1)


def held_back(origin: str, before: Mapping[str, str], after: Mapping[str, str]) -> Outcome | None:
    if (share := share_lost(before, after)) <= MOST_LOST:
        return None
    error = (
        f"About {share:.0%} of its text would go. Check that it shows the manual, and not a notice or a login. "
        f"If the change is meant, run `{accepting_command(origin)}`. Nothing was changed."
    )
    return Outcome(origin, 0, error, is_held=True)


def accepting_command(origin: str) -> str:
    return f"chaos import --replace {shlex.quote(origin)}"


def _pairs(text: str) -> list[int]:
    """Of neighbouring words, or Chinese characters, in a line. Single ones are common to any two texts."""
    return [hash(pair) for line in text.casefold().split("\n") for pair in pairwise(["", *_WORD.findall(line)])]
