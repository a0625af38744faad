"""The built-in reasoner: a verdict from the classifiers' results and the gathered evidence, for when no model answers.

It chooses what is worth saying; the host words the choice in the person's language.
"""

import re
from typing import Any

from .offers import offer
from .phrases import system_in

TITLE_CHARACTERS = 80

_OPENING = re.compile(
    r"(?i)^(?:(?:hi|hello|hey)\b(?: all| team| there)?|你好|您好|大佬们?|各位|请问一?下?)[\s,，!！:：]*"
)
_TRACE_FRAME = re.compile(r'\s|Traceback|File "|```')
_VERSION = re.compile(r"(?i)(?:\bv|\bversion:? ?v?|版本[号是为：: ]*v?|升级到 ?v?)(\d+(?:\.\d+){1,3}[\w-]*)", re.ASCII)


def reason(job: dict[str, Any]) -> dict[str, Any]:
    text, intent = job["text"], job["intent"]
    if intent == "chatter":
        return {"intent": intent}
    offered, version = offer(job["kind"], job["found"]), _VERSION.search(text)
    return {
        "intent": intent,
        "offer": offered,
        "related": offered["related"] if offered["issue"] else [],
        "code": offered["code"],
        "version": version[1] if version else "",
        "system": system_in(text),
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
