"""Words that a reporter or a model wants out of a draft: which they are, and the text without them."""

import re
from collections.abc import Iterable

from chaos.domain.markdown import visible

GAP = "[…]"
LONGEST_REQUEST = 500
LONGEST_PRIVATE = 100
_LEAST_LEFT = 0.15
"""The share of a report's letters that a model must leave."""

_DRAFT = (
    r"\s*\b(?:from|out of|in) (?:the|my|this) (?:draft|issue|report|comment|title)\b"
    r"|[从在]?(?:草稿|标题|评论)[里中]面?的?|从(?:草稿|标题|评论)"
)
_PLEASE = r"\b(?:please|(?:can|could) you)\b|^(?:请|麻烦你?|帮我|帮忙)+"
_REQUEST = re.compile(
    r"(?:remove|delete|drop|hide|take out|leave out)\b:?(.+)|(?:take|leave) (.+?)(?: out)?"
    r"|(?:删掉|删除|删去|去掉|隐去)(?:一下)?[:：]?(.+)|[把将]?(.+?)[都也给]*(?:删掉|删除|删去|删了|去掉|隐去)(?:一下)?",
    re.IGNORECASE,
)
_QUOTED = re.compile(r"""["“「『`](.+?)["”」』`]|(?<!\w)['‘](.+?)['’](?!\w)""")
_NAMED = re.compile(r"^(?:the|my) (?:words?|name|text) ", re.IGNORECASE)


def words_to_remove(text: str) -> tuple[str, ...]:
    """Empty unless the whole message asks for it.

    "Delete the cache" may tell of a step, so a request also names the draft, says please or has quotation marks.
    """
    if len(text) > LONGEST_REQUEST:
        return ()
    text = " ".join(visible(text).split())
    quoted = tuple(found[1] or found[2] for found in _QUOTED.finditer(text))
    rest, signs = re.subn(f"{_DRAFT}|{_PLEASE}", "", _QUOTED.sub('""', text), flags=re.IGNORECASE)
    request = _REQUEST.fullmatch(rest.strip(" ,.!?，。！？吧"))
    if request is None or not (signs or quoted):
        return ()
    named = _NAMED.sub("", request[request.lastindex or 0].strip())
    if quoted and not signs and re.sub(r"(?i)\band\b|[\W和与]", "", named):
        # More than a list of quotations, as in: delete "a.txt" crashes the app.
        return ()
    words = quoted or re.split(r"[,，、]| and ", named)
    return tuple(word.strip() for word in words if re.search(r"\w", word))


def private_words(named: Iterable[str], report: str) -> tuple[str, ...]:
    """Those that a model has named, unless they are single characters or would leave next to nothing of the report."""
    kept: list[str] = []
    least = _LEAST_LEFT * _letters(report)
    for words in sorted(dict.fromkeys(" ".join(visible(each).split()) for each in named), key=len):
        if 1 < _letters(words) <= len(words) <= LONGEST_PRIVATE and _letters(without(report, [*kept, words])) >= least:
            kept.append(words)
    return tuple(kept)


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def without(text: str, removed: Iterable[str]) -> str:
    """Whole words only, in any case, across a line break or in `camelCase2`. A title may end in their first half."""
    phrases = sorted(removed, key=len, reverse=True)
    if text.endswith("…"):
        phrases += [f"{words[:end].rstrip()}…" for words in phrases for end in range(2, len(words))]
    patterns = [r"\s+".join(map(re.escape, words.split())) for words in phrases]
    if not patterns:
        return text
    edge = r"(?-i:(?<![A-Za-z0-9])|(?![A-Za-z0-9])|(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z]))"
    return re.sub(f"(?i){edge}(?:{'|'.join(patterns)}){edge}", GAP, text)
