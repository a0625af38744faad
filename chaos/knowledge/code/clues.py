"""What a message offers for finding code: weighted keys, and the files that it names."""

import math
import re
from collections import Counter
from dataclasses import dataclass

from chaos.knowledge.code.features import DEFINES, PATH, phrases
from chaos.knowledge.code.paths import Paths
from chaos.knowledge.terms import terms

P = dict(head=2.0, decay=0.5, frame=0.3, bare=0.6, mod=0.6, plain=0.3, qtf=1.0)

_NAME = re.compile(r"[A-Za-z_$][\w$]{2,}", re.ASCII)
_LOOKS_LIKE_CODE = re.compile(r"(?<=[.`])\w+|\b\w+(?=[(`])|\b\w*(?:_|[a-z][A-Z])\w*", re.ASCII)
_LOCATION = re.compile(
    r"(?<![\w./\\-])([\w./\\-]+\.[A-Za-z]\w*)(?:(?:\", line |:line |:|\(|#L| on line |, line )(\d{1,7}))?", re.ASCII
)


@dataclass(frozen=True)
class Mention:
    weight: float
    line: int
    """Zero when the message gives none."""
    certain: bool


def weighted_keys(text: str) -> dict[str, float]:
    """People state their problem first and paste the details after, so the first line counts most."""
    head = text.strip().partition("\n")[0][:300]
    head_words, head_names = set(terms(head)), set(_NAME.findall(head))
    keys: dict[str, float] = {}
    for word, count in Counter(terms(text)).items():
        keys[word] = keys[PATH + word] = 1 + P["qtf"] * math.log(count) + P["head"] * (word in head_words)
    code = set(_LOOKS_LIKE_CODE.findall(text))
    for name in dict.fromkeys(_NAME.findall(text)):
        keys[DEFINES + name] = (1 if name in code else P["plain"]) * (1 + P["head"] * (name in head_names))
    return keys | dict.fromkeys(phrases(text), 1.0)


def mentions(text: str, paths: Paths) -> dict[str, Mention]:
    """Files named by a stack frame, a path or a dotted module name. The frame nearest the fault weighs most."""
    locations = _LOCATION.findall(text)
    if "most recent call last" in text or re.search(r'File ".*", line \d|\.py:\d+: ', text):
        locations.reverse()
    found: dict[str, Mention] = {}
    frames = 0
    for written, line in dict.fromkeys(locations):
        files, weight, certain = _meant(written, paths)
        if line and files:
            weight *= P["frame"] + (1 - P["frame"]) * P["decay"] ** frames
            frames += 1
        for path in files:
            mention = Mention(weight / len(files), int(line or 0), certain and len(files) == 1)
            found[path] = max(found.get(path, mention), mention, key=lambda m: (m.line > 0, m.weight))
    return found


def _meant(written: str, paths: Paths) -> tuple[list[str], float, bool]:
    parts = re.split(r"[/\\]+", written)
    files, depth = paths.closest(parts, extension=True)
    if files:
        # Other programs have a utils.py too: a path through different folders is probably not ours.
        agrees = depth > 1 or len(parts) == 1 or any("/" not in path for path in files)
        return files, 1.0 if depth > 1 else P["bare"] if agrees else 0.1, agrees
    parts = parts[-1].split(".")
    for end in range(min(len(parts), 12), 1, -1):
        files, depth = paths.closest(parts[:end], extension=False)
        if depth > 1:
            return files, P["mod"], True
    return [], 0.0, False
