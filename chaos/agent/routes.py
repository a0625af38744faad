"""The jobs that the host can give the sandbox."""

from typing import Any

from . import builtin, fixes, loop
from .files import Files
from .pipe import Host


def run(job: dict[str, Any], host: Host, folders: dict[str, str]) -> dict[str, Any]:
    if job["route"] == "builtin":
        return builtin.reason(job)
    if job["route"] == "fixes":
        return fixes.propose(job["turns"])
    return loop.run(host, Files(folders))
