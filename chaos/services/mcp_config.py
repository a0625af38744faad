"""Which MCP servers there are: AnySearch, from the settings, and those in `mcp.json`."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from chaos.config.home import Home
from chaos.config.loading import read_env_file
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import Masker
from chaos.domain.setting_values import Url
from chaos.domain.text import decode

WEB = "anysearch"
WEB_TOOLS = ("batch_search", "extract", "get_sub_domains", "search")
LONGEST_NAME = 64

_YES = ("true", "1", "yes", "on")
_PLACEHOLDER = re.compile(r"\$\{(?:env:)?(?P<name>[^}:]*)(?::-(?P<default>[^}]*))?\}")


class Server(BaseModel):
    """Every field but the tools may hold a key, so none of them is ever shown."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    tools: tuple[str, ...] = Field((), alias="allowedTools")
    type: Literal["stdio", "http", "streamable-http", "streamableHttp"] | None = None
    url: Url | None = Field(None, repr=False)
    headers: dict[str, str] = Field({}, repr=False)
    command: str = Field("", repr=False)
    args: tuple[str, ...] = Field((), repr=False)
    env: dict[str, str] = Field({}, repr=False)
    cwd: str = Field("", repr=False)

    @model_validator(mode="wrap")
    @classmethod
    def _check_together(cls, given: Any, validate: Any) -> Self:
        server: Self = validate(given)
        if bool(server.url) == bool(server.command):
            raise ValueError('needs either "url" or "command"')
        if not server.tools or any("*" in tool for tool in server.tools):
            raise ValueError('needs "allowedTools": a list that names each tool that the model may call')
        if not all(f"{name}{value}".isascii() for name, value in server.headers.items()):
            raise ValueError('its "headers" must be plain ASCII, without curly quotes or no-break spaces')
        # Settings drop a final slash, but to an MCP server it is part of the address.
        return server.model_copy(update={"url": given["url"]}) if server.url else server


def tool_name(server: str, tool: str) -> str:
    """As the model sees it. MCP allows dots in a name; models' APIs do not."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"{server}__{tool}")


def with_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A JSON value with each of its strings changed, names included."""
    if isinstance(value, dict):
        return {change(name): with_strings(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [with_strings(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


def configured_servers(settings: Settings, home: Home, mask: Masker) -> dict[str, Server]:
    entries = _entries(home)
    variables = _variables(settings, home) if entries else {}
    servers = {}
    for name, entry in entries.items():
        try:
            servers[name] = _server(name, entry, variables, mask)
        except ChaosError as error:
            raise ChaosError(f"In {home.root / 'mcp.json'}, the server {name!r} is not usable: {error}.") from None
    if settings.anysearch_api_key:
        if WEB in servers:
            raise ChaosError(f"ANYSEARCH_API_KEY already sets up {WEB!r}. Take that server out of mcp.json.")
        headers = {"Authorization": f"Bearer {settings.anysearch_api_key.get_secret_value()}"}
        servers[WEB] = Server.model_validate(
            {"url": settings.anysearch_mcp_url, "headers": headers, "allowedTools": WEB_TOOLS}
        )
    names = Counter(tool_name(name, tool) for name, server in servers.items() for tool in set(server.tools))
    if unfit := [name for name, count in names.items() if count > 1 or len(name) > LONGEST_NAME]:
        raise ChaosError(f"In mcp.json, the tool name {unfit[0]} is taken twice or is over {LONGEST_NAME} characters.")
    return servers


def _entries(home: Home) -> dict[str, Any]:
    file = home.root / "mcp.json"
    if not file.exists():
        return {}
    try:
        content = json.loads(decode(file.read_bytes(), str(file)))
    except OSError as error:
        raise ChaosError(f"{file} cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        raise ChaosError(f"{file} is not valid JSON at line {error.lineno}: {error.msg}.") from None
    entries = content.get("mcpServers") if isinstance(content, dict) else None
    if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
        raise ChaosError(f'{file} must look like {{"mcpServers": {{"NAME": {{...}}}}}}.')
    return {name: entry for name, entry in entries.items() if str(entry.get("disabled")).lower() not in _YES}


def _variables(settings: Settings, home: Home) -> dict[str, str]:
    # Chaos's own keys have been taken out of the environment by now.
    sources = [*read_env_file(home).items(), *os.environ.items(), *settings.secrets.items()]
    return {name.upper(): value.strip() for name, value in sources if value.strip()}


def _server(name: str, entry: dict[str, Any], variables: Mapping[str, str], mask: Masker) -> Server:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_. -]*", name):
        raise ChaosError("its name must be of English letters, digits, - and _")
    try:
        return Server.model_validate(_resolved(entry, variables, mask))
    except ValidationError as error:
        problems = [[*map(str, p["loc"]), p["msg"]] for p in error.errors(include_input=False)]
        text = "; ".join(" ".join(words) for words in problems)
        raise ChaosError(mask(text.replace("Value error, ", "").replace("Input should", "should"))) from None


def _resolved(value: Any, variables: Mapping[str, str], mask: Masker) -> Any:
    def fill(match: re.Match[str]) -> str:
        if found := variables.get(match["name"].upper()):
            mask.learn(found)
            return found
        if match["default"] is None:
            raise ChaosError(f"${{{match['name']}}} is set neither in the environment nor in .env")
        return match["default"]

    return with_strings(value, lambda text: _PLACEHOLDER.sub(fill, text))
