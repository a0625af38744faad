"""Start requests and move them. Each change is committed together with the message that shows it."""

import asyncio
import logging
import secrets
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from chaos.domain.choices import CODE, CODE_ALPHABET
from chaos.domain.messages import Message
from chaos.domain.missing import missing_facts
from chaos.domain.outgoing import Kind, Origin, Outgoing
from chaos.domain.requests import LIFE_SECONDS, MARKER_START, OPEN, Event, Request, State
from chaos.domain.standing import PENDING, Standing
from chaos.domain.verdict import Report
from chaos.knowledge.ranking.wording import likeness
from chaos.platforms.views import Views
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.store.ledger import Ledger
from chaos.store.outbox import Outbox
from chaos.store.subscriptions import Subscriptions
from chaos.workflows.drafting import Drafter
from chaos.workflows.evidence import ALIKE

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Requests:
    database: Database
    ledger: Ledger
    outbox: Outbox
    subscriptions: Subscriptions
    issues: IssueTable
    drafter: Drafter
    views: Views
    can_file: bool
    can_summon: Callable[[Message], bool]
    reached: dict[State, asyncio.Event] = field(default_factory=lambda: defaultdict(asyncio.Event))
    """Set when a request reaches the state, for the work that waits on it."""

    def of(self, message: Message) -> list[Request]:
        """The sender's sound requests in this chat, newest first."""
        return self.ledger.sound(self.ledger.ids_of(message.chat.key, message.sender_id))

    def quoted_in(self, message: Message) -> Request | None:
        """The request, anyone's in this chat, whose draft a message quotes."""
        ids = [self.ledger.id_by_code(message.chat.key, code) for code in CODE.findall(message.quote[:200])]
        return next(iter(self.ledger.sound([name for name in ids if name])), None)

    def confirmed(self, state: State) -> list[Request]:
        """The service's work. A terminal's confirmation is left to its command, while that may live."""
        return [
            request
            for request in self.ledger.in_states([state])
            if request.origin.chat.channel != "terminal" or time.time() - self.ledger.history(request.id)[-1].at > 600
        ]

    def unfinished_twin(
        self, report: Report, states: Sequence[State], considered: Sequence[str] = ()
    ) -> Standing | None:
        """A request, from any chat, that was sent to GitHub, has no issue yet and may be the same problem."""
        for other in (each for each in self.ledger.in_states(states) if each.attempted_at is not None):
            if (topic := PENDING + other.id) not in considered and likeness(report.gist, other.report.gist) >= ALIKE:
                return Standing(topic, "pending")
        return None

    def move(self, request: Request, event: Event, actor: str, **changes: Any) -> Request:
        with self.database.transaction():
            moved = self.move_quietly(request, event, actor, **changes)
            self.show(moved)
        return moved

    def move_quietly(self, request: Request, event: Event, actor: str, **changes: Any) -> Request:
        """For a caller that shows the new state itself, in the same transaction."""
        moved = self.ledger.move(request, event, actor, **changes)
        log.info("request moved", extra={"request": moved.id, "by": event, "state": moved.state})
        self.reached[moved.state].set()
        return moved

    def show(self, request: Request, answering: Message | None = None) -> None:
        kind: Kind = "answer" if answering else "request" if request.choices else "notice"
        others = self.ledger.sound(self.ledger.ids_of(request.origin.chat.key, request.reporter))
        text = self.views.as_text(request, with_code=sum(other.state in OPEN for other in others) > 1)
        to = Origin.of(answering) if answering else request.origin
        revision = request.revision if request.state == State.OFFERED else 0
        self.outbox.add(Outgoing(to, kind, text, request_id=request.id, revision=revision))

    def say(self, request: Request, key: str) -> str:
        return self.views.wording.say(request.language, key, request=request, status=self.views.status(request))

    async def expire(self) -> None:
        for request in self.ledger.in_states(OPEN, created_before=time.time() - LIFE_SECONDS):
            self.move(request, Event.EXPIRE, "chaos")

    def start(self, message: Message, report: Report, state: State = State.OFFERED, **fields: Any) -> Request | None:
        """The new request, not yet shown, or None when it would have no choice but to cancel."""
        can_summon, withheld = self.can_summon(message), state == State.WITHHELD
        if not (withheld or self.can_file or can_summon):
            return None
        request = Request(
            id=secrets.token_hex(6),
            code=self._new_code(message),
            marker=f"{MARKER_START}{secrets.token_hex(16)} -->",
            origin=Origin.of(message),
            reporter=message.sender_id,
            created_at=time.time(),
            state=state,
            can_file=self.can_file,
            can_summon=can_summon,
            **self.drafted(report, Origin.of(message), message.sender_id, fields.pop("match", None)),
            **fields,
        )
        self.ledger.add(request)
        if withheld:
            log.warning("a report was withheld as a possible vulnerability", extra={"request": request.id})
        return request

    def drafted(self, report: Report, origin: Origin, reporter: str, match: Standing | None) -> dict[str, Any]:
        """The fields of a request that follow from its report."""
        chat = origin.chat
        private = () if chat.platform == "terminal" else tuple(filter(None, (chat.id, chat.account, reporter)))
        comment = ""
        if match and self.can_file and self._adds_to_issue(report, match):
            # A comment follows no issue form, and the issue needs no pointers to itself.
            plain = replace(self.drafter, snapshot=lambda: None)
            comment = plain.draft(replace(report, related=(), code=()), private).body
        draft, missing = self.drafter.draft(report, private), missing_facts(report)
        return {"report": report, "draft": draft, "missing": missing, "match": match, "comment": comment}

    def _adds_to_issue(self, report: Report, match: Standing) -> bool:
        """Other words for the same thing add nothing. A new version, system, log or way to reproduce it does."""
        issue = self.issues.get(match.topic)
        if issue is None or not issue.id.isdecimal() or match.stage == "released":
            return False
        # An imported issue may be another tracker's, and its number here something else altogether.
        if issue.url and f"/{self.views.repository}/".lower() not in issue.url.lower():
            return False
        known = "\n".join([issue.title, issue.body, *self.subscriptions.recent_gists().get(issue.id, ())]).casefold()
        facts = [report.version, report.system, *report.steps, *report.words[1:]]
        facts += [text for text in report.words[:1] if len(text.encode()) > 300 or text.count("\n") > 1]
        return any(fact[:300].casefold() not in known for fact in facts)

    def _new_code(self, message: Message) -> str:
        """Letters and digits in turn, so that it spells no word and is not found in a quote by chance."""
        while True:
            code = "".join(map(secrets.choice, [CODE_ALPHABET, "23456789"] * 2))
            if not self.ledger.id_by_code(message.chat.key, code, since=time.time() - LIFE_SECONDS):
                return code
