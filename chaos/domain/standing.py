"""Where a known issue stands, for someone who has that problem."""

import re
from dataclasses import dataclass
from typing import Literal

from chaos.domain.evidence import Issue

Stage = Literal["unknown", "open", "not_planned", "duplicate", "closed", "fixed", "released", "pending"]

PENDING = "request:"
"""Begins the topic of a problem that someone has confirmed but that has no issue yet."""

_VERSION = re.compile(r"\d+(?:\.\d+)+")
_AGAIN = re.compile(
    r"(?i)\b(?:again|came back|is back|regress)|\bstill\b.{0,80}\b(?:updat|upgrad|latest)"
    r"|\b(?:updated|upgraded)\b.{0,80}\bstill\b"
    r"|又(?:出现|复现|来了|坏|不行)|(?:升级|更新|最新版).{0,20}(?:还是|仍然|依然|还在|还有)"
)


@dataclass(frozen=True)
class Standing:
    """All that may be said of a problem in any chat. For a pending one that is nothing: its text is not public."""

    topic: str
    stage: Stage
    title: str = ""
    url: str = ""
    release: str = ""

    @classmethod
    def of(cls, issue: Issue) -> "Standing":
        return cls(issue.id, _stage(issue), issue.title, issue.url, issue.released_in)


def _stage(issue: Issue) -> Stage:
    if issue.state != "closed":
        return "open" if issue.state == "open" else "unknown"
    reasons: dict[str, Stage] = {"not_planned": "not_planned", "duplicate": "duplicate", "completed": "fixed"}
    return "released" if issue.released_in else reasons.get(issue.state_reason, "closed")


def is_regression(standing: Standing, text: str, version: str) -> bool:
    """Whether a problem is seen after its fix. Versions decide where both are known; else the person's words do."""
    if standing.stage not in ("fixed", "released"):
        return False
    theirs, fixed = _VERSION.search(version), _VERSION.search(standing.release)
    if theirs and fixed:
        return _numbers(theirs[0]) >= _numbers(fixed[0])
    return bool(_AGAIN.search(text[:1000]))


def _numbers(version: str) -> list[int]:
    return [*(int(part[:9]) for part in version.split(".")), 0, 0][:4]
