"""Replies for a chat that shows no Markdown.

A full parser would also eat `__init__.py` and `*.log`, and would miss bold type next to Chinese punctuation.
"""

import re
from collections.abc import Callable
from urllib.parse import quote

from chaos.domain.outgoing import Outgoing

LONGEST_ANCHOR = 30
"""In characters once it is percent-encoded. A Chinese character then takes nine."""

_SPAN = r"(?<!`)(?P<ticks>`{1,3})(?P<span>[^`\n](?:[^\n]*?[^`\n])??)(?P=ticks)(?!`)|\0"
_BLOCK = r"(?ms:(?:^ *)?(?P<fence>(?<!`)`{3,}|^~~~(?=\w*$))[^\n`]*\n(?P<block>.*?)(?:(?:\n *)?(?P=fence) *$|\Z))"
# Stars between plain letters, digits or slashes are code, as in `x**2 + y**2`, `f(**a,**b)` and `**/build/**`.
_BOLD = re.compile(
    r"""(?: (?<![\w*]) | (?<!\*)(?=\*+[^\0-\x7f]) ) (?<![\w.]/)
    (\*{2,3}) (?=[^\s*]) ((?:[^*\n]|(?<!\*)\*(?!\*)|\n(?!\n)){1,1000}?) (?<![\s*/]) \1 (?!\*)
    (?: (?!\w|/[\w*](?!\*)) | (?<=[^\0-\x7f]\*\*) | (?<=[:.!?]\*\*) )""",
    re.ASCII | re.VERBOSE,
)
# One starred word may be a pattern for files, so it stays.
_ITALIC = re.compile(r"(?<!\S)\*(?=[^\W\d])(?![!-~]*\*)([^*\n]+)(?<![\s./])\*(?![^\s,.;:，。；：])")
_LAYOUT = re.compile(r"^#{1,6} +|^ *\|(?: *:?-+:? *\|)+ *\n|^\*{3,} *\n", re.MULTILINE)
_LINK = re.compile(
    r"!?\[((?:[^\[\]\n]|\[[^\[\]\n]*\]){0,300})\]"
    r"""\((?:(https?://(?:[^\s()\0]|\([^\s()\0]*\))+)|(?:\.\.?/|\#)[^\s()\0]+)(?: "[^"\n\0]*")?\)"""
    r"|<(https?://[^\s<>\0]+)>"
)
_ADDRESS = re.compile(r"https?://[\w%#/?&=+:@.~-]+(?<![.:?])", re.ASCII)


def as_plain_text(item: Outgoing) -> str:
    """A preview is plain text already, and what it quotes must be shown exactly as it would be published."""
    return item.text if item.request_id and item.revision > 0 else plain(item.text)


def plain(markdown: str) -> str:
    """Drop the Markdown that QQ would show raw. Code loses only the marks around it."""

    def prose(text: str) -> str:
        text = _LINK.sub(_link_in_words, _without_emphasis(_LAYOUT.sub("", text)))
        return _ADDRESS.sub(lambda address: without_long_anchor(address[0]), text)

    return _around_code(f"{_BLOCK}|{_SPAN}", prose, markdown)


def without_marks(line: str) -> str:
    """Drop only the marks of emphasis and of code, so that every word stays."""
    return _around_code(_SPAN, _without_emphasis, line)


def _around_code(code: str, change: Callable[[str], str], text: str) -> str:
    """Code is set aside while the prose changes, since bold type or a link may enclose it."""
    aside = (match["span"] or match.groupdict().get("block") or "" for match in re.finditer(code, text))
    return re.sub("\0", lambda _: next(aside), change(re.sub(code, "\0", text)))


def _without_emphasis(text: str) -> str:
    return _ITALIC.sub(r"\1", _BOLD.sub(r"\2", text))


def _link_in_words(link: re.Match[str]) -> str:
    """A relative link leads nowhere from a chat, so only its words are kept."""
    label, address = link[1] or "", link[2] or link[3]
    if not address:
        return label
    return without_long_anchor(address) if label in ("", address) else f"{label} ({without_long_anchor(address)})"


def without_long_anchor(address: str) -> str:
    """An anchor that starts with a slash names the page itself, and one in plain letters can be read."""
    page, _, anchor = address.partition("#")
    encoded = quote(anchor, safe="%/!=&?:")
    return page if "%" in encoded and len(encoded) > LONGEST_ANCHOR and anchor[0] not in "/!" else address
