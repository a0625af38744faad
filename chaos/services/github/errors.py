"""Why a call to GitHub failed."""

from chaos.domain.errors import ChaosError
from chaos.domain.github import Cause


class GitHubError(ChaosError):
    """GitHub refused the request, or never received it."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause: Cause = cause


class Inconclusive(GitHubError):
    """The request went out, and nothing that came back says whether GitHub acted on it."""

    def __init__(self, message: str) -> None:
        super().__init__("unreachable", message)


class Moved(GitHubError):
    """A redirect, which GitHub sends without acting on the request. Trying again is the remedy."""

    def __init__(self, location: str) -> None:
        super().__init__("unreachable", "GitHub redirected the request. Check TARGET_REPO and GITHUB_API_URL.")
        self.location = location
