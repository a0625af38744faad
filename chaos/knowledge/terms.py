"""The units that every search compares: the same for a chat message, an issue, a document and source code."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

VERSION = 1
"""Raise this when `terms` changes its output, so that stored indexes are rebuilt."""

# Scripts written without spaces: Chinese characters and Japanese kana.
_UNSPACED = "\u3041-\u30fa\u30fc\u3400-\u9fff\U00020000-\U0003134f"
_TOKEN = re.compile(rf"([{_UNSPACED}]+)|([^\W{_UNSPACED}]+)")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")
_ENDING = re.compile(r"(?:ing|ed)$")
_VOWEL = re.compile(r"[aeiouy]")
_DOUBLED = re.compile(r"(?<=..)([^aeioufslz])\1$")
# Anything longer is a hash or encoded data, which nobody searches for.
_LONGEST_WORD = 80


def terms(text: str) -> list[str]:
    """The terms of a text, in order and with repeats. Each holds only letters and digits.

    Words are lower-cased and lightly stemmed. An identifier gives itself and its parts, and `readFile` gives the same
    as `read_file`. Chinese gives each character and each neighbouring pair, which needs no dictionary.
    """
    found: list[str] = []
    for run, word in _TOKEN.findall(normalised(text)):
        if run:
            found += run
            found += map("".join, pairwise(run))
        elif len(word) <= _LONGEST_WORD:
            found += _word_terms(word)
    return found


@lru_cache(maxsize=65536)
def _word_terms(word: str) -> tuple[str, ...]:
    whole = word.replace("_", "").lower()
    parts = _PART.findall(word)
    if len(parts) < 2:
        return (_stem(whole),) if whole else ()
    return (_stem(whole), *(_stem(part.lower()) for part in parts if len(part) > 1))


def _stem(word: str) -> str:
    """Bring an English word's inflections together: crash, crashes, crashed and crashing."""
    if len(word) <= 3 or not word.isascii():
        return word
    if word.endswith(("ies", "ied")) and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("s") and not word.endswith(("ss", "us", "is")):
        word = word[:-1]
    base = _ENDING.sub("", word)
    if base != word and len(base) >= 3 and _VOWEL.search(base) and not word.endswith("eed"):
        return _DOUBLED.sub(r"\1", base)
    return word.removesuffix("e") if len(word) > 3 else word


def normalised(text: str) -> str:
    """NFKC, a piece at a time: it is quadratic in a run of combining marks."""
    return "".join(unicodedata.normalize("NFKC", text[start : start + 1000]) for start in range(0, len(text), 1000))
