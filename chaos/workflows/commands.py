"""Chat commands, settled by rule: who may give which, and those that are for anyone."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from chaos.domain.commands import FOR_ANYONE, Command, typed_command
from chaos.domain.messages import Message
from chaos.domain.requests import Request, State
from chaos.domain.standing import PENDING, Standing
from chaos.domain.text import Language
from chaos.store.activity import FRESH, WRONG
from chaos.store.bookmarks import Bookmarks
from chaos.store.messages import MessageTable
from chaos.workflows.maintainer_commands import MaintainerCommands, Reply, Step
from chaos.workflows.requests import Requests

log = logging.getLogger(__name__)

LISTED = 10


@dataclass(frozen=True)
class FreshStart:
    """When someone last started over. Earlier messages may still have been making drafts after it was asked."""

    asked_at: float = 0
    done_at: float = 0


class Commands:
    def __init__(self, requests: Requests, messages: MessageTable, maintainers: MaintainerCommands) -> None:
        self.maintainers = maintainers
        self._requests = requests
        self._messages = messages
        self._fresh = Bookmarks(requests.database, FRESH)
        self._wrong = Bookmarks(requests.database, WRONG)

    def is_from_maintainer(self, message: Message) -> bool:
        """Whether a message is a command, and a maintainer's."""
        return self.maintainers.include(message) and typed_command(message.text) is not None

    def fresh_start(self, message: Message) -> FreshStart:
        return FreshStart(*map(float, (self._fresh.get(_person(message)) or "").split()))

    async def take_up(self, seq: int, message: Message) -> Callable[[], str] | None:
        """Begin a command, or None for any other message.

        Call the result in the transaction that marks the message answered: it ends the command and gives its reply.
        """
        command = typed_command(message.text)
        if command is None or (command.name == "cancel" and not self.maintainers.may_cancel(command, message)):
            return None
        language = self._language(command, message)
        step = await self._begin(command, seq, message, language)

        def finish() -> str:
            reply = step()
            log.info("command", extra={"seq": seq, "command": command.name, "outcome": reply.key})
            return self._requests.views.wording.render(f"commands/{language}/{reply.key}", **reply.values)

        return finish

    async def _begin(self, command: Command, seq: int, message: Message, language: Language) -> Step:
        if command.name not in FOR_ANYONE:
            return await self.maintainers.begin(command, message)
        return {
            "help": lambda: Reply("help", maintainer=self.maintainers.include(message), chat=message.chat),
            "status": lambda: self._status(message, language),
            "new": lambda: self._start_over(seq, message),
            "wrong": lambda: self._mark_wrong(message),
            "unsubscribe": lambda: self._unsubscribe(command, message),
        }[command.name]

    def _language(self, command: Command, message: Message) -> Language:
        """Everyone types "/status", so it says nothing of their language. What they said before does."""
        is_prose = command.name in ("remember", "answer", "wrong") and command.argument
        if message.language == "zh" or is_prose or message.text[0].isalpha():
            return message.language
        latest = self._messages.latest_of(message)
        return self._messages.get(latest)[0].language if latest else message.language

    def _status(self, message: Message, language: Language) -> Reply:
        own = self._requests.of(message)
        followed = self._requests.subscriptions.in_chat(message.chat.key, message.sender_id)
        topics = dict.fromkeys(each.topic for each in followed)
        reports = [self._line(request, request.issue_id in topics, language) for request in own[:LISTED]]
        listed = {request.issue_id for request in own[:LISTED]}
        following = [self._standing(topic, language) for topic in topics if topic not in listed]
        return Reply("status", reports=reports, following=following, more=len(own) > LISTED)

    def _line(self, request: Request, is_followed: bool, language: Language) -> dict[str, object]:
        return {
            "code": request.code,
            "state": request.state,
            "title": request.draft.title if self._requests.views.is_on_show(request) else "",
            "news": self._standing(request.issue_id, language) if request.issue_id else "",
            "followed": is_followed,
        }

    def _standing(self, topic: str, language: Language) -> str:
        issue = self._requests.issues.get(topic)
        unlisted = Standing(topic, "pending" if topic.startswith(PENDING) else "unknown")
        return self._requests.views.standing(Standing.of(issue) if issue else unlisted, language)

    def _start_over(self, seq: int, message: Message) -> Reply:
        self._fresh.put(_person(message), f"{self._messages.received_at(seq)} {time.time()}")
        return Reply("new", drafts=[each.code for each in self._requests.of(message) if each.state == State.OFFERED])

    def _mark_wrong(self, message: Message) -> Reply:
        seq = self._messages.latest_of(message)
        if seq is None:
            return Reply("nothing_answered")
        if not self._wrong.get(str(seq)):
            self._wrong.put(str(seq), str(int(time.time())))
        return Reply("wrong")

    def _unsubscribe(self, command: Command, message: Message) -> Reply:
        topic = command.word.lstrip("# ") if command.word.lower() not in ("", "all", "全部", "所有") else None
        ended = self._requests.subscriptions.end(message.chat.key, message.sender_id, topic)
        return Reply("unsubscribed" if ended else "not_subscribed", topic=topic)


def _person(message: Message) -> str:
    """A thread has several people, and each starts over alone."""
    return f"{message.conversation}:{message.sender_id}"
