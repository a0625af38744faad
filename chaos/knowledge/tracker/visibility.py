"""Whether the tracker is public, which decides how its text is masked."""

import time
from contextlib import suppress

from chaos.domain.redaction.masking import Masker
from chaos.services.github.client import GitHub
from chaos.services.github.errors import GitHubError
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database

_ANSWER_SECONDS = 60


class TrackerMask:
    """It asks the tracker only about a text for which the answer matters, so call it outside a transaction."""

    def __init__(self, github: GitHub, database: Database, mask: Masker) -> None:
        self._github, self._mask = github, mask
        self._marks = Bookmarks(database, "mirror:")
        self._is_public, self._ask_at = False, 0.0

    def __call__(self, text: str) -> str:
        if (masked := self._mask(text)) == text or (without_keys := self._mask.key_shapes(text)) == masked:
            return masked
        if time.monotonic() >= self._ask_at:
            self._is_public, self._ask_at = False, time.monotonic() + _ANSWER_SECONDS
            with suppress(GitHubError):  # In doubt, the text is masked in full.
                self._is_public = not self._github.is_private()
                self._marks.put("visibility", "public" if self._is_public else "private")
        return without_keys if self._is_public else masked


def is_public(database: Database, issue_id: str) -> bool:
    """An issue from an imported file is not known to be."""
    marks = Bookmarks(database, "mirror:")
    return marks.get("visibility") == "public" and marks.get(f"issue:{issue_id}") is not None
