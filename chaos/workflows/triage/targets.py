"""Which earlier subject a message is about, by what it names or quotes, and else by what came last. No I/O."""

from collections.abc import Iterable
from typing import NamedTuple

from chaos.domain.commands import addition_in
from chaos.domain.context import Context
from chaos.domain.issue_status import PENDING, issue_numbers
from chaos.domain.reading import Act, Target
from chaos.domain.requests import PRIVATE, Request


class Aim(NamedTuple):
    target: Target
    issue_id: str = ""


def own_subject(context: Context, about_draft: bool = False) -> Aim:
    """What the sender would mean by "it"."""
    if addressed := addition_in(context.message.text)[0]:
        return Aim("issue", addressed)
    if context.subject and (context.quoted or (about_draft and context.open_draft)):
        return _of_request(context.subject)
    if context.news and context.quotes_news:
        return Aim("issue", context.news.issue_id)
    events = [(turn.at, Aim("turn")) for turn in context.turns if turn.opens_subject]
    if request := context.subject:
        latest = max((turn.at for turn in context.turns if request.id in turn.record.offered), default=0)
        events.append((max(latest, request.created_at), _of_request(request)))
    if context.news:
        events.append((context.news.at, Aim("issue", context.news.issue_id)))
    if events:
        return max(events, key=lambda event: event[0])[1]
    conversation = context.message.conversation
    follows = sorted(context.follows, key=lambda each: each.origin.conversation != conversation)
    return _first_issue([*context.quoted_issues, *(each.topic for each in follows)]) or Aim("nothing")


def aim(context: Context, act: Act, picked: str, points_back: bool, about_draft: bool) -> Aim:
    """For a message that continues something. `picked` is the issue that the reasoner says it is about.

    Without `points_back` the message has a subject of its own, which need not be the last one.
    """
    own, named = own_subject(context, about_draft), _first_issue(issue_numbers(context.message.text))
    quoted, chosen = _first_issue(context.quoted_issues), _first_issue([picked])
    if addition_in(context.message.text)[0]:
        return own
    if act == "me_too":
        other = _others_issue(context) or (Aim("other") if context.other else None)
        return named or chosen or other or quoted or _talked_about(context, own)
    if act == "question":
        return named or quoted or chosen or (_talked_about(context, own) if points_back else Aim("unknown"))
    if act == "detail" and own.target == "turn" and context.open_draft and context.subject:
        own = _of_request(context.subject)
    # "The same as #5, but on Windows" adds to the draft, and not to #5.
    is_its_match = named and context.subject and named.issue_id in context.subject.topics
    if own.target in ("request", "withheld") and (act == "detail" or is_its_match or not named):
        return own
    if named or own.target not in ("nothing", "issue") or context.quotes_news:
        return named or own
    if own.target == "issue":
        return chosen or own
    return chosen or (_talked_about(context, own) if act == "failed" else Aim("unknown"))


def _talked_about(context: Context, own: Aim) -> Aim:
    """The issue that Chaos has just named to the sender, else their own subject, and else the chat's latest issue."""
    since = context.news.at if context.news else 0.0
    just_named = _first_issue([turn.record.issue for turn in context.turns[-1:] if turn.at > since])
    return just_named or (own if own.target != "nothing" else _first_issue(context.topical) or Aim("unknown"))


def _others_issue(context: Context) -> Aim | None:
    """Only one that the other person filed, joined or was shown. Else "same here" goes with their report."""
    theirs, turn = context.others_request, context.other
    named = theirs.issue_id if theirs else turn.record.issue if turn and turn.intent != "question" else ""
    return _first_issue([context.others_issue if theirs and named else named])


def _of_request(request: Request) -> Aim:
    if request.state in PRIVATE:
        return Aim("withheld")
    topics = request.topics if request.is_addition else [request.issue_id]
    return _first_issue(topics) or Aim("request")


def _first_issue(topics: Iterable[str]) -> Aim | None:
    return next((Aim("issue", topic) for topic in topics if topic and not topic.startswith(PENDING)), None)
