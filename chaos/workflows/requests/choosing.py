"""A reporter's choices, typed or clicked. This is the only way to a confirmation: no model output leads here."""

import time
from dataclasses import dataclass
from typing import Any

from chaos.config.wording import Wording
from chaos.domain.choices import (
    Click,
    TypedChoice,
    asks_for_removal,
    command_for,
    is_mistyped_choice,
    is_vague_choice,
    typed_choice,
    worded_choices,
)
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
        if not (typed_choice(message.text) or worded_choices(message.text)):
            return False
        return any(request.state in OPEN for request in self.ledger.of(message.chat.key, message.sender_id))

    def settles(self, context: Context, received_at: float) -> list[Request] | None:
        """Answer a choice, or an attempt at one, and return the requests that it was about. None for any other message.

        Call it inside the transaction that marks the message answered.
        """
        text, waiting = context.message.text, context.open_requests
        if choice := typed_choice(text):
            return self._typed(context, choice, received_at)
        if not waiting:
            return None
        shown = [each for each in waiting if each.id in context.offered]
        events = worded_choices(text, context.asked)
        if answered := [(each, event) for each in shown for event in events if event in each.choices]:
            return self._choose_one(context, [each for each, _ in answered], answered[0][1], received_at)
        if publishes := [event for event in events if event in (Event.CREATE_ISSUE, Event.SEND)]:
            if shown:
                return self._choose_one(context, shown, publishes[0], received_at)
            return self._show_again(context, waiting[0])
        if waiting[0].held:
            return None
        is_vague = is_mistyped_choice(text) or (shown and not context.asked and is_vague_choice(text))
        if hint := "cannot_remove" if asks_for_removal(text) else "how_to_choose" if is_vague else None:
            self._tell(context, hint, waiting, commands=self.views.commands(waiting[0], with_code=len(waiting) > 1))
            return shown or waiting[:1]
        return None

    def _typed(self, context: Context, choice: TypedChoice, received_at: float) -> list[Request]:
        ids, own = context.request_ids, list(context.requests)
        quoted = None if choice.code else context.quoted
        meant = [quoted] if quoted else _meant(context, choice)
        # A bare choice may be meant for the damaged request, and must not fall on another.
        if len(own) < len(ids) and not (meant and (choice.code or quoted or meant[0].id == ids[0])):
            self._tell(context, "request_damaged", own)
            return []
        return self._choose_one(context, meant, choice.event, received_at)

    def _choose_one(self, context: Context, meant: list[Request], event: Event, received_at: float) -> list[Request]:
        if len(meant) != 1:
            key = "which_request" if meant else "no_request"
            self._tell(context, key, meant or list(context.requests), typed=command_for(event))
        elif meant[0].reporter != context.message.sender_id:
            self._tell(context, "not_yours", meant)
        else:
            self._choose(meant[0], event, context, received_at)
        return meant

    def _show_again(self, context: Context, request: Request) -> list[Request]:
        """Words publish only what was just shown. Otherwise they bring the preview, and can then be said again."""
        self._tell(context, "preview_first", [request])
        if request.held:
            self.requests.move(request, Event.AMEND, context.message.sender, held="")
        else:
            self.requests.show(request)
        return [request]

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
            self._show_again(context, request)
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
        if event == Event.DIFFERENT and not request.report.title:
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
        language = requests[0].language if requests else context.message.language
        text = self.wording.say(language, key, requests=requests, **values)
        self.outbox.add(Outgoing(Origin.of(context.message), "answer", text))


def _limit_reply(request: Request) -> str:
    return "addition_limit" if request.is_addition else "issue_limit"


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
