"""A reporter's choices, typed or clicked. This is the only way to a confirmation: no model output leads here."""

import re
import time
from dataclasses import dataclass
from typing import Any

from chaos.domain.choices import Click, TypedChoice, near_miss, typed_choice
from chaos.domain.messages import Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import OPEN, Event, Request, State
from chaos.platforms.protocol import Toast
from chaos.store.ledger import DamagedRecordError
from chaos.workflows.following import has_subject, says_me_too
from chaos.workflows.requests import Requests

_SAME_OR_NOT = re.compile(
    r"(?i)\b(?:same|different|not it|that['’]?s (?:it|the one)|add (?:me|mine|my report))\b"
    r"|同一个|一样|相同|不同|[就不]是这个"
)


@dataclass(frozen=True)
class Choosing:
    requests: Requests
    daily_issues: int

    def is_open_choice(self, message: Message) -> bool:
        return bool(typed_choice(message.text)) and any(r.state in OPEN for r in self.requests.of(message))

    def settles(self, message: Message, received_at: float) -> bool:
        """Answer a choice, or an attempt at one, which must not end up in the draft. False for any other message."""
        if choice := typed_choice(message.text):
            self.typed(message, choice, received_at)
            return True
        if (hint := near_miss(message.text) or self._answers_a_match(message)) and (
            waiting := [r for r in self.requests.of(message) if r.state in OPEN]
        ):
            commands = self.requests.views.commands(waiting[0], with_code=len(waiting) > 1)
            self._tell(message, hint, waiting, commands=commands)
            return True
        return False

    def typed(self, message: Message, choice: TypedChoice, received_at: float) -> None:
        """Act on a typed choice and answer it. Call it inside the transaction that marks the message answered."""
        requests = self.requests
        ids = requests.ledger.ids_of(message.chat.key, message.sender_id)
        own = requests.ledger.sound(ids)
        quoted = None if choice.code else requests.quoted_in(message)
        meant = [quoted] if quoted else self._meant(own, message, choice.code)
        # A bare choice may be meant for the damaged request, and must not fall on another.
        if len(own) < len(ids) and not (meant and (choice.code or quoted or meant[0].id == ids[0])):
            self._tell(message, "request_damaged", own)
        elif len(meant) != 1:
            self._tell(
                message, "which_request" if meant else "no_request", meant or own, typed=message.text.split()[-1]
            )
        elif meant[0].reporter != message.sender_id:
            self._tell(message, "not_yours", meant)
        else:
            self._choose(meant[0], choice.event, message, received_at)

    def clicked(self, click: Click) -> Toast:
        requests, wording = self.requests, self.requests.views.wording
        with requests.database.transaction():
            try:
                request = requests.ledger.get(click.request_id)
            except DamagedRecordError:
                return Toast(False, wording.both("request_damaged"))
            if request is None or request.origin.chat.channel != "feishu" or request.origin.chat.id != click.chat_id:
                return Toast(False, wording.both("unknown_request"))
            if click.sender_id != request.reporter:
                return Toast(False, requests.say(request, "not_yours"))
            if click.revision != request.revision and request.state == State.OFFERED:
                return Toast(False, requests.say(request, "old_revision"))
            if click.event not in request.choices:
                return Toast(False, requests.views.status(request))
            if self._is_over_limit(request, click.event):
                return Toast(False, requests.say(request, "issue_limit"))
            moved = self._apply(request, click.event)
            requests.show(moved)
        return Toast(True, requests.views.status(moved))

    def _answers_a_match(self, message: Message) -> str | None:
        """The hint for "yes, the same" or "mine is different" with nothing more to it."""
        rest, count = _SAME_OR_NOT.subn(" ", message.text[:300])
        rest = re.sub(r"(?i)\b(?:yes|yeah|yep|nope|mine|think)\b", " ", rest)
        is_bare = count and not (has_subject(rest) or re.search(r"\d", rest) or message.attachments)
        is_asked = is_bare and any(r.match and r.state == State.OFFERED for r in self.requests.of(message)[:1])
        return "how_to_choose" if is_asked else None

    def _meant(self, own: list[Request], message: Message, code: str) -> list[Request]:
        if code:
            return [request for request in own if request.code == code][:1]
        waiting = [request for request in own if request.state in OPEN]
        here = [request for request in own if request.origin.conversation == message.conversation]
        if message.thread and here:
            waiting = [request for request in here if request.state in OPEN]
        # With nothing open, the person is told what became of the last one.
        return waiting or here[:1] or own[:1]

    def _choose(self, request: Request, event: Event, message: Message, received_at: float) -> None:
        requests = self.requests
        if event == Event.CANCEL and request.state == State.SUMMON_UNKNOWN:
            event = Event.END
        if not request.choices:
            requests.show(request, answering=message)
        elif event not in request.choices:
            commands = requests.views.commands(request, with_code=True)
            self._tell(message, "not_a_choice", [request], request=request, commands=commands)
        elif self._is_over_limit(request, event):
            self._tell(message, "issue_limit", [request])
        elif self._is_unseen(request, event, received_at):
            self._tell(message, "old_revision", [request])
            if not requests.outbox.is_showing(request.id, request.revision):
                requests.show(request)
        else:
            moved = self._apply(request, event)
            if moved.state == State.OFFERED:
                self._tell(message, "see_below", [moved])
            requests.show(moved, answering=None if moved.state == State.OFFERED else message)

    def _is_unseen(self, request: Request, event: Event, received_at: float) -> bool:
        """Whether the choice would publish text that had not reached the chat when the choice arrived."""
        publishes = request.state == State.OFFERED and event != Event.CANCEL
        return publishes and self.requests.outbox.delivered_revision(request.id, received_at) != request.revision

    def _is_over_limit(self, request: Request, event: Event) -> bool:
        filed = self.requests.ledger.filed_by(request.origin.chat.platform, request.reporter, time.time() - 24 * 3600)
        return event == Event.CREATE_ISSUE and filed >= self.daily_issues

    def _apply(self, request: Request, event: Event) -> Request:
        changes: dict[str, Any] = {}
        said = "\n".join(request.report.words)
        if event == Event.DIFFERENT and says_me_too(said) and not has_subject(said):
            # Without its match, "same here" describes nothing.
            event, changes = Event.CANCEL, {"reason": "undescribed"}
        elif event == Event.DIFFERENT and request.match:
            considered = (*request.considered, request.match.topic)
            changes = {"match": None, "comment": "", "considered": considered, "revision": request.revision + 1}
        return self.requests.move_quietly(
            request, event, f"{request.origin.chat.platform}:{request.reporter}", **changes
        )

    def _tell(self, message: Message, key: str, requests: list[Request], **values: object) -> None:
        language = requests[0].language if requests else message.language
        text = self.requests.views.wording.say(language, key, requests=requests, **values)
        self.requests.outbox.add(Outgoing(Origin.of(message), "answer", text))
