"""Send the answer to an overheard question, if nobody else gives one. Every doubt ends in silence.

Answers wait in memory: after a restart Chaos cannot know who has replied meanwhile, so they lapse.
"""

import logging
import re
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from chaos.agent.phrases import says_it_works, says_never_mind
from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.commands import BOT_NAMES, STOP_TALKING, typed_command
from chaos.domain.messages import Chat, Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.verdict import Run
from chaos.store.counters import Counters
from chaos.store.database import Database
from chaos.store.messages import MessageTable, pseudonym
from chaos.store.outbox import Outbox
from chaos.store.quiet_people import QuietPeople
from chaos.workflows.inbox.gates import DAY, HOUR

log = logging.getLogger(__name__)


@dataclass
class _Open:
    """A message to which nobody has replied."""

    message: Message
    due_at: float
    answer: tuple[str, Run] | None = None
    """None while the message has not been read."""


@dataclass
class Unprompted:
    settings: Settings
    database: Database
    counters: Counters
    messages: MessageTable
    outbox: Outbox
    quiet: QuietPeople
    wording: Wording
    is_paused: Callable[[str], bool]
    serves: Callable[[Chat], bool]
    _open: dict[tuple[str, str], _Open] = field(default_factory=dict, init=False)

    def notice(self, message: Message) -> None:
        """Call it for each message as it arrives. Unless that is a mention, `settle` must follow."""
        if message.chat.address not in self.settings.unprompted_chats or _key(message) in self._open:
            return
        if not self.serves(message.chat):
            return
        if not message.mentioned and self._tells_chaos_to_stop(message):
            self.quiet.add(message.sender)
        self._open = {key: each for key, each in self._open.items() if not _closes(message, each.message)}
        if not (message.mentioned or _is_to_someone(message)):
            self._open[_key(message)] = _Open(message, time.monotonic() + self.settings.unprompted_wait_seconds)

    def offer(self, question: Message, reply: str, run: Run) -> None:
        """The question must be masked, and the run's tokens counted already."""
        if entry := self._open.get(_key(question)):
            entry.message = question
            entry.answer = reply, replace(run, prompt_tokens=0, cached_tokens=0, completion_tokens=0)

    def settle(self, message: Message) -> None:
        """Forget a message that has been read, unless an answer was offered."""
        if (entry := self._open.get(_key(message))) and not entry.answer:
            del self._open[_key(message)]

    async def answer_due(self) -> None:
        for entry in list(self._open.values()):
            if entry.answer and entry.due_at <= time.monotonic():
                try:
                    await self.database.commit(partial(self._send, entry.message, *entry.answer))
                finally:
                    self._open.pop(_key(entry.message), None)

    def _may_answer(self, question: Message) -> bool:
        settings, chat = self.settings, question.chat
        return (
            _key(question) in self._open
            and time.time() - question.sent_at <= settings.unprompted_wait_seconds + settings.message_max_age_seconds
            and not self.counters.has_seen(question)  # It was recalled.
            and question.sender not in self.quiet
            and self.serves(chat)
            and not self.is_paused(chat.address)
            and self.counters.count(f"unprompted {chat.address}") < settings.unprompted_hourly_answers
        )

    def _send(self, question: Message, reply: str, run: Run) -> None:
        """It is kept as a turn, so that a mention can follow it up."""
        if not self._may_answer(question):
            return
        seq = self.messages.add(question, "answered")
        self.messages.answer(seq, question, "question", reply)
        self.messages.record_run(seq, run)
        text = self.wording.render(f"commands/{question.language}/unprompted", reply=reply)
        self.outbox.add(Outgoing(Origin.of(question), "answer", text))
        self.counters.add(f"unprompted {question.chat.address}", HOUR)
        self.counters.add(_answered(question), 7 * DAY)
        log.info("answered unasked", extra={"seq": seq, "chat": question.chat.address})

    def _tells_chaos_to_stop(self, message: Message) -> bool:
        """People also say "shut up" to each other. It means Chaos if they name it, or if it has answered them."""
        text = message.text[:200]
        command = typed_command(text)
        is_told = (command and command.name == "quiet" and not command.argument) or re.search(STOP_TALKING, text, re.I)
        if not is_told:
            return False
        names_chaos = text[0] in "/／" or re.search(BOT_NAMES, text, re.I | re.ASCII)
        return bool((command and names_chaos) or self.counters.count(_answered(message)))


def _key(message: Message) -> tuple[str, str]:
    return message.chat.key, message.id


def _answered(message: Message) -> str:
    return f"unprompted {pseudonym(message.sender)}"


def _is_to_someone(message: Message) -> bool:
    is_in_thread = message.thread not in ("", message.id)
    return bool(is_in_thread or message.quote or re.search(r"(?<![A-Za-z0-9])@\S", message.text))


def _closes(message: Message, earlier: Message) -> bool:
    """People reply without quoting, so anything that someone else says in sight of a question counts as a reply."""
    if message.chat.address != earlier.chat.address:
        return False
    if message.sender_id == earlier.sender_id:
        return message.mentioned or says_it_works(message.text[:300]) or says_never_mind(message.text)
    return message.thread in ("", message.id, earlier.thread)
