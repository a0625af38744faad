"""One HTTP request through PyGithub: sent at most once, over a new connection, within a deadline.

Even without its retries, PyGithub repeats a POST that met a 301 and polls for ever on a 202. Its connections cannot
be shared between threads, and one that the server closed while idle would turn a clean write into doubt.
"""

import io
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing
from typing import Any
from urllib.parse import urlsplit

from github.Auth import Auth
from github.Requester import HTTPRequestsConnectionClass, HTTPSRequestsConnectionClass, Requester
from urllib3.exceptions import ConnectTimeoutError

from chaos.services.github.errors import GitHubError, Inconclusive
from chaos.services.github.replies import Reply

_API_VERSION = "2022-11-28"


class _Answered(Exception):
    """Carries a response past the code in PyGithub that would act on it."""


class _Body(io.BytesIO):
    """A request's body, which knows whether any of it left.

    Exceptions cannot tell: a timeout or a TLS error looks the same before sending as after.
    """

    def __init__(self) -> None:
        super().__init__()
        self._lock = threading.Lock()
        self._touched = self._withdrawn = False

    def attach(self, request: Any) -> Any:
        if request.body:
            self.write(request.body.encode())
            self.seek(0)
            request.body = self
        return request

    def read(self, size: int | None = -1) -> bytes:
        with self._lock:
            if self._withdrawn:
                raise TimeoutError
            self._touched = True
        return super().read(size)

    def withdraw(self) -> bool:
        """Send no more. True if nothing was sent."""
        with self._lock:
            self._withdrawn = True
            return not self._touched


def _intercept(response: Any, **_: Any) -> None:
    headers = {name.lower(): value for name, value in response.headers.items()}
    raise _Answered(Reply(response.url, response.status_code, headers, response.content.decode(errors="replace")))


class Wire:
    def __init__(self, base_url: str, timeout: int) -> None:
        self._base_url = base_url
        self._timeout = timeout

    def send(self, verb: str, target: str, auth: Auth | None, payload: Any, deadline: float) -> Reply:
        """`target` is a path under the API, or an address of which only the path and query are used."""
        # Once to connect and once to be answered.
        seconds = min(2 * self._timeout, deadline - time.monotonic())
        if seconds <= 0:
            raise GitHubError("unreachable", "GitHub is too slow to answer.")
        body = _Body()
        done: Future[Reply] = Future()

        def work() -> None:
            try:
                self._request(verb, target, auth, payload, body)
            except _Answered as answered:
                done.set_result(answered.args[0])
            except Exception as error:
                done.set_exception(error)

        # Socket timeouts bound neither a name lookup nor an answer that trickles in.
        threading.Thread(target=work, name="github", daemon=True).start()
        try:
            return done.result(seconds)
        except Exception as error:
            causes = list(_causes(error))
            problem = f"No answer from {urlsplit(self._base_url).hostname} ({_reason(causes[-1])})."
            # In urllib3, a refused connection and an unknown name are kinds of `ConnectTimeoutError`.
            never_connected = any(isinstance(cause, ConnectTimeoutError) for cause in causes)
            if never_connected if payload is None else body.withdraw():
                raise GitHubError("unreachable", problem) from None
            raise Inconclusive(problem) from None

    def _request(self, verb: str, target: str, auth: Auth | None, payload: Any, body: _Body) -> None:
        base = urlsplit(self._base_url)
        kind = HTTPSRequestsConnectionClass if base.scheme == "https" else HTTPRequestsConnectionClass
        connection = kind(base.hostname or "", base.port, timeout=self._timeout, retry=None)
        connection.session.auth = body.attach
        connection.session.hooks["response"].append(_intercept)
        requester = Requester(
            auth, self._base_url, self._timeout, "chaos-triage", 100, True, None, None, api_version=_API_VERSION
        )
        with closing(connection):
            accept = {"Accept": "application/vnd.github+json"}
            requester.requestJson(verb, target, headers=accept, input=payload, cnx=connection)


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__ or error.__context__


def _reason(error: BaseException) -> str:
    """Only the system's own words are quoted, since a library's may hold a header."""
    words = error.strerror if isinstance(error, OSError) else None
    return words or type(error).__name__
