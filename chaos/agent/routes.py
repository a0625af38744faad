"""The jobs that the host can give the sandbox."""

from typing import Any

from . import loop
from .files import Files
from .pipe import Host


def run(job: dict[str, Any], host: Host, folders: dict[str, str]) -> dict[str, Any]:
    # The rules are imported late: compiling their patterns would slow every cold start, and a model needs none.
    if job["route"] == "builtin":
        from . import builtin

        return builtin.reason(job)
    if job["route"] == "fixes":
        from . import fixes

        return fixes.propose(job["turns"])
    return loop.run(host, Files(folders))
