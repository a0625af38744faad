"""Take words out of a draft, by rule: a model might keep them, or reword what the reporter has already read."""

from collections.abc import Iterable
from typing import Any

from chaos.domain.context import Context
from chaos.domain.redaction.removals import without, words_to_remove
from chaos.domain.requests import Request, State
from chaos.domain.verdict import Report
from chaos.workflows.requests.building import RequestBuilder


def removal(context: Context, builder: RequestBuilder) -> tuple[Request, dict[str, Any]] | None:
    """The sender's draft that holds the words, and its next revision. A quoted draft comes before the latest."""
    message = context.message
    words = words_to_remove(message.text)
    drafts = [context.quoted] if context.quoted else context.open_requests
    for request in drafts if words else ():
        if request.reporter != message.sender_id or request.state != State.OFFERED or request.held:
            continue
        if shows(request.report, words):
            return request, builder.revise(request, request.report.hiding(words))
    return None


def shows(report: Report, words: Iterable[str]) -> bool:
    said = [report.title, report.summary, report.expected, report.version, report.system, *report.steps]
    text = without("\n".join([*said, *report.words, *(each.text for each in report.answers)]), report.removed)
    return without(text, words) != text
