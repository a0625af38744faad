"""The effects in the table of `deciding` that concern a known issue, or what someone else has reported."""

from dataclasses import replace

from chaos.domain.evidence import Issue
from chaos.domain.issue_status import PENDING, IssueStatus, is_in_repository
from chaos.domain.markdown import one_line
from chaos.domain.requests import FILING, NewRequest, Request, State
from chaos.domain.text import clip
from chaos.domain.verdict import Report
from chaos.workflows.requests.edits import amended, with_words
from chaos.workflows.triage.decision import Amendment, Decision, Situation


def match_of(now: Situation) -> IssueStatus | None:
    """The known problem that a report may be. Someone else may have confirmed it, with no issue made yet."""
    twins = [topic for topic in now.reading.candidates.being_filed if topic in now.state.being_filed]
    issue = now.reading.issue
    return IssueStatus.of(issue) if issue else IssueStatus(twins[0], "pending") if twins else None


def offered(now: Situation, report: Report) -> NewRequest:
    match, candidates = match_of(now), now.reading.candidates
    if not (match and now.reading.is_regression):
        return NewRequest(report, match=match, considered=candidates.considered)
    # The issue that was opened when the problem first came back.
    for later in candidates.issues:
        if later.state == "open" and later.title.endswith(match.title):
            return NewRequest(report, match=IssueStatus.of(later), considered=candidates.considered)
    title = now.say("regression_title", title=match.title, was_fixed=match.stage != "closed")
    report = replace(report, intent="bug", title=title, related=tuple(dict.fromkeys([match.topic, *report.related])))
    return NewRequest(report, considered=(*candidates.considered, match.topic), reason="regression")


def linked(now: Situation, decision: Decision) -> Decision:
    """Link the known issue, where no question about it follows. The sender is counted only under a sure one."""
    reading, issue = now.reading, now.reading.issue
    just_linked = [turn.record.issue for turn in now.context.turns[-1:] if reading.target not in ("nothing", "issue")]
    if issue is None or issue.id in just_linked:
        return decision
    status = IssueStatus.of(issue)
    has_it = reading.is_sure and (reading.act != "question" or reading.stage == "try")
    follows = has_it and now.state.can_follow and status.stage != "released" and not now.context.is_following(issue.id)
    others = [each for each in reading.candidates.issues if each.id in reading.report.related and each != issue]
    others = [] if reading.is_sure else others
    line = now.say("related_issue", news=now.status_of(status), is_followed=follows, others=others)
    return replace(decision, lines=(line, *decision.lines), counted_under=status if has_it else None)


def still_waiting(now: Situation, request: Request) -> Decision:
    return Decision(lines=(now.views.say(request, "draft_waits"),), reminded=request)


def answer(now: Situation) -> Decision:
    reading = now.reading
    is_passed_on = reading.needs_a_maintainer and now.state.has_maintainers
    way_out = now.say("way_out", has_maintainers=True, can_offer=False) if is_passed_on else ""
    return linked(now, Decision(way_out=way_out))


def status(now: Situation) -> Decision:
    return Decision(lines=(now.status_of(IssueStatus.of(_issue(now))),))


def status_of_answer(now: Situation) -> Decision:
    return Decision(now.say("unknown_issue", number=""))


def unknown(now: Situation) -> Decision:
    """Whatever a reasoner says, someone who meant to add to an issue must hear that they cannot."""
    said = now.say("unknown_issue", number=now.reading.unknown_issue)
    return Decision(lines=(said,)) if now.reading.unknown_issue and now.reading.act == "detail" else Decision(said)


def ask_to_describe(now: Situation) -> Decision:
    return Decision(now.say("which_problem"))


def join(now: Situation) -> Decision:
    """Without a title the report describes nothing, and so cannot become an issue if it is not that one after all."""
    issue, report = _issue(now), now.reading.report
    if now.reading.stage == "try":
        return linked(now, Decision())
    known, own = IssueStatus.of(issue), _open_request(now)
    if own and not (own.held or own.is_addition):
        if now.reading.is_described:
            fuller = amended(own.report, report, own.report.title or report.title, adds_words=True)
            return Decision(amendment=Amendment(own, fuller, own.match), counted_under=known)
        return replace(still_waiting(now, own), counted_under=known)
    if now.context.is_following(issue.id) or not now.state.can_offer:
        return replace(status(now), counted_under=known)
    new = offered(now, report if now.reading.is_described else replace(report, title=""))
    return Decision(new=new, counted_under=known)


def regression(now: Situation) -> Decision:
    return Decision(new=offered(now, replace(now.reading.report, intent="bug")))


def follow_other(now: Situation) -> Decision:
    """Only its own reporter can publish a report's words, so the sender is just told what becomes of it."""
    turn, theirs = now.context.other, now.state.others_request
    if turn is None or turn.intent == "question":
        return Decision(now.say("which_problem"))
    is_open = theirs is not None and theirs.state in (State.OFFERED, *FILING)
    title = theirs.report.title if theirs and is_open else clip(one_line(turn.text), 60)
    if now.context.others_issue:  # They are told of it next, like everyone in its problem.
        return Decision(lines=(now.say("echo", title=title, is_open=False, can_offer=False),))
    can_offer = now.state.can_offer and now.reading.stage != "try"
    line = now.say("echo", title=title, is_open=is_open, can_offer=can_offer)
    followed = IssueStatus(PENDING + theirs.id, "pending") if theirs and is_open and now.state.can_follow else None
    return Decision(lines=(line,), counted_under=followed)


def comment(now: Situation) -> Decision:
    """It holds only the person's own words: the maintainer asked them, and not a model."""
    issue, words, own = _issue(now), now.reading.report.words, now.state.subject
    has_unread = any(each.kind != "text" and not each.recognised for each in now.context.message.attachments)
    if not words:
        return Decision(lines=(now.say("addition_empty", issue=issue, has_unread=has_unread),))
    if own and not own.is_addition and own.issue_id == issue.id and set(words) <= set(own.report.words):
        return Decision(lines=(*status(now).lines, now.views.say(own, "already_linked")))
    if not is_in_repository(issue, now.state.writes_to):
        return Decision(lines=(now.say("addition_impossible", issue=issue),))
    decision = Decision(now.say("noted"), (now.say("addition_text_only"),) if has_unread else ())
    if waiting := _waiting_comment(now):
        return replace(decision, amendment=Amendment(waiting, with_words(waiting.report, words), waiting.match))
    report = Report("follow_up", now.reading.report.language, issue.title, words)
    return replace(decision, new=NewRequest(report, match=IssueStatus.of(issue), is_addition=True))


def drop_comment(now: Situation) -> Decision:
    return Decision(now.say("solved"), solved=_waiting_comment(now))


def _waiting_comment(now: Situation) -> Request | None:
    own = _open_request(now)
    return own if own and own.is_addition else None


def _open_request(now: Situation) -> Request | None:
    """The sender's request about this issue, while it waits for their choice."""
    own = now.state.subject
    return own if own and own.state == State.OFFERED and _issue(now).id in own.topics else None


def _issue(now: Situation) -> Issue:
    assert now.reading.issue, "only the places of an issue lead here"
    return now.reading.issue
