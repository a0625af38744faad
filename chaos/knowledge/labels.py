"""The repository's labels, as last seen. A draft never waits for GitHub."""

import logging
from collections.abc import Callable

from chaos.domain.errors import ChaosError

log = logging.getLogger(__name__)


class Labels:
    def __init__(self, fetch: Callable[[], list[str]]) -> None:
        self._fetch = fetch
        self._known: list[str] = []

    def __call__(self) -> list[str]:
        return self._known

    def refresh(self) -> None:
        try:
            self._known = self._fetch()
        except ChaosError as error:
            log.warning("could not read the repository's labels", extra={"error": error})
