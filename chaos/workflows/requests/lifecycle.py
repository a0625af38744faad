"""Start requests and move them. Each change is committed together with the message that shows it."""

import hashlib
import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from chaos.domain.errors import Refusal
from chaos.domain.messages import Message
from chaos.domain.outgoing import Kind, Origin, Outgoing
from chaos.domain.requests import LIFE_SECONDS, OPEN, Event, RefusedError, Request, State
from chaos.platforms.views import Views
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.membership import Membership
from chaos.store.outbox import Outbox
from chaos.store.reports import Reports

log = logging.getLogger(__name__)

TERMINAL_SECONDS = 600


class Requests:
    """Records a request's changes in the ledger, and shows them in its chat."""

    def __init__(self, database: Database, ledger: Ledger, outbox: Outbox, views: Views) -> None:
        self._database = database
        self._ledger = ledger
        self._outbox = outbox
        self._views = views

    def start(self, *requests: Request, as_answer: Callable[[str], str] | None = None) -> None:
        """Store new requests. One that could only be cancelled is dropped, and a withheld one is not shown.

        With `as_answer` the first one's view is the message's only answer, and that function ends its text.
        """
        kept = [request for request in requests if request.state == State.WITHHELD or request.is_worth_offering]
        for request in kept:
            self._ledger.add(request)
        for request in kept:  # Only now, so that each of two is shown with its code.
            if request.state == State.WITHHELD:
                log.warning("a report was withheld as a possible vulnerability", extra={"request": request.id})
            elif as_answer and request is kept[0]:
                view = self._view(request, request.origin, "answer")
                self._outbox.add(replace(view, text=as_answer(view.text)))
            else:
                self.show(request)

    def amend(self, request: Request, message: Message, revised: dict[str, Any]) -> None:
        self.move(request, Event.AMEND, message.sender, **revised)

    def close_as_solved(self, request: Request, message: Message) -> None:
        """The answer says so. Only a card has to change."""
        moved = self.move_quietly(request, Event.CANCEL, message.sender, reason="solved")
        if request.origin.chat.capabilities.has_cards:
            self.show(moved)

    def withdraw(self, request: Request) -> None:
        self.move(request, Event.WITHHOLD, "chaos", reason="draft_withdrawn")

    def cancel(self, request: Request, actor: str) -> Request:
        """A maintainer ends a request that waits for its reporter, or for GitHub before anything was sent."""
        if not request.can_be_cancelled:
            raise RefusedError(f"Request {request.id} is {request.state}. Only an open one can be cancelled.")
        with self._database.transaction():
            if request.state == State.CREATING_ISSUE:
                request = self.move_quietly(request, Event.NOT_CREATED, actor)
            return self.move(request, Event.CANCEL if request.state == State.OFFERED else Event.END, actor)

    def unlink(self, request: Request, actor: str) -> None:
        """Undo a maintainer's word on a request in doubt. It is in doubt again, and never creates an issue."""
        if request.state == State.ISSUE_UNKNOWN:
            return
        if not self.is_linked_by_hand(request):
            raise Refusal(f"Request {request.id} was not linked by a maintainer.", "not_linked_by_hand")
        self.move(request, Event.UNLINK, actor, reason="unlinked", issue_id="", issue_url="")

    def is_linked_by_hand(self, request: Request) -> bool:
        """An issue that Chaos created, or found by its marker, is beyond doubt."""
        last = self._ledger.history(request.id)[-1]
        return last.event == Event.FOUND and last.actor != "chaos"

    async def expire(self) -> None:
        for request in self._ledger.in_states(OPEN, created_before=time.time() - LIFE_SECONDS):
            self.move(request, Event.EXPIRE, "chaos")

    def confirmed(self, state: State) -> list[Request]:
        """The service's work. A confirmation in `chaos chat` is left to that, while it may be running."""
        return [
            request
            for request in self._ledger.in_states([state])
            if not request.origin.chat.capabilities.is_local
            or ((report := Reports(self._database).of_request(request.id)) and report.intent == "follow_up")
            or time.time() - self._ledger.history(request.id)[-1].at > TERMINAL_SECONDS
        ]

    def move(self, request: Request, event: Event, actor: str, **changes: Any) -> Request:
        with self._database.transaction():
            moved = self.move_quietly(request, event, actor, **changes)
            self.show(moved, before=request)
        return moved

    def move_quietly(self, request: Request, event: Event, actor: str, **changes: Any) -> Request:
        """For a caller that shows the new state itself, in the same transaction."""
        with self._database.transaction():
            moved = self._ledger.move(request, event, actor, **changes)
            Membership(self._database).follow(request, moved, event, actor)
        log.info("request moved", extra={"request": moved.id, "by": event, "state": moved.state})
        return moved

    def tell(self, request: Request, key: str) -> None:
        """A notice about a request that has not changed. Its id follows from that, so a restart does not repeat it."""
        item_id = hashlib.sha256(f"{request.id} {request.step} {key}".encode()).hexdigest()[:32]
        mentions = (request.reporter,) if request.origin.chat.type == "group" else ()
        self._outbox.add_once(Outgoing(request.origin, "notice", self._views.say(request, key), mentions, id=item_id))

    def show(self, request: Request, answering: Message | None = None, before: Request | None = None) -> None:
        if request.held and not answering:
            return
        kind: Kind = "answer" if answering else "request" if request.choices else "notice"
        self._outbox.add(self._view(request, Origin.of(answering) if answering else request.origin, kind, before))

    def _view(self, request: Request, to: Origin, kind: Kind, before: Request | None = None) -> Outgoing:
        others = self._ledger.of(request.origin.chat.key, request.reporter)
        # Only changes to a revision that has arrived may stand for the whole text.
        seen = before if before and self._outbox.delivered_revision(before.id, time.time()) == before.revision else None
        text = self._views.as_text(request, sum(other.state in OPEN and not other.held for other in others) > 1, seen)
        revision = request.revision if request.state == State.OFFERED else 0
        return Outgoing(to, kind, text, request_id=request.id, revision=revision)


class SilentRequests(Requests):
    """Moves requests without showing them. After a restore, the reporter may have seen the new state already."""

    def show(self, request: Request, answering: Message | None = None, before: Request | None = None) -> None:
        pass
