"""What a reasoner proposes, and how a model's `finish` says it. Nothing in a proposal is trusted. No I/O."""

from dataclasses import dataclass

from chaos.agent.halves import without
from chaos.domain.choices import is_bare_answer, is_bare_me_too
from chaos.domain.commands import addition_in
from chaos.domain.context import Context
from chaos.domain.evidence import UNPLACED, Evidence, Intent, Placing
from chaos.domain.issue_status import issue_numbers
from chaos.domain.markdown import one_line
from chaos.domain.reading import Act, Stage
from chaos.domain.redaction.removals import without as without_words
from chaos.domain.text import clip, well_formed
from chaos.domain.verdict import Answer
from chaos.workflows.triage.others_words import is_quotation
from chaos.workflows.triage.targets import own_subject
from chaos.workflows.triage.tools import Finish

_ACTS: dict[Intent, Act] = {"bug": "report", "feature": "wish", "question": "question", "chatter": "small_talk"}
_FACTS = {"related", "code", "title", "summary", "steps", "expected", "version", "system", "regression", "security"}


@dataclass(frozen=True)
class Proposal:
    act: Act
    reply: str = ""
    continues: bool = False
    """A question is about something earlier. The other acts say by themselves whether they are."""
    points_back: bool = True
    """That is the last subject, and not one that the question names."""
    about_draft: bool = False
    """It is about the sender's open draft, which need not be the last subject."""
    intent: Intent | None = None
    """Of the report, where a detail changes it."""
    stage: Stage | None = None
    issue: str = ""
    is_sure: bool = False
    security: bool | None = None
    regression: bool | None = None
    """For these two, None leaves it to the classifier and to the person's words."""
    unanswered: bool = False
    is_gap: bool = False
    placing: Placing = UNPLACED
    passages: tuple[str, ...] = ()
    page: str = ""
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()
    """The issues among the candidates that the reasoner cannot rule out."""
    related: tuple[str, ...] = ()
    code: tuple[str, ...] = ()
    title: str = ""
    summary: str = ""
    steps: tuple[str, ...] = ()
    expected: str = ""
    version: str = ""
    system: str = ""
    fields: tuple[Answer, ...] | None = None


def proposed_by(finish: Finish, context: Context, evidence: Evidence) -> Proposal:
    intent = finish.intent or evidence.guesses.intent
    act, text = _act(finish, intent, context), context.message.text
    match = context.subject.match if context.subject else None
    return Proposal(
        act,
        finish.reply,
        continues=intent == "follow_up" or is_bare_answer(text) or bool(issue_numbers(text)),
        points_back=evidence.subject is not None or not context.turns,
        about_draft=bool(finish.about_draft),
        intent=intent,
        stage=None if finish.stage == "solved" else finish.stage,
        issue=finish.duplicate_of.strip("# ") or (match.topic if match and finish.regression else ""),
        is_sure=True,
        fields=finish.fields,
        placing=placing_of(finish, evidence, context.message.material),
        **finish.model_dump(include=_FACTS),
    )


def placing_of(finish: Finish, evidence: Evidence, said: str) -> Placing:
    """Only a problem that the model was shown can be named. A title that quotes the person is not general."""
    named, title = (finish.same_as or "").strip().upper().removeprefix("P"), clip(one_line(finish.title), 120)
    same = next((each.report for each in evidence.problems if str(each.number) == named), None)
    return Placing("" if is_quotation(title, said) else without_words(title, finish.private), same, evidence.looked_at)


def second_problem(finish: Finish, text: str) -> tuple[str, str, Proposal] | None:
    """The person's words about each of two problems, provided that they really wrote them, and the second."""
    second = finish.second
    if not second or second.intent not in ("bug", "feature") or not (rest := without(text, second.words)):
        return None
    issue, title = well_formed(second.duplicate_of).strip("# "), well_formed(second.title)
    other = Proposal(_ACTS[second.intent], issue=issue, is_sure=True, security=False, title=title, fields=())
    return rest, second.words.strip(), other


def _act(finish: Finish, intent: Intent, context: Context) -> Act:
    text = context.message.text
    if finish.stage == "solved" and (intent != "question" or is_bare_answer(text)):
        return "worked"
    if addition_in(text)[0]:
        return "detail"
    earlier = own_subject(context, bool(finish.about_draft)).target
    is_first = earlier == "nothing" and not (context.other or finish.duplicate_of or issue_numbers(text))
    if is_first and finish.title and intent in ("bug", "follow_up"):
        return "report"  # It names a problem, and there is nothing that it could follow up.
    if is_bare_me_too(text) if finish.me_too is None else finish.me_too:
        return "me_too"
    is_asking = text.rstrip().endswith(("?", "？", "吗", "呢"))
    is_follow_up = intent == "follow_up" or (is_bare_answer(text) and intent == "question" and bool(context.turns))
    if intent in ("bug", "feature") and earlier in ("nothing", "turn") and not context.open_draft:
        return _ACTS[intent]  # There is nothing that it could add to.
    subject = context.subject if earlier == "request" else None
    is_the_answer = subject and subject.held == "ask" and intent == subject.report.intent
    is_open = subject or (earlier == "withheld" and finish.security is None)
    adds_by_default = is_the_answer or (is_follow_up and not is_asking and is_open)
    if adds_by_default if finish.amends is None else finish.amends:
        return "detail"
    if not is_follow_up:
        return _ACTS[intent]
    tells_something = finish.stage or finish.regression or finish.version or is_bare_answer(text)
    if finish.duplicate_of and finish.amends is False and not tells_something:
        return "question"  # The prompt asks for a stage with every follow-up but a question about news.
    if finish.about_draft and finish.stage == "file":
        return "failed"
    # "Still broken, what now?" goes on to the draft, and "when will it be fixed?" is about the issue that they follow.
    goes_on = finish.stage and subject and subject.held and not context.is_following(finish.duplicate_of.strip("# "))
    return "failed" if finish.regression or goes_on or not is_asking else "question"
