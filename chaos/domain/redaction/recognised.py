"""Text that was recognised in a picture: hide its keys, and pick the lines that matter.

A picture wraps a key over lines, and recognition adds spaces and misreads characters. The shapes that `Masker` knows
then match a part of the key, or none. So anything that looks random is hidden too, even a hash or a request id.
"""

import re
from collections.abc import Iterator

from chaos.domain.redaction.masking import SECRET, Masker
from chaos.domain.redaction.spans import Span, as_written, matches, merged, replaced
from chaos.domain.text import clip_between_words

GAP = "[…]"
EXCERPT_LINES = 6
LINE_CHARACTERS = 300

_RANDOM_CHARACTERS = 14
"""The least that is hidden for its looks alone."""
_GAP_CHARACTERS = 10
"""A random string may spell a word by chance, but hardly a longer one than this."""

_FOUND = "\0"
"""Stands in for each character of a key that has been found."""
_PIECE = re.compile(rf"{_FOUND}+|[A-Za-z0-9]+")
_LINE_BREAK = re.compile("\n")
_WRAPPED = re.compile(r"(?<![\w-])[\w-]++(?:\n[\w-]++)+", re.ASCII)
_SEGMENT = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"(?=.*[aeiouyAEIOU])(?:[A-Z]?[a-z]{3,}|[A-Z][a-z]{2})")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{5}|[a-z]{20}")
_DOUBTFUL = re.compile(r"(?=.*[A-Za-z])(?![a-z]*+(?:[A-Z][a-z]{3,}+)++$|[A-Z]?[a-z]+$|[A-Z]{1,7}$).{5,}")
"""No plain word, name or number. It is hidden only beside something random."""
_HEXADECIMAL = re.compile(r"(?!\d+$)(?=.*\d)[0-9a-fA-FOol]{4,}")
_ADDRESS = re.compile(r"0[xX][0-9a-fA-FOo]{1,16}|\d\dT\d\d")
"""Of memory, or an error's code, or the middle of a timestamp."""
_JOINED = re.compile(r"[\w+=-]{0,40}(?:\n[a-z]{8,})?", re.ASCII)
"""A key's end may look harmless: the rest of its word, or small letters that wrapped to the next line."""
# In a form, the value stands beside or under its label, with no colon.
_LABELLED = re.compile(
    r"""(?:passw[o0]r?d|passwd|secret|t[o0]ken|api[ _]?key|密\s?码|口令|[密秘]钥|令牌|授权码)["'*:：=\s]{1,8}
        (?=[!-~]{0,40}?[A-Za-z][!@#$%&*_]?[ ]?\d|[!-~]{0,40}?\d[A-Za-z]|\d{6})
        ([\w!@#$%&*+=.-]{4,}+(?:[ ](?=[A-Za-z]{0,20}\d)[\w!@#$%&*+=.-]+)?)""",
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_FAILURE = re.compile(
    r"err[o0]r|exception|fatal|panic|fail|denied|refused|invalid|timed? ?out|unable|cannot|can't|could ?n|not found"
    r"|错误|失败|异常|无法|超时|拒绝|出错|报错|不存在|未找到",
    re.IGNORECASE,
)


def without_keys(text: str, mask: Masker) -> str:
    return replaced(text, _keys(text, mask), SECRET)


def lines_with_keys(text: str, mask: Masker) -> list[int]:
    """The lines, counted from 0, of which `without_keys` hides any part."""
    return [at for at, line in enumerate(_marked(text, _keys(text, mask)).split("\n")) if _FOUND in line]


def _keys(text: str, mask: Masker) -> list[Span]:
    found = [*mask.own_keys_misread(text), *mask.secrets(text)]
    for word in _WRAPPED.finditer(_marked(text, found)):
        unwrapped = as_written(mask.secrets(word[0].replace("\n", "")), word[0], _LINE_BREAK)
        found += [(word.start() + start, word.start() + end) for start, end in unwrapped]
    found += _random_stretches(_marked(text, found))
    return [*found, *matches(_LABELLED, _marked(text, found))]


def _marked(text: str, spans: list[Span]) -> str:
    """Every character and every line stays at its place."""
    characters = list(text)
    for start, end in merged(spans):
        characters[start:end] = re.sub(".", _FOUND, text[start:end])
    return "".join(characters)


def excerpt(text: str) -> str:
    """A whole screen is mostly menus and routine lines. Keep the last failures, and the lines nearest to them."""
    lines = text.splitlines()
    failures = [at for at, line in enumerate(lines) if _FAILURE.search(line)]
    centres = list({re.sub(r"\d+", "", lines[at]): at for at in failures}.values()) or [0]
    nearest = sorted(range(len(lines)), key=lambda at: min((abs(at - centre), -centre) for centre in centres))
    shown: list[str] = []
    chosen = sorted(nearest[:EXCERPT_LINES])
    for at in chosen:
        shown += [GAP] * (bool(shown) and at - 1 not in chosen)
        shown.append(clip_between_words(lines[at], LINE_CHARACTERS))
    return "\n".join(shown)


def failure_in(text: str) -> str:
    """The last line that tells of a failure, without the time and the tags that a log puts before it."""
    line = next((line for line in reversed(text.splitlines()) if _FAILURE.search(line)), "")
    return re.sub(r"^(?:\[[^\]]{0,60}\]|[\d:.,/TZ-]{8,}|[\s:])+", "", line) or line


def _random_stretches(text: str) -> Iterator[Span]:
    """Where random pieces stand close together, across spaces and lines, with what is joined to their ends."""
    groups: list[list[re.Match[str]]] = []
    for piece in _PIECE.finditer(text):
        if _evidence(piece[0]) or _DOUBTFUL.fullmatch(piece[0]):
            if groups and piece.start() - groups[-1][-1].end() <= _GAP_CHARACTERS:
                groups[-1].append(piece)
            else:
                groups.append([piece])
    for group in groups:
        if sum(_evidence(piece[0]) for piece in group) >= _RANDOM_CHARACTERS:
            joined = _JOINED.match(text, group[-1].end())
            yield group[0].start(), joined.end() if joined else group[-1].end()


def _evidence(piece: str) -> int:
    """How many random characters a piece counts for."""
    return _RANDOM_CHARACTERS if _FOUND in piece else len(piece) * _looks_random(piece)


def _looks_random(piece: str) -> bool:
    """A name is mostly words. A key changes between capitals, small letters and digits, or cannot be pronounced."""
    if _ADDRESS.fullmatch(piece):
        return False
    if _HEXADECIMAL.fullmatch(piece):
        return True
    segments = _SEGMENT.findall(piece)
    if len(segments) < 3:
        return bool(_UNPRONOUNCEABLE.search(piece.swapcase() if piece.isupper() else piece))
    words = [each for each in segments if _WORD.fullmatch(each) and not _UNPRONOUNCEABLE.search(each)]
    return sum(map(len, words)) < len(piece) / 2
