"""What a message answers of the repository's issue forms: by rule, and by a model whose answers are checked."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from chaos.agent.phrases import system_in, version_in
from chaos.domain.evidence import QUERY_CHARACTERS
from chaos.domain.logs import log_in
from chaos.domain.markdown import visible
from chaos.domain.messages import Message
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.text import Language, shorten
from chaos.domain.verdict import Answer, Draft, Report
from chaos.knowledge.tracker.fields import Question, squeezed
from chaos.knowledge.tracker.forms import Form, form_for, form_named
from chaos.workflows.requests.forms.answers import answers_in, from_facts, is_reply, log_question
from chaos.workflows.requests.forms.filling import ANSWER_CHARACTERS, main_question
from chaos.workflows.requests.forms.options import chosen, loosely, mentioned

_NOT_FOR_MODEL = ("steps", "expected", "related", "contact", "screenshot")
"""`finish` has arguments of its own for the first three, and the others cannot be published."""


@dataclass(frozen=True)
class OpenForms:
    """The forms that a message may fill: its sender's draft's, and those for a new bug and a new feature.

    Answers are taken from text whose personal details are already hidden. Some details are known only by the words
    before them, so an answer that was cut out first could slip through.
    """

    forms: tuple[tuple[str, Form], ...] = ()
    """Each with its purpose: `draft`, `bug` or `feature`."""
    asked: tuple[Question, ...] = ()

    @classmethod
    def of(cls, snapshot: Path, product: str, language: Language, draft: Draft | None) -> "OpenForms":
        own = form_named(snapshot, draft.form, product) if draft else None
        forms = {"draft": own, **{kind: form_for(snapshot, kind, language, product) for kind in ("bug", "feature")}}
        blanks = [blank.name for blank in draft.blanks] if draft else []
        asked = tuple(each for each in own.questions if each.name in blanks) if own else ()
        return cls(tuple((purpose, form) for purpose, form in forms.items() if form), asked)

    @property
    def for_model(self) -> list[tuple[str, list[Question]]]:
        """Each form once, with its purposes and the questions that `fields` may answer."""
        purposes: dict[Form, list[str]] = {}
        for purpose, form in self.forms:
            purposes.setdefault(form, []).append(purpose)
        listed = [
            (
                ", ".join(uses),
                [q for q in form.questions if q.topic not in _NOT_FOR_MODEL and q != main_question(form, uses[-1])],
            )
            for form, uses in purposes.items()
        ]
        return [each for each in listed if each[1]]

    def filled(self, report: Report, message: Message, proposed: Sequence[Answer] | None, said: str) -> Report:
        """The report with its answers. `proposed` are a model's, if one answered; `said` is all the person has said."""
        topics = {each.name: each.topic for _, form in self.forms for each in form.questions}
        ruled, checked = self._by_rule(report, message), list(self._checked(proposed or (), said))
        # "QQNT 版本 9.9.16" reads like the product's version.
        others = [each.text for each in (*ruled, *checked) if topics[each.question] in ("other_version", "component")]
        version = "" if any(report.version.lstrip("vV") in text for text in others) else report.version
        facts = [each for _, form in self.forms for each in from_facts(form, version, report.system)]
        # The last stands: a model's word over the rules', but a log as it was pasted over a model's copy of it.
        ranked = [*facts, *ruled] if proposed is None else [*ruled, *facts, *checked]
        logs = [each for each in ruled if topics[each.question] == "log"]
        latest = {each.question: each for each in ranked if not (logs and topics[each.question] == "log")}
        own = [each.text for each in latest.values() if topics[each.question] == "version"]
        version = next((text for text in own if re.search(r"\d", text)), version)
        return replace(report, version=version, answers=(*latest.values(), *logs))

    def is_answered_by(self, message: Message) -> bool:
        """Whether the message reads as a reply to the draft's form, rather than as something new."""
        form, text = dict(self.forms).get("draft"), shorten(message.material, QUERY_CHARACTERS)
        if form is None:
            return False
        words = (message.text, text.removeprefix(message.text).strip()) if message.text else (text,)
        report = Report("follow_up", message.language, "", words, version=version_in(text), system=system_in(text))
        answers = self.filled(report, message, None, "").answers
        own = [each for each in answers if any(each.question == question.name for question in form.questions)]
        return is_reply(_public(text), own, self.asked)

    def _by_rule(self, report: Report, message: Message) -> list[Answer]:
        """A quote, a file or a picture's text can only be a log, and is then one as a whole."""
        if not self.forms:
            return []
        text = _public(shorten(message.text, QUERY_CHARACTERS))
        brought = [_public(each) for each in report.words[bool(message.text) :] if log_in(each)]
        found: list[Answer] = []
        for form in dict.fromkeys(form for _, form in self.forms):
            asked = [each for each in self.asked if each in form.questions]
            found += answers_in(text, form, asked)
            if question := log_question(form, asked):
                found += [Answer(question.name, log) for log in brought]
        return list(dict.fromkeys(found))

    def _checked(self, proposed: Sequence[Answer], said: str) -> Iterator[Answer]:
        """Text must be the person's own. An option must be the form's, and rest on words that the person used."""
        said = _public(shorten(said, QUERY_CHARACTERS)) if proposed else ""
        questions = {squeezed(each.name): each for _, listed in self.for_model for each in listed}
        for answer in proposed:
            question, text = questions.get(squeezed(answer.question)), answer.text.strip()[:ANSWER_CHARACTERS]
            if question and question.options:
                text = _checked_option(question, answer, said)
            elif not _is_in(text, said):
                continue
            if question and text:
                yield Answer(question.name, text)


def _public(text: str) -> str:
    return without_private_details(visible(text))


def _checked_option(question: Question, answer: Answer, said: str) -> str:
    option = chosen(question, answer.text)
    if _is_in(answer.quote, said) and mentioned(question, answer.quote) in ("", option):
        return option
    return option if mentioned(question, said) == option else ""


def _is_in(text: str, said: str) -> bool:
    """A short Latin answer may be respelled, but must not be a part of a longer word or number."""
    if text[80:] or not squeezed(text).isascii():
        return text in said
    exactly = rf"(?a:(?<![\w.]){re.escape(text)}(?!\.?\w))"
    return bool(text and re.search(f"{exactly}|{loosely(text)}", said))
