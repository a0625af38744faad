"""A message's turn in its conversation: a command or a choice is settled by rule, and anything else is triaged."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from chaos.domain.messages import Message, check_text
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.requests import State
from chaos.domain.verdict import Draft, Run, Verdict
from chaos.knowledge.archive import Archive
from chaos.store.database import Database
from chaos.store.messages import COMMAND, MessageTable
from chaos.workflows.choosing import Choosing
from chaos.workflows.commands import Commands
from chaos.workflows.reporting import Reporting, Subject
from chaos.workflows.requests import Requests
from chaos.workflows.triage import Triage

RECALL_SECONDS = 7 * 24 * 3600
RECALL_TURNS = 10


@dataclass(frozen=True)
class Conversations:
    triage: Triage
    requests: Requests
    reporting: Reporting
    choosing: Choosing
    commands: Commands
    database: Database
    messages: MessageTable
    archive: Archive
    mask: Callable[[str], str]

    async def respond(self, seq: int, message: Message) -> tuple[Verdict | None, Run]:
        """Answer a stored message. The answer, its effects and all that is to be sent are one commit."""
        finish = await self.commands.take_up(seq, message)
        with self.database.transaction():
            if finish:
                self.requests.outbox.add(Outgoing(Origin.of(message), "answer", finish()))
            if finish or self.choosing.settles(message, self.messages.received_at(seq)):
                self._keep(seq, message, COMMAND, "", run := Run())
                return None, run
        message, subject = self._since_fresh_start(message)
        message = self.reporting.without_own_words(message)
        is_open = subject.request is not None and subject.request.state == State.OFFERED
        verdict, run = await self._judge(message, subject.request.draft if subject.request and is_open else None)
        return await self.database.commit(lambda: self._settle(seq, message, verdict, subject, run)), run

    def take_typed(self, message: Message) -> tuple[int, Message]:
        """Store a message typed at the terminal, in a state that the service never picks up."""
        check_text(message.text)
        message = message.masked(self.mask)
        return self.messages.add(message, "terminal"), message

    async def answer(self, message: Message) -> Verdict:
        """Triage and keep a message typed at the terminal, sending nothing and starting no request."""
        seq, message = self.take_typed(message)
        verdict, run = await self._judge(message, None)
        following = self.reporting.following
        if verdict.intent == "follow_up" and (issue := following.issue_meant(message, verdict, None)):
            verdict = following.with_news(verdict, issue)
        self._keep(seq, message, verdict.intent, verdict.reply, run)
        self.archive.flush()
        return verdict

    async def rehearse(self, message: Message) -> Verdict:
        """The verdict on a message taken alone, keeping nothing."""
        check_text(message.text)
        verdict, _ = await self.triage.judge(message.masked(self.mask), keep=False)
        return verdict

    def _settle(self, seq: int, message: Message, verdict: Verdict, subject: Subject, run: Run) -> Verdict:
        verdict, request = self.reporting.settle(message, verdict, subject)
        self._keep(seq, message, verdict.intent, verdict.reply, run)
        self.requests.outbox.add(Outgoing(Origin.of(message), "answer", verdict.reply))
        if request:
            self.requests.show(request)
        return verdict

    def _since_fresh_start(self, message: Message) -> tuple[Message, Subject]:
        """A message and its subject, without what came before its sender started over, unless they quote it."""
        subject, started = self.reporting.subject_of(message), self.commands.fresh_start(message).done_at
        if subject.request and subject.request.created_at < started and not self.requests.quoted_in(message):
            subject = Subject()
        return replace(message, context="") if started else message, subject

    async def _judge(self, message: Message, draft: Draft | None) -> tuple[Verdict, Run]:
        since = max(time.time() - RECALL_SECONDS, self.commands.fresh_start(message).asked_at)
        turns = self.messages.turns(message.conversation, since, RECALL_TURNS)
        return await self.triage.judge(message, turns, draft)

    def _keep(self, seq: int, message: Message, intent: str, reply: str, run: Run) -> None:
        with self.database.transaction():
            self.messages.answer(seq, message, intent, reply)
            self.messages.record_run(seq, run)
