"""An earlier run's results, and what has changed since."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt, model_validator

from chaos.domain.errors import ChaosError
from chaos.knowledge.memory.translations import LITERAL
from chaos.knowledge.search.term_weights import term_set
from chaos.workflows.quality.pages import Pages
from chaos.workflows.quality.replay_file import read_lines
from chaos.workflows.quality.scores import GRADES, Grade, Score

Change = Literal["new", "gone", "changed", "better", "worse"]
_KEPT = 0.7
"""The share of a passage's words that its page must still have."""


class _Passage(BaseModel):
    title: str
    source: str
    text: str


class Earlier(BaseModel):
    line: int
    case: str
    text: str
    outcome: Grade
    mode: str = ""
    sources: list[_Passage] = []
    rests_on: list[NonNegativeInt] = []

    @model_validator(mode="before")
    @classmethod
    def _check_kind(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and "outcome" not in fields:
            if "reply" in fields and "mode" in fields:
                raise ChaosError("this result has no `outcome`, as in older releases. Run `chaos replay` for new ones.")
            raise ChaosError("this is not a result. --against takes what `chaos replay` printed, and not the cases.")
        return fields


def read_earlier(file: Path, identities: Collection[str]) -> dict[str, Earlier]:
    """By their cases' identities. Of a case that is there twice, the worse result is kept."""
    results = sorted((each for _, each in read_lines(file, Earlier)), key=lambda each: -GRADES.index(each.outcome))
    if not results:
        raise ChaosError(f"{file} is empty. If this run's output goes to it, the shell emptied it: use another name.")
    earlier = {each.case: each for each in results}
    if earlier.keys().isdisjoint(identities):
        raise ChaosError(f"{file} has no result for any of these cases, so there is nothing to compare.")
    return earlier


def change_of(before: Earlier | None, now: Score, manual: Pages, is_by_page: bool) -> tuple[Change, str] | None:
    """What has changed, and how. `is_by_page` says that nothing but the reply's page shows it to be right."""
    if before is None:
        return "new", now.outcome
    if before.outcome == now.outcome:
        edits = (_edit_of(before.sources[place], manual) for place in before.rests_on if place < len(before.sources))
        return max(filter(None, edits), default=None) if is_by_page and now.outcome == "right" else None
    how = f"{before.outcome} to {now.outcome}"
    if "unscored" in (before.outcome, now.outcome) and now.outcome not in ("misleading", "failed"):
        return "changed", how  # Nobody knows whether the unscored reply is right.
    return "worse" if GRADES.index(now.outcome) < GRADES.index(before.outcome) else "better", how


def _edit_of(passage: _Passage, manual: Pages) -> tuple[Change, str] | None:
    """The earlier reply was right by this passage. Only a reader can tell what an edit that keeps its facts means."""
    page = manual.text_of([passage.source])
    if all(line in page for line in passage.text.split("\n")):
        return None
    if not page:
        return "worse", f"{passage.source} is gone"
    if lost := [each for each in LITERAL.findall(passage.text) if each not in page]:
        return "worse", f"{passage.source} no longer says {lost[0]}"
    words = term_set(passage.text)
    if len(words & term_set(page)) < _KEPT * len(words):
        return "worse", f"{passage.source} has lost much of “{passage.title}”"
    return "changed", f"“{passage.title}” was edited"
