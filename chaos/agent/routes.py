"""The jobs that the host can give the sandbox."""

from typing import Any

from . import builtin, loop
from .files import Files
from .pipe import Host


def run(job: dict[str, Any], host: Host, folders: dict[str, str]) -> dict[str, Any]:
    if job["route"] == "builtin":
        return builtin.reason(job)
    return loop.run(host, Files(folders))
