"""What a caller over HTTP may spend: the API's budgets, and a share of the machine."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from chaos.domain.errors import Refusal
from chaos.domain.text import Language
from chaos.store.database import Database
from chaos.store.locks import ADMISSION_SECONDS
from chaos.workflows.inbox.consulting import Question
from chaos.workflows.inbox.gates import Gates

WAIT_SECONDS = 5
"""For a free slot."""
BUSY = "api_busy"


class OverLimit(Refusal):
    """Its message is in the caller's language, since a chat box shows it."""


class Limits:
    """The slots are apart from those of the chats, so that callers cannot keep a group waiting."""

    def __init__(self, gates: Gates, database: Database, slots: int) -> None:
        self._gates = gates
        self._database = database
        self._slots = asyncio.Semaphore(slots)

    @asynccontextmanager
    async def admitted(self, question: Question | None) -> AsyncIterator[None]:
        """Hold a slot. A question also counts against the budgets, once it has one."""
        message = question.message if question else None
        try:
            async with asyncio.timeout(WAIT_SECONDS):
                await self._slots.acquire()
        except TimeoutError:
            raise self._over(BUSY, message.language if message else "en") from None
        try:
            if message and (
                spent := await self._database.commit(lambda: self._gates.spend(message.sender), ADMISSION_SECONDS)
            ):
                raise self._over(spent, message.language)
            yield
        finally:
            self._slots.release()

    def _over(self, key: str, language: Language) -> OverLimit:
        return OverLimit(self._gates.wording.say(language, key), key)
