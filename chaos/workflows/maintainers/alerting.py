"""Tell the maintainers what needs a person.

Alerts are derived from committed rows, and each is committed with the mark that it was raised, so a crash neither
loses nor repeats one.
"""

import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from chaos.config.wording import Wording
from chaos.domain.markdown import code_span
from chaos.domain.messages import Chat
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import State
from chaos.domain.text import Language
from chaos.store.activity import ALERTING, Activity, excerpt
from chaos.store.bookmarks import Bookmarks
from chaos.store.counters import Counters
from chaos.store.database import Database
from chaos.store.outbox import Outbox
from chaos.workflows.maintainers.detecting import HOUR, Detector

log = logging.getLogger(__name__)

HOURLY_CAPS = {"withheld": 10, "doubt": 10, "question": 10, "burst": 5, "down": 5}
DOUBT_SECONDS = 10
"""Most doubts settle themselves sooner, when the issue's marker is found."""


@dataclass(frozen=True)
class MaintainersChat:
    """The group that gets alerts and digests."""

    address: str
    language: Language
    activity: Activity
    outbox: Outbox
    wording: Wording
    account: str = ""
    """The platform's one account, if it has just one."""

    def origin(self) -> Origin | None:
        """None while it is not known which of the bridge's accounts could speak there."""
        platform, _, group = self.address.partition(":")
        if (account := self.account or self.activity.account_for(platform, group)) is None:
            return None
        chat = Chat(platform, account, "group", group)
        return Origin(chat, chat.key, message_id="")

    def say(self, to: Origin, key: str, **values: object) -> None:
        text = self.wording.render(f"maintainers/{self.language}/{key}", quote=code_span, about=self._about, **values)
        self.outbox.add(Outgoing(to, "notice", text))

    def _about(self, platform: str, key: str) -> str:
        return self.wording.render(f"platforms/{self.language}/{platform}_{key}")


Step = Callable[[Origin], object]


class Alerting:
    """Raises each alert once, within hourly caps."""

    def __init__(self, database: Database, chat: MaintainersChat, models: Sequence[str]) -> None:
        self._db = database
        self._chat = chat
        self._activity = Activity(database)
        self._counters = Counters(database)
        self._progress = Bookmarks(database, ALERTING)
        self._detector = Detector(database, self._progress, models)

    async def alert(self) -> None:
        now = time.time()
        steps = [*self._overflows(), *self._requests(now), *self._outages(now), *self._bursts(now)]
        steps += self._questions(now)
        if steps and (to := self._chat.origin()):
            with self._db.transaction():
                for step in steps:
                    step(to)

    def _requests(self, now: float) -> Iterator[Step]:
        for kind, state, wait in ("withheld", State.WITHHELD, 0), ("doubt", State.ISSUE_UNKNOWN, DOUBT_SECONDS):
            for request in self._detector.requests(kind, state, now - wait):
                words = " ".join(request.report.words) if kind == "withheld" else request.draft.title
                text = excerpt(words, (request.reporter, request.origin.chat.id))
                yield partial(self._raise, kind, request.id, {"id": request.id, "text": text})

    def _questions(self, now: float) -> Iterator[Step]:
        # The marks decide what is new. This only keeps the search short, with room for a clock that is set back.
        since = max(self._detector.since, float(self._progress.get("questions") or 0) - HOUR)
        numbers = self._activity.unalerted_questions(since)
        for place, number in enumerate(numbers):
            shown = {"question": self._activity.exchange(number)} if place < HOURLY_CAPS["question"] else None
            yield partial(self._raise, "question", str(number), shown)
        if numbers:
            yield lambda _: self._progress.put("questions", str(now))

    def _bursts(self, now: float) -> Iterator[Step]:
        for problem in self._detector.bursts("burst", now):
            yield partial(self._raise, "burst", f"P{problem.number}", {"problem": problem})

    def _outages(self, now: float) -> Iterator[Step]:
        for part, name, fault in self._detector.health(now):
            told = self._progress.get(f"{part} {name}")
            if fault is None and told:
                yield partial(self._back, part, name)
            elif fault is not None and (not told or (told == "held" and self._has_room("down"))):
                yield partial(self._down, part, name, fault)

    def _down(self, part: str, name: str, fault: str, to: Origin) -> None:
        sent = self._send(to, "down", {"part": part, "name": name, "fault": excerpt(fault)})
        self._progress.put(f"{part} {name}", "sent" if sent else "held")

    def _back(self, part: str, name: str, to: Origin) -> None:
        """Outside the cap: whoever was told of an outage must hear of its end."""
        if self._progress.get(f"{part} {name}") == "sent":
            self._chat.say(to, "back", part=part, name=name)
        self._progress.remove(f"{part} {name}")

    def _raise(self, kind: str, subject: str, values: Mapping[str, object] | None, to: Origin) -> None:
        self._detector.mark_told(kind, subject)
        self._send(to, kind, values)

    def _send(self, to: Origin, kind: str, values: Mapping[str, object] | None) -> bool:
        """Send an alert or, past the cap, count it. One without values is already known to be past it."""
        if values is None or not self._has_room(kind):
            self._progress.put(f"held {kind}", str(int(self._progress.get(f"held {kind}") or 0) + 1))
            return False
        self._counters.add(f"alerts {kind}", HOUR)
        self._chat.say(to, kind, **values)
        log.info("the maintainers were alerted", extra={"kind": kind})
        return True

    def _has_room(self, kind: str) -> bool:
        return self._counters.count(f"alerts {kind}") < HOURLY_CAPS[kind]

    def _overflows(self) -> Iterator[Step]:
        """Alerts are held only when a cap is reached, so room means that their hour is over."""
        for kind in HOURLY_CAPS:
            if (count := self._progress.get(f"held {kind}")) and self._has_room(kind):
                yield partial(self._tell_overflow, kind, int(count))

    def _tell_overflow(self, kind: str, count: int, to: Origin) -> None:
        self._progress.remove(f"held {kind}")
        self._chat.say(to, "overflow", kind=kind, count=count)
