"""MCP tools as one run may use them. They are the one way out for data, so what goes through them is guarded here."""

import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict

from chaos.domain.messages import Message
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.text import clip, well_formed
from chaos.services.dialogue import Tool
from chaos.services.mcp_config import WEB, with_strings
from chaos.services.mcp_servers import McpServers, RemoteTool, ServerError

MAX_CALLS = 6
STRING_CHARACTERS = 400
ARGUMENT_CHARACTERS = 2000
RESULT_CHARACTERS = 8000

_URL = re.compile(r"https?://[^\s<>\"`\[\]|\u3000-\u303f\uff00-\uff65“”‘’…]{1,2000}", re.IGNORECASE)
_UNAVAILABLE = "Error: This tool is not available now. Answer without it."


class Given(BaseModel):
    """Any JSON object: the schema is the server's, and so is checking it."""

    model_config = ConfigDict(extra="allow")


class _RefusedError(Exception):
    """Its text tells the model what to do differently."""


def outside_tools(servers: McpServers, message: Message, mask: Callable[[str], str]) -> dict[str, Tool]:
    guard = _Guard(servers, message, mask)
    return {tool.full_name: Tool(_definition(tool), Given, partial(guard.use, tool)) for tool in servers.tools}


def _definition(tool: RemoteTool) -> dict[str, Any]:
    function = {"name": tool.full_name, "description": tool.description, "parameters": tool.schema}
    return {"type": "function", "function": function}


class _Guard:
    def __init__(self, servers: McpServers, message: Message, mask: Callable[[str], str]) -> None:
        self._servers = servers
        self._message = message
        self._mask = mask
        self._calls = 0
        self._down: set[str] = set()
        self._asked = ""
        self._found: set[str] = set()

    async def use(self, tool: RemoteTool, given: Given) -> str:
        if tool.server in self._down:
            return _UNAVAILABLE
        if self._calls >= MAX_CALLS:
            return f"Error: All {MAX_CALLS} calls to outside tools are used up. Answer with what you have."
        try:
            arguments = self._outgoing(tool, given.model_extra or {})
            self._calls += 1
            self._asked += unquote(json.dumps(arguments, ensure_ascii=False)).casefold()
            text = await self._servers.call(tool, arguments)
        except _RefusedError as refusal:
            return f"Error: {refusal}"
        except ServerError:
            self._down.add(tool.server)
            return _UNAVAILABLE
        if text is None:
            return "Error: The tool failed. Check the arguments against its schema, or answer without it."
        # The first cut bounds the work of masking; a key that it splits falls to the second.
        text = clip(self._mask(well_formed(text[: 8 * RESULT_CHARACTERS])), RESULT_CHARACTERS)
        if tool.server == WEB and tool.name in ("search", "batch_search"):
            # A result repeats its query, which must not make a URL of the model's own into one that was found.
            self._found |= {url for url in _urls(text) if unquote(url).casefold() not in self._asked}
        return text.strip() or "No matches."

    def _outgoing(self, tool: RemoteTool, given: dict[str, Any]) -> dict[str, Any]:
        if tool.name == "extract" and (tool.server == WEB or "url" in given):
            url = {"url": self._known_url(str(given.get("url", "")).strip())}
            rest = {name: value for name, value in given.items() if name != "url"}
            return url if tool.server == WEB else self._masked(rest) | url
        if missing := [str(name) for name in tool.schema.get("required") or () if name not in given]:
            raise _RefusedError(f"These arguments are required: {', '.join(missing)}.")
        return self._masked(given)

    def _masked(self, given: dict[str, Any]) -> dict[str, Any]:
        text = json.dumps(given, ensure_ascii=False)
        if len(text) > ARGUMENT_CHARACTERS:
            raise _RefusedError(f"The arguments may be {ARGUMENT_CHARACTERS} characters in all. Shorten them.")

        def number(digits: str) -> int | str:
            return int(digits) if self._public(digits) == digits else digits

        # A phone or QQ number can also be written as a JSON number.
        return dict(with_strings(json.loads(text, parse_int=number), self._short_and_public))

    def _short_and_public(self, text: str) -> str:
        if len(text) > STRING_CHARACTERS:
            raise _RefusedError(f"A text may be {STRING_CHARACTERS} characters at most. Give a few keywords.")
        return self._public(text)

    def _public(self, text: str) -> str:
        return without_private_details(self._mask(well_formed(text)), (self._message.chat.id, self._message.sender_id))

    def _known_url(self, url: str) -> str:
        """One that a search gave is public as it stands, even where its digits look like a phone number."""
        if url in self._found:
            return url
        if url not in _urls(self._message.material):
            raise _RefusedError("Only a URL copied exactly from the person's message or a search result can be read.")
        if self._public(unquote(url)) != unquote(url):
            raise _RefusedError("That URL holds private details, so it cannot be sent out.")
        return url


def _urls(text: str) -> set[str]:
    """Each URL, under each reading of where it ends: at a bracket, before a full stop, or where Chinese resumes."""
    readings = set()
    for url in _URL.findall(text):
        readings |= {url, re.split(r"[^!-~]", url)[0], url.partition(")")[0], "".join(url.partition(")")[:2])}
    return readings | {url.rstrip(".,;:!?'*") for url in readings}
