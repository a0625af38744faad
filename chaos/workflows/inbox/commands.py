"""Chat commands, settled by rule: who may give which, and those that are for anyone."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass

from chaos.config.wording import Wording
from chaos.domain.commands import FOR_ANYONE, Command, typed_command
from chaos.domain.context import Context
from chaos.domain.issue_status import PENDING, IssueStatus
from chaos.domain.messages import Message
from chaos.domain.requests import Request, State
from chaos.domain.text import Language
from chaos.platforms.views import Views
from chaos.store.bookmarks import Bookmarks
from chaos.store.followers import Followers
from chaos.store.fresh_starts import FreshStarts
from chaos.store.issues import IssueTable
from chaos.store.messages import MessageTable
from chaos.store.quiet_people import QuietPeople
from chaos.store.reports import Reports
from chaos.store.runs import Runs
from chaos.workflows.inbox.maintainer_commands import MaintainerCommands, Reply, Step

log = logging.getLogger(__name__)

LISTED = 10
IN_A_TRIAL = ("help", "status", "new", "unsubscribe")
"""The commands that reach no further than their sender's own conversation."""


@dataclass(frozen=True)
class Commands:
    """Runs the commands that are for anyone, and passes the others to `MaintainerCommands`."""

    maintainers: MaintainerCommands
    messages: MessageTable
    issues: IssueTable
    followers: Followers
    reports: Reports
    runs: Runs
    fresh_starts: FreshStarts
    wrong_answers: Bookmarks
    quiet: QuietPeople
    views: Views
    wording: Wording

    async def take_up(self, seq: int, context: Context) -> Callable[[], str] | None:
        """Begin a command, or None for any other message.

        Call the result in the transaction that marks the message answered: it ends the command and gives its reply.
        """
        message = context.message
        command = typed_command(message.text)
        if command is None or (command.name == "cancel" and not self.maintainers.may_cancel(command, context)):
            return None
        language = message.language
        step = await self._begin(command, seq, context, language)

        def finish() -> str:
            reply = step()
            log.info("command", extra={"seq": seq, "command": command.name, "outcome": reply.key})
            return self.wording.render(f"commands/{language}/{reply.key}", **reply.values)

        return finish

    async def _begin(self, command: Command, seq: int, context: Context, language: Language) -> Step:
        message = context.message
        if not (message.chat.capabilities.can_publish or command.name in IN_A_TRIAL):
            return lambda: Reply("not_in_trial")
        if command.name not in FOR_ANYONE:
            return await self.maintainers.begin(command, context)
        return {
            "help": lambda: Reply("help", maintainer=self.maintainers.include(message), chat=message.chat),
            "status": lambda: self._status(context, language),
            "new": lambda: self._start_over(seq, context),
            "wrong": lambda: self._mark_wrong(message),
            "quiet": lambda: self._keep_quiet(command, message),
            "unsubscribe": lambda: self._unsubscribe(command, message),
        }[command.name]

    def _status(self, context: Context, language: Language) -> Reply:
        own = [each for each in context.requests if not (each.is_addition or each.held) or each.state == State.OFFERED]
        own = [each for each in own if each.state != State.RELEASED]  # Its new draft is listed.
        topics = dict.fromkeys(each.topic for each in context.follows)
        reports = [self._line(request, request.issue_id in topics, language) for request in own[:LISTED]]
        listed = {request.issue_id for request in own[:LISTED]}
        following = [self._issue_status(topic, language) for topic in topics if topic not in listed]
        return Reply("status", reports=reports, following=following, more=len(own) > LISTED)

    def _line(self, request: Request, is_followed: bool, language: Language) -> dict[str, object]:
        return {
            "code": request.code,
            "state": State.WITHHELD if request.state == State.HANDLED else request.state,
            "title": request.draft.title if self.views.is_on_show(request) else "",
            "news": self._issue_status(request.issue_id, language) if request.issue_id else "",
            "followed": is_followed,
        }

    def _issue_status(self, topic: str, language: Language) -> str:
        issue = self.issues.get(topic)
        unlisted = IssueStatus(topic, "pending" if topic.startswith(PENDING) else "unknown")
        return self.views.issue_status(IssueStatus.of(issue) if issue else unlisted, language)

    def _start_over(self, seq: int, context: Context) -> Reply:
        self.fresh_starts.add(context.message, self.messages.received_at(seq))
        return Reply("new", drafts=[each.code for each in context.requests if each.state == State.OFFERED])

    def _mark_wrong(self, message: Message) -> Reply:
        seq = self.messages.latest_of(message)
        if seq is None:
            return Reply("nothing_answered")
        if not self.wrong_answers.get(str(seq)):
            self.wrong_answers.put(str(seq), str(int(time.time())))
            # What was withheld must not reach memory as the question.
            if (record := self.runs.get(seq)) and "withheld" not in record.outcomes:
                self.reports.ask(record.message, seq, "wrong")
        return Reply("wrong")

    def _keep_quiet(self, command: Command, message: Message) -> Reply:
        (self.quiet.remove if command.argument else self.quiet.add)(message.sender)
        return Reply("quiet_off" if command.argument else "quiet")

    def _unsubscribe(self, command: Command, message: Message) -> Reply:
        topic = command.word.lstrip("# ") if command.word.lower() not in ("", "all", "全部", "所有") else None
        ended = topic != "" and self.followers.may_hear(message.chat.key, message.sender, topic or "")
        if ended or topic is None:  # A report whose issue they have left already may get another.
            self.followers.unsubscribe(message.chat.key, message.sender, topic or "")
        return Reply("unsubscribed" if ended else "not_subscribed", topic=topic)
