"""Read the messages of watched groups that do not address the bot, and count those that are about the product.

Until the classifier has passed a message it is in memory alone: it is not stored, logged or sent to any server. One
that passes then waits for the model, still in memory, after the platform has had its receipt. Both steps take one
message at a time, so that a busy group does not hold up mentions.

In a shadow chat nothing is counted. A question gets a would-be answer, and the lines after it are kept beside that.
"""

import asyncio
import logging
import math
import sqlite3
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from chaos.config.settings import Settings
from chaos.domain.commands import typed_command
from chaos.domain.evidence import QUERY_CHARACTERS, Intent
from chaos.domain.messages import Chat, Message
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.text import shorten
from chaos.domain.verdict import Run
from chaos.knowledge.intent.overheard import Heard, classify_overheard
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.meaning import Meaning
from chaos.services.embedding.embedder import BUILT_IN
from chaos.store.counters import Counters
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.locks import ADMISSION_SECONDS, when_unlocked
from chaos.store.messages import SHADOW_WAITING, pseudonym
from chaos.store.problems import ProblemTable
from chaos.store.reports import Reports
from chaos.store.token_usage import TokenUsage
from chaos.workflows.inbox.conversation import Conversations, RecalledError
from chaos.workflows.inbox.copies import Copies
from chaos.workflows.inbox.gates import DAY, HOUR
from chaos.workflows.inbox.unprompted import Unprompted
from chaos.workflows.triage.overheard_reader import Judgement, OverheardReader

log = logging.getLogger(__name__)

MOST_WAITING = 200
"""For the classifier, in one chat: more are dropped unread. For the model, in all: more are judged without it."""
PERSON_HOURLY_LINES = 20
TOKENS = "unprompted tokens"


