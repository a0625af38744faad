"""The target repository's issues. Calls block, and may come from several threads.

A POST that may have written is never repeated, and a write ends in an `Outcome`.
A read that fails raises `GitHubError`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.github import Created, InDoubt, NotCreated, Outcome
from chaos.services.github.api import Api
from chaos.services.github.changes import ChangeReader, Changes
from chaos.services.github.errors import GitHubError, Inconclusive, Moved
from chaos.services.github.replies import Page
from chaos.services.github.shapes import Account, Filed, Happened, Label, Listed, Posted, read

MAX_TITLE = 256
MAX_BODY = 65_536
_CLOCK_MARGIN = 24 * 3600
"""Covers a clock that is set to the wrong time zone."""
_UNCONFIGURED = NotCreated("unconfigured", "Set TARGET_REPO, and GITHUB_TOKEN or GITHUB_APP_ID.")


class GitHub:
    def __init__(self, settings: Settings, home: Home) -> None:
        self._api = Api(settings, home)
        self._can_write = settings.can_file
        self.has_credentials = bool(settings.github_key or settings.github_app_id)
        self._is_gitea = settings.github_api_url.endswith("/api/v1")
        self._label_ids: dict[str, int] = {}

    def prepare(self) -> NotCreated | None:
        """Do all that can be done before a write is recorded as attempted, and say if it is bound to fail."""
        if not self._can_write:
            return _UNCONFIGURED
        try:
            self._api.pace.wait_out_limit()
            self._look_ahead(self._api.deadline())
            self._api.pace.wait_for_turn()
        except GitHubError as error:
            return NotCreated(error.cause, str(error))
        return None

    def create_issue(self, title: str, body: str, labels: Sequence[str] = (), issue_type: str = "") -> Outcome:
        if not title.strip() or len(title) > MAX_TITLE:
            return NotCreated("invalid", f"The title must have 1 to {MAX_TITLE} characters.")
        ids = self._label_ids
        # Gitea refuses the whole issue over a label that is given by name.
        chosen = [ids[name] for name in labels if name in ids] if self._is_gitea else list(labels)
        payload = {"title": title, "body": body, "labels": chosen}
        if issue_type and not self._is_gitea:
            outcome = self._write("/issues", {**payload, "type": issue_type}, lambda data: _created(read(Filed, data)))
            # A form may name a type that the repository lacks. That refusal surely created nothing.
            if not (isinstance(outcome, NotCreated) and outcome.cause == "invalid"):
                return outcome
        return self._write("/issues", payload, lambda data: _created(read(Filed, data)))

    def comment(self, number: int, body: str) -> Outcome:
        path = f"/issues/{number}/comments"
        return self._write(path, {"body": body}, lambda data: Created(number, read(Posted, data).html_url))

    def find_issue(self, marker: str, since: float) -> Created | None:
        """Our oldest issue whose first line is `marker`. `None` proves nothing: the list can lag."""
        deadline = self._api.deadline()
        start = datetime.fromtimestamp(max(since - _CLOCK_MARGIN, 0), UTC)
        # Oldest first, so that issues filed meanwhile do not shift the pages.
        query = {"state": "all", "since": f"{start:%Y-%m-%dT%H:%M:%SZ}", "sort": "created", "direction": "asc"}
        listed = (read(Listed, item) for page in self._api.pages("/issues", query, deadline) for item in page.items)
        marked = [item for item in listed if item.pull_request is None and _starts_with(item, marker)]
        if marked and (login := self._api.login(deadline)):
            marked = [item for item in marked if item.user and item.user.login.lower() == login.lower()]
        return _created(min(marked, key=lambda item: item.number)) if marked else None

    def find_comment(self, number: int, marker: str) -> Created | None:
        """The comment on an issue whose first line is `marker`. `None` proves nothing."""
        comments = (item for page in self.pages(f"/issues/{number}/comments") for item in page)
        marked = (item for item in comments if str(item.get("body")).startswith(marker))
        return next((Created(number, read(Posted, item).html_url) for item in marked), None)

    def record(self, number: int) -> dict[str, Any] | None:
        """An issue or a pull request as raw JSON. `None` if it is missing, deleted or now in another repository."""
        try:
            record: dict[str, Any] = self._api.get(f"/issues/{number}", self._api.deadline()).json()
        except GitHubError as error:
            if isinstance(error, Moved) or error.cause in ("not_found", "disabled"):
                return None
            raise
        return record

    def changes(self, since: float) -> Iterator[Changes]:
        """Every issue and pull request that was updated at `since` or later, by GitHub's clock."""
        reader = ChangeReader(self._api, since)
        return reader.in_any_order() if self._is_gitea else reader.in_order()

    def comments(self, since: float = 0, page: int = 1) -> Iterator[Page]:
        """The comments on all issues and pull requests, last updated first. Gitea gives the oldest first."""
        query = {"sort": "updated", "direction": "desc"} | ({"page": str(page)} if page > 1 else {})
        if since:
            query["since"] = f"{datetime.fromtimestamp(since, UTC):%Y-%m-%dT%H:%M:%SZ}"
        return self._api.pages("/issues/comments", query, sparing=True)

    def closing_commit(self, number: int) -> str:
        """The commit that last closed an issue, if one did. Gitea does not say."""
        pages = () if self._is_gitea else self.pages(f"/issues/{number}/events", sparing=True)
        events = (read(Happened, item) for page in pages for item in page)
        return ["", *(each.commit_id or "" for each in events if each.event in ("closed", "reopened"))][-1]

    def assignees(self) -> set[str]:
        """The logins of those who may write to the repository. Empty if we may not know."""
        try:
            return {read(Account, item).login for page in self.pages("/assignees") for item in page}
        except GitHubError as error:
            if error.cause not in ("credentials", "forbidden", "not_found"):
                raise
            return set()

    def labels(self) -> list[str]:
        return list(self._fetch_labels(self._api.deadline()))

    def is_private(self) -> bool:
        repository = self._api.repository(self._api.deadline())
        return repository.private or repository.internal

    def check_tracker(self) -> None:
        """Raise if it is the whole repository that is out of sight, or all of its issues."""
        if not self._api.repository(self._api.deadline()).has_issues:
            raise GitHubError("disabled", "The repository has Issues switched off.")

    def check_spare(self) -> None:
        """Meet the rate limit early, as `sparing` does."""
        self._api.pace.check_spare()

    def pages(
        self, path: str, query: Mapping[str, str] | None = None, sparing: bool = False
    ) -> Iterator[list[dict[str, Any]]]:
        """Each page of one of the repository's lists, such as `/issues` or `/releases`, as raw JSON.

        `sparing` meets the rate limit early, leaving some requests for other work.
        """
        return (page.items for page in self._api.pages(path, query, sparing=sparing))

    def _look_ahead(self, deadline: float) -> None:
        repository = self._api.repository(deadline)
        if repository.archived or not repository.has_issues:
            state = "is archived" if repository.archived else "has issues turned off"
            raise GitHubError("disabled", f"{repository.full_name} {state}.")
        if self._is_gitea:
            with suppress(GitHubError):
                self._fetch_labels(deadline)

    def _fetch_labels(self, deadline: float) -> dict[str, int]:
        labels = (read(Label, item) for page in self._api.pages("/labels", deadline=deadline) for item in page.items)
        self._label_ids = {label.name: label.id for label in labels}
        return self._label_ids

    def _write(self, path: str, payload: Mapping[str, Any], created: Callable[[Any], Created]) -> Outcome:
        if not self._can_write:
            return _UNCONFIGURED
        if len(payload["body"]) > MAX_BODY:
            return NotCreated("invalid", f"The text is longer than {MAX_BODY} characters.")
        try:
            return created(self._api.post(path, payload).json())
        except Inconclusive as error:
            return InDoubt(str(error))
        except GitHubError as error:
            return NotCreated(error.cause, str(error))
        except Exception as error:  # The caller has recorded an attempt, and must be able to record its end.
            return InDoubt(f"The write failed unexpectedly ({type(error).__name__}).")


def _created(issue: Filed) -> Created:
    return Created(issue.number, issue.html_url)


def _starts_with(issue: Listed, marker: str) -> bool:
    first_line = (issue.body or "").partition("\n")[0].strip()
    return bool(first_line) and first_line == marker.strip()
