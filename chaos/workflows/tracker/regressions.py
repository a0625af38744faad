"""Whether someone has a problem although they have its fix. No I/O."""

import re

from chaos.agent.phrases import says_it_is_back, says_it_persists
from chaos.domain.issue_status import IssueStatus
from chaos.domain.versions import version_in

_RUNS = re.compile(
    r"(?i)(?:\b(?:up(?:dat|grad)ed to|on|in|using|running) v?|(?:升级|更新|升)[到至]了? ?v?|用的是? ?v?)(?=\d+\.)"
)
_HAD_THE_FIX = re.compile(r"(?i)updat|upgrad|latest|(?:came|is) back|regress|升级|更新|最新版|又出现|又复现")


def is_regression(status: IssueStatus, text: str, version: str, is_back: bool | None, is_report: bool) -> bool:
    """Versions decide where both are known, else a model's `is_back`, and else the person's words.

    Many a fix is only ever `closed`.
    """
    has_it = (is_report or says_it_persists(text)) if is_back is None else is_back
    if not has_it or status.stage not in ("closed", "fixed", "released"):
        return False
    text, fixed = text[:1000], version_in(status.release.removeprefix(status.package))
    package = re.escape(status.package.rpartition("/")[2])
    named = package and re.search(rf"(?i)(?<![a-z]){package}\W{{0,3}}(?:to |version |版本)?v?(?=\d+\.)", text)
    runs = named or _RUNS.search(text)
    theirs = (None if named else version_in(version)) or (version_in(text[runs.end() :]) if runs else None)
    if theirs and fixed:
        # The product's version says nothing about one package's, unless it is the very same.
        return theirs == fixed if package and not named else theirs >= fixed
    if is_back:
        return True
    # With no release known, "it fails again" most likely means that the fix has not reached them.
    return says_it_is_back(text) and (status.stage == "released" or bool(_HAD_THE_FIX.search(text)))
