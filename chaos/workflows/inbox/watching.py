"""Read the messages of watched groups that do not address the bot, and count the reports and questions among them.

Until the classifier has passed a message it is in memory alone: it is not stored, logged or sent to any server. Such
messages take a lane of their own, one at a time, so that a busy group does not hold up mentions.
"""

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace

from chaos.config.settings import Settings
from chaos.domain.commands import typed_command
from chaos.domain.evidence import QUERY_CHARACTERS, STRONG
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS, Chat, Message
from chaos.domain.text import shorten
from chaos.knowledge.intent.overheard import Heard, classify_overheard
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.meaning import Meaning
from chaos.services.embedding.embedder import BUILT_IN
from chaos.store.counters import Counters
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.locks import ADMISSION_SECONDS, when_unlocked
from chaos.store.messages import pseudonym
from chaos.store.reports import Reports
from chaos.workflows.inbox.copies import Copies
from chaos.workflows.inbox.gates import HOUR
from chaos.workflows.inbox.unprompted import Unprompted
from chaos.workflows.requests.continuing import WITHHELD_SECONDS, continues_withheld
from chaos.workflows.triage.trusted_answers import TrustedAnswers

log = logging.getLogger(__name__)

MOST_WAITING = 200
"""In one chat. More are dropped unread."""
PERSON_HOURLY_REPORTS = 20


@dataclass
class Watching:
    settings: Settings
    search: Search
    answers: TrustedAnswers
    unprompted: Unprompted
    database: Database
    counters: Counters
    reports: Reports
    ledger: Ledger
    mask: Callable[[str], str]
    is_paused: Callable[[str], bool]
    _lane: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1), init=False)
    _waiting: dict[str, int] = field(default_factory=dict, init=False)
    _withheld: dict[str, tuple[float, str]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        self._copies = Copies(self.settings.message_max_age_seconds)

    def note_mention(self, message: Message) -> bool:
        """False if it also mentions another of the bot's accounts, which has taken it."""
        self.unprompted.notice(message)
        first = self._copies.hear(message) if message.chat.type == "group" else None
        if first and not first.mentioned:
            with suppress(sqlite3.Error):  # A report that is counted twice must not cost the answer.
                self.reports.withdraw(first.chat.key, first.id)
        return not (first and first.mentioned)

    async def overhear(self, message: Message) -> bool:
        """Whether the message was read. If it was counted, that is on disk by now."""
        chat = message.chat
        if not self.settings.watches(chat) or message.from_bot or self.is_paused(chat.address):
            return False
        if self._copies.hear(message) or any(message.sender_id == each.account for each in self._its_chats(message)):
            return True
        is_opened = await when_unlocked(lambda: self.unprompted.notice(message), ADMISSION_SECONDS)
        is_stale = time.time() - message.sent_at > self.settings.message_max_age_seconds
        is_read = not is_stale and self._waiting.get(chat.key, 0) < MOST_WAITING
        question = None
        self._waiting[chat.key] = self._waiting.get(chat.key, 0) + 1
        try:
            question = await self._read(message) if is_read else None
        finally:
            self._waiting[chat.key] -= 1
            if is_opened:
                self.unprompted.settle(message, question)
        return is_read

    def _its_chats(self, message: Message) -> set[Chat]:
        return self._copies.chats[message.chat.address]

    async def _read(self, message: Message) -> Message | None:
        """Count the message if it passes. Returns it, masked, if it is a new question."""
        if message.sender in self.settings.maintainers or len(message.text) > MAX_MESSAGE_CHARACTERS:
            return None
        message, heard, is_in_manual = await asyncio.get_running_loop().run_in_executor(self._lane, self._sort, message)
        if heard is None or self._is_withheld(message, heard):
            return None
        if not await self.database.commit(lambda: self._count(message, heard, is_in_manual), ADMISSION_SECONDS):
            return None
        log.info("overheard", extra={"chat": message.chat.address, "intent": heard})
        return message if heard == "question" else None

    def _sort(self, message: Message) -> tuple[Message, Heard | None, bool]:
        """The sender's own words, masked; what they are; and whether the manual answers them. It blocks."""
        own = replace(message, sender_name="", quote="", context="", attachments=(), references="").masked(self.mask)
        own = replace(own, text=shorten(own.text, QUERY_CHARACTERS))
        heard = None if typed_command(own.text) else classify_overheard(own.text, self._meaning_of)
        passages = self.answers.passages(own) if heard == "question" else ()
        return own, heard, any(hit.strength >= STRONG for hit in passages)

    def _meaning_of(self, text: str) -> Meaning | None:
        """Any other model may be on a server, and the classifier has no use for its vectors."""
        return self.search.query(text).meaning if self.search.model == BUILT_IN else None

    def _is_withheld(self, message: Message, heard: Heard) -> bool:
        since, sender = time.time() - WITHHELD_SECONDS, message.sender
        self._withheld = {person: (at, text) for person, (at, text) in self._withheld.items() if at > since}
        if heard == "vulnerability":
            self._withheld[sender] = time.time(), message.text
            return True
        _, overheard = self._withheld.get(sender, (0, ""))
        requests = [each for chat in self._its_chats(message) for each in self.ledger.of(chat.key, message.sender_id)]
        requests.sort(key=lambda each: each.created_at, reverse=True)
        return continues_withheld(message.text, time.time(), requests, overheard)

    def _count(self, message: Message, heard: Heard, is_in_manual: bool) -> bool:
        # Under an id of its own, so that the same message is still answered if it comes again with a mention.
        marked, counter = replace(message, id=f"overheard {message.id}"), f"overheard {pseudonym(message.sender)}"
        is_new = self._copies.stands(message) and not self.counters.has_seen(marked)
        if not is_new or self.counters.count(counter) >= PERSON_HOURLY_REPORTS:
            return False
        self.counters.mark_seen(marked, at_least=2 * self.settings.message_max_age_seconds)
        self.counters.add(counter, HOUR)
        if heard != "vulnerability" and not is_in_manual:
            self.reports.overhear(message, heard)
        return True
