"""Web addresses as an operator types them, and as they may be stored and shown."""

import re
from collections.abc import Collection
from urllib.parse import quote, unquote, unquote_plus, urljoin, urlsplit, urlunsplit

from chaos.domain.errors import ChaosError

# The fields of a query that choose a page. Any other may sort, edit, show history or hold a session.
PAGE_FIELD = re.compile(r"(?i)(?:[np]|title|slug|(?:page|doc|article|topic)(?:_?id)?|[acft]?id)=[^=]+")
# A key may be typed in such a field too, so there it must hold only words and short numbers. `p` may be a password.
_TYPED_PAGE = re.compile(r"\w\w+=(?:(?:[A-Z]?[^\W\dA-Z_]{1,20}+|\d{1,6}+)(?:[\W_]++|$))+")


def is_address(typed: str) -> bool:
    return bool(re.match(r"(?i)[a-z][a-z0-9+.-]+://", typed.strip()))


def public(typed: str) -> str:
    """Without a login, a query or a fragment, any of which may hold a credential. No error repeats the address."""
    if not re.match(r"(?i)https?://", typed.strip()):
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


def private_fields(typed: str) -> list[str]:
    """The fields of the address's query that may hold a credential. They are sent, and never stored or shown."""
    fields = filter(None, urlsplit(typed.strip()).query.split("&"))
    return [each for each in fields if not (PAGE_FIELD.fullmatch(each) and _TYPED_PAGE.fullmatch(unquote_plus(each)))]


def resolved(base: str, link: str, private: Collection[str] = ()) -> str:
    """A link's whole address, without a login or the `private` fields of its query. Nothing if it is malformed."""
    try:
        parts, hidden = urlsplit(urljoin(base, link.strip())), set(map(unquote_plus, private))
    except ValueError:
        return ""
    query = "&".join(field for field in parts.query.split("&") if unquote_plus(field) not in hidden)
    return escaped(parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query).geturl())


def credentials(typed: str) -> list[str]:
    """What may be a secret in the address's login or query, in each form in which a site may repeat it."""
    parts = urlsplit(typed.strip())
    values = [unquote_plus(field.split("=", 1)[-1]) for field in private_fields(typed)]
    values = [unquote(parts.password or parts.username or ""), *(v for v in values if not re.fullmatch("[a-z]*", v))]
    return [form for value in values if value not in public(typed) for form in (value, quote(value, safe=""))]


def escaped(address: str) -> str:
    """ASCII with no spaces or brackets, at which Markdown and QQ would end a link."""
    return quote(address, safe="%/:=&?~#+!$,;@*[]", errors="replace")
