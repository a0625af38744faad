"""Someone else's words inform an answer, but only they can publish them. No I/O."""

import re
from dataclasses import replace

from chaos.domain.evidence import QUERY_CHARACTERS
from chaos.domain.messages import Message
from chaos.domain.text import shorten
from chaos.domain.verdict import Report
from chaos.knowledge.search.symptoms import without_symptoms
from chaos.knowledge.search.term_weights import substance, topic_terms
from chaos.workflows.tracker.following import has_subject
from chaos.workflows.triage.decision import Decision
from chaos.workflows.triage.situation import Situation

_COPIED_BYTES = 24
"""Eight Chinese characters, or about five English words."""
_ONE_WORD = 0.75
"""Just under the substance of a Chinese word of two characters."""


def copies(text: str, others: str, own: str) -> bool:
    """Whether a model's text repeats a run of the others' words that the person did not write too."""
    if not (text and others):
        return False
    said, theirs, mine = (re.sub(r"\W", "", each.casefold()).encode() for each in (text, others, own))
    runs = (said[at : at + _COPIED_BYTES] for at in range(len(said) - _COPIED_BYTES + 1))
    return any(run in theirs and run not in mine for run in runs)


def borrows(text: str, quoted: str, own: str) -> bool:
    """Whether a model's text has even one word, such as a name, that only another's post has. A symptom is nobody's."""
    if not (text and quoted):
        return False
    words = {term for start in range(0, len(text), 500) for term in topic_terms(without_symptoms(text[start:]))}
    theirs = words.intersection(topic_terms(quoted)).difference(topic_terms(own))
    return sum(map(substance, theirs)) > _ONE_WORD


def for_maintainers(report: Report, message: Message) -> Report:
    """A withheld report holds what it quoted, marked so that a release leaves it out."""
    quote = shorten(message.others_quote, QUERY_CHARACTERS)
    if not quote or quote in report.words:
        return report
    return replace(report, words=(*report.words, quote), others=(*report.others, quote))


def without_the_quote(now: Situation, decision: Decision) -> Decision:
    """Say that the quote is left out of the draft. If the report was all in the quote, there is no draft."""
    message, verdict, new = now.context.message, decision.verdict, decision.new
    if not (message.others_quote and (new or decision.amendment) and now.state.can_offer) or verdict.withheld:
        return decision
    if not now.report.words or (new and not new.match and not has_subject(message.own.material)):
        reply = f"{now.verdict.reply}\n{now.say('quote_not_yours')}"
        return Decision(replace(verdict, reply=reply, lead="", is_new=False, is_held=False))
    note = now.say("quote_left_out")
    lead = verdict.lead and f"{verdict.lead}\n{note}"
    return replace(decision, verdict=replace(verdict, reply=f"{verdict.reply}\n{note}", lead=lead))
