"""Write the public text of an issue from a report.

Each untrusted text is masked, then cut, then made inert. In any other order a cut could leave half a key that no mask
knows, or reopen what had been closed.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote

from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import CodeHit
from chaos.domain.markdown import FENCE_CHARACTERS, code_span, fenced, inert, one_line, visible
from chaos.domain.redaction.masking import Masker
from chaos.domain.redaction.privacy import without_private_details
from chaos.domain.redaction.removals import without
from chaos.domain.text import Language, clip, shorten
from chaos.domain.verdict import Answer, Draft, Report
from chaos.knowledge.tracker.fields import Question
from chaos.knowledge.tracker.forms import Form, form_for
from chaos.knowledge.tracker.labels import labels_for
from chaos.workflows.requests.forms.filling import ANSWER_CHARACTERS, Filled, fill

TITLE_CHARACTERS = 200
BODY_CHARACTERS = 5_000
QUOTED_CHARACTERS = 3_000
_LEAST_QUOTED = 1_500
_MOST_QUOTES = 8
_GAP = "[…]"


@dataclass(frozen=True)
class Drafter:
    """Turns a report into a draft, in the repository's own issue form where it has one."""

    wording: Wording
    mask: Callable[[str], str] = field(default_factory=Masker)
    repository_url: str = ""
    snapshot: Callable[[], Path | None] = lambda: None
    labels: Callable[[], Sequence[str]] = tuple
    product: str = ""

    def form(self, report: Report) -> Form:
        """An empty one where the repository has none."""
        folder = self.snapshot()
        return (form_for(folder, report.intent, report.language, self.product) if folder else None) or Form()

    def draft(self, report: Report, ids: Iterable[str] = ()) -> Draft:
        """`ids` are the chat's and its people's, to be kept out of the text."""
        form, report = self.form(report), self._public(report, tuple(ids))
        title, (body, filled) = self._title(report, form), self._body(report, form)
        labels = labels_for(report.intent, form.labels, self.labels())
        return Draft(_unmarked(title), _unmarked(body), labels, form.type, filled.form.name, filled.blanks)

    def _public(self, report: Report, ids: tuple[str, ...]) -> Report:
        def masked(text: str) -> str:
            return without_private_details(self.mask(visible(text)), ids)

        # Masking may have replaced a part of them, such as the number in "Globex, 13812345678".
        removed = {*report.removed, *map(masked, report.removed)}

        def clean(text: str) -> str:
            return without(masked(text), removed)

        def line(text: str) -> str:
            return clean(one_line(visible(text)))

        def location(hit: CodeHit) -> CodeHit:
            # A path that had to change names no file any more, and so has no line to link to.
            path = clip(line(hit.path), 200)
            return CodeHit(path, hit.line if path == hit.path else 0, clip(line(hit.symbol), 60))

        words = [clean(text).strip("\n").rstrip() for text in report.words]
        return replace(
            report,
            title=line(report.title),
            words=tuple(reversed(dict.fromkeys(filter(None, reversed(words))))),
            summary=clean(report.summary).strip(),
            steps=tuple(filter(None, (re.sub(r"^\d\d?(?:[.)] |、)", "", line(step)) for step in report.steps))),
            expected=clean(report.expected).strip(),
            version=line(report.version),
            system=line(report.system),
            answers=tuple(Answer(each.question, clean(each.text).strip()) for each in report.answers),
            code=tuple(location(hit) for hit in report.code[:5]),
            related=tuple(dict.fromkeys(filter(None, (line(name).lstrip("#") for name in report.related[:5])))),
        )

    def _title(self, report: Report, form: Form) -> str:
        prefix = clip(one_line(visible(form.title)), 40)
        title = report.title
        if title.casefold().startswith(prefix.casefold()) and not prefix[-1:].isalnum():
            title = title[len(prefix) :].strip()
        title = title or clip(one_line(report.summary or "".join(report.words[:1])), 80)
        return clip(f"{prefix} {inert(title or self._say(report.language, 'untitled'))}".strip(), TITLE_CHARACTERS)

    def _body(self, report: Report, form: Form) -> tuple[str, Filled]:
        """Words and logs take the room that is left. When that is too little, the rest shrinks, then the form goes."""
        for filled in (fill(each, report) for each in (form, Form())):
            for scale in (1, 0.5, 0.25):
                facts = self._facts(filled.report, scale)
                answers = {q: inert(clip(text, int(ANSWER_CHARACTERS * scale))) for q, text in filled.answers.items()}
                room = BODY_CHARACTERS - len(self._render(filled, {**facts, "words": _GAP}, answers))
                if room >= _LEAST_QUOTED:
                    facts["words"], logs = _words_and_logs(filled, min(room, QUOTED_CHARACTERS))
                    if len(body := self._render(filled, facts, answers | logs)) <= BODY_CHARACTERS:
                        return body, filled
        raise ChaosError(f"The templates in issues/ leave no room for a report in {BODY_CHARACTERS} characters.")

    def _facts(self, report: Report, scale: float) -> dict[str, str]:
        def prose(text: str, limit: int) -> str:
            return inert(clip(text, int(limit * scale)))

        steps = report.steps if len(report.steps) <= 12 else (*report.steps[:10], "…", report.steps[-1])
        locations = [f"- {self._location(hit, report.commit)}" for hit in report.code]
        while sum(map(len, locations)) > 1_200 * scale:
            locations.pop()
        return {
            "summary": prose(report.summary, 1_200),
            "words": "",
            "steps": "\n".join(f"{number}. {prose(step, 200)}" for number, step in enumerate(steps, 1)),
            "expected": prose(report.expected, 400),
            "version": prose(report.version, 120),
            "system": prose(report.system, 120),
            "code": "\n".join(locations),
            "related": ", ".join(map(_reference, report.related)),
        }

    def _location(self, hit: CodeHit, commit: str) -> str:
        place = code_span(f"{hit.path}:{hit.line}" if hit.line > 0 else hit.path)
        is_inside = not {"", ".", ".."} & set(hit.path.split("/"))
        if self.repository_url and re.fullmatch(r"[0-9a-f]{6,64}", commit) and hit.line > 0 and is_inside:
            place = f"[{place}]({self.repository_url.rstrip('/')}/blob/{commit}/{quote(hit.path)}#L{hit.line})"
        return f"{place} {code_span(hit.symbol)}" if hit.symbol else place

    def _render(self, filled: Filled, facts: dict[str, str], answers: dict[Question, str]) -> str:
        sections = list(self._sections(filled, {name: text for name, text in facts.items() if text}, dict(answers)))
        footer = self._say(filled.report.language, "footer")
        return self.wording.render("issues/body.md", sections=sections, footer=footer)

    def _sections(
        self, filled: Filled, facts: dict[str, str], answers: dict[Question, str]
    ) -> Iterator[tuple[str, str]]:
        """Headings and their text: the form's fields in order, then the facts that none of them asks for."""
        places, language = {name: filled.place(name) for name in facts}, filled.report.language
        if not filled.form.fields and "summary" in facts:
            yield "", facts["summary"]
            del places["summary"]
        for asked in filled.form.fields:
            texts = []
            for question in asked.questions:
                name = f"**{_label(question.name)}**\n" if len(asked.questions) > 1 else ""
                if question in answers:
                    texts.append(name + answers.pop(question))
                for fact in [fact for fact, place in places.items() if place == question]:
                    heading = {"summary": "", question.topic: name}.get(fact, f"**{self._say(language, fact)}**\n")
                    texts.append(heading + facts[fact])
                    del places[fact]
            boxes = "\n".join(f"- [ ] {_label(box)}" for box in asked.boxes)
            yield _label(asked.label), "\n\n".join(texts) or boxes or "_No response_"
        yield from ((self._say(language, name), facts[name]) for name in places)

    def _say(self, language: Language, key: str) -> str:
        return self.wording.render(f"issues/{language}/{key}")


