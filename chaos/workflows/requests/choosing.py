"""A reporter's choices, typed or clicked. This is the only way to a confirmation: no model output leads here."""

import re
import time
from dataclasses import dataclass
from typing import Any

from chaos.config.wording import Wording
from chaos.domain.choices import Click, TypedChoice, asks_for_draft, near_miss, typed_choice
from chaos.domain.context import Context
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import OPEN, Event, Request, State
from chaos.platforms.protocol import Toast
from chaos.platforms.views import Views
from chaos.store.database import Database
from chaos.store.ledger import DamagedRecordError, Ledger
from chaos.store.outbox import Outbox
from chaos.workflows.requests.lifecycle import Requests
from chaos.workflows.requests.wakeups import Wakeups
from chaos.workflows.tracker.following import has_subject, is_echo

_SAME_OR_NOT = re.compile(
    r"(?i)\b(?:same|different|not it|that['’]?s (?:it|the one)|add (?:me|mine|my report))\b"
    r"|同一个|一样|相同|不同|[就不]是这个"
)


@dataclass(frozen=True)
class Choosing:
    """Checks a choice, records it, and wakes the job that carries it out."""

    requests: Requests
    wakeups: Wakeups
    database: Database
    ledger: Ledger
    outbox: Outbox
    views: Views
    wording: Wording
    daily_issues: int

    def is_open_choice(self, message: Message) -> bool:
        if not typed_choice(message.text):
            return False
        return any(request.state in OPEN for request in self.ledger.of(message.chat.key, message.sender_id))

    def settles(self, context: Context, received_at: float) -> bool:
        """Answer a choice, or an attempt at one, which must not end up in the draft. False for any other message.

        Call it inside the transaction that marks the message answered.
        """
        message, waiting = context.message, context.open_requests
        if choice := typed_choice(message.text):
            self._typed(context, choice, received_at)
            return True
        if waiting and waiting[0].held and asks_for_draft(message.text):
            self._choose(waiting[0], Event.CREATE_ISSUE, context, received_at)
            return True
        # "Yes" after "did it work?" is no attempt at a choice.
        if waiting and not waiting[0].held and (hint := near_miss(message.text) or _answers_a_match(context)):
            self._tell(context, hint, waiting, commands=self.views.commands(waiting[0], with_code=len(waiting) > 1))
            return True
        return False

    def _typed(self, context: Context, choice: TypedChoice, received_at: float) -> None:
        message, ids, own = context.message, context.request_ids, list(context.requests)
        quoted = None if choice.code else context.quoted
        meant = [quoted] if quoted else _meant(context, choice)
        # A bare choice may be meant for the damaged request, and must not fall on another.
        if len(own) < len(ids) and not (meant and (choice.code or quoted or meant[0].id == ids[0])):
            self._tell(context, "request_damaged", own)
        elif len(meant) != 1:
            key, typed = "which_request" if meant else "no_request", message.text.split()[-1]
            self._tell(context, key, meant or own, typed=typed)
        elif meant[0].reporter != message.sender_id:
            self._tell(context, "not_yours", meant)
        else:
            self._choose(meant[0], choice.event, context, received_at)

    def clicked(self, click: Click) -> Toast:
        with self.database.transaction():
            try:
                request = self.ledger.get(click.request_id)
            except DamagedRecordError:
                return Toast(False, self.wording.both("request_damaged"))
            if request is None or request.origin.chat.address != click.chat_address:
                return Toast(False, self.wording.both("unknown_request"))
            if click.sender_id != request.reporter:
                return Toast(False, self.views.say(request, "not_yours"))
            if click.revision != request.revision and request.state == State.OFFERED:
                return Toast(False, self.views.say(request, "old_revision"))
            if click.event not in request.choices:
                return Toast(False, self.views.status(request))
            if self._is_over_limit(request, click.event):
                return Toast(False, self.views.say(request, _limit_reply(request)))
            moved = self._apply(request, click.event)
            self.requests.show(moved)
        return Toast(True, self.views.status(moved))

    def _choose(self, request: Request, event: Event, context: Context, received_at: float) -> None:
        message = context.message
        if event == Event.CANCEL and request.state == State.SUMMON_UNKNOWN:
            event = Event.END
        if not request.choices:
            self.requests.show(request, answering=message)
        elif request.held and event != Event.CANCEL:
            self._tell(context, "preview_first", [request])
            self.requests.move(request, Event.AMEND, message.sender, held="")
        elif request.is_barred_from(event):
            self._tell(context, "only_a_trial", [request])
        elif event not in request.choices:
            commands = self.views.commands(request, with_code=True)
            self._tell(context, "not_a_choice", [request], request=request, commands=commands)
        elif self._is_over_limit(request, event):
            self._tell(context, _limit_reply(request), [request])
        elif self._is_unseen(request, event, received_at):
            self._tell(context, "old_revision", [request])
            if not self.outbox.is_showing(request.id, request.revision):
                self.requests.show(request)
        else:
            moved = self._apply(request, event)
            if moved.state == State.OFFERED:
                self._tell(context, "see_below", [moved])
            self.requests.show(moved, answering=None if moved.state == State.OFFERED else message)

    def _is_unseen(self, request: Request, event: Event, received_at: float) -> bool:
        """Whether the choice would publish text that had not reached the chat when the choice arrived."""
        publishes = request.state == State.OFFERED and event != Event.CANCEL
        return publishes and self.outbox.delivered_revision(request.id, received_at) != request.revision

    def _is_over_limit(self, request: Request, event: Event) -> bool:
        filed = self.ledger.filed_by(request.origin.chat.platform, request.reporter, time.time() - 24 * 3600)
        return event in (Event.CREATE_ISSUE, Event.SEND) and filed >= self.daily_issues

    def _apply(self, request: Request, event: Event) -> Request:
        changes: dict[str, Any] = {}
        said = "\n".join(request.report.words)
        if event == Event.DIFFERENT and is_echo(said):
            # Without its match, "same here" describes nothing.
            event, changes = Event.CANCEL, {"reason": "undescribed"}
        elif event == Event.DIFFERENT and request.match:
            considered = (*request.considered, request.match.topic)
            changes = {"match": None, "comment": "", "considered": considered, "revision": request.revision + 1}
        moved = self.requests.move_quietly(
            request, event, f"{request.origin.chat.platform}:{request.reporter}", **changes
        )
        # The job runs on the event loop, so it starts only after this transaction has ended.
        match moved.state:
            case State.CREATING_ISSUE:
                self.wakeups.filing.set()
            case State.JOINING:
                self.wakeups.joining.set()
            case State.SUMMONING:
                self.wakeups.summoning.set()
        return moved

    def _tell(self, context: Context, key: str, requests: list[Request], **values: object) -> None:
        language = requests[0].language if requests else context.command_language
        text = self.wording.say(language, key, requests=requests, **values)
        self.outbox.add(Outgoing(Origin.of(context.message), "answer", text))


