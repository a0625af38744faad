"""The `mempalace` program. It has no machine-readable output, so only file names and scores are taken from it."""

import os
import re
import subprocess
from pathlib import Path

from chaos.domain.errors import ChaosError

WING = "chaos_shared"
"""The palace may be one that its owner also uses for other things."""
MINE_SECONDS = 1800.0
SEARCH_SECONDS = 15.0

_INHERITED = re.compile(
    r"PATH|HOME|LANG|LC_ALL|TMPDIR|XDG_\w+|SSL_CERT_(?:FILE|DIR)|HF_(?:HOME|ENDPOINT|HUB_OFFLINE)"
    r"|MEMPALACE_(?:CONFIG_DIR|LANG|EMBEDDING_(?:MODEL|DEVICE|THREADS))"
)
# The program may download a model. Xet would fetch it from Hugging Face's own host, and not from the mirror.
_SET = {"PYTHONUTF8": "1", "ANONYMIZED_TELEMETRY": "False", "HF_HUB_DISABLE_XET": "1"}
# A hit's text is indented further than its heading, so it cannot pass for another hit.
_HIT = re.compile(r"^  \[\d+\] .*\n +Source: (.+)\n(?: .*\n){0,5}? +Match: +\w+_sim=(\d+(?:\.\d+)?)", re.MULTILINE)


class MemPalace:
    """Each method blocks, and raises `ChaosError` when the program fails."""

    def __init__(self, program: str, palace: Path) -> None:
        self._program = program
        self._palace = palace
        self._running: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    def mine(self, folder: Path) -> None:
        self._run("mine", [str(folder), "--wing", WING], MINE_SECONDS)

    def prune(self, folder: Path) -> None:
        """Drop what was mined from files that are gone."""
        self._run("sync", [str(folder), "--wing", WING, "--apply"], MINE_SECONDS)

    def search(self, query: str, limit: int) -> list[tuple[str, float]]:
        """File names and their similarity, best first."""
        output = self._run("search", ["--wing", WING, "--results", str(limit), "--", query], SEARCH_SECONDS)
        return [(name.strip(), float(similarity)) for name, similarity in _HIT.findall(output)]

    def close(self) -> None:
        self._closed = True
        for process in list(self._running):
            process.kill()

    def _run(self, action: str, arguments: list[str], seconds: float) -> str:
        with self._start(["--palace", str(self._palace), action, *arguments]) as process:
            self._running.add(process)
            try:
                output, _ = process.communicate(timeout=0 if self._closed else seconds)
            except subprocess.TimeoutExpired:
                raise ChaosError(f"`mempalace {action}` did not finish in time") from None
            finally:
                process.kill()
                self._running.discard(process)
        if process.returncode:
            raise ChaosError(f"`mempalace {action}` exited with status {process.returncode}")
        return output.decode(errors="replace")

    def _start(self, arguments: list[str]) -> "subprocess.Popen[bytes]":
        environment = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
        try:
            return subprocess.Popen(
                [self._program, *arguments],
                env=environment | _SET,
                cwd="/",
                umask=0o077,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # Its errors may quote the query, which is someone's message.
            )
        except OSError as error:
            raise ChaosError(f"{self._program} cannot be started: {error.strerror}") from None
