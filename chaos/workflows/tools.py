"""The tools of a triage run. What the model is told of them is in `templates/prompts/tools.json`."""

import asyncio
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, BeforeValidator, Field

from chaos.config.wording import Wording
from chaos.domain.evidence import Evidence
from chaos.domain.verdict import Intent
from chaos.services.completions import without_markup
from chaos.workflows.dialogue import Tool


def _text(value: Any) -> Any:
    if isinstance(value, dict) and "path" in value:
        return f"{value['path']}:{value.get('line', '')}"
    return without_markup(str(value)) if isinstance(value, str | int | float) else value


def _several(value: Any) -> Any:
    return value[:20] if isinstance(value, list | tuple) else [value] if value else []


def _intent(value: Any) -> str | None:
    """A good reply is not thrown away for a made-up intent: the rules then choose one."""
    name = re.sub(r"[ -]", "_", str(value).strip().lower())
    return name if name in get_args(Intent) else None


Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(_several)]


class ReadFile(BaseModel):
    path: str
    start_line: int = 1
    end_line: int | None = None


class Grep(BaseModel):
    pattern: str = Field(min_length=1, max_length=500)
    path: str = ""


class ListFiles(BaseModel):
    path: str = ""


class Search(BaseModel):
    query: str = Field(min_length=1, max_length=2000)
    source: Literal["all", "issues", "memory", "code"] = "all"


class Finish(BaseModel):
    intent: Annotated[Intent | None, BeforeValidator(_intent)] = None
    reply: Text = Field(min_length=1)
    supported: bool = True
    security: bool = False
    amends: bool | None = None
    duplicate_of: Text = ""
    related: Texts = ()
    code: Texts = ()
    title: Text = ""
    summary: Text = ""
    steps: Texts = ()
    expected: Text = ""
    version: Text = ""
    system: Text = ""


def triage_tools(wording: Wording, find: Callable[[str, str], Evidence]) -> dict[str, Tool]:
    async def search(arguments: Search) -> str:
        evidence = await asyncio.to_thread(find, arguments.query, arguments.source)
        return wording.render("prompts/evidence.md", evidence=evidence) or "No matches."

    shapes: dict[str, type[BaseModel]] = {
        "read_file": ReadFile,
        "grep": Grep,
        "list_files": ListFiles,
        "search": Search,
        "finish": Finish,
    }
    return {
        tool["name"]: Tool(
            {"type": "function", "function": tool}, shapes[tool["name"]], search if tool["name"] == "search" else None
        )
        for tool in wording.json("prompts/tools.json")
    }
