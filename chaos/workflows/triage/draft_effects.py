"""The effects in the table of `deciding` that concern the sender's own report. Help comes first, then the draft."""

from dataclasses import replace

from chaos.domain.evidence import QUERY_CHARACTERS
from chaos.domain.requests import NewRequest, Request, State
from chaos.domain.text import shorten
from chaos.domain.turns import Hold
from chaos.workflows.requests.edits import amended
from chaos.workflows.requests.late_drafts import may_be_published, report_of
from chaos.workflows.triage.decision import Amendment, Decision, Situation
from chaos.workflows.triage.issue_effects import linked, match_of, offered, still_waiting


def small_talk(now: Situation) -> Decision:
    return Decision(now.say("acknowledgement" if now.context.turns else "off_topic"))


def start(now: Situation) -> Decision:
    new = replace(offered(now, now.reading.report), held=_hold(now))
    if now.state.can_offer and not new.held:
        return Decision(new=new, counted_under=new.match if now.reading.is_sure else None)
    said = now.say("ask_detail" if new.held == "ask" else "nothing_to_try", intent=new.report.intent)
    return linked(now, Decision("" if new.match else said, new=new)) if new.match else Decision(said, new=new)


def go_on(now: Situation) -> Decision:
    """From a request that is held, to the next thing to try or to its draft."""
    request, change = _request(now), replace(_revised(now), held=_hold(now))
    said = now.say("to_draft", has_match=bool(change.match), was_asked=request.held == "ask")
    decision = Decision(said, amendment=change)
    return linked(now, decision) if change.held and change.match not in (None, request.match) else decision


def amend(now: Situation) -> Decision:
    request, change = _request(now), _revised(now)
    if (change.report, change.match) == (request.report, request.match):
        # They may have asked for it to be filed in their own words, and must not believe that it was.
        return still_waiting(now, request)
    return Decision(now.say("noted"), amendment=change)


def waits(now: Situation) -> Decision:
    return Decision(now.views.say(_request(now), "draft_waits"))


def solved(now: Situation) -> Decision:
    request, turn = _request(now), now.context.subject_turn
    lines = () if request.held else (now.say("not_filing"),)  # Nobody has heard of a draft that is held.
    is_another_subject = turn and turn.intent == "question" and turn.at > request.created_at
    decision = Decision(now.say("solved"), lines, solved=request, helped=None if is_another_subject else turn)
    return decision if request.match or not now.reading.is_sure else linked(now, decision)


def helped(now: Situation) -> Decision:
    return Decision(now.say("solved"), helped=now.context.subject_turn)


def glad(now: Situation) -> Decision:
    return Decision(now.say("solved"))


def reopen(now: Situation) -> Decision:
    """It failed for someone who had said that it was solved."""
    request = _request(now)
    said = now.say("to_draft", has_match=bool(request.match), was_asked=False)
    return Decision(said, new=NewRequest(request.report, match=request.match, held=_hold(now)))


def status(now: Situation) -> Decision:
    return Decision(lines=(now.views.status(_request(now)),))


def too_late(now: Situation) -> Decision:
    return Decision(lines=(now.views.say(_request(now), "too_late_to_amend"),))


def next_answer(now: Situation) -> Decision:
    """An answer did not help: the next one, else a maintainer, else a draft."""
    context, state, turn = now.context, now.state, now.context.subject_turn
    if now.reading.stage != "file" or turn is None:
        return linked(now, Decision(now.say("noted")))
    can_draft = state.can_offer and turn.sender_id == context.message.sender_id and turn.record.is_described
    is_a_report = now.reading.title or now.reading.is_sure
    if can_draft and (is_a_report or not state.has_maintainers) and may_be_published(turn, context):
        report = amended(
            report_of(context, turn, "bug"), now.reading.report, now.reading.title, not now.reading.is_bare_answer
        )
        new = offered(now, report)
        return Decision(now.say("to_draft", has_match=bool(new.match), was_asked=False), new=new, unanswered=turn)
    question = turn if turn.intent == "question" else None
    way_out = now.say("way_out", has_maintainers=state.has_maintainers and question, can_offer=can_draft)
    return linked(now, Decision(now.say("out_of_ideas"), way_out=way_out, unanswered=question))


def withhold(now: Situation) -> Decision:
    """Maintainers see what the report quoted too. That is marked, so that a release leaves it out."""
    report, subject = now.reading.report, now.state.subject
    is_added = now.reading.act in ("detail", "failed") and now.reading.target in ("request", "withheld")
    if subject and is_added and not subject.is_addition:
        report = amended(subject.report, report, now.reading.title, adds_words=True)
    quote = shorten(now.context.message.others_quote, QUERY_CHARACTERS)
    if quote and quote not in report.words:
        report = replace(report, words=(*report.words, quote), others=(*report.others, quote))
    report = report.hiding(now.reading.report.removed)
    return replace(warn(now), new=NewRequest(replace(report, intent="bug"), State.WITHHELD))


def withhold_and_withdraw(now: Situation) -> Decision:
    """An open draft is withdrawn too: "is that a security hole?" may mean it, and publishing cannot be undone."""
    subject = now.state.subject
    return replace(withhold(now), withdrawn=subject if subject and subject.state == State.OFFERED else None)


def warn(now: Situation) -> Decision:
    return Decision(instead=now.say("state_withheld", repository_url=now.views.repository_url))


def remind(now: Situation) -> Decision:
    return Decision(warn(now).instead)


def _revised(now: Situation) -> Amendment:
    """Someone who has seen a draft has been asked about its known issue, so only a regression changes that then."""
    request, reading = _request(now), now.reading
    is_added = reading.act == "detail" or request.held
    report = amended(request.report, reading.report, reading.title, _adds_words(now)) if is_added else request.report
    if reading.is_regression:
        new = offered(now, report)
        return Amendment(request, new.report, new.match)
    if not request.held:
        return Amendment(request, report, request.match)
    return Amendment(request, report, match_of(now) if reading.is_sure else request.match or match_of(now))


def _hold(now: Situation) -> Hold:
    stage = now.reading.stage
    return stage if stage == "try" or stage == "ask" else ""


def _adds_words(now: Situation) -> bool:
    return now.reading.act == "detail" and not now.reading.is_bare_answer


def _request(now: Situation) -> Request:
    assert now.state.subject, "only the places of a request lead here"
    return now.state.subject
