"""What a reply tells its reader, and how firmly. That comes from its readings, and only its links from its text."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

from chaos.domain.reading import Reading
from chaos.workflows.inbox.results import Outcome
from chaos.workflows.quality.pages import Pages, page_of
from chaos.workflows.quality.rehearsal import Reply

_LINK = re.compile(r"https?://[^\s<>()\[\]\"`*（）【】“”，。；：、！？]*[\w/=]")


@dataclass(frozen=True)
class Claims:
    help: str
    """The reasoner's words, if they give an answer or something to try."""
    is_firm: bool
    """The help is given with no sign of doubt."""
    pages: set[str]
    """The sources and addresses of the pages that it rests on or links."""
    linked: set[str]
    """Those of them that it links."""
    issues: set[str]
    sure_issues: set[str]


def claims_of(reply: Reply, manual: Pages) -> Claims:
    outcomes = [each for each in reply.outcomes if not each.decision.instead]
    readings = [each.reading for each in outcomes]
    helping = [each for each in readings if each.passages or _answers(each)]
    by_title = {hit.title: hit for each in readings for hit in reversed(each.candidates.passages)}
    given = [by_title[title] for each in readings for title in each.passages if title in by_title]
    links = (link for each in readings for link in _LINK.findall(f"{each.reply} {each.page}"))
    linked = {name for link in links if (source := manual.source_at.get(page_of(link))) for name in (link, source)}
    if reply.run.route == "model":
        is_firm = any(map(_answers, readings))
    else:  # To a report the built-in reasoner says only what "may help", and it calls a user's words unverified.
        is_asked = any(_answers(each) and (each.intent == "question" or each.target == "turn") for each in readings)
        is_firm = is_asked and all(hit.trust == "trusted" for hit in given)
    return Claims(
        unquote("\n".join(each.reply for each in helping)),
        is_firm,
        linked | {hit.source for hit in given if not hit.url},
        linked,
        {issue for each in outcomes for issue in _issues_shown(each)},
        {each.issue.id for each in readings if each.issue and each.is_sure},
    )


def _answers(reading: Reading) -> bool:
    is_help = reading.stage == "try" or (reading.act == "question" and reading.stage != "ask")
    return is_help and bool(reading.reply) and not reading.unanswered


def _issues_shown(outcome: Outcome) -> list[str]:
    """Others that are similar are named beside a doubtful issue, and in a draft."""
    reading, request = outcome.reading, outcome.request
    shown = [reading.issue.id] if reading.issue else []
    if request and not request.held:
        shown += request.topics or request.report.related
    return [*shown, *reading.report.related] if reading.issue and not reading.is_sure else shown
