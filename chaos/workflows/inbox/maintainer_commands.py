"""The chat commands that only maintainers may give.

A change to the database is made in the step that is committed with the answer. One that waits on files or on GitHub
is made before it, and is safe to repeat after a crash. No reply here holds text from another chat.
"""

import asyncio
import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from chaos.config.settings import Settings
from chaos.domain.commands import QUOTING, Command, address_in, answer_in, note_in, typed_command
from chaos.domain.context import Context
from chaos.domain.errors import ChaosError
from chaos.domain.messages import Message
from chaos.domain.requests import RefusedError, Request
from chaos.knowledge.memory.curation import Curation
from chaos.store.activity import Activity
from chaos.store.approvals import Approvals
from chaos.store.bookmarks import Bookmarks
from chaos.store.ledger import Ledger
from chaos.workflows.inbox.problem_commands import ProblemCommands
from chaos.workflows.maintainers.questions import Questions
from chaos.workflows.requests.filing import Filing
from chaos.workflows.requests.lifecycle import Requests
from chaos.workflows.requests.withheld import NothingToOfferError, NotWithheldError, WithheldReports

_RESOLUTION = re.compile(r"(?i)([a-z\d]+)(?:(?: ?# ?| )(\d{1,9})| ?(?:abandon|放弃))")


class Reply:
    """A key of `templates/commands/`, and its values."""

    def __init__(self, key: str, **values: object) -> None:
        self.key = key
        self.values = values


Step = Callable[[], Reply]


