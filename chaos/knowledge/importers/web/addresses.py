"""Web addresses as an operator types them, and as they may be stored and shown."""

import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit, urlunsplit

from chaos.domain.errors import ChaosError

_WEB = re.compile(r"(?i)https?://")
_ADDRESS_LIKE = re.compile(r"(?i)[a-z][a-z0-9+.-]+://")


def is_address(typed: str) -> bool:
    return bool(_ADDRESS_LIKE.match(typed.strip()))


def public(typed: str) -> str:
    """Without a login, a query or a fragment, any of which may hold a credential. No error repeats the address."""
    if not _WEB.match(typed.strip()):
        raise ChaosError("An address must start with https:// or http://.")
    try:
        parts = urlsplit(typed.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    if not re.fullmatch(r"[\w.:-]+", host):
        raise ChaosError("The address has no valid host and port. In a password, write / ? # as %2F %3F %23.")
    host = f"[{host}]" if ":" in host else host
    is_usual_port = port in (None, 443 if parts.scheme == "https" else 80)
    return urlunsplit((parts.scheme, host if is_usual_port else f"{host}:{port}", escaped(parts.path) or "/", "", ""))


def credentials(typed: str) -> list[str]:
    """What may be a secret in the address's login or query, in each form in which a site may repeat it."""
    parts = urlsplit(typed.strip())
    values = [value for _, value in parse_qsl(parts.query) if not re.fullmatch("[a-z]*", value)]
    values.append(unquote(parts.password or parts.username or ""))
    return [form for value in values if value not in public(typed) for form in (value, quote(value, safe=""))]


def escaped(address: str) -> str:
    """ASCII with no spaces or brackets, at which Markdown and QQ would end a link."""
    return quote(address, safe="%/:=&?~#+!$,;@*[]", errors="replace")