def _limit_reply(request: Request) -> str:
    return "addition_limit" if request.is_addition else "issue_limit"


def _answers_a_match(context: Context) -> str | None:
    """The hint for "yes, the same" or "mine is different" with nothing more to it."""
    message = context.message
    rest, count = _SAME_OR_NOT.subn(" ", message.text[:300])
    rest = re.sub(r"(?i)\b(?:yes|yeah|yep|nope|mine|think)\b", " ", rest)
    is_bare = count and not (has_subject(rest) or re.search(r"\d", rest) or message.attachments)
    is_asked = is_bare and any(Event.SAME in r.choices for r in context.requests[:1])
    return "how_to_choose" if is_asked else None


def _meant(context: Context, choice: TypedChoice) -> list[Request]:
    own, message = list(context.requests), context.message
    if choice.code:
        return [request for request in own if request.code == choice.code][:1]
    waiting = context.open_requests
    here = [request for request in own if request.origin.conversation == message.conversation]
    if message.thread and here:
        waiting = [request for request in waiting if request in here]
    if choice.event != Event.CANCEL:
        # `/send` is only for a comment, and the other choices only for a report.
        waiting = [each for each in waiting if each.is_addition == (choice.event == Event.SEND)] or waiting
    # With nothing open, the person is told what became of the last one.
    return waiting or here[:1] or own[:1]
