"""Changes to a report. No I/O.

Removing words and setting the title go by rule: a model might keep the words, or reword what the reporter has read.
"""

from collections.abc import Iterable
from dataclasses import replace

from chaos.domain.commands import new_title_in
from chaos.domain.context import Context
from chaos.domain.redaction.removals import without, words_to_remove
from chaos.domain.requests import Request, State
from chaos.domain.verdict import Report

MAX_QUOTED = 12
MAX_ANSWERS = 60


def edit_in(context: Context) -> tuple[Request, Report] | None:
    """The sender's draft that the message edits, and its new report. A quoted draft comes before the latest."""
    message = context.message
    words, title = words_to_remove(message.text), new_title_in(message.text)
    for request in [context.quoted] if context.quoted else context.open_requests:
        if request.reporter != message.sender_id or request.state != State.OFFERED or request.held:
            continue
        if words and shows(request.report, words):
            return request, request.report.hiding(words)
        if title and not request.is_addition:
            return request, replace(request.report, title=title)
    return None


def amended(report: Report, addition: Report, title: str, adds_words: bool) -> Report:
    """What the addition gives replaces what the report had."""
    names = ("summary", "steps", "expected", "version", "system", "related")
    given = {name: getattr(addition, name) or getattr(report, name) for name in names}
    located = addition if addition.code and not report.code else report
    return replace(
        with_words(report, addition.words) if adds_words else report,
        **given,
        intent=addition.intent if addition.intent in ("bug", "feature") else report.intent,
        title=title or report.title,
        answers=(*report.answers, *addition.answers)[-MAX_ANSWERS:],
        code=located.code,
        commit=located.commit,
    )


def with_words(report: Report, more: Iterable[str]) -> Report:
    """The reporter's first and latest words are kept."""
    words = tuple(dict.fromkeys([*report.words, *more]))
    return replace(report, words=words[:1] + words[1:][-MAX_QUOTED:])


def shows(report: Report, words: Iterable[str]) -> bool:
    said = [report.title, report.summary, report.expected, report.version, report.system, *report.steps]
    text = without("\n".join([*said, *report.words, *(each.text for each in report.answers)]), report.removed)
    return without(text, words) != text
