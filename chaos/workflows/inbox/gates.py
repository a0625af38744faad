"""Which messages are let in."""

import hashlib
import re
import time
from dataclasses import dataclass

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.choices import typed_choice
from chaos.domain.commands import typed_command
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.store.counters import Counters
from chaos.store.messages import COMMAND, MessageTable, Said
from chaos.store.outbox import Outbox

MAX_WAITING = 10_000
HOUR, DAY = 3600, 24 * 3600
MOST_REPEATS, REPEAT_SECONDS = 3, 300
MOST_SMALL_TALK, MOST_TURNS, PACE_SECONDS = 8, 12, 120
"""`MOST_TURNS` grows to a tenth of a larger hourly budget."""
LOOP_TURNS = 30
"""How many of the sender's messages are looked at. So a budget above 300 turns the limit on turns off."""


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
    """Stops duplicates, bots, loops, stale messages, paused chats and floods."""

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
        said = self.messages.latest_said(message, LOOP_TURNS)
        if message.from_bot or _is_echo(message, said):
            return "bot"
        if is_paused and not is_maintainers_command:
            return "paused"
        if not is_choice and self.is_stale(message):
            return "stale"
        if waiting >= MAX_WAITING:
            return "full"
        is_command = bool(typed_command(message.text) or typed_choice(message.text))
        if not (is_choice or is_command or is_shadow) and _is_loop(message, said, settings.person_hourly_messages):
            self.tell_why(message, "looping", once_for=f"loop after {said[0].seq}")
            return "loop"
        daily = _Budget("daily_budget", "everyone", settings.daily_messages, DAY, message.chat.key)
        if not (is_choice or is_maintainers_command) and (spent := self._spend(message.sender, daily)):
            if not is_shadow:
                self._tell_once(message, spent)
            return spent.name
        self.counters.mark_seen(message, at_least=2 * settings.message_max_age_seconds)
        return "shadow_command" if is_shadow and is_command else None

    def is_stale(self, message: Message) -> bool:
        return time.time() - message.sent_at > self.settings.message_max_age_seconds

    def tell_why(self, message: Message, key: str, /, once_for: str = "", **values: str) -> None:
        """The notice's id follows from `once_for`, or else the message's, so the outbox itself turns a repeat away."""
        text = self.wording.render(f"cards/{message.language}/{key}", **values)
        item_id = hashlib.sha256(f"{message.chat.key} {once_for or message.id}".encode()).hexdigest()[:32]
        self.outbox.add_once(Outgoing(Origin.of(message), "notice", text, id=item_id))

    def spend(self, sender: str) -> str | None:
        """Count a question to the API, apart from the chats, or name the spent budget. It needs a transaction."""
        spent = self._spend(sender, _Budget("daily_budget", "api", self.settings.api_daily_messages, DAY, ""))
        return spent.name if spent else None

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


def _is_echo(message: Message, said: list[Said]) -> bool:
    """QQ does not mark every bot. This is one that repeats Chaos's last reply."""
    if len(message.text) < 20 or not said or time.time() - said[0].at > HOUR:
        return False
    return bool(said[0].reply) and re.sub(r"\W", "", said[0].reply) == re.sub(r"\W", "", message.text)


def _is_loop(message: Message, said: list[Said], hourly_messages: int) -> bool:
    """A bot that answers each reply says the same again and again, or only small talk, or writes faster than people.

    The same words may come with a new file or quote each time, so those messages are no repeats.
    """
    now = time.time()
    repeats = [each for each in said if each.text == message.text and not each.has_more]
    if not message.attachments and sum(now - each.at < REPEAT_SECONDS for each in repeats) >= MOST_REPEATS:
        return True
    intents = [each.intent for each in said if each.intent != COMMAND and now - each.at < PACE_SECONDS]
    return intents.count("chatter") >= MOST_SMALL_TALK or len(intents) >= max(MOST_TURNS, hourly_messages // 10)
