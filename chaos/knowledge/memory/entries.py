"""The format of a memory file: Markdown under YAML front matter."""

import re
from dataclasses import dataclass

import yaml

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Trust

MAX_FILE_BYTES = 100 * 1024 * 1024

GROUP, PRIVATE, REMEMBERED = "group", "private", "remembered"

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


def render(entry: Entry) -> str:
    fields = {"title": entry.title, "source": entry.source, "date": entry.date, "trust": entry.trust}
    optional = {name: value for name, value in (("origin", entry.origin), ("people", list(entry.people))) if value}
    head = yaml.safe_dump({**fields, **optional}, allow_unicode=True, sort_keys=False, width=1000)
    return f"---\n{head}---\n\n{entry.text}\n"


def parse(content: str, name: str) -> Entry:
    """Chaos states the trust of whatever it writes, so a file that states none was written by a maintainer."""
    fields, text = split_front_matter(content)
    trust = _TRUST.get(str(fields.get("trust", "trusted")).lower())
    if trust is None:
        raise ChaosError("Its `trust` must be `trusted` or `unverified`.")
    title, source, date = (text_field(fields, key) for key in ("title", "source", "date"))
    origin, people = text_field(fields, "origin"), fields.get("people") or []
    return Entry(
        title,
        text.strip("\n"),
        source or name,
        date,
        trust,
        origin if origin in (GROUP, PRIVATE, REMEMBERED) else "",
        tuple(map(str, people if isinstance(people, list) else [people])),
    )


def text_field(fields: dict[str, object], key: str) -> str:
    value = fields.get(key)
    return " ".join(value.split()) if isinstance(value, str) else ""


def split_front_matter(content: str) -> tuple[dict[str, object], str]:
    opening = _OPENING.match(content)
    if not opening:
        return {}, content
    closing = _CLOSING.search(content, opening.end())
    if not closing:
        raise ChaosError("Its front matter has no closing `---` line.")
    try:
        # This loader builds nothing but strings, lists and dictionaries, so `title: No` stays a word.
        fields = yaml.load(content[opening.end() : closing.start()], yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise ChaosError("Its front matter is not valid YAML. Put quotes around a value that holds a colon.") from None
    if not isinstance(fields, dict):
        raise ChaosError("Its front matter must be lines of `name: value`.")
    return {key.lower(): value for key, value in fields.items()}, content[closing.end() :]
