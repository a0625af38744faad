"""The fields that Chaos reads from GitHub's JSON."""

from typing import Any, TypeVar

from pydantic import AwareDatetime, BaseModel, ValidationError

from chaos.services.github.errors import Inconclusive

Shape = TypeVar("Shape", bound=BaseModel)


class Account(BaseModel):
    login: str
    type: str = ""


class Label(BaseModel):
    id: int
    name: str


class Repository(BaseModel):
    full_name: str
    private: bool
    internal: bool = False
    """Gitea's word for a repository that is not private itself, but whose owner is."""
    has_issues: bool = True
    archived: bool = False


class Posted(BaseModel):
    html_url: str


class Filed(Posted):
    number: int


class Listed(Filed):
    """An issue or a pull request."""

    body: str | None = None
    user: Account | None = None
    pull_request: dict[str, Any] | None = None


class Pull(BaseModel):
    merged_at: AwareDatetime | None = None


class Updated(Filed):
    """What the mirror needs of an issue or a pull request to place it."""

    updated_at: AwareDatetime
    body: str | None = None
    pull_request: Pull | None = None
    created_at: AwareDatetime | None = None
    comments: int = 0


class Commented(Posted):
    """A comment."""

    id: int
    issue_url: str = ""
    body: str | None = None
    user: Account | None = None
    author_association: str | None = None
    created_at: AwareDatetime
    updated_at: AwareDatetime


class Happened(BaseModel):
    """An event on an issue."""

    event: str
    commit_id: str | None = None


class Published(Posted):
    """A release."""

    tag_name: str
    name: str | None = None
    body: str | None = None
    draft: bool = False
    prerelease: bool = False
    published_at: AwareDatetime | None = None


def read(shape: type[Shape], data: Any) -> Shape:
    try:
        return shape.model_validate(data)
    except ValidationError:
        raise Inconclusive("GitHub's answer lacks the expected fields. Check GITHUB_API_URL.") from None
