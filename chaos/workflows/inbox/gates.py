"""Which messages are let in."""

import hashlib
import re
import sqlite3
import time
from contextlib import suppress
from dataclasses import dataclass

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.choices import typed_choice
from chaos.domain.commands import typed_command
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.store.counters import Counters
from chaos.store.messages import MessageTable
from chaos.store.outbox import Outbox

MAX_WAITING = 10_000
HOUR, DAY = 3600, 24 * 3600


@dataclass(frozen=True)
class _Budget:
    name: str
    counter: str
    limit: int
    period: int
    audience: str
    """Who is told, once a period, that it is spent."""


@dataclass(frozen=True)
class Gates:
    """Stops duplicates, bots, stale messages, paused chats and floods."""

    settings: Settings
    counters: Counters
    messages: MessageTable
    outbox: Outbox
    wording: Wording

    def pass_through(
        self,
        message: Message,
        waiting: int,
        *,
        is_choice: bool,
        is_maintainers_command: bool,
        is_paused: bool,
        is_shadow: bool,
    ) -> str | None:
        """Count a message as admitted, or name the gate that stops it. Call it in the transaction that stores it.

        A choice on an open request is exempt from age and budgets: the person has been asked for it.
        A maintainer's command is exempt from pauses and budgets: it is how a flood is dealt with.
        """
        settings = self.settings
        if self.counters.has_seen(message):
            return "duplicate"
        if message.from_bot or self._is_echo(message):
            return "bot"
        if is_paused and not is_maintainers_command:
            return "paused"
        if not is_choice and self.is_stale(message):
            return "stale"
        if waiting >= MAX_WAITING:
            return "full"
        daily = _Budget("daily_budget", "everyone", settings.daily_messages, DAY, message.chat.key)
        if not (is_choice or is_maintainers_command) and (spent := self._spend(message.sender, daily)):
            if not is_shadow:
                self._tell_once(message, spent)
            return spent.name
        self.counters.mark_seen(message, at_least=2 * settings.message_max_age_seconds)
        return "shadow_command" if is_shadow and (typed_command(message.text) or typed_choice(message.text)) else None

    def is_stale(self, message: Message) -> bool:
        return time.time() - message.sent_at > self.settings.message_max_age_seconds

    def tell_why(self, message: Message, key: str, **values: str) -> None:
        """The notice's id follows from the message's, so the outbox itself turns a redelivery away."""
        text = self.wording.render(f"cards/{message.language}/{key}", **values)
        item_id = hashlib.sha256(f"{message.chat.key} {message.id}".encode()).hexdigest()[:32]
        with suppress(sqlite3.IntegrityError):
            self.outbox.add(Outgoing(Origin.of(message), "notice", text, id=item_id))

    def spend(self, sender: str) -> str | None:
        """Count a question to the API, apart from the chats, or name the spent budget. It needs a transaction."""
        spent = self._spend(sender, _Budget("daily_budget", "api", self.settings.api_daily_messages, DAY, ""))
        return spent.name if spent else None

    def _is_echo(self, message: Message) -> bool:
        """QQ does not mark bots. One that repeats Chaos stops here; any other falls silent with its hourly budget."""
        if len(message.text) < 20:
            return False
        latest = self.messages.turns(message.conversation, time.time() - HOUR, 1)
        return bool(latest) and re.sub(r"\W", "", latest[0].reply) == re.sub(r"\W", "", message.text)

    def _spend(self, sender: str, daily: _Budget) -> _Budget | None:
        budgets = [_Budget("person_budget", sender, self.settings.person_hourly_messages, HOUR, sender), daily]
        for budget in budgets:
            if self.counters.count(budget.counter) >= budget.limit:
                return budget
        for budget in budgets:
            self.counters.add(budget.counter, budget.period)
        return None

    def _tell_once(self, message: Message, spent: _Budget) -> None:
        if not self.counters.count(told := f"told {spent.audience}"):
            self.counters.add(told, spent.period)
            self.outbox.add(Outgoing(Origin.of(message), "notice", self.wording.say(message.language, spent.name)))
