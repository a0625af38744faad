"""Decide which field of an issue form holds each part of a report. No I/O."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from chaos.domain.verdict import Answer, Blank, Report
from chaos.knowledge.tracker.fields import Question
from chaos.knowledge.tracker.forms import Form
from chaos.workflows.requests.forms.answers import from_facts, says_no_more

ANSWER_CHARACTERS = 600

# The topics of the questions that may hold each fact, best first. The empty topic is a heading that no rule knows.
_MAIN = {
    "bug": ("description", "problem", "subject", "", "context"),
    "feature": ("description", "subject", "problem", "expected", "", "context"),
}
_PLACES = {"version": ("environment", "context"), "system": ("environment", "context")}
_NOT_ASKED = ("contact", "screenshot", "related")
"""An address would be hidden, and a picture cannot be published."""


@dataclass(frozen=True)
class Filled:
    """A report, divided among a form's questions."""

    form: Form
    report: Report
    """Without what has moved to `answers` and `logs`."""
    answers: dict[Question, str]
    logs: dict[Question, list[str]]

    def place(self, fact: str) -> Question | None:
        """The question under which one of the report's own facts stands."""
        if fact in ("summary", "words"):
            main = main_question(self.form, self.report.intent)
            # Where a form asks for the need and the wish apart, a feature's summary is the wish.
            is_wish = (fact, self.report.intent) == ("summary", "feature") and main and main.topic == "problem"
            wish = self.form.about("expected") if is_wish else None
            return wish if wish and wish.is_long else main
        fitting = [each for each in self.form.questions if not each.options and (each.is_long or fact == "expected")]
        return _first(fitting, _PLACES.get(fact, (fact, "context")))

    @property
    def blanks(self) -> tuple[Blank, ...]:
        """The required questions that the reporter has not answered."""
        facts = ("summary", "words", "steps", "expected", "version", "system")
        done = {*self.answers, *self.logs, *(self.place(fact) for fact in facts if getattr(self.report, fact))}
        required = (each for field in self.form.fields if field.is_required for each in field.questions)
        return tuple(Blank(q.name, q.options) for q in required if q not in done and q.topic not in _NOT_ASKED)


def main_question(form: Form, intent: str) -> Question | None:
    return _first([each for each in form.questions if each.is_long], _MAIN.get(intent, _MAIN["bug"]))


def fill(form: Form, report: Report) -> Filled:
    """The latest answer to a question stands, but logs add up."""
    main = main_question(form, report.intent)
    questions = {each.name: each for each in form.questions if each != main}
    given = [*from_facts(form, report.version, report.system), *report.answers]
    given = [each for each in given if each.question in questions]
    answers = {q: report.title for q in questions.values() if q.topic == "description" and not (q.is_long or q.options)}
    logs: dict[Question, list[str]] = {}
    for answer in given:
        question = questions[answer.question]
        if _is_log(question, answer):
            logs[question] = list(dict.fromkeys([*logs.get(question, ()), answer.text]))
        elif _is_allowed(question, answer) and not _is_reworded(question, report):
            answers[question] = answer.text
    words = _unplaced(report.words, [each for each in given if questions[each.question] in answers], logs)
    # A dropdown's "Linux" does not say "Ubuntu 22.04", so that keeps a place of its own unless it is quoted.
    shown = "\n".join([*answers.values(), *words]).casefold()
    version = "" if from_facts(form, report.version, "") and report.version.casefold() in shown else report.version
    system = "" if from_facts(form, "", report.system) and report.system.casefold() in shown else report.system
    return Filled(form, replace(report, words=words, version=version, system=system), answers, logs)


def _is_reworded(question: Question, report: Report) -> bool:
    """Steps that a model has put in order are not given again in the person's words."""
    return bool({"steps": report.steps, "expected": report.expected}.get(question.topic)) and not question.options


def _is_log(question: Question, answer: Answer) -> bool:
    return question.is_long and (question.topic == "log" or "\n" in answer.text) and question.topic != "steps"


def _is_allowed(question: Question, answer: Answer) -> bool:
    """The form may have changed since the answer was given."""
    options = question.options
    return not options or answer.text in options or all(each in options for each in answer.text.split(", "))


def _unplaced(words: Sequence[str], answers: Sequence[Answer], logs: dict[Question, list[str]]) -> tuple[str, ...]:
    """The person's words without their logs, and without the later messages that only answer the form."""
    known = [*answers, *(Answer(question.name, "日志 log logs") for question in logs)]
    kept = []
    for index, text in enumerate(words):
        for log in (log for texts in logs.values() for log in texts if log in text):
            text = re.sub(r"```\w*\s*```", "", text.replace(log, "") if log[20:] or index else text).strip()
        if text and not (index and known and len(text) <= ANSWER_CHARACTERS and says_no_more(text, known)):
            kept.append(text)
    return tuple(kept)


def _first(questions: Sequence[Question], topics: Sequence[str]) -> Question | None:
    return next((each for topic in topics for each in questions if each.topic == topic), None)
