"""Write the text of an issue from a report."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from chaos.config.wording import Wording
from chaos.domain.masking import Masker
from chaos.domain.privacy import without_private_details
from chaos.domain.text import shorten
from chaos.domain.verdict import Draft, Report

QUOTED_CHARACTERS = 3_000


def fenced(text: str) -> str:
    """A code block that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}text\n{text}\n{fence}"


@dataclass(frozen=True)
class Drafter:
    wording: Wording
    mask: Callable[[str], str] = field(default_factory=Masker)
    repository_url: str = ""
    snapshot: Callable[[], Path | None] = lambda: None
    labels: Callable[[], Sequence[str]] = tuple

    def draft(self, report: Report, ids: Iterable[str] = ()) -> Draft:
        words = [fenced(shorten(text, QUOTED_CHARACTERS // len(report.words))) for text in report.words]
        body, ids = self.wording.render(f"issues/{report.language}.md", report=report, words=words), tuple(ids)
        title, body = (without_private_details(self.mask(text), ids) for text in (report.title, body))
        return Draft(title, body)

    def missing(self, report: Report) -> tuple[str, ...]:
        wanted = ("steps", "expected", "version", "system") if report.intent == "bug" else ()
        return tuple(name for name in wanted if not getattr(report, name))
