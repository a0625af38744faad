"""`/issue` after a message that Chaos took for a question, or for solved. No I/O."""

from chaos.agent.titles import title_of
from chaos.domain.choices import asks_for_draft, is_bare_answer
from chaos.domain.context import Context
from chaos.domain.evidence import QUERY_CHARACTERS, Intent
from chaos.domain.requests import NewRequest, State
from chaos.domain.text import shorten
from chaos.domain.turns import Turn
from chaos.domain.verdict import Report
from chaos.knowledge.intent.chat_classifier import classify
from chaos.workflows.requests.continuing import continues_withheld


def late_draft(context: Context) -> NewRequest | None:
    """A request for the sender's latest subject, if they ask to file it and it has none. It is only shown."""
    message, turn = context.message, context.subject_turn
    if not (asks_for_draft(message.text, context.asked) and turn and turn.sender_id == message.sender_id):
        return None
    if (
        not turn.record.is_described
        or context.quoted
        or context.open_requests
        or len(context.requests) < len(context.request_ids)
    ):
        return None
    latest, private = next(iter(context.requests), None), [words for each in context.turns for words in each.private]
    if latest and (latest.attempted_at or latest.created_at) >= turn.at:
        return NewRequest(latest.report.hiding(private), match=latest.match) if latest.reason == "solved" else None
    odds = classify(shorten(turn.own, QUERY_CHARACTERS)).intents
    report = report_of(context, turn, "bug" if odds["bug"] >= odds["feature"] else "feature")
    return NewRequest(report.hiding(private), State.OFFERED if may_be_published(turn, context) else State.WITHHELD)


def report_of(context: Context, turn: Turn, intent: Intent) -> Report:
    """All that the sender has said of a subject that made no request."""
    later = [each for each in context.turns if each.seq > turn.seq and each.sender_id == turn.sender_id]
    told = [each for each in later if each.intent == "follow_up" and each.own and not is_bare_answer(each.own)]
    words = tuple(shorten(each.own, QUERY_CHARACTERS) for each in (turn, *told))
    return Report(intent, turn.language, title_of(words[0]), words)


def may_be_published(question: Turn, context: Context) -> bool:
    """As a question it was harmless. As a report it must name no attack, and continue no report that is withheld."""
    text = shorten(question.text, QUERY_CHARACTERS)
    return not (classify(text).is_vulnerability or continues_withheld(text, question.at, context.requests))
