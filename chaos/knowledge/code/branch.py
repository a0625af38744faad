"""A branch of the checkout's origin, followed in a clone of Chaos's own.

The operator's checkout is asked for its origin's address and nothing else. Its hooks and configuration, which could
start programs, play no part, and the address, which may hold a password, is never stored.
"""

import hashlib
import os
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from chaos.config.home import Home, private_folder
from chaos.domain.errors import ChaosError
from chaos.domain.redaction.masking import SECRET
from chaos.domain.text import clip, well_formed
from chaos.knowledge.code.snapshot import Mask
from chaos.knowledge.code.source import Listing, checkout_of, list_source, origin_of

TIMEOUT_SECONDS = 300.0
DEPTH = 200
"""Commits fetched, with their tags, so that the agent can see what the latest releases changed."""

_OPTIONS = (f"core.hooksPath={os.devnull}", "core.fsmonitor=", "gc.autoDetach=false", "maintenance.autoDetach=false")
_TO_REACH_ORIGIN = re.compile(
    r"HOME|USER|XDG_\w+|SSH_AUTH_SOCK|GIT_SSH(?:_COMMAND)?|GIT_SSL_\w+|SSL_CERT_\w+|(?i:(?:https?|all|no)_proxy)"
)
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}


class Branch:
    def __init__(self, source: Path, name: str, home: Home, mask: Mask) -> None:
        self._source, self._name, self._mask = Path(os.path.realpath(source)), name, mask
        self._folder = home.state / "branch" / _digest(str(self._source))
        self._tree = self._folder / "tree"
        self._ref = f"refs/fetched/{_digest(name)}"
        self._fetching: subprocess.Popen[bytes] | None = None

    def fetch(self) -> None:
        origin = origin_of(self._source)
        if not origin:
            raise self._failure(f"REPO_PATH ({self._source}) is not a git checkout with a remote named origin")
        if re.search(r"[\s:*?\[\\^~]|\.\.", self._name):
            raise self._failure("that is not a branch's name")
        with self._turn("fetch", "shallow.lock", "config.lock", "HEAD.lock", "packed-refs.lock", "refs/**/*.lock"):
            self._git("init", "--quiet", "--template=")
            options = "--quiet", f"--depth={DEPTH}", "--no-recurse-submodules", "--no-write-fetch-head"
            self._git("fetch", *options, "origin", f"+refs/heads/{self._name}:{self._ref}", origin=origin)
            (self._folder / _digest(self._name)).touch()

    def interrupt(self) -> None:
        """End a fetch that another thread is waiting for."""
        if process := self._fetching:
            _kill(process)

    @contextmanager
    def listing(self) -> Iterator[Listing]:
        """The files as last fetched, which hold still inside the block. Before any fetch, the checkout's own."""
        top = checkout_of(self._source)
        if top is None or not (self._folder / _digest(self._name)).exists():
            yield list_source(self._source)
            return
        with self._turn("tree", "index.lock"):
            commit = self._git("rev-parse", "--verify", self._ref).strip()
            # Writes only the files that differ, and so also completes an update that was killed.
            self._git("read-tree", "--reset", "-u", commit)
            inside = self._source.relative_to(top)
            root = self._tree / inside
            if not root.is_dir() or root.resolve() != self._tree.resolve() / inside:
                raise self._failure(f"it has no folder {inside}, which REPO_PATH names")
            yield replace(list_source(root), commit=commit)

    @contextmanager
    def _turn(self, name: str, *leftovers: str) -> Iterator[None]:
        """One process at a time, so that any of git's own locks can only have been left by one that was killed."""
        try:
            private_folder(self._tree)
            with FileLock(self._folder / f"{name}.lock", TIMEOUT_SECONDS, mode=0o600):
                for pattern in leftovers:
                    for leftover in (self._tree / ".git").glob(pattern):
                        leftover.unlink()
                yield
        except Timeout:
            raise self._failure("another Chaos process is still busy with it") from None
        except OSError as error:
            raise self._failure(str(error)) from None

    def _git(self, *arguments: str, origin: str = "") -> str:
        command = ["git", "--git-dir=.git", *(part for option in _OPTIONS for part in ("-c", option)), *arguments]
        # A session of its own leaves ssh no terminal to ask on, and lets a timeout end git's helpers too.
        with subprocess.Popen(
            command,
            cwd=self._tree,
            env=_environment(origin),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            if origin:
                self._fetching = process
            try:
                output, complaint = process.communicate(timeout=TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                raise self._failure(f"git did not finish in {TIMEOUT_SECONDS:.0f} s") from None
            finally:
                _kill(process)
        if process.returncode < 0:
            raise self._failure("git was stopped")
        if process.returncode:
            said = self._mask(_without_credentials(complaint.decode(errors="replace"), origin))
            raise self._failure(f"git says “{clip(' '.join(well_formed(said).split()), 400)}”")
        return output.decode()

    def _failure(self, reason: str) -> ChaosError:
        return ChaosError(f"REPO_BRANCH ({self._name}) cannot be followed: {reason}.")


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def _environment(origin: str) -> dict[str, str]:
    """Only a fetch gets the user's git and ssh set-up, and nothing gets Chaos's keys."""
    base = {"PATH": os.environ.get("PATH", os.defpath), **_NO_PROMPTS}
    if not origin:
        return {**base, "GIT_ALLOW_PROTOCOL": "", "GIT_CONFIG_NOSYSTEM": "1"}
    inherited = {name: value for name, value in os.environ.items() if _TO_REACH_ORIGIN.fullmatch(name)}
    remote = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "remote.origin.url", "GIT_CONFIG_VALUE_0": origin}
    return {**inherited, **base, **remote, "GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}


def _without_credentials(text: str, origin: str) -> str:
    """Git quotes addresses, and a token may stand in one as the password, as the user or in the query."""
    text = re.sub(r"\w+://[^\s']+", "origin", text.replace(origin, "origin") if origin else text)
    if account := re.match(r"https?://(.+)@", origin):
        for part in sorted(re.findall(r"[^:/@]{4,}", account[1]), key=len, reverse=True):
            text = text.replace(part, SECRET)
    return text


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
