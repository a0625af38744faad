"""An earlier run's results, and what has changed since."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, model_validator

from chaos.domain.errors import ChaosError
from chaos.workflows.quality.replay_file import read_lines
from chaos.workflows.quality.scores import GRADES, Grade

Change = Literal["new", "gone", "changed", "better", "worse"]


class Earlier(BaseModel):
    line: int
    case: str
    text: str
    outcome: Grade
    pages_digest: str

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


def change_of(before: Earlier | None, now: Grade, pages_digest: str) -> Change | None:
    if before is None:
        return "new"
    if before.outcome == now:  # An edited page may now say something else, which only a reader can tell.
        return "changed" if now == "right" and before.pages_digest != pages_digest else None
    if {before.outcome, now} in ({"unscored", "right"}, {"unscored", "harmless"}):
        return "changed"  # Nobody knows whether the unscored reply is right.
    return "worse" if GRADES.index(now) < GRADES.index(before.outcome) else "better"
