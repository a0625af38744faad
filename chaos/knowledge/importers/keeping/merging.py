"""A three-way merge of a maintainer's edits with a source's changes. Where both changed a part, the edit stands."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

from chaos.knowledge.importers.keeping.parts import Outline, Part


@dataclass
class Merged:
    parts: list[Part] = field(default_factory=list)
    conflicts: list[Part] = field(default_factory=list)
    """The edited parts that the source has changed or dropped, and the deleted ones that it has changed."""

    @property
    def text(self) -> str:
        return "".join(part.text for part in self.parts).strip("\n")


def merge(base: Outline, edited_text: str, source_text: str, source_wins: bool = False) -> Merged:
    """The parts are in the source's order. One that only the maintainer has follows the part that it followed.

    With `source_wins`, an edited part that the source has changed or dropped is still a conflict, but does not stay.
    """
    edited, source = base.cut(edited_text), base.cut(source_text)
    in_edited, in_source = _match(base, edited), _match(base, source)
    edited_at = {was: now for now, was in in_edited.items()}
    source_at = {was: now for now, was in in_source.items()}
    merged = Merged()
    own: dict[int, list[Part]] = defaultdict(list)
    after = -1
    for at, part in enumerate(edited):
        was = in_edited.get(at)
        if was in source_at:
            after = source_at[was]
        elif was is None or part.digest != base.digests[was]:
            own[after] += [] if source_wins and was is not None else [part]
            merged.conflicts += [] if was is None else [part]
    merged.parts += own[-1]
    added = {(place, part.key): part for place, parts in own.items() for part in parts}
    after = -1
    for at, part in enumerate(source):
        if (was := in_source.get(at)) is None:
            _add(merged, part, added.get((after, part.key)))
        else:
            after = at if was in edited_at else after
            _choose(merged, base.digests[was], edited[edited_at[was]] if was in edited_at else None, part, source_wins)
        merged.parts += own[at]
    return merged


def _choose(merged: Merged, before: str, edited: Part | None, source: Part, source_wins: bool) -> None:
    if edited and edited.digest in (before, source.digest):
        merged.parts.append(source)
        return
    if edited:
        merged.parts.append(source if source_wins and source.digest != before else edited)
    if source.digest != before:
        merged.conflicts.append(edited or source)


def _add(merged: Merged, new: Part, added_by_hand: Part | None) -> None:
    if not added_by_hand:
        merged.parts.append(new)
    elif added_by_hand.digest != new.digest:
        merged.conflicts.append(added_by_hand)


def _match(base: Outline, parts: Sequence[Part]) -> dict[int, int]:
    """For each part that is not new, its place in the base: by its text, else its key, else its neighbour."""
    digests = [part.digest for part in parts]
    blocks = SequenceMatcher(None, base.digests, digests).get_matching_blocks()
    found = {now + step: was + step for was, now, size in blocks for step in range(size)}
    for old, new in (base.digests, digests), (base.keys, [part.key for part in parts]):
        free: dict[str, deque[int]] = defaultdict(deque)
        for was in sorted(set(range(len(old))) - set(found.values())):
            free[old[was]].append(was)
        for now, name in enumerate(new):
            if now not in found and free[name]:
                found[now] = free[name].popleft()
    left = set(range(len(base.keys))) - set(found.values())
    for now in range(len(parts)):
        if now not in found and (not now or now - 1 in found) and (was := found.get(now - 1, -1) + 1) in left:
            found[now] = was
            left.remove(was)
    return found
