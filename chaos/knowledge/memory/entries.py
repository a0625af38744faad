"""The format of a memory file: Markdown under YAML front matter."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import yaml

from chaos.domain.errors import Refusal
from chaos.domain.evidence import Trust

MAX_FILE_BYTES = 100 * 1024 * 1024

GROUP, PRIVATE, REMEMBERED = "group", "private", "maintainer"

MAINTAINER = "a maintainer"
"""The source of a remembered entry."""
ANSWERER = "a maintainer, who answered a similar question"
"""The same, as it is cited when the entry is found by its question, which the reader is not shown."""

REMEMBERED_NAME = "remembered-"
"""Starts the name of a remembered entry's file."""

LEARNED = "learned-"
"""Starts the name of a learned file. A chat's full text and its shared copy have the same name."""

_OPENING = re.compile(r"\s*---[ \t]*\n")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_TRUST: dict[str, Trust] = {"trusted": "trusted", "unverified": "unverified"}


@dataclass(frozen=True)
class Entry:
    title: str
    text: str
    source: str
    date: str
    trust: Trust
    origin: str = ""
    """`GROUP`, `PRIVATE` or `REMEMBERED`. Empty for a document, imported or written by hand, which is never tidied."""
    people: tuple[str, ...] = ()
    """The names and ids in the text that must go before it is shared."""
    url: str = ""
    """Where the document is published."""
    restated: bool = False
    """Whether a model put it in general words, which other chats may read before it is approved."""
    vouched: tuple[str, ...] = field(default=(), repr=False)
    """What a maintainer wrote into it that looks like a personal detail, and is shared all the same."""

    @property
    def is_document(self) -> bool:
        return not self.origin and self.trust == "trusted"

    @property
    def is_unapproved(self) -> bool:
        """Whether a group taught it, and no maintainer has approved it."""
        return self.origin == GROUP and self.trust != "trusted"


def render(entry: Entry) -> str:
    fields = {"title": entry.title, "source": entry.source, "date": entry.date, "trust": entry.trust}
    optional = {
        "origin": entry.origin,
        "people": list(entry.people),
        "url": entry.url,
        "restated": entry.restated,
        "vouched": list(entry.vouched),
    }
    head = _dumped({**fields, **{name: value for name, value in optional.items() if value}})
    return f"---\n{head}---\n\n{entry.text}\n"


def with_fields(head: str, values: Mapping[str, str]) -> str:
    """Front matter, or none, with these values. Its other lines stay as they are, with their comments."""
    opening, closing = _OPENING.match(head), _closing(head)
    if not (opening and closing):
        return f"---\n{_dumped(values) if values else ''}---\n"
    lines = head[opening.end() : closing.start()]
    for name, value in values.items():
        root = yaml.compose(lines, yaml.BaseLoader)
        if isinstance(root, yaml.MappingNode) and root.flow_style:
            lines = _dumped({**yaml.load(lines, yaml.BaseLoader), name: value})
        elif root and (pairs := [pair for pair in root.value if pair[0].value.lower() == name]):
            start, end = pairs[-1][0].start_mark.index, pairs[-1][1].end_mark.index
            lines = lines[:start] + _dumped({name: value}).rstrip() + lines[len(lines[:end].rstrip()) :]
        else:
            lines += " " * (root.start_mark.column if root else 0) + _dumped({name: value})
    return head[: opening.end()] + lines + head[closing.start() :]


def front_matter_end(content: str) -> int:
    """Where the line after it starts, or 0."""
    return closing.end() + 1 if (closing := _closing(content)) else 0


def opens_front_matter(text: str) -> bool:
    return bool(_OPENING.match(text))


def _closing(content: str) -> re.Match[str] | None:
    return _CLOSING.search(content, opening.end()) if (opening := _OPENING.match(content)) else None


def _dumped(fields: Mapping[str, object]) -> str:
    return yaml.safe_dump(dict(fields), allow_unicode=True, sort_keys=False, width=1000)


def parse(content: str, name: str) -> Entry:
    """Chaos states the trust of whatever it writes, so a file that states none was written by a maintainer."""
    fields, text = split_front_matter(content)
    trust = _TRUST.get(str(fields.get("trust", "trusted")).lower())
    if trust is None:
        raise Refusal("Its `trust` must be `trusted` or `unverified`.", "file_trust")
    title, source, date = (text_field(fields, key) for key in ("title", "source", "date"))
    origin = text_field(fields, "origin")
    return Entry(
        title,
        text.strip("\n"),
        source or name,
        date,
        trust,
        origin if origin in (GROUP, PRIVATE, REMEMBERED) else "",
        _list_field(fields, "people"),
        text_field(fields, "url"),
        text_field(fields, "restated") == "true",
        _list_field(fields, "vouched"),
    )


def _list_field(fields: dict[str, object], key: str) -> tuple[str, ...]:
    value = fields.get(key) or []
    return tuple(map(str, value if isinstance(value, list) else [value]))


def text_field(fields: dict[str, object], key: str) -> str:
    value = fields.get(key)
    return " ".join(value.split()) if isinstance(value, str) else ""


def split_front_matter(content: str) -> tuple[dict[str, object], str]:
    opening = _OPENING.match(content)
    if not opening:
        return {}, content
    closing = _CLOSING.search(content, opening.end())
    if not closing:
        raise Refusal("Its front matter has no closing `---` line.", "file_unclosed")
    try:
        # This loader builds nothing but strings, lists and dictionaries, so `title: No` stays a word.
        fields = yaml.load(content[opening.end() : closing.start()], yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        message = "Its front matter is not valid YAML. Put quotes around a value that holds a colon."
        raise Refusal(message, "file_yaml") from None
    if not isinstance(fields, dict):
        raise Refusal("Its front matter must be lines of `name: value`.", "file_fields")
    return {key.lower(): value for key, value in fields.items()}, content[closing.end() :]
