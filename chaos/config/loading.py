"""Reading the settings. The environment wins over `.env`; an empty value is no value."""

import difflib
import io
import os
import re
from collections.abc import Iterator
from typing import Any

from dotenv.parser import parse_stream
from pydantic import ValidationError

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.domain.platforms import PLATFORMS
from chaos.domain.text import decode

_NAMES = [*map(str.upper, Settings.model_fields), "HF_ENDPOINT"]
_OF_THE_ENVIRONMENT = re.compile(r"CHAOS_HOME|HF_HOME|(?:PIP|UV)_\w+|(?:HTTPS?|ALL|NO)_PROXY")
"""Read before `.env` is, or by a library."""


def read_env_file(home: Home) -> dict[str, str]:
    if not home.env_file.exists():
        return {}
    values = {}
    for line in parse_stream(io.StringIO(decode(home.env_file.read_bytes(), str(home.env_file)))):
        if line.error or (line.key and line.value is None):
            # The line itself may hold a key, so only its number is shown. The parser counts from the blank lines above.
            text = line.original.string
            number = line.original.line + text[: len(text) - len(text.lstrip())].count("\n")
            raise ChaosError(f"Line {number} of {home.env_file} is not NAME=value. Check its quotes and its = sign.")
        if line.key and line.value:
            values[line.key.upper()] = line.value
    return values


def load_settings(home: Home) -> Settings:
    """Read the settings, then take the keys out of the environment so that no child process inherits them."""
    sources = [*read_env_file(home).items(), *os.environ.items()]
    try:
        settings = Settings.model_validate({name: value.strip() for name, value in sources if value.strip()})
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors(include_input=False))
        raise ChaosError(f"Bad setting: {problems}.") from None
    for name in settings.secrets:
        os.environ.pop(name, None)
    return settings


def crawler_contact(home: Home) -> str:
    """It needs no key, so it can be read at any time, also after `load_settings` has taken the keys away."""
    sources = [*read_env_file(home).items(), *os.environ.items()]
    names = ("CRAWLER_CONTACT", "TARGET_REPO", "GITHUB_API_URL")
    settings = Settings.model_validate(
        {name: value.strip() for name, value in sources if name in names and value.strip()}
    )
    return " ".join((settings.crawler_contact or settings.repository_url).split())


def _describe(problem: Any) -> str:
    message = str(problem["msg"]).removeprefix("Value error, ").replace("Input should", "should")
    return f"{problem['loc'][0]} {message}" if problem["loc"] else message


def mistakes(home: Home, settings: Settings) -> Iterator[str]:
    """What is surely meant to do something, and does nothing. Other names may be another program's."""
    for name in read_env_file(home):
        if name in _NAMES:
            continue
        if _OF_THE_ENVIRONMENT.fullmatch(name):
            if name not in map(str.upper, os.environ):
                yield f"{name} has no effect in .env. Set it in the environment."
        elif near := difflib.get_close_matches(name, _NAMES, n=1, cutoff=0.8):
            yield f"{name} in .env is not a setting, and is ignored. Did you mean {near[0]}?"
    for name in ("allowed_chats", "watched_chats", "maintainers", "maintainers_chat"):
        value = getattr(settings, name) or ()
        for address in [value] if isinstance(value, str) else value:
            platform, _, its_id = address.partition(":")
            if platform in PLATFORMS and not re.fullmatch(PLATFORMS[platform].ids, its_id, re.ASCII):
                yield f"{name.upper()} has {address}, which names nobody. Write it as qq:123 or feishu:oc_abc, by id."
