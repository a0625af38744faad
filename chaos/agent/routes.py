"""The jobs that the host can give the sandbox."""

from __future__ import annotations

from . import loop
from .pipe import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run(job: dict[str, Any], host: Host, folders: dict[str, str]) -> dict[str, Any]:
    if job["route"] == "builtin":
        from . import builtin

        return builtin.reason(job)
    if job["route"] == "fixes":
        from . import fixes

        return fixes.propose(job["turns"])
    return loop.run(host, folders)