@dataclass(frozen=True)
class MaintainerCommands:
    """Checks that the sender is a maintainer, and runs their command."""

    settings: Settings
    requests: Requests
    ledger: Ledger
    activity: Activity
    filing: Filing
    withheld: WithheldReports
    curation: Curation
    questions: Questions
    problems: ProblemCommands
    approvals: Approvals
    pauses: Bookmarks
    """By chat address, the time at which it was paused."""

    def include(self, message: Message) -> bool:
        """By the platform's id alone: anyone can take a maintainer's name."""
        place = message.chat.capabilities
        return place.can_publish and (place.is_local or message.sender in self.settings.maintainers)

    def is_their_command(self, message: Message) -> bool:
        return self.include(message) and typed_command(message.text) is not None

    def is_paused(self, address: str) -> bool:
        return self.pauses.get(address) is not None

    def may_cancel(self, command: Command, context: Context) -> bool:
        """Whether a /cancel is a maintainer's command. Any other is a reporter's choice on their own request."""
        message, name = context.message, command.word.lstrip("#").upper()
        if len(name) > 4:  # An id, which a reporter's choice never has.
            return True
        if not self.include(message):
            return False
        if name:
            return all(request.code != name for request in context.requests)
        return context.quoted is not None and context.quoted.reporter != message.sender_id

    async def begin(self, command: Command, context: Context) -> Step:
        message = context.message
        # Everyone in the maintainers' chat reads the digest anyway.
        is_open = command.name == "digest" and message.chat.address == self.settings.maintainers_chat
        if not (self.include(message) or is_open):
            return partial(Reply, "maintainers_only")
        if command.name in QUOTING:
            if not self.settings.is_private(message.chat):
                return partial(Reply, "not_in_public")
            finish = await self.problems.begin(command, message)
            return lambda: Reply("for_maintainers", text=finish())
        if command.name == "cancel":
            return partial(self._cancel, command, message, context.quoted)
        steps = {"allow": self._allow, "pause": self._pause, "resume": self._pause, "answer": self._answer}
        steps |= {"release": self._review, "handled": self._review}
        if command.name in steps:
            return partial(steps[command.name], command, message)
        try:
            if command.name == "resolve":
                reply = await self._resolve(command, message)
            else:
                curate = self._remember if command.name == "remember" else self._judge_entry
                reply = await asyncio.to_thread(curate, command, message)
        except ChaosError as error:
            reply = Reply("failed", error=error)
        return lambda: reply

    def _remember(self, command: Command, message: Message) -> Reply:
        is_marked, note = note_in(command.argument)
        if not (text := note or message.quote):
            return Reply("how_to_remember")
        shared = is_marked or not self.settings.is_private(message.chat)
        entry_id = self.curation.remember(text, chat=None if shared else message.chat.key)
        return Reply("remembered", id=entry_id, shared=shared, text=self.curation.get(entry_id).entry.text)

    def _judge_entry(self, command: Command, message: Message) -> Reply:
        entry_id = command.word.lower()
        try:
            if command.name == "approve":
                return Reply("approved", id=entry_id, shared=self.curation.approve(entry_id).chat is None)
            self.curation.forget(entry_id)
        except ChaosError:
            return Reply("no_entry", name=command.name)
        return Reply("forgotten", id=entry_id)

    def _allow(self, command: Command, message: Message) -> Reply:
        if (address := _chat_named(command, message)) is None:
            return Reply("which_chat", name=command.name)
        is_known = self.approvals.is_known(address)
        self.approvals.decide(address, "allowed")
        return Reply("allowed", address=address, here=address == message.chat.address, known=is_known)

    def _pause(self, command: Command, message: Message) -> Reply:
        if (address := _chat_named(command, message)) is None:
            return Reply("which_chat", name=command.name)
        values = {"address": address, "here": address == message.chat.address}
        if command.name == "pause":
            self.pauses.put(address, str(int(time.time())))
            # A chat may be paused before its first message, so an unknown one is only pointed out.
            return Reply("paused", known=self.activity.has_heard_from(address), **values)
        if not self.is_paused(address):
            others = list(self.pauses.all()) if self.settings.is_private(message.chat) else []
            return Reply("not_paused", paused=others, **values)
        self.pauses.remove(address)
        return Reply("resumed", **values)

    def _cancel(self, command: Command, message: Message, quoted: Request | None) -> Reply:
        request = self._named(command.word.lstrip("#"), message) if command.word else quoted
        if request is None:
            return Reply("no_request")
        if not request.can_be_cancelled:
            return Reply("not_offered", code=request.code)
        self.requests.cancel(request, message.sender)
        return Reply("cancelled", code=request.code)

    def _review(self, command: Command, message: Message) -> Reply:
        if (request := self._named(command.word.lstrip("#"), message)) is None:
            return Reply("no_request")
        act = self.withheld.release if command.name == "release" else self.withheld.mark_handled
        try:
            is_new = act(request.id, message.sender)
        except NotWithheldError:
            return Reply("not_withheld", id=request.id)
        except NothingToOfferError:
            return Reply("cannot_release", id=request.id)
        return Reply("released" if command.name == "release" else "handled", id=request.id, is_new=is_new)

    async def _resolve(self, command: Command, message: Message) -> Reply:
        if not (given := _RESOLUTION.fullmatch(command.word)):
            return Reply("how_to_resolve")
        if (request := self._named(given[1], message)) is None:
            return Reply("no_request")
        number = int(given[2]) if given[2] else None
        try:
            await self.filing.resolve(request, number, message.sender)
        except RefusedError:
            return Reply("not_in_doubt", code=request.code)
        return Reply("resolved", code=request.code, number=number)

    def _answer(self, command: Command, message: Message) -> Reply:
        if not (given := answer_in(command.argument, message.quote)):
            return Reply("how_to_answer")
        try:
            if (done := self.questions.answer(*given)) is None:
                return Reply("no_question", number=given[0])
            return Reply("answered", number=given[0], people=done.told, waiting=done.waiting, retired=done.retired)
        except ChaosError as error:
            return Reply("failed", error=error)

    def _named(self, name: str, message: Message) -> Request | None:
        """This chat's request with the code, or else the only one anywhere with that code or id."""
        ledger = self.ledger
        try:
            return ledger.named(ledger.id_by_code(message.chat.key, name.upper()) or name)
        except ChaosError:
            return None


def _chat_named(command: Command, message: Message) -> str | None:
    """With no address, a command is about the group in which it is given. A direct chat can only be resumed so."""
    if command.word:
        return address_in(command.word)
    return message.chat.address if message.chat.type == "group" or command.name == "resume" else None
