"""A title for a text that no model has named."""

import re

TITLE_CHARACTERS = 80

_OPENING = re.compile(
    r"(?i)^(?:(?:hi|hello|hey)\b(?: all| team| there)?|你好|您好|大佬们?|各位|请问一?下?)[\s,，!！:：]*"
)
_TRACE_FRAME = re.compile(r'\s|Traceback|File "|```')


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
