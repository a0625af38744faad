"""Authenticated calls about the target repository, under whatever name it has now. Failures raise `GitHubError`."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urljoin

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.redaction.masking import SECRET
from chaos.services.github.credentials import App, Grant, Installation, load_app
from chaos.services.github.errors import GitHubError, Inconclusive, Moved
from chaos.services.github.pace import Pace
from chaos.services.github.replies import Page, Reply
from chaos.services.github.shapes import Account, Repository, read

if TYPE_CHECKING:
    from github.Auth import Auth

_TIMEOUTS_PER_CALL = 4
_MAX_REDIRECTS = 3
_RENEW_SECONDS = 300
_PAGE_SIZE = {"per_page": "100", "limit": "50"}
"""GitHub's largest page, and Gitea's."""


class Api:
    def __init__(self, settings: Settings, home: Home) -> None:
        self.pace = Pace()
        self._settings = settings
        self._name = settings.target_repo
        self._app = load_app(settings, home)
        # Threads may race to fill these in, which costs a spare request and spares them waiting on one another.
        self._grant: Grant | None = None
        self._login: str | None = None

    def deadline(self) -> float:
        """When a call that starts now must be over, however many requests it takes."""
        return time.monotonic() + _TIMEOUTS_PER_CALL * self._settings.github_timeout_seconds

    def repository(self, deadline: float) -> Repository:
        """Fetch the repository, and use its present name from now on."""
        found = read(Repository, self._follow(self._root, self._auth(deadline), deadline).json())
        self._name = found.full_name
        return found

    def get(self, path: str, deadline: float) -> Reply:
        """`Moved` means that the thing itself has left the repository."""
        try:
            return self._send("GET", self._root + path, self._auth(deadline), deadline)
        except Moved:
            self.repository(deadline)
            return self._send("GET", self._root + path, self._auth(deadline), deadline)

    def post(self, path: str, payload: Mapping[str, Any]) -> Reply:
        deadline = self.deadline()
        auth = self._auth(deadline)
        try:
            return self._send("POST", self._root + path, auth, deadline, payload)
        finally:
            self.pace.wrote()

    def pages(
        self, path: str, query: Mapping[str, str] | None = None, deadline: float | None = None, sparing: bool = False
    ) -> Iterator[Page]:
        """Each page of a list such as `/issues`. Without a `deadline`, each page has its own."""
        if sparing:
            self.pace.check_spare()
        first = f"{path}?{urlencode({**_PAGE_SIZE, **(query or {})})}"
        reply = self.get(first, deadline or self.deadline())
        visited, count = {reply.url}, 0
        while True:
            page = reply.json()
            if not isinstance(page, list) or not all(isinstance(item, dict) for item in page):
                raise Inconclusive("GitHub's answer is not a list. Check GITHUB_API_URL.")
            count += len(page)
            target = _next_link(reply)
            total = reply.headers.get("x-total-count", "")
            if not target and page and total.isdecimal() and count < int(total):
                # Some of Gitea's lists give a total and no links.
                target = f"{self._root}{first}&page={len(visited) + 1}"
            yield Page(page, bool(target), reply.served_at())
            if not target:
                return
            if target in visited:
                raise Inconclusive("GitHub's pages run in a circle.")
            visited.add(target)
            if sparing:
                self.pace.check_spare()
            until = deadline or self.deadline()
            reply = self._send("GET", target, self._auth(until), until)

    def login(self, deadline: float) -> str:
        """Whom we write as, or nothing if GitHub will not say."""
        if self._login is None and self._app:
            slug = read(App, self._send("GET", "/app", self._app, deadline).json()).slug
            self._login = f"{slug}[bot]" if slug else ""
        elif self._login is None and self._settings.github_key:
            try:
                self._login = read(Account, self._send("GET", "/user", self._auth(deadline), deadline).json()).login
            except GitHubError as error:
                if error.cause not in ("forbidden", "not_found"):
                    raise
                self._login = ""
        return self._login or ""

    @property
    def _root(self) -> str:
        if not self._name:
            raise GitHubError("unconfigured", "TARGET_REPO is not set.")
        return f"/repos/{self._name}"

    def _auth(self, deadline: float) -> "Auth | None":
        from github.Auth import Token

        if not self._app:
            key = self._settings.github_key
            return Token(key.get_secret_value()) if key else None
        grant = self._grant
        if not grant or grant.expires_at.timestamp() - time.time() < _RENEW_SECONDS:
            grant = self._grant = self._new_grant(deadline)
        return Token(grant.token)

    def _new_grant(self, deadline: float) -> Grant:
        try:
            found = read(Installation, self._follow(f"{self._root}/installation", self._app, deadline).json())
            path = f"/app/installations/{found.id}/access_tokens"
            return read(Grant, self._send("POST", path, self._app, deadline, {}).json())
        except GitHubError as error:
            # Never `Inconclusive`: whatever became of the token, the request that needed it was not sent.
            hint = " Is the App installed on the repository?" if error.cause == "not_found" else ""
            raise GitHubError(error.cause, f"No token for the GitHub App. {error}{hint}") from None

    def _follow(self, target: str, auth: "Auth | None", deadline: float) -> Reply:
        for _ in range(_MAX_REDIRECTS):
            try:
                return self._send("GET", target, auth, deadline)
            except Moved as moved:
                target = urljoin(self._settings.github_api_url, moved.location)
        raise Moved(target)

    def _send(self, verb: str, target: str, auth: "Auth | None", deadline: float, payload: Any = None) -> Reply:
        from chaos.services.github.wire import Wire

        self.pace.check()
        wire = Wire(self._settings.github_api_url, self._settings.github_timeout_seconds)
        reply = wire.send(verb, target, auth, payload, deadline)
        self.pace.scarce(reply.scarce_for(time.time()))
        if wait := reply.wait(time.time()):
            self.pace.limited(wait)
        if reply.status in (401, 403) and not wait:
            self._grant = None  # Revoked, or older than a change to the App's permissions.
        if auth and reply.status >= 400:
            reply = replace(reply, text=reply.text.replace(auth.token, SECRET))
        reply.check(time.time())
        return reply


def _next_link(reply: Reply) -> str | None:
    # PyGithub's own parser needs a space after each comma, which Gitea does not send.
    from requests.utils import parse_header_links

    links = parse_header_links(reply.headers.get("link", ""))
    return next((urljoin(reply.url, link["url"]) for link in links if link.get("rel") == "next"), None)
