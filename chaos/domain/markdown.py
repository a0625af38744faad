"""Put untrusted text into GitHub's Markdown so that it stays text.

Syntax is broken with a zero-width space. A backslash does not stop a mention, and it would clutter a draft that is
read raw in a chat. Code spans get no exemption, so safety never depends on finding them as GitHub's parser does.
"""

import re

from chaos.domain.text import well_formed

BREAK = "\u200b"
_LONGEST_RUN = 9

# Unseen in the preview, these could split a key past the masks or reorder what the reporter approves.
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\U000e0000-\U000e007f]")
# The break goes after each match.
_ACTIVE = re.compile(
    r"""  (?<![a-z0-9])@(?=\S) | @(?=\S)(?!\d+\.\d|latest\b)         # a mention, but not pkg@1.2.3
        | \#(?=\d) | gh\\?-(?=\d) | /(?:issues|pulls?|discussions)\\?/(?=\d)
        | (?:https?:|www(?=\.))(?=\S{0,200}?(?:github\\?\.com|/issues|/pull|/discussions))
        | <(?=[a-z/!?]) | &(?=\#|\w{1,32};)                          # HTML, and entities that spell any of these
        | \](?=[(:])                                                 # links, images and their definitions
        | ^(?=[!-/:-@\[-`{-~]|\d{1,9}[.)](?:\s|$))                   # headings, fences, lists, tables
    """,
    re.ASCII | re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)


def visible(text: str) -> str:
    return _INVISIBLE.sub("", well_formed(re.sub("[\u2028\u2029]", "\n", text)))


def one_line(text: str) -> str:
    """A no-break space stays, since it holds a mention together."""
    return re.sub(r"[^\S\xa0]+", " ", text).strip()


def inert(text: str) -> str:
    """Prose that notifies nobody, refers to nothing, embeds nothing and opens no block."""
    lines = "\n".join(line.strip() for line in text.strip().splitlines())
    return _ACTIVE.sub(rf"\g<0>{BREAK}", re.sub(r"\n{3,}", "\n\n", lines))


def code_span(text: str) -> str:
    return "`" + (one_line(text).replace("`", "'") or " ") + "`"


def fenced(text: str) -> str:
    """A code block that the text cannot close. Absurd runs of backticks are cut, or the fence would outgrow it."""
    text = re.sub(f"`{{{_LONGEST_RUN},}}", "`" * _LONGEST_RUN, text)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text}\n{fence}"


FENCE_CHARACTERS = len(fenced("`" * _LONGEST_RUN)) - _LONGEST_RUN
"""The most that `fenced` adds."""