def _label(text: str) -> str:
    """A form's own words, without the addresses of their links."""
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", one_line(visible(text)))
    return inert(clip(text, 160))


def _reference(issue_id: str) -> str:
    return f"#{issue_id}" if re.fullmatch(r"[0-9]{1,10}", issue_id) else code_span(clip(issue_id, 30))


def _words_and_logs(filled: Filled, room: int) -> tuple[str, dict[Question, str]]:
    """Logs leave the person's words half of the room, or what they need."""
    words = _quoted(filled.report.words, room // 2 if filled.logs else room)
    return words, {q: _quoted(logs, (room - len(words)) // len(filled.logs)) for q, logs in filled.logs.items()}


def _quoted(words: Sequence[str], room: int) -> str:
    """The first message and the newest ones. The very newest may take half the room; the rest is shared evenly."""
    if len(words) > _MOST_QUOTES:
        words = [words[0], _GAP, *words[2 - _MOST_QUOTES :]]
    room -= len(words) * (FENCE_CHARACTERS + 2)
    limits: dict[int, int] = {}
    if words and len(words[-1]) <= room // 2:
        limits[len(words) - 1] = len(words[-1])
    for index in sorted(set(range(len(words))) - set(limits), key=lambda index: len(words[index])):
        limits[index] = min(len(words[index]), (room - sum(limits.values())) // (len(words) - len(limits)))
    return "\n\n".join(fenced(shorten(text, limits[index])) for index, text in enumerate(words))


def _unmarked(text: str) -> str:
    """Done last, and at equal length, since a path and its line can spell the marker between them."""
    return re.sub(r"(?i)(chaos)-(request:)", r"\1 \2", text)
