"""Asking one site for one thing at a time, at a polite pace and within limits."""

import re
import time
from dataclasses import dataclass
from urllib.parse import unquote, urljoin, urlsplit

import httpx
from tenacity import retry, retry_if_exception_type, stop_after_attempt
from w3lib.encoding import http_content_type_encoding

from chaos.domain.errors import ChaosError
from chaos.domain.text import clip

AGENT = "ChaosBot"
PAUSE_SECONDS = 0.35
"""From the start of one request to the start of the next. Read the Docs asks for fewer than four a second."""
RETRY_SECONDS, LONGEST_WAIT_SECONDS = 1, 60
SILENCE_SECONDS, RESPONSE_SECONDS = 20, 120
MAX_PAGE_BYTES = 10 * 1024 * 1024
_HTML = ("text/html", "application/xhtml+xml", "")
_FOR_ANOTHER_CRAWLER = re.compile(rf"(?i)(?!{AGENT}|max-|unavailable_after)[\w-]+ *:")


class UnavailableError(ChaosError):
    """The site may answer if it is asked again."""


@dataclass(frozen=True)
class Response:
    status: int
    location: str = ""
    """Where it redirects."""
    is_html: bool = False
    body: bytes = b""
    charset: str | None = None
    robots: str = ""
    """What `X-Robots-Tag` tells this crawler."""


class Client:
    def __init__(self, typed: str, contact: str = "") -> None:
        """A login in the typed address goes with every request, so the caller must keep to that host."""
        parts = urlsplit(typed.strip())
        login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else None
        agent = f"{AGENT} (documentation import; +{contact})" if contact else f"{AGENT} (documentation import)"
        self._http = httpx.Client(auth=login, headers={b"User-Agent": agent.encode()}, timeout=SILENCE_SECONDS)
        self.pause = PAUSE_SECONDS
        self._next_at = time.monotonic() + self.pause  # Another client may just have asked the same site.

    def close(self) -> None:
        self._http.close()

    @retry(retry=retry_if_exception_type(UnavailableError), stop=stop_after_attempt(3), reraise=True)
    def get(self, url: str, limit: int = 0) -> Response:
        """Only a web page's body is read, unless a limit for any other is given. No redirect is followed."""
        time.sleep(max(0.0, self._next_at - time.monotonic()))
        self._next_at = time.monotonic() + self.pause
        try:
            with self._http.stream("GET", url) as response:
                if response.status_code not in (408, 429) and response.status_code < 500:
                    return _read(response, limit)
                fault, asked = f"answers with HTTP {response.status_code}", response.headers.get("Retry-After", "")
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            # Only these two are sure not to quote the address, which may hold a credential.
            cause = clip(str(error), 120) if isinstance(error, httpx.NetworkError | httpx.TimeoutException) else ""
            fault, asked = f"cannot be reached ({cause or type(error).__name__})", ""
        wait = min(float(asked), LONGEST_WAIT_SECONDS) if asked.isdecimal() else RETRY_SECONDS
        self._next_at = max(self._next_at, time.monotonic() + wait)
        raise UnavailableError(f"The site {fault}.")


def _read(response: httpx.Response, limit: int) -> Response:
    status, content_type = response.status_code, response.headers.get("Content-Type", "")
    if response.has_redirect_location:
        return Response(status, urljoin(str(response.url), response.headers["Location"]))
    is_html = content_type.partition(";")[0].strip().lower() in _HTML
    if status != 200 or not (is_html or limit):
        return Response(status)
    limit, deadline, body = limit or MAX_PAGE_BYTES, time.monotonic() + RESPONSE_SECONDS, bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            raise ChaosError(f"It is larger than the limit of {limit >> 20} MB.")
        if time.monotonic() > deadline:
            raise ChaosError(f"It did not arrive within {RESPONSE_SECONDS} seconds.")
    robots = (rules for rules in response.headers.get_list("X-Robots-Tag") if not _FOR_ANOTHER_CRAWLER.match(rules))
    return Response(status, "", is_html, bytes(body), http_content_type_encoding(content_type), ",".join(robots))
