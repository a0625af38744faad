"""Of passages that say the same for several versions of the product, the right one answers first. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import product

from packaging.version import Version

from chaos.domain.evidence import MemoryHit
from chaos.domain.versions import version_in
from chaos.knowledge.memory.hits import TITLE_STEP
from chaos.knowledge.search.exact import has_other_code, has_other_version
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.term_weights import substance, topic_terms

# One number alone needs a mark, as in `v2` or `2.x`. Four numbers are an address.
_NUMBER = r"(?:v|version[- ]|版本 ?|(?=\d+\.[\dx]))(\d{1,9}(?:\.\d{1,9}){0,2})(?!\.?\d)"
_EARLY = r"(?:[-.]?(?:alpha|beta|rc|dev|a|b)[.\d]*)?"
_NAMED = re.compile(rf"(?ai)(?<![a-z\d.]){_NUMBER}")
_IN_ADDRESS = re.compile(rf"(?ai)/{_NUMBER}(?:\.x)*{_EARLY}/|//v(\d{{1,9}})\.")
_DATE = re.compile(r"\d{4}[-/年]\d\d?[-/月]\d\d?日?|[A-Za-z]{3,9} \d\d?, \d{4}")
# A version with a mark, or one that no words follow. In a numbered heading, such as "2.4 Proxy", words follow.
_RELEASE = re.compile(
    r"(?i)\W*(?:(?:\S+ )?(?:v|version |release |版本 ?)\d+\.\d.*"
    rf"|(?:\S+ (?=\d+\.\d+\.))?\d+(?:\.\d+){{1,2}}{_EARLY}\W*(?:版本?)? ?(?:[(（].*[)）])?)"
)
_VALUE = re.compile(r"(?a)(?<![\w#/.-])\d")
"""A number that is not part of a name, a link or a reference such as `#12`."""
_MOST_OF = 0.7
_SUBJECT = 1.5
"""With this many words in common, two lines may be about the same thing."""


def current_first(hits: Sequence[MemoryHit], query: Query) -> list[MemoryHit]:
    """The version that the question names comes first, then a page with no version, then the newest version.

    A passage hands its strength to the one that replaces it and keeps half, so that the other stands clear of it.
    """
    named = [Version(number).release for number in _NAMED.findall(query.text)]
    ranks = [_rank(version_of(hit), named) for hit in hits]
    if len(set(ranks)) < 2:
        return list(hits)
    places, asked = range(len(hits)), _words(query.text)
    strengths, replaced_by = [hit.strength for hit in hits], [0] * len(hits)
    fitting = [place for place in places if not _is_about_another(hits[place], query)]
    for old in sorted(places, key=ranks.__getitem__):
        if rivals := [new for new in fitting if ranks[new] > ranks[old] and _replaces(hits[new], hits[old], asked)]:
            new, replaced_by[old] = max(rivals, key=ranks.__getitem__), len(rivals)
            strengths[new], strengths[old] = max(strengths[new], strengths[old]), strengths[old] / 2
    order = sorted(places, key=lambda place: (-strengths[place], replaced_by[place]))
    return [replace(hits[place], strength=strengths[place]) for place in order]


def version_of(hit: MemoryHit) -> Version | None:
    """That of its entry in a changelog, or else that of its page's folder or host."""
    found = _IN_ADDRESS.search(f"{hit.url} /{hit.source}")
    return _release(hit.title) or (Version(found[1] or found[2]) if found else None)


def without_number(heading: str) -> str:
    """The number of a manual's section, as in "2.4 Proxy", is no version."""
    return heading if _release(heading) else re.sub(r"^[\d.]+ ", "", heading)


@lru_cache(maxsize=1024)
def _release(title: str) -> Version | None:
    """A changelog that has only dates is ordered by them."""
    for heading in reversed(title[-600:].split(TITLE_STEP)):
        rest, dates = _DATE.subn(" ", heading)
        if (dates or _RELEASE.fullmatch(heading)) and (version := version_in(rest)):
            return version
        if dates and not re.search(r"\w", rest) and (version := version_in(re.sub(r"[-/年月]", ".", heading))):
            return version
    return None


def _rank(version: Version | None, named: list[tuple[int, ...]]) -> tuple[bool, bool, Version]:
    if version is None:
        return False, True, Version("0")
    return any(version.release[: len(each)] == each[: len(version.release)] for each in named), False, version


def _is_about_another(hit: MemoryHit, query: Query) -> bool:
    return has_other_code(query.text, hit.text) or has_other_version(
        query.text, without_number(hit.title.split(TITLE_STEP)[-1])
    )


def _replaces(new: MemoryHit, old: MemoryHit, asked: frozenset[str]) -> bool:
    """Whether it says nearly the same, and still speaks of what was asked. A maintainer's words are never replaced."""
    if old.is_maintainers:
        return False
    if not _release(old.title):
        before, after = _words(old.text), _words(new.text)
        return _holds(after | _words(new.title), before & asked) and (old.title == new.title or _holds(after, before))
    # What a changelog has under no version is its introduction, or is not released yet.
    if new.path == old.path and not _release(new.title):
        return False
    # An entry lists unrelated changes, so only its lines that fit the question best are compared.
    best = max((_words(line) & asked for line in old.text.split("\n")), key=_weight)
    lines = ([line for line in hit.text.split("\n") if best <= _words(line)] for hit in (old, new))
    # For a question in another language, only the search can tell that the new entry fits it too.
    may_fit = bool(best) or new.strength >= old.strength / 3
    return may_fit and any(_restates(after, before, asked) for before, after in product(*lines))


def _restates(after: str, before: str, asked: frozenset[str]) -> bool:
    """Whether each line gives a number for what was asked, or the newer repeats the older but for about one word."""
    said, again = _words(before), _words(after)
    are_values = bool(asked and _VALUE.search(before) and _VALUE.search(after)) and _holds(said, asked)
    return are_values or (_weight(said & again) >= _SUBJECT and (_holds(again, said) or _weight(said - again) <= 1))


@lru_cache(maxsize=1024)
def _words(text: str) -> frozenset[str]:
    """Without numbers, which are what changes, and without pairs of Chinese characters, which depend on word order."""
    return frozenset(term for term in topic_terms(text) if term[0].isalpha() and (term.isascii() or len(term) != 2))


def _holds(words: frozenset[str], others: frozenset[str]) -> bool:
    return _weight(words & others) >= _MOST_OF * _weight(others)


def _weight(words: frozenset[str]) -> float:
    """In English words. Without their pairs, two Chinese characters must count for one word."""
    return sum(substance(word) * (1 if word[1:] or word.isascii() else 2.5) for word in words)
