"""The way of a message: read its context, read the message, decide, and commit.

Every entry point takes these steps. They differ only in what they keep and send.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from chaos.domain.context import Context, TrackerState
from chaos.domain.messages import Message, check_text
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.reading import Reading
from chaos.domain.requests import NewRequest, Request, State
from chaos.domain.turns import TurnRecord
from chaos.domain.verdict import Run, Verdict
from chaos.knowledge.archive import Archive
from chaos.platforms.views import Views
from chaos.store.database import WAIT_SECONDS, Database
from chaos.store.locks import when_unlocked
from chaos.store.messages import COMMAND, MessageTable
from chaos.store.outbox import Outbox
from chaos.workflows.inbox.commands import Commands
from chaos.workflows.inbox.context import ContextReader
from chaos.workflows.inbox.counting import Counting
from chaos.workflows.inbox.results import Outcome, record_of, verdict_of
from chaos.workflows.inbox.shadow import Shadow
from chaos.workflows.requests.building import RequestBuilder
from chaos.workflows.requests.choosing import Choosing
from chaos.workflows.requests.edits import edit_in
from chaos.workflows.requests.late_drafts import late_draft
from chaos.workflows.requests.lifecycle import Requests
from chaos.workflows.triage.builtin_reply import marked
from chaos.workflows.triage.deciding import decide
from chaos.workflows.triage.decision import Decision, Situation
from chaos.workflows.triage.judging import Triage
from chaos.workflows.triage.pictures import PictureReader


class RecalledError(Exception):
    """The message, or one that its answer was made from, was recalled meanwhile. Nothing was committed."""


@dataclass(frozen=True)
class Conversations:
    """Answers one message: a command or a choice by rule, and anything else by triage."""

    contexts: ContextReader
    commands: Commands
    choosing: Choosing
    triage: Triage
    builder: RequestBuilder
    requests: Requests
    views: Views
    database: Database
    messages: MessageTable
    outbox: Outbox
    archive: Archive
    mask: Callable[[str], str]
    pictures: PictureReader
    counting: Counting
    shadow: Shadow

    async def respond(self, seq: int, message: Message, is_overdue: bool = False) -> tuple[Verdict | None, Run]:
        """Answer a stored message in its chat. The answer, its effects and all that is to be sent are one commit."""
        context = self.contexts.read(message)
        if not self.shadow.covers(seq, message) and await self._settled_by_rule(seq, message, context):
            return None, Run()
        context = replace(context, message=await self.pictures.read(context.message), is_overdue=is_overdue)
        readings, run = await self.triage.read(context)
        return await self.database.commit(lambda: self._commit(seq, context, readings, run)), run

    async def answer(self, message: Message) -> Verdict:
        """For `once`: keep the turn, but send nothing and make no request."""
        seq, message = await when_unlocked(partial(self.take_typed, message), WAIT_SECONDS)
        context = self.contexts.read(message)
        readings, run = await self.triage.read(context)
        outcomes = self._decide(context, readings, TrackerState())
        verdict = verdict_of(outcomes, run, self.mark(context, run))
        run.copies.draft, run.unanswered = verdict.shown_draft, any(each.unanswered for each in readings)
        keep = partial(self._keep, seq, context.message, verdict.intent, verdict.reply, record_of(outcomes), run)
        await when_unlocked(keep, WAIT_SECONDS)
        await asyncio.to_thread(self.archive.flush)
        return verdict

    async def consult(self, context: Context) -> tuple[list[Outcome], Run]:
        """Keep nothing, and decide for someone who can choose nothing and be told nothing later."""
        readings, run = await self.triage.read(context, keep=False)
        return self._decide(context, readings, TrackerState()), run

    def take_typed(self, message: Message) -> tuple[int, Message]:
        """Store a message typed at the terminal, in a state that the service never picks up."""
        check_text(message.text)
        message = message.masked(self.mask)
        return self.messages.add(message, "terminal"), message

    def mark(self, context: Context, run: Run) -> str:
        """What ends a reply that the built-in reasoner gave."""
        key = "model_down" if self.triage.models and not run.false_citations else "no_model"
        return self.views.reply(context.message.language, key) if run.route == "builtin" else ""

    async def _settled_by_rule(self, seq: int, message: Message, context: Context) -> bool:
        """Commands and choices take the message as it came: `/remember` may quote one of Chaos's own replies."""
        message = replace(message, conversation_language=context.message.language)
        finish = await self.commands.take_up(seq, replace(context, message=message))
        return await when_unlocked(lambda: self._settle(seq, message, context, finish))

    def _settle(self, seq: int, message: Message, context: Context, finish: Callable[[], str] | None) -> bool:
        offered: Sequence[Request] | None = ()
        amended: tuple[str, ...] = ()
        with self.database.transaction():
            self._check_not_recalled(seq, context)
            if finish:
                self.outbox.add(Outgoing(Origin.of(message), "answer", finish()))
            elif new := late_draft(context):
                offered = [self._draft_late(context, new)]
            elif edit := edit_in(context):
                self.outbox.add(Outgoing(Origin.of(message), "answer", self.views.say(edit[0], "noted")))
                self.requests.amend(edit[0], message, self.builder.revise(*edit, edit[0].match))
                is_removal = edit[1].removed != edit[0].report.removed
                offered, amended = edit[:1], () if is_removal else (edit[0].id,)
            else:
                offered = self.choosing.settles(context, self.messages.received_at(seq))
            if offered is not None:
                record = TurnRecord(offered=tuple(each.id for each in offered), amended=amended)
                self._keep(seq, message, COMMAND, "", record, Run())
        return offered is not None

    def _check_not_recalled(self, seq: int, context: Context) -> None:
        if not self.messages.are_kept(seq, *(turn.seq for turn in (*context.turns, *context.group))):
            raise RecalledError

    def _draft_late(self, context: Context, new: NewRequest) -> Request:
        request = self.builder.build(context.message, new)
        key = "preview_first" if request.is_worth_offering else "no_request"
        key = "state_withheld" if request.state == State.WITHHELD else key
        self.outbox.add(Outgoing(Origin.of(context.message), "answer", self.views.say(request, key)))
        self.requests.start(request)
        self.counting.count_request(request)
        return request

    def _decide(self, context: Context, readings: Sequence[Reading], state: TrackerState) -> list[Outcome]:
        decisions = [decide(Situation(reading, context, state, self.views)) for reading in readings]
        return [
            Outcome(reading, decision, self.builder.build(context.message, decision.new) if decision.new else None)
            for reading, decision in zip(readings, decisions, strict=True)
        ]

    def _commit(self, seq: int, context: Context, readings: Sequence[Reading], run: Run) -> Verdict:
        self._check_not_recalled(seq, context)
        message, mark = context.message, self.mark(context, run)
        outcomes = self._decide(context, readings, self.contexts.tracker_state(context))
        verdict, requests = verdict_of(outcomes, run, mark), [each.request for each in outcomes if each.request]
        run.unanswered = any(each.unanswered for each in readings)
        if self.shadow.covers(seq, message):
            run.copies.draft = verdict.shown_draft
            self.shadow.keep(seq, message, self._as_if_sent(verdict, requests, mark), record_of(outcomes), run)
            return verdict
        if verdict.reply:
            self.outbox.add(Outgoing(Origin.of(message), "answer", verdict.reply))
            self.requests.start(*requests)
        else:
            self.requests.start(*requests, as_answer=partial(marked, mark=mark))
            verdict = replace(verdict, reply=self.views.status(requests[0]))
        self._keep(seq, message, verdict.intent, verdict.reply, record_of(outcomes), run)
        for outcome in outcomes:
            self._carry_out(message, outcome.decision)
            self.counting.count(seq, context, *outcome)
        return verdict

    def _as_if_sent(self, verdict: Verdict, requests: Sequence[Request], mark: str) -> Verdict:
        """With the line that would have led each draft or known issue."""
        shown = "\n\n".join(self.views.status(each) for each in requests if each.is_worth_offering and not each.held)
        return replace(verdict, reply=f"{verdict.reply}\n\n{shown}".strip() if verdict.reply else marked(shown, mark))

    def _carry_out(self, message: Message, decision: Decision) -> None:
        if change := decision.amendment:
            revised = self.builder.revise(change.request, change.report, change.match)
            # A draft's first showing is its first revision.
            unseen = {"revision": change.request.revision, "held": change.held} if change.request.held else {}
            self.requests.amend(change.request, message, revised | unseen)
        if decision.withdrawn:
            self.requests.withdraw(decision.withdrawn)
        if decision.solved:
            self.requests.close_as_solved(decision.solved, message)
        if decision.unanswered:
            self.messages.mark(decision.unanswered.seq, "unanswered")
        if decision.failed:
            self.messages.mark(decision.failed.seq, "failed")
        if decision.helped:
            self.messages.mark(decision.helped.seq, "solved")

    def _keep(self, seq: int, message: Message, intent: str, reply: str, record: TurnRecord, run: Run) -> None:
        with self.database.transaction():
            self.messages.answer(seq, message, intent, reply)
            self.messages.record_turn(seq, record)
            self.messages.record_run(seq, run)
