"""What must match exactly, however alike two texts are otherwise: codes, versions and quoted errors. No I/O."""

import re
from functools import lru_cache

from chaos.knowledge.search.terms import DOTTED, normalised, simplified

# With fewer digits it is a name, such as win10 or UTF-8.
_CODE = re.compile(r"(?<![A-Za-z\d])([A-Za-z]{1,10})[-_]?(\d{3,9})(?![A-Za-z\d])")
_VERSION = re.compile(DOTTED)
_FAULT = (
    r"error|exception|fatal|panic|fail|cannot|can't|could not|unable|denied|refused|invalid|not found"
    "|错误|失败|异常|无法"
)
_QUOTED = re.compile(r"\"([^\"\n]+)\"|“([^”\n]+)”|「([^」\n]+)」|`([^`\n]+)`")
_NAMED_ERROR = re.compile(rf"(?i)(?<![\w.])[\w.]{{0,80}}(?:{_FAULT})\w{{0,20}} ?[:：].+", re.ASCII)
_LEAST_WORDS = 4
_LEAST_CHARACTERS = 8
_MOST_LINES = 4


def has_other_code(query: str, text: str) -> bool:
    """Whether the query names a code such as NET-999, and the text names only others of that family."""
    named = _codes(text) if (asked := _codes(query)) else set()
    return not asked & named and bool({family for family, _ in asked} & {family for family, _ in named})


def has_other_version(query: str, title: str) -> bool:
    """Whether both name versions, and none is common. 3.2.1 is a 3.2, and a 3.x."""
    asked, named = _versions(query), _versions(title)
    return bool(asked and named) and not any(a[: len(b)] == b[: len(a)] for a in asked for b in named)


def error_lines(message: str) -> list[str]:
    """What a message seems to copy from the product, and is long enough to single out one problem."""
    found = ["".join(groups) for groups in _QUOTED.findall(message)] + _NAMED_ERROR.findall(message)
    if re.search(r"[\u3400-\u9fff]", message):
        # A Chinese speaker's whole English phrase is pasted.
        found += re.findall(r"[ -~]+", message)
    if "\n" in message:
        found += [line for line in message.splitlines()[1:] if re.search(_FAULT, line, re.IGNORECASE)]
    return list(dict.fromkeys(line.strip()[:300] for line in found if _is_specific(line)))[:_MOST_LINES]


def holds(text: str, line: str) -> bool:
    """Word for word; case, spacing and punctuation aside."""
    return _bare(line) in _bare(text)


def _is_specific(line: str) -> bool:
    words, characters = re.findall(r"[A-Za-z]{2,}", line), re.findall(r"[\u3400-\u9fff]", line)
    is_address = re.search(r"://", line) and " " not in line.strip()
    return not is_address and (len(words) >= _LEAST_WORDS or len(characters) >= _LEAST_CHARACTERS)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", simplified(normalised(text)).casefold())


@lru_cache(maxsize=64)
def _codes(text: str) -> set[tuple[str, str]]:
    return {(family.lower(), number) for family, number in _CODE.findall(normalised(text))}


def _versions(text: str) -> list[list[str]]:
    """Four numbers are an address."""
    found = (version.lstrip("vV").split(".") for version in _VERSION.findall(normalised(text)))
    return [numbers for numbers in found if len(numbers) < 4]
