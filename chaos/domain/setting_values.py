"""The kinds of value that settings have, as people type them."""

import json
import os
import re
from itertools import pairwise
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

_SEPARATORS = ",，;；、"

ADDRESS = re.compile(rf"[a-z0-9_]+:[^\s{_SEPARATORS}]+")
"""Of a chat or a person: the platform, then its id."""
EVERY_CHAT = "*"


def _split_on(separators: str) -> BeforeValidator:
    return BeforeValidator(lambda text: tuple(filter(None, map(str.strip, re.split(f"[{separators}]", text)))))


def _url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0 or " " in text:
        raise ValueError("must be an address that starts with http:// or https://")
    return text.rstrip("/")


def _secret_url(secret: SecretStr) -> SecretStr:
    """Its path often holds a key, and a slash at its end matters."""
    _url(secret.get_secret_value())
    return secret


def _websocket_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("ws", "wss") or not parts.hostname or parts.port == 0 or " " in text:
        raise ValueError("must be an address that starts with ws:// or wss://")
    return text


def _key(secret: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", secret.get_secret_value()):
        raise ValueError("must be the key alone, without spaces, 'Bearer' or curly quotes")
    return secret


def check_token(secret: SecretStr, name: str = "") -> SecretStr:
    """A run such as `123456…` or `ababab…` has few different steps from one character to the next."""
    token = secret.get_secret_value()
    if len(token) < 12 or len({ord(after) - ord(before) for before, after in pairwise(token)}) < 5:
        why = "is too easy to guess. Use at least 12 random characters, as from `openssl rand -hex 16`"
        raise ValueError(f"{name} {why}".lstrip())
    return secret


def _repository(text: str) -> str:
    match = re.fullmatch(r"(?:https://github\.com/)?([\w.-]+/[\w.-]+?)(?:\.git)?/?", text, re.ASCII)
    if not match:
        raise ValueError("must look like owner/name")
    return match[1]


def _address(typed: str) -> str:
    text = typed.replace("：", ":", 1)
    if not ADDRESS.fullmatch(text):
        raise ValueError("must look like qq:123 or feishu:oc_abc, with commas between the entries of a list")
    return text


def _address_or_all(typed: str) -> str:
    return typed if typed == EVERY_CHAT else _address(typed)


def _off_in_any_case(text: str) -> str:
    return "off" if text.lower() == "off" else text


def _base_of(route: str) -> AfterValidator:
    """Providers show the whole route's address in their examples."""
    return AfterValidator(lambda url: url.removesuffix(route))


def _extra_body(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise ValueError('must be a JSON object with straight double quotes, such as {"enable_thinking": false}')
    if taken := [name for name in ("model", "messages", "tools") if name in fields]:
        raise ValueError(f"may not have {taken[0]}, which Chaos sets")
    return fields


_LIST = _split_on(_SEPARATORS)

Url = Annotated[str, AfterValidator(_url)]
ChatUrl = Annotated[Url, _base_of("/chat/completions")]
EmbeddingsUrl = Annotated[Url, _base_of("/embeddings")]
SecretUrl = Annotated[SecretStr, AfterValidator(_secret_url)]
WebSocketUrl = Annotated[str, AfterValidator(_websocket_url)]
Key = Annotated[SecretStr, AfterValidator(_key)]
ExtraBody = Annotated[dict[str, Any], BeforeValidator(_extra_body)]
EmbeddingModel = Annotated[str, AfterValidator(_off_in_any_case)]
Repository = Annotated[str, AfterValidator(_repository)]
Paths = Annotated[tuple[str, ...], _split_on(os.pathsep)]
Seconds = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Count = Annotated[int, Field(gt=0)]
Days = Annotated[int, Field(ge=0, le=1_000_000)]
Port = Annotated[int, Field(gt=0, lt=65536)]
Address = Annotated[str, AfterValidator(_address)]
Addresses = Annotated[tuple[Address, ...], _LIST]
AddressesOrAll = Annotated[tuple[Annotated[str, AfterValidator(_address_or_all)], ...], _LIST]
Token = Annotated[Key, AfterValidator(check_token)]
"""One that the operator chooses, and that opens a port of Chaos's."""
Names = Annotated[tuple[Annotated[str, AfterValidator(str.lower)], ...], _LIST]
