"""The built-in reasoner: a verdict from rules and the gathered evidence, for when no model answers.

It chooses what is worth saying; the host words the choice in the person's language.
"""

import re
from typing import Any

from .intent import classify_with

TITLE_CHARACTERS = 80

_OPENING = re.compile(
    r"(?i)^(?:(?:hi|hello|hey)\b(?: all| team| there)?|你好|您好|大佬们?|各位|请问一?下?)[\s,，!！:：]*"
)
_TRACE_FRAME = re.compile(r'\s|Traceback|File "|```')
_VERSION = re.compile(r"(?i)(?:\bv|\bversion:? ?v?|版本[号是为：: ]*v?|升级到 ?v?)(\d+(?:\.\d+){1,3}[\w-]*)", re.ASCII)
_SYSTEM = re.compile(
    r"(?i)\b(?:(?:on |under )windows|windows(?= ?\d)|win(?= ?(?:7|10|11)\b)|mac ?os|ubuntu|debian|fedora|centos"
    r"|linux|android|ios|wsl2?)(?: ?\d+(?:\.\d+)*)?\b",
    re.ASCII,
)


def reason(job: dict[str, Any]) -> dict[str, Any]:
    text = job["text"]
    intent = classify_with(dict(job.get("leanings", ())), text, job["earlier"])

    def worth_naming(kind: str, most: int, bar: str = "strong") -> list[str]:
        return [key for key, strength in job[kind] if strength >= job[bar]][:most]

    if intent == "chatter":
        return {"intent": intent}
    version, system = _VERSION.search(text), _SYSTEM.search(text)
    return {
        "intent": intent,
        "related": worth_naming("issues", 3),
        "memory": worth_naming("memory", 2),
        # For a report, a place to start looking is of use even when it is a guess.
        "code": []
        if intent == "follow_up"
        else worth_naming("code", 3, "strong" if intent == "question" else "plausible"),
        "title": title_of(text),
        "version": version[1] if version else "",
        "system": re.sub(r"(?i)^(?:on|under) ", "", system[0]) if system else "",
    }


def title_of(text: str) -> str:
    """The first sentence that says something. Of a pasted stack trace, that is the error under its frames."""
    lines = (_OPENING.sub("", line).strip("#* ") for line in text.splitlines() if not _TRACE_FRAME.match(line))
    line = next(filter(None, lines), " ".join(text.split()))
    title = ""
    for sentence in re.split(r"(?<=[。！？])|(?<=[.!?] )", line):
        title += sentence
        if len(title.encode()) >= 24:
            break
    title = title.strip().rstrip(".。!！")
    if len(title) <= TITLE_CHARACTERS:
        return title
    # The last word or number goes: half of a phone number would not be recognised, and so not hidden.
    start = title[:TITLE_CHARACTERS]
    return (re.sub(r"\A(?:[A-Za-z\d_.@+%-]| (?=\d))*", "", start[::-1])[::-1].rstrip() or start) + "…"
