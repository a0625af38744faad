"""The tools of a triage run. What the model is told of them is in `templates/prompts/tools.json`."""

import asyncio
import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, WrapValidator

from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import Intent
from chaos.domain.text import well_formed
from chaos.domain.verdict import Answer
from chaos.services.dialogue import Text, Tool
from chaos.workflows.triage.lookups import (
    FindSymbol,
    ListCommits,
    ListReleases,
    Lookups,
    ReadFile,
    ReadIssue,
    ReadPage,
    Search,
)


def _several(value: Any) -> Any:
    return value[:20] if isinstance(value, list | tuple) else [value] if value else []


def _intent(value: Any) -> str | None:
    """A good reply is not thrown away for a made-up intent: the rules then choose one."""
    name = re.sub(r"[ -]", "_", str(value).strip().lower())
    return name if name in get_args(Intent) else None


def _answers(value: Any) -> list[Answer]:
    """A malformed answer is dropped, and the reply is kept. A plain mapping of names to answers is taken too."""
    if isinstance(value, dict) and "question" not in value:
        value = [{"question": name, "text": text} for name, text in value.items()]
    given = (each for each in _several(value) if isinstance(each, dict))
    return [Answer(*(well_formed(str(each.get(key) or "")) for key in ("question", "text", "quote"))) for each in given]


def _words(value: Any) -> list[str]:
    """What is neither text nor a number is dropped, and the reply is kept."""
    return [well_formed(str(each)) for each in _several(value) if type(each) in (str, int)]


def _or_nothing(value: Any, validate: Callable[[Any], Any]) -> Any:
    """An optional field that is not valid is dropped, and the reply is kept."""
    try:
        return validate(value)
    except ValidationError:
        return None


Texts = Annotated[tuple[Text, ...], BeforeValidator(_several)]


class Grep(BaseModel):
    """The arguments of `grep`."""

    pattern: str = Field(min_length=1, max_length=500)
    path: str = ""


class ListFiles(BaseModel):
    """The arguments of `list_files`."""

    path: str = ""


@dataclass(frozen=True)
class Second:
    """Another bug or feature in the same message, and the person's words about it."""

    intent: Intent
    title: str
    words: str
    duplicate_of: str = ""


class Finish(BaseModel):
    """The arguments of `finish`."""

    intent: Annotated[Intent | None, BeforeValidator(_intent)] = None
    reply: Text = Field(min_length=1)
    supported: bool = True
    security: bool | None = None
    amends: bool | None = None
    about_draft: Annotated[bool | None, WrapValidator(_or_nothing)] = None
    me_too: Annotated[bool | None, WrapValidator(_or_nothing)] = None
    regression: Annotated[bool | None, WrapValidator(_or_nothing)] = None
    stage: Annotated[Literal["try", "ask", "file", "solved"] | None, WrapValidator(_or_nothing)] = None
    second: Annotated[Second | None, WrapValidator(_or_nothing)] = None
    duplicate_of: Text = ""
    same_as: Annotated[Text | None, WrapValidator(_or_nothing)] = None
    page: Annotated[Text | None, WrapValidator(_or_nothing)] = None
    related: Texts = ()
    code: Texts = ()
    title: Text = ""
    summary: Text = ""
    steps: Texts = ()
    expected: Text = ""
    version: Text = ""
    system: Text = ""
    fields: Annotated[tuple[Answer, ...], BeforeValidator(_answers)] = ()
    private: Annotated[Texts, BeforeValidator(_words)] = ()


_parsed = lru_cache(1)(json.loads)
"""Every run shows the model the same tools."""


def triage_tools(wording: Wording, lookups: Lookups) -> dict[str, Tool]:
    uses: dict[str, tuple[type[BaseModel], Callable[[Any], str] | None]] = {
        "read_file": (ReadFile, lookups.read_file),
        "grep": (Grep, None),
        "list_files": (ListFiles, None),
        "search": (Search, lookups.search),
        "read_page": (ReadPage, lookups.read_page),
        "read_issue": (ReadIssue, lookups.read_issue),
        "find_symbol": (FindSymbol, lookups.find_symbol),
        "list_releases": (ListReleases, lookups.list_releases),
        "list_commits": (ListCommits, lookups.list_commits),
        "finish": (Finish, None),
    }
    tools = {}
    for tool in _parsed(wording.render("prompts/tools.json")):
        shape, use = uses[tool["name"]]
        on_host = partial(_on_host, use) if use else None
        tools[tool["name"]] = Tool({"type": "function", "function": tool}, shape, on_host)
    return tools


async def _on_host(use: Callable[[Any], str], arguments: BaseModel) -> str:
    try:
        return await asyncio.to_thread(use, arguments)
    except ChaosError as error:
        return f"Error: {error}"
