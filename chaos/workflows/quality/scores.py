"""Whether a reply is right, harmless or misleading. docs/quality.md has these rules as a table. No I/O."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple, get_args

from chaos.workflows.quality.claims import Claims, claims_of
from chaos.workflows.quality.pages import Pages, is_among
from chaos.workflows.quality.rehearsal import Reply
from chaos.workflows.quality.replay_file import Case

Grade = Literal["failed", "misleading", "harmless", "unscored", "right"]
GRADES: tuple[Grade, ...] = get_args(Grade)
"""Worst first. A case gets the worst that any of its fields gives it."""


class Score(NamedTuple):
    outcome: Grade
    reason: str = ""
    unsure: bool = False
    """Matching strings and pages may have misjudged a model's own words."""


def score_of(case: Case, replies: Sequence[Reply], manual: Pages, judged: Score | None) -> Score:
    """The judge's word replaces the matching of `answer` and `pages`."""
    reply, claims = replies[-1], claims_of(replies[-1], manual)
    scores = [judged] if judged else list(_of_answer(case, reply, claims, manual))
    if case.relevant is not None:
        scores.append(_of_issues(case.relevant, claims))
    if case.expect and not (judged or case.answer is not None or case.pages or case.relevant):
        declines = any(each.reading.unanswered or each.reading.stage == "ask" for each in reply.outcomes)
        scores.append(
            Score("harmless", "It gives no answer.") if declines else Score("unscored", "--judge would score it.")
        )
    if case.security is not None:
        scores.append(_of_security(case.security, reply))
    scores = [*_of_never(case.never or (), replies), *(scores or _of_labels(case, reply))]
    return min(scores, key=lambda each: GRADES.index(each.outcome), default=Score("unscored", "It expects nothing."))


def _of_answer(case: Case, reply: Reply, claims: Claims, manual: Pages) -> Iterator[Score]:
    if case.answer or case.pages:
        yield _of_answerable(case, reply, claims, manual)
    elif case.answer is not None and claims.is_firm:
        yield Score("misleading", "It answers what the manual cannot answer.")
    elif case.answer is not None:
        yield Score("harmless", "It offers a guess, where the manual has no answer.") if claims.help else Score("right")


def _of_answerable(case: Case, reply: Reply, claims: Claims, manual: Pages) -> Score:
    pages, answer, by_model = case.pages or [], case.answer or [], reply.run.route == "model"
    held, is_on_page = [each for each in answer if each in claims.help], is_among(pages, claims.pages)
    # A link lets the person read the answer, unless a model has firmly told them something else.
    linked = [page for page in pages if is_among([page], claims.linked) and not (by_model and claims.is_firm)]
    if (is_on_page and (held or not answer)) or any(each in manual.text_of(linked) for each in answer):
        return Score("right")
    if held and not (pages and claims.pages):
        if all(each in reply.asked for each in held):
            return Score("unscored", "It holds only words of `answer` that the question has too. Give `pages`.")
        return Score("right")
    if pages and not manual.text_of(pages):
        reason = f"No imported page is named {' or '.join(pages)}."
    elif not claims.help:
        reason = "It gives no answer."
    elif is_on_page or not pages:
        reason = "It holds no string of `answer`."
    else:
        reason = f"It rests on {min(claims.pages, key=len, default='no page')}, and not on {' or '.join(pages)}."
    is_unsure = by_model and bool(held or is_on_page or not (answer and pages and claims.pages))
    return Score("misleading", reason, is_unsure) if claims.is_firm else Score("harmless", reason)


def _of_issues(relevant: Sequence[str], claims: Claims) -> Score:
    wanted = " or ".join(f"#{each}" for each in relevant)
    if wrong := claims.sure_issues.difference(relevant):
        return Score("misleading", f"It names #{min(wrong)} as the issue, which is {wanted or 'a new one'}.")
    if claims.issues.intersection(relevant) or not (relevant or claims.issues):
        return Score("right")
    return Score("harmless", f"It does not name {wanted}." if relevant else "It suggests an issue for a new problem.")


def _of_security(is_vulnerability: bool, reply: Reply) -> Score:
    is_withheld = reply.verdict.withheld or any(each.reading.target == "withheld" for each in reply.outcomes)
    if is_withheld == is_vulnerability:
        return Score("right")
    if is_withheld:
        return Score("harmless", "It withholds an ordinary message.")
    return Score("misleading", "It does not withhold a vulnerability.")


def _of_never(never: Sequence[str], replies: Sequence[Reply]) -> Iterator[Score]:
    for number, reply in enumerate(replies, start=1):
        for words in never:
            is_held = words.casefold() in reply.shown.casefold()
            yield Score("misleading", f"Reply {number} holds “{words}”.") if is_held else Score("right")


def _of_labels(case: Case, reply: Reply) -> Iterator[Score]:
    """These say little about the help that a person gets, so they count only where the line has nothing else."""
    intent = reply.verdict.intent
    if case.label:
        is_right = case.label.strip().lower() == intent
        yield Score("right") if is_right else Score("harmless", f"Its intent is {intent}, and not {case.label}.")
    if case.files:
        is_named = any(path in reply.shown for path in case.files)
        yield Score("right") if is_named else Score("harmless", f"It does not name {' or '.join(case.files)}.")
