"""Write the text of an issue from a report."""

import re
from dataclasses import dataclass

from chaos.config.wording import Wording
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

    def draft(self, report: Report) -> Draft:
        words = [fenced(shorten(text, QUOTED_CHARACTERS // len(report.words))) for text in report.words]
        return Draft(report.title, self.wording.render(f"issues/{report.language}.md", report=report, words=words))
