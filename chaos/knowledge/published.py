"""Masking for text that is already public, where a password is a sample that people are meant to read. No I/O.

Two things are public: a document at a public address, and the issues and comments of a public tracker. Only key
shapes are masked in them. A document with no address may be a private runbook, so it is masked like any other text,
except for a password that it names as the default one.
"""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from chaos.domain.redaction.masking import SECRET, Masker
from chaos.domain.redaction.privacy import has_private_host
from chaos.domain.redaction.spans import merged, replaced
from chaos.knowledge.memory.entries import Entry

_DEFAULT_PASSWORD = r"(?i)(?:\b(?:default|initial)(?: [a-z]+){0,2} password|(?:默认|初始)[\u4e00-\u9fff]{0,4}密码)"
_NAMES_THE_DEFAULT = re.compile(_DEFAULT_PASSWORD)
_GIVES_THE_DEFAULT = re.compile(rf"{_DEFAULT_PASSWORD}(?: is|是|为)?\W{{0,8}}$")
_LINE_NUMBER = re.compile(r"(?:(?:repo|memory|archive)/.*?:)?\d+: ")
"""As `read_file` and `grep` start a line."""
_MARKS = "\"'`*.,;:!?()"
_REACH = 2100
"""On each side of a value. The file tools cut a line before that."""


def mask_for(entry: Entry, mask: Masker) -> Callable[[str], str]:
    if not entry.is_document:
        return mask
    if _is_on_the_web(entry.url):
        return mask.key_shapes
    return partial(_masked, mask, lambda before, value, after: bool(_GIVES_THE_DEFAULT.search(before[-80:])))


def published_part(entry: Entry, mask: Masker) -> str:
    """The text that may hold a sample. It is only compared with."""
    if not entry.is_document:
        return ""
    if _is_on_the_web(entry.url):
        return f"{entry.title}\n{entry.text}"
    return mask_for(entry, mask)("\n".join(filter(_NAMES_THE_DEFAULT.search, entry.text.split("\n"))))


def masked_unless_published(text: str, mask: Masker, published: Callable[[], Sequence[str]]) -> str:
    """For evidence, a tool's result or a reply, in which public text stands among the rest.

    The rest was masked where it was read, so a value that is still there and is published came from the public text.
    Only the sandbox reads files as they are, and a private one may give the same password. So a line from a file must
    be published as a whole.
    """
    published = cache(published)
    lines = cache(lambda: {line.strip() for each in published() for line in each.split("\n")})

    def is_sample(before: str, value: str, after: str) -> bool:
        if number := _LINE_NUMBER.match(before):
            line = before + value + after
            return line.strip() in lines() or line[number.end() :].strip() in lines()
        word = value.strip(_MARKS) or value
        whole = re.compile(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])")
        return any(whole.search(each) for each in published() if word in each)

    return _masked(mask, is_sample, text)


def _is_on_the_web(url: str) -> bool:
    """A page at a private address or on an internal host is not public."""
    return bool(url) and not has_private_host("/".join(url.split("/")[:3]))


def _masked(mask: Masker, is_sample: Callable[[str, str, str], bool], text: str) -> str:
    """`is_sample` is given each secret, between the two other parts of its line. A key shape is never a sample."""
    spans = merged(mask.secrets(text))

    def stays(start: int, end: int) -> bool:
        before, after = text[max(0, start - _REACH) : start], text[end : end + _REACH]
        return is_sample(before.rpartition("\n")[2], text[start:end], after.partition("\n")[0])

    hidden = [span for span in spans if not stays(*span)]
    masked = replaced(text, hidden, SECRET)
    return masked if hidden == spans else mask.key_shapes(masked)
