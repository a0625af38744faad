"""What the built-in reasoner is told of a message, and its result as a proposal. No I/O."""

from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter

from chaos.agent.acts import Heard
from chaos.agent.phrases import system_in, version_in
from chaos.agent.titles import title_of
from chaos.config.wording import Wording
from chaos.domain.commands import addition_in
from chaos.domain.context import Context
from chaos.domain.evidence import QUERY_CHARACTERS, Evidence
from chaos.domain.issue_status import issue_numbers
from chaos.domain.logs import log_in
from chaos.domain.text import shorten
from chaos.knowledge.search.substance import has_subject, share_in, substance_of
from chaos.workflows.triage.builtin_reply import found_in, worded
from chaos.workflows.triage.case import Case
from chaos.workflows.triage.proposals import Proposal
from chaos.workflows.triage.targets import Aim, own_subject

PROSE_CHARACTERS = 2_000

_PROPOSAL = TypeAdapter(Proposal)


def job_for(case: Case) -> dict[str, Any]:
    context, message, guesses = case.context, case.message, case.evidence.guesses
    addressed, text = addition_in(message.text)
    log, own, turn = log_in(text), own_subject(context), context.subject_turn
    prose = (text.replace(log, "\n") if log else text)[:PROSE_CHARACTERS].strip()
    known, request = _known(context, case.evidence, own), context.subject if own.target == "request" else None
    has_file = any(each.kind == "text" or each.recognised for each in message.attachments)
    earlier_intent = request.report.intent if request else turn.intent if turn else "bug"
    heard = Heard(
        prose,
        has_material=bool(log or has_file or log_in(message.quote)),
        intent=guesses.intent,
        first_intent=guesses.first_intent,
        substance=substance_of(prose),
        news=substance_of(prose, known),
        shared=share_in(prose, known),
        shared_with_other=share_in(prose, context.other.text if context.other else ""),
        earlier=own.target,
        earlier_intent=earlier_intent,
        asked=_asked(context, own),
        is_quoting=context.points_at_subject,
        answers_form=request is not None and case.forms.is_answered_by(message.own),
        names_issue=bool(issue_numbers(prose)),
        adds_to_issue=bool(addressed),
    )
    return {
        "route": "builtin",
        "heard": asdict(heard),
        "found": found_in(message, case.evidence),
        "substance": substance_of(message.material),
        "other_intent": context.other.intent if context.other and case.evidence.subject == context.other else "",
        "is_suspect": guesses.is_vulnerability and not context.open_draft,
        "awaits_help": own.target == "turn" or bool(request and request.held),
        "has_draft": context.open_draft is not None,
        "tries": sum(each.seq >= turn.seq and each.record.asked != "ask" for each in context.turns) if turn else 0,
    }


def proposed_by_rules(result: dict[str, Any], case: Case, wording: Wording) -> Proposal:
    kind, text = result.get("kind"), shorten(case.message.own.material, QUERY_CHARACTERS)
    reply, passages = worded(wording, case.language, kind, result, case.evidence) if kind else ("", ())
    # Rules cannot rule out a recent problem that is put in other words.
    unread = [topic for topic in case.evidence.reported_lately if topic not in result.get("related", ())]
    unanswered = kind == "question" and not result["is_clear"]
    facts = {"version": version_in(text), "system": system_in(text), "unread": unread, "unanswered": unanswered}
    # The answer to "what were you doing?" names the problem better than "it crashed" did.
    subject = case.context.subject
    if result["act"] == "detail" and subject and subject.held == "ask" and has_subject(text):
        facts["title"] = title_of(text)
    return _PROPOSAL.validate_python({**result, **facts, "reply": reply, "passages": passages})


def _known(context: Context, evidence: Evidence, own: Aim) -> str:
    """What has been said of the sender's last subject."""
    subject, turn = context.subject, context.subject_turn
    if own.target == "turn" and turn:
        return turn.text
    titles = [hit.issue.title for hit in evidence.issues if hit.issue.id == own.issue_id]
    is_theirs = subject and (own.target != "issue" or own.issue_id in subject.topics)
    news = [context.news.text] if context.news and context.news.issue_id == own.issue_id else []
    return "\n".join([*titles, *news, *(subject.report.words if subject and is_theirs else ())])


def _asked(context: Context, own: Aim) -> str:
    news, subject = context.news, context.subject
    if own.target == "issue":
        return "comment" if news and news.is_comment and news.issue_id == own.issue_id else ""
    if own.target == "request" and subject:
        return subject.held or ("steps" if "steps" in subject.missing else "")
    return context.asked
