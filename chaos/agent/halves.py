"""Where a sender marks a second subject in one message."""

import re

_LONGEST = 400
"""A longer message is one report with its details."""
_ENDS = " \n，,；;"
_ANNOUNCED = re.compile(
    r"(?i)^.{0,20}?(?:(?:两|俩|2 ?)个?(?:问题|事|bug)|\btwo (?:things|problems|issues|questions|bugs))\W*"
)
_NUMBERED = re.compile(
    r"(?:^|(?<=[\s，。；;：:]))(?:[12一二][.)、）](?!\d)|第[一二]个?是?|[一二]是|①|②|[Ff]irst\b|[Ss]econd\b)\W*"
)
_AND_ANOTHER = re.compile(
    r"(?i)(?<=[\s，。；！？])(?:另外(?:一?个(?:问题|事|建议|bug)|(?![一两几]?[台个种些家份条张部]))|此外|顺便(?:问一?下|说一?下)?|还有(?:一?个(?:问题|事|建议|bug)?|就是|(?=[，,：:])))\W*"
    r"|(?<=[.;!?,\n])\s*(?:and )?(?:also|another (?:thing|problem|issue|question|bug)|separately|by the way|btw)\b\W*"
)
_MORE_OF_IT = re.compile(r"(?i)\b(?:logs?|stack ?trace|too|same)\b|^(?:it|this|that)\b|也|同样|日志|堆栈")


def halves(text: str) -> list[str]:
    """Both parts, or none. Whether the second is a subject, and no mere detail, is for the classifier to say."""
    rest, is_announced = _ANNOUNCED.subn("", text) if len(text) <= _LONGEST else ("", 0)
    parts = _NUMBERED.split(rest) if is_announced else []
    parts = [part.strip(_ENDS) for part in (parts if len(parts) > 1 else _AND_ANOTHER.split(rest, maxsplit=1))]
    parts = list(filter(None, parts))
    return parts if len(parts) == 2 and (is_announced or not _MORE_OF_IT.search(parts[1])) else []


def without(text: str, part: str) -> str:
    """The rest of a text, less the word that joined the part to it. Empty unless the part stands in it."""
    before, found, after = text.partition(part.strip() or "\0")
    joint = next((mark for mark in _AND_ANOTHER.finditer(before) if mark.end() == len(before)), None)
    return f"{before[: joint.start()] if joint else before}{after}".strip(_ENDS) if found else ""
