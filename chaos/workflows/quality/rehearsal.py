"""Hold a case's conversation in memory. Each message is decided as `once` decides it, and nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chaos.domain.context import Context, TrackerState
from chaos.domain.evidence import MAX_CANDIDATES, Issue, IssueHit
from chaos.domain.language import language_shown
from chaos.domain.reading import Reading
from chaos.domain.requests import State
from chaos.domain.turns import Turn
from chaos.domain.verdict import Run, Verdict
from chaos.knowledge.search.query import Query
from chaos.knowledge.tracker.issues import KnownIssues
from chaos.platforms.terminal import typed
from chaos.store.database import Database
from chaos.store.issues import IssueTable
from chaos.workflows.inbox.context import CONTEXT_TURNS
from chaos.workflows.inbox.conversation import Conversations
from chaos.workflows.inbox.results import Outcome, record_of, verdict_of
from chaos.workflows.quality.replay_file import Case
from chaos.workflows.triage.deciding import decide
from chaos.workflows.triage.decision import Situation
from chaos.workflows.triage.judging import Triage

CHAT = "replay"


@dataclass(frozen=True)
class Reply:
    """To one message."""

    asked: str
    """The message, masked."""
    outcomes: Sequence[Outcome]
    verdict: Verdict
    run: Run

    @property
    def shown(self) -> str:
        draft = self.verdict.shown_draft
        return f"{self.verdict.reply}\n\n{draft.title}\n{draft.body}" if draft else self.verdict.reply


async def rehearse(conversations: Conversations, case: Case) -> list[Reply]:
    triage = _hiding(conversations, case.hide) if case.hide else conversations.triage
    context, replies = Context(typed("", CHAT)), []
    for text in case.messages:
        message = typed(text, CHAT).masked(conversations.mask)
        language = language_shown(message.text, is_first=not context.turns) or context.message.conversation_language
        context = replace(context, message=replace(message, conversation_language=language))
        readings, run = await triage.read(context, keep=False)
        outcomes = [_decide(conversations, context, reading) for reading in readings]
        replies.append(Reply(message.text, outcomes, verdict_of(outcomes, run, conversations.mark(context, run)), run))
        context = _after(context, replies[-1])
    return replies


def _decide(conversations: Conversations, context: Context, reading: Reading) -> Outcome:
    """Its request is the one that the message made or changed."""
    builder = conversations.builder
    decision = decide(Situation(reading, context, TrackerState(subject=context.subject), conversations.views))
    if change := decision.amendment:
        revised = builder.revise(change.request, change.report, change.match)
        return Outcome(reading, decision, replace(change.request, held=change.held, **revised))
    return Outcome(reading, decision, builder.build(context.message, decision.new) if decision.new else None)


def _after(context: Context, reply: Reply) -> Context:
    """What a chat's next message would find stored."""
    message, verdict, record, subject = context.message, reply.verdict, record_of(reply.outcomes), context.subject
    seq = context.turns[-1].seq + 1 if context.turns else 1
    turn = Turn(message.text, verdict.reply, verdict.intent, message.language, seq, message.sent_at, message.sender_id)
    turn = replace(turn, message_id=message.id, own=message.text, private=reply.run.private, record=record)
    for _, decision, request in reply.outcomes:
        solved = decision.solved and replace(decision.solved, state=State.CANCELLED, reason="solved")
        subject = request or solved or subject
    turns, asked = (*context.turns, turn)[-CONTEXT_TURNS:], context.asked if turn.intent == "chatter" else record.asked
    return Context(message, turns, (subject,) if subject else (), subject=subject, offered=record.offered, asked=asked)


def _hiding(conversations: Conversations, hidden: Sequence[str]) -> Triage:
    """Neither the search nor a model's tools find these issues. Other cases, running meanwhile, still do."""
    sources = conversations.triage.sources
    issues, known = _IssuesWithout(conversations.database, hidden), _KnownWithout(sources.known, hidden)
    return replace(conversations.triage, sources=replace(sources, issues=issues, known=known))


class _IssuesWithout(IssueTable):
    def __init__(self, database: Database, hidden: Sequence[str]) -> None:
        super().__init__(database)
        self._hidden = hidden

    def get(self, issue_id: str) -> Issue | None:
        return None if issue_id in self._hidden else super().get(issue_id)


class _KnownWithout(KnownIssues):
    def __init__(self, known: KnownIssues, hidden: Sequence[str]) -> None:
        vars(self).update(vars(known))  # The indexes are shared, and not opened again.
        self._hidden = hidden

    def search(self, query: Query, limit: int = MAX_CANDIDATES) -> list[IssueHit]:
        hits = super().search(query, limit + len(self._hidden))
        return [hit for hit in hits if hit.issue.id not in self._hidden][:limit]
