"""The likely vulnerabilities that people have lately told a group, and for which no request was made."""

import time
from collections.abc import Sequence

from chaos.domain.evidence import QUERY_CHARACTERS
from chaos.domain.messages import Message
from chaos.domain.requests import Request
from chaos.domain.text import shorten
from chaos.workflows.requests.continuing import WITHHELD_SECONDS, continues_withheld


class RecentVulnerabilities:
    """Each person's latest, in memory alone."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[float, str]] = {}

    def note(self, message: Message) -> None:
        self._latest[message.sender] = time.time(), _gist(message)

    def continues(self, message: Message, requests: Sequence[Request] = ()) -> bool:
        """`requests` are the sender's, newest first."""
        since = time.time() - WITHHELD_SECONDS
        self._latest = {person: (at, text) for person, (at, text) in self._latest.items() if at > since}
        _, told = self._latest.get(message.sender, (0, ""))
        return continues_withheld(_gist(message), time.time(), requests, told)


def _gist(message: Message) -> str:
    return shorten(message.material, QUERY_CHARACTERS)
