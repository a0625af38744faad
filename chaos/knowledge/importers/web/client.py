"""Asking one site for one thing at a time, at a polite pace and within limits."""

import time
from dataclasses import dataclass
from importlib.metadata import version
from urllib.parse import unquote, urljoin, urlsplit

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt

from chaos.domain.errors import ChaosError
from chaos.domain.text import clip

AGENT = "ChaosBot"
PAUSE_SECONDS = 0.05
"""From the start of one request to the start of the next."""
RETRY_SECONDS = 0.5
LONGEST_WAIT_SECONDS = 60
SILENCE_SECONDS, RESPONSE_SECONDS = 20, 120
MAX_PAGE_BYTES = 10 * 1024 * 1024
_TRIES = 3
_HTML = ("text/html", "application/xhtml+xml", "")


class UnavailableError(ChaosError):
    """The site may answer if it is asked again."""

    def __init__(self, message: str, retry_after: str = "") -> None:
        super().__init__(message)
        self.wait = int(retry_after) if retry_after.isdecimal() else 0


@dataclass(frozen=True)
class Response:
    status: int
    location: str = ""
    """Where it redirects."""
    is_html: bool = False
    body: bytes = b""
    charset: str | None = None


class Client:
    def __init__(self, typed: str) -> None:
        """A login in the typed address goes with every request, so the caller must keep to that host."""
        parts = urlsplit(typed.strip())
        login = (unquote(parts.username or ""), unquote(parts.password or "")) if "@" in parts.netloc else None
        headers = {"User-Agent": f"{AGENT} (documentation import; httpx/{version('httpx')})"}
        self._http = httpx.Client(auth=login, headers=headers, timeout=SILENCE_SECONDS)
        self.pause = PAUSE_SECONDS
        self._next_at = 0.0

    def close(self) -> None:
        self._http.close()

    def get(self, url: str, limit: int = 0) -> Response:
        """Only a web page's body is read, unless a limit for any other is given. No redirect is followed."""
        retrying = Retrying(
            retry=retry_if_exception_type(UnavailableError), stop=stop_after_attempt(_TRIES), wait=_wait, reraise=True
        )
        return retrying(self._get, url, limit)

    def _get(self, url: str, limit: int) -> Response:
        time.sleep(max(0.0, self._next_at - time.monotonic()))
        self._next_at = time.monotonic() + self.pause
        try:
            with self._http.stream("GET", url) as response:
                return _read(response, limit)
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            # Only these two are sure not to quote the address, which may hold a credential.
            is_plain = isinstance(error, httpx.NetworkError | httpx.TimeoutException)
            cause = clip(str(error), 120) if is_plain and str(error) else type(error).__name__
            raise UnavailableError(f"The site cannot be reached ({cause}).") from None


def _read(response: httpx.Response, limit: int) -> Response:
    status = response.status_code
    if status in (408, 429) or status >= 500:
        raise UnavailableError(f"The site answers with HTTP {status}.", response.headers.get("Retry-After", ""))
    if response.has_redirect_location:
        return Response(status, urljoin(str(response.url), response.headers["Location"]))
    is_html = response.headers.get("Content-Type", "").partition(";")[0].strip().lower() in _HTML
    if status != 200 or not (is_html or limit):
        return Response(status)
    limit, deadline, body = limit or MAX_PAGE_BYTES, time.monotonic() + RESPONSE_SECONDS, bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit:
            raise ChaosError(f"It is larger than the limit of {limit >> 20} MB.")
        if time.monotonic() > deadline:
            raise ChaosError(f"It did not arrive within {RESPONSE_SECONDS} seconds.")
    return Response(status, "", is_html, bytes(body), response.charset_encoding and response.encoding)


def _wait(state: RetryCallState) -> float:
    asked: int = getattr(state.outcome and state.outcome.exception(), "wait", 0)
    return min(asked, LONGEST_WAIT_SECONDS) or RETRY_SECONDS * state.attempt_number
