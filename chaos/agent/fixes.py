"""The memory route without a model: a problem, then the person's own account of what solved it."""

import re
from typing import Any

from .phrases import says_it_works
from .titles import title_of

_SOLVED = re.compile(
    r"\b(?:solved|fixed|resolved|worked around|got it working|figured it out)(?: (?:it|this|that))?(?: now)?"
    r"(?: (?:by|with|after)\b|\s?[:,.!—-]+\s?(?=.{0,12}\b(?:was|had|needed|just|turn\w+ out)\b)|:)"
    r"|\bthe (?:fix|solution|workaround|cause) (?:was|is)\b"
    r"|(?:解决了|搞定了|弄好了|修好了|已解决|找到原因了)[\s，,。！!：:]+|解决(?:办法|方法|方案)[是：:]",
    re.IGNORECASE,
)
_SOLVED_AFTER = re.compile(r"(?:就|之后|以后|后)(?:好|可以|正常|解决|行)了|\b(?:fixed|solved) it\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"[?？]|\b(?:still|maybe|might|hope|hopefully|should|could|if|thought|but)\b"
    r"|(?:\bnot|n't|\bnever|\bnothing) (?:\w+ ){0,2}(?:solv|fix|resolv|work|help)"
    r"|[吗么]\W*$|还是|仍然|依然|[没未]有?(?:解决|搞定|用)|不行|不管用|可能|也许|希望|如果|以为|但|不过|可是",
    re.IGNORECASE,
)
_COURTESY = re.compile(r"thanks?( you)?( a lot| so much)?|(the|your) help|[谢感多]谢\w{0,3}|辛苦\w{0,3}|\W", re.I)
_LEAST_BYTES = 10


def propose(turns: list[dict[str, Any]]) -> dict[str, Any]:
    entries, problem = [], ""
    for turn in turns:
        if not tells_fix(text := turn["text"]):
            if turn["intent"] in ("bug", "question"):
                problem = text
        elif problem and turn["new"]:
            entries.append({"title": title_of(problem), "text": text, "quote": text})
    return {"entries": entries}


def tells_fix(text: str) -> bool:
    """Whether it says what the fix was, and not merely that there was one."""
    before, after = _SOLVED.search(text), _SOLVED_AFTER.search(text)
    parts = (text[before.end() :] if before else "", text[: after.start()] if after else "")
    return not _DOUBT.search(text) and any(len(_COURTESY.sub("", part).encode()) >= _LEAST_BYTES for part in parts)


def confirms(text: str) -> bool:
    return says_it_works(text) and not _DOUBT.search(text)
