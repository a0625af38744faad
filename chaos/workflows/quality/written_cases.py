"""Cases that a model writes: questions in a user's words about sections of the manual."""

import asyncio
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from pydantic import BaseModel

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import MemoryHit
from chaos.domain.text import estimate_tokens, language_of, well_formed
from chaos.knowledge.memory.ids import digest
from chaos.services.dialogue import Text
from chaos.workflows.learning.proposing import Proposer
from chaos.workflows.quality.case_lines import Line, masked
from chaos.workflows.triage.others_words import is_quotation

SECTIONS_A_CALL = 5
CALLS_AT_ONCE = 6
_STUB_TOKENS = 60


class _Question(BaseModel):
    section: int
    question: Text
    answer: Text


class _Questions(BaseModel):
    questions: list[_Question]


class Written(NamedTuple):
    lines: list[Line]
    faults: list[str]
    """One for each call that failed."""


def sample(manual: Sequence[MemoryHit], language: str, most: int) -> list[MemoryHit]:
    """One section of each page in turn, in an order that is the same each time. Stubs are taken last.

    Chaos answers from the asker's side of a translated manual, so the other side is left out.
    """
    by_page: dict[str, list[MemoryHit]] = {}
    for hit in sorted(manual, key=lambda hit: digest(hit.title + hit.text)):
        by_page.setdefault(hit.path, []).append(hit)
    own = [page for page in by_page.values() if language_of("\n".join(hit.text for hit in page)) == language]
    pages = own if 3 * len(own) >= len(by_page) else list(by_page.values())
    in_turn = (hit for row in zip_longest(*pages) for hit in row if hit)
    return sorted(in_turn, key=lambda hit: estimate_tokens(hit.text) < _STUB_TOKENS)[:most]


async def write_cases(
    proposer: Proposer, sections: Sequence[MemoryHit], language: str, show: Callable[[int, int], None]
) -> Written:
    """A call that fails costs only its own sections."""
    slots, faults, done = asyncio.Semaphore(CALLS_AT_ONCE), [], 0

    async def write(batch: Sequence[MemoryHit]) -> list[Line]:
        nonlocal done
        try:
            async with slots:
                return await _ask(proposer, batch, language)
        except ChaosError as error:
            faults.append(str(error))
            return []
        finally:
            done += len(batch)
            show(done, len(sections))

    batches = [sections[start : start + SECTIONS_A_CALL] for start in range(0, len(sections), SECTIONS_A_CALL)]
    return Written([line for lines in await asyncio.gather(*map(write, batches)) for line in lines], faults)


async def _ask(proposer: Proposer, sections: Sequence[MemoryHit], language: str) -> list[Line]:
    """The page comes from the section that was shown, and never from the model."""
    values = {"sections": sections, "language": language, "product": proposer.settings.product}
    material = proposer.wording.render("prompts/cases_sections.md", **values)
    proposed = await proposer.propose("cases", "cases", material, _Questions, keep=False)
    if proposed is None:
        raise ChaosError("The model's reply could not be used.")
    by_number, lines = {each.section: each for each in proposed.questions}, []
    for number, hit in enumerate(sections, start=1):
        if (written := by_number.get(number)) and not is_quotation(written.question, f"{hit.title}\n{hit.text}"):
            text, expect = (masked(well_formed(each), proposer.mask) for each in (written.question, written.answer))
            if expect:
                lines.append({"text": text, "expect": expect, "pages": [hit.source], "origin": "model-written"})
    return lines
