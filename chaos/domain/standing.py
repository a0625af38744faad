"""Where a known issue stands, for someone who has that problem."""

import re
from dataclasses import dataclass
from typing import Literal

from chaos.domain.evidence import Issue

Stage = Literal["unknown", "open", "not_planned", "duplicate", "closed", "fixed", "released", "pending"]

PENDING = "request:"
"""Begins the topic of a problem that someone has confirmed but that has no issue yet."""

_VERSION = re.compile(r"\d+(?:\.\d+)+")
_RUNS = re.compile(
    r"(?i)(?:\b(?:up(?:dat|grad)ed to|on|in|using|running) v?|(?:升级|更新|升)[到至]了? ?v?|用的是? ?v?)(?=\d+\.)"
)
_AGAIN = re.compile(
    r"(?i)(?<!tried )(?<!try )(?<!trying )(?<!thanks )\bagain\b|(?:\b(?:came|come|is)|'s|’s) back\b|\bregress"
    r"|\bstill\b.{0,80}\b(?:updat|upgrad|latest)|\b(?:updated|upgraded|latest)\b.{0,80}\bstill\b"
    r"|又(?!好|能|可以|正常)|复发|(?:升级|更新|最新版).{0,20}(?:还是|仍然|依然|还在|还有)"
)
_PERSISTS = re.compile(r"(?i)\b(?:still|same|too|also)\b|还是|仍然|依然|还在|还有|也|一样")
_WORKS = re.compile(
    r"(?i)(?<!not )(?<!n't )(?<!never )(?<!longer )(?<!stopped )\b(?:works|working|fine) (?:again|now|for me|too)\b"
    r"|\bback to normal\b|(?<![不没])(?:好|正常|可以|能用)了"
)
_HAD_THE_FIX = re.compile(r"(?i)updat|upgrad|latest|(?:came|is) back|regress|升级|更新|最新版|又出现|又复现")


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
    runs = _RUNS.search(text[:1000])
    version = version or (text[runs.end() :] if runs else "")
    theirs, fixed = _VERSION.search(version), _VERSION.search(standing.release)
    if theirs and fixed:
        return _numbers(theirs[0]) >= _numbers(fixed[0])
    # With no release known, "it fails again" is most likely the fix not having reached them.
    return bool(_AGAIN.search(text[:1000]) and (standing.stage == "released" or _HAD_THE_FIX.search(text[:1000])))


def says_it_persists(text: str) -> bool:
    """Whether a follow-up says that the problem is there. A question does not, and nor does "it works again"."""
    stated = " ".join(
        part for part in re.split(r"(?<=[?？!！,，。\n])|(?<=\. )", text[:1000]) if part[-1:] not in "?？"
    )
    return bool(_AGAIN.search(stated) or _PERSISTS.search(stated)) and not _WORKS.search(stated)


def _numbers(version: str) -> list[int]:
    return [*(int(part[:9]) for part in version.split(".")), 0, 0][:4]
