"""The one table from what a message does, and where its subject stands, to what follows. No I/O.

Invariants, and their reasons:
- It reads no text. What a sentence means is for the reasoner, and it never asks which reasoner that was.
- A reply passes whole. Only a vulnerability replaces it, since it would spell the weakness out to the group.
- No row publishes anything. The most that one does is to offer the reporter a choice.
- A pair that is not listed gets the reply, and changes nothing.
"""

from collections.abc import Callable
from dataclasses import replace
from enum import StrEnum, auto

from chaos.domain.reading import Act
from chaos.domain.requests import PRIVATE, State
from chaos.domain.turns import Turn
from chaos.workflows.requests.edits import shows
from chaos.workflows.triage import draft_effects as drafts
from chaos.workflows.triage import issue_effects as issues
from chaos.workflows.triage.decision import Amendment, Decision, Situation


class Place(StrEnum):
    """Where the subject of a message stands."""

    NEW = auto()
    UNKNOWN = auto()
    ANSWERED = auto()
    HELD = auto()
    SHOWN = auto()
    SOLVED = auto()
    CONFIRMED = auto()
    ISSUE = auto()
    REGRESSED = auto()
    OTHERS = auto()
    OTHERS_WITHHELD = auto()
    WITHHELD = auto()


Effect = Callable[[Situation], Decision]

TABLE: dict[Place, dict[Act, Effect]] = {
    Place.NEW: {
        "question": issues.answer,
        "report": drafts.start,
        "wish": drafts.start,
        "small_talk": drafts.small_talk,
    },
    Place.UNKNOWN: {
        "question": issues.unknown,
        "detail": issues.unknown,
        "failed": issues.unknown,
        "worked": drafts.glad,
        "me_too": issues.ask_to_describe,
    },
    Place.ANSWERED: {
        "question": issues.status_of_answer,
        "detail": drafts.next_answer,
        "failed": drafts.next_answer,
        "worked": drafts.helped,
        "me_too": issues.ask_to_describe,
    },
    Place.HELD: {
        "question": drafts.waits,
        "detail": drafts.go_on,
        "failed": drafts.go_on,
        "worked": drafts.solved,
        "me_too": drafts.go_on,
    },
    Place.SHOWN: {
        "question": drafts.waits,
        "detail": drafts.amend,
        "failed": drafts.amend,
        "worked": drafts.solved,
        "me_too": drafts.waits,
    },
    Place.SOLVED: {"detail": drafts.glad, "failed": drafts.reopen, "worked": drafts.glad},
    Place.CONFIRMED: {
        "question": drafts.status,
        "detail": drafts.too_late,
        "failed": drafts.status,
        "worked": drafts.glad,
        "me_too": drafts.status,
    },
    Place.ISSUE: {
        "question": issues.status,
        "detail": issues.comment,
        "failed": issues.status,
        "worked": issues.drop_comment,
        "me_too": issues.join,
    },
    Place.REGRESSED: {"detail": issues.regression, "failed": issues.regression, "me_too": issues.regression},
    Place.OTHERS: {"me_too": issues.follow_other},
    Place.OTHERS_WITHHELD: {"me_too": drafts.warn},
    Place.WITHHELD: {
        "question": drafts.remind,
        "report": drafts.withhold,
        "detail": drafts.withhold,
        "failed": drafts.remind,
        "worked": drafts.glad,
    },
}


def decide(now: Situation) -> Decision:
    if now.reading.is_vulnerability:
        return drafts.withhold_and_withdraw(now)
    effect = TABLE[place_of(now)].get(now.reading.act, drafts.small_talk)
    return _hiding_private_words(now, _without_the_quote(now, replace(effect(now), failed=_failed_advice(now))))


def place_of(now: Situation) -> Place:
    reading, request, theirs = now.reading, now.state.subject, now.state.others_request
    match reading.target:
        case "nothing":
            return Place.NEW
        case "turn":
            return Place.ANSWERED
        case "issue":
            return Place.REGRESSED if reading.is_regression and now.state.can_offer else Place.ISSUE
        case "other":
            return Place.OTHERS_WITHHELD if theirs and theirs.state in PRIVATE else Place.OTHERS
        case "withheld":
            return Place.WITHHELD
        case "request" if request and request.state == State.OFFERED:
            return Place.HELD if request.held else Place.SHOWN
        case "request" if request:
            return Place.SOLVED if request.reason == "solved" else Place.CONFIRMED
    return Place.UNKNOWN


def _failed_advice(now: Situation) -> Turn | None:
    """A detail that leaves nothing more to try or to ask shows as well that the advice was not enough."""
    reading, request = now.reading, now.state.subject
    if not (reading.act == "failed" or (reading.act == "detail" and reading.stage in (None, "file"))):
        return None
    for turn in reversed(now.context.turns):
        is_its_request = reading.target == "request" and request and request.origin.message_id == turn.message_id
        is_its_issue = reading.target == "issue" and reading.issue and reading.issue.id == turn.record.issue
        if turn.opens_subject and (reading.target == "turn" or is_its_request or is_its_issue):
            return turn if turn.intent == "question" or turn.record.asked == "try" else None
    return None


def _without_the_quote(now: Situation, decision: Decision) -> Decision:
    """Say that another's words are left out of the draft. If the report was all in them, there is no draft."""
    reading, new = now.reading, decision.new
    is_drafted = (new or decision.amendment) and now.state.can_offer and not decision.instead
    if not (is_drafted and now.context.message.others_quote):
        return decision
    if not reading.report.words or (new and not new.match and not reading.is_described):
        return Decision(lines=(now.say("quote_not_yours"),))
    return replace(decision, lines=(*decision.lines, now.say("quote_left_out")))


def _hiding_private_words(now: Situation, decision: Decision) -> Decision:
    """An open draft that shows the words is revised, even by a message that adds nothing else to it."""
    words, subject, new, change = now.reading.report.removed, now.state.subject, decision.new, decision.amendment
    is_open = subject and subject.state == State.OFFERED and not decision.solved
    if words and subject and is_open and not (new or change) and shows(subject.report, words):
        change = Amendment(subject, subject.report, subject.match, subject.held)
    return replace(
        decision,
        new=new and replace(new, report=new.report.hiding(words)),
        amendment=change and replace(change, report=change.report.hiding(words)),
    )