@dataclass
class Watching:
    settings: Settings
    search: Search
    reader: OverheardReader
    unprompted: Unprompted
    conversations: Conversations
    database: Database
    counters: Counters
    reports: Reports
    ledger: Ledger
    mask: Callable[[str], str]
    is_paused: Callable[[str], bool]
    _lane: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(1), init=False)
    _waiting: Counter[str] = field(default_factory=Counter, init=False)
    _for_the_model: deque[tuple[Message, Intent, bool]] = field(default_factory=deque, init=False)
    """Each with the classifier's guess, and whether it was said in shadow."""

    def __post_init__(self) -> None:
        self._copies = Copies(self.settings.message_max_age_seconds)
        self._shadow = self.conversations.shadow

    def note_mention(self, message: Message) -> bool:
        """False if it also mentions another of the bot's accounts, which has taken it."""
        self.unprompted.notice(message)
        first = self._copies.hear(message) if message.chat.type == "group" else None
        if first and not first.mentioned:
            with suppress(sqlite3.Error):  # A report that is counted twice must not cost the answer.
                self.reports.withdraw(first.chat.key, first.id)
        return not (first and first.mentioned)

    async def overhear(self, message: Message) -> bool:
        """Whether the message was read. It does not wait for the model."""
        chat = message.chat
        if not self.settings.watches(chat) or message.from_bot or self.is_paused(chat.address):
            return False
        if self._copies.hear(message) or any(message.sender_id == each.account for each in self._its_chats(message)):
            return True
        await when_unlocked(lambda: self.unprompted.notice(message), ADMISSION_SECONDS)
        is_read = self._is_fresh(message) and self._waiting[chat.key] < MOST_WAITING
        is_queued = False
        self._waiting[chat.key] += 1
        try:
            is_queued = is_read and await self._read(message)
        finally:
            self._waiting[chat.key] -= 1
            if not is_queued:
                self.unprompted.settle(message)
        return is_read

    async def ask_the_model(self) -> None:
        """About one line at a time, so that the budget holds."""
        while self._for_the_model:
            line, guess, is_shadow = self._for_the_model.popleft()
            tokens = self.settings.unprompted_daily_tokens - self.counters.count(TOKENS)
            tokens = tokens if self._is_fresh(line) else 0
            try:
                if is_shadow or self._shadow.access.shadows(line.chat):
                    await self._try_in_shadow(line, guess, tokens)
                else:
                    await self._judge(line, guess, tokens)
            finally:
                self.unprompted.settle(line)

    def _is_fresh(self, message: Message) -> bool:
        return time.time() - message.sent_at <= self.settings.message_max_age_seconds

    def _its_chats(self, message: Message) -> set[Chat]:
        return self._copies.chats[message.chat.address]

    async def _read(self, message: Message) -> bool:
        """True if the message now waits for the model. Otherwise it has been counted or dropped."""
        is_shadow = self._shadow.access.shadows(message.chat)
        is_maintainers = message.sender in self.settings.maintainers
        if is_maintainers and not is_shadow:
            return False
        line, heard = await asyncio.get_running_loop().run_in_executor(self._lane, self._sort, message)
        if heard == "vulnerability":
            if is_shadow:
                await when_unlocked(partial(self._shadow.note_vulnerability, line), ADMISSION_SECONDS)
            else:
                self._shadow.vulnerabilities.note(line)
            return False
        if is_shadow and line.text and not self._continues_withheld(line):
            await when_unlocked(partial(self._shadow.hear, line, bool(heard)), ADMISSION_SECONDS)
        is_partly_read = message.quote or message.attachments or message.references
        if not heard or is_maintainers or (is_shadow and is_partly_read):
            return False
        if (is_shadow or self.reader.triage.models) and len(self._for_the_model) < MOST_WAITING:
            self._for_the_model.append((line, heard, is_shadow))
            return True
        if not is_shadow:
            await self._judge(line, heard, tokens=0)
        return False

    def _sort(self, message: Message) -> tuple[Message, Heard | None]:
        """The sender's own words, masked, and what they may be. It blocks."""
        own = replace(message, sender_name="", quote="", context="", attachments=(), references="").masked(self.mask)
        own = replace(own, text=shorten(own.text, QUERY_CHARACTERS))
        return own, None if typed_command(own.text) else classify_overheard(own.text, self._meaning_of)

    def _meaning_of(self, text: str) -> Meaning | None:
        """Any other model may be on a server, and the classifier has no use for its vectors."""
        return self.search.query(text).meaning if self.search.model == BUILT_IN else None

    async def _judge(self, line: Message, guess: Intent, tokens: int) -> None:
        """Count a line by the model's word, if that can be had for `tokens`, or else by the classifier's guess."""
        if not self._may_count(line) or self._continues_withheld(line):
            return
        run = Run()
        judged = await self.reader.ask(line, tokens, run) if tokens > 0 else None
        if judged is None:
            judged = Judgement(guess if guess != "question" and await self._is_near(line) else None)
        if judged.is_vulnerability:
            self._shadow.vulnerabilities.note(line)
        if not (judged.intent or run.tokens):
            return
        seconds = math.inf if run.tokens else ADMISSION_SECONDS  # No platform waits for a line that the model has read.
        if await self.database.commit(partial(self._record, line, judged, run), seconds) and run.sourced:
            self.unprompted.offer(line, judged.reply, run)

    async def _is_near(self, line: Message) -> bool:
        return await asyncio.get_running_loop().run_in_executor(self._lane, self.reader.counts_without_a_model, line)

    async def _try_in_shadow(self, line: Message, guess: Intent, tokens: int) -> None:
        """A question about the product is answered as a mention would be, since that is what the marks must show."""
        if not self._may_count(line) or self._continues_withheld(line):
            return
        screening = Run()
        if self.reader.triage.models:
            has_room = tokens > self.settings.llm_evidence_tokens
            judged = (await self.reader.ask(line, tokens, screening) if has_room else None) or Judgement()
        else:
            judged = Judgement(guess if guess == "question" and await self._is_near(line) else None)
        if seq := await self.database.commit(partial(self._store_in_shadow, line, judged, screening)):
            with suppress(RecalledError):
                _, run = await self.conversations.respond(seq, self.conversations.messages.get(seq)[0])
                await self.database.commit(partial(self.counters.add, TOKENS, DAY, run.tokens))

    def _store_in_shadow(self, line: Message, judged: Judgement, screening: Run) -> int | None:
        self._spend(screening)
        if judged.is_vulnerability:
            self._shadow.note_vulnerability(line)
        is_question = bool(judged.reply) or judged.intent == "question"
        if not (self._take(line) and is_question):
            return None
        # It was not meant for the bot, and it may be someone's reply, so it is kept as replies are.
        return self.conversations.messages.add(replace(line, text=without_private_details(line.text)), SHADOW_WAITING)

    def _spend(self, run: Run) -> None:
        TokenUsage(self.database).add(run)
        self.counters.add(TOKENS, DAY, run.tokens)

    def _may_count(self, line: Message) -> bool:
        is_new = self._copies.stands(line) and not any(map(self.counters.has_seen, (line, _as_judged(line))))
        is_allowed = self.counters.count(_senders_counter(line)) < PERSON_HOURLY_LINES
        return is_new and is_allowed and not self.is_paused(line.chat.address)

    def _continues_withheld(self, line: Message) -> bool:
        requests = [each for chat in self._its_chats(line) for each in self.ledger.of(chat.key, line.sender_id)]
        requests.sort(key=lambda each: each.created_at, reverse=True)
        return self._shadow.vulnerabilities.continues(line, requests)

    def _take(self, line: Message) -> bool:
        """False if the line has come again meanwhile, with a mention."""
        if not self._may_count(line):
            return False
        self.counters.mark_seen(_as_judged(line), at_least=2 * self.settings.message_max_age_seconds)
        self.counters.add(_senders_counter(line), HOUR)
        return True

    def _record(self, line: Message, judged: Judgement, run: Run) -> bool:
        """False if the line is not counted after all. Its tokens count either way."""
        self._spend(run)
        if self._shadow.access.shadows(line.chat) or not self._take(line):
            return False
        if report := judged.intent and self.reports.overhear(line, judged.intent, judged.placing):
            if judged.issue and report.intent != "question":
                ProblemTable(self.database).put_under(report, judged.issue)
            log.info(
                "overheard", extra={"chat": line.chat.address, "intent": report.intent, "by_model": bool(run.model)}
            )
        return True


def _as_judged(line: Message) -> Message:
    """Under an id of its own, so that the same message is still answered if it comes again with a mention."""
    return replace(line, id=f"overheard {pseudonym(line.id)}")


def _senders_counter(line: Message) -> str:
    return f"overheard {pseudonym(line.sender)}"
