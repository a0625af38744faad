"""Which of the product's files Chaos may copy, and how to read them without following a link."""

import os
import re
import stat
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from chaos.domain.errors import ChaosError
from chaos.domain.private_files import PRIVATE_FOLDER, is_private_file

MAX_FILE_BYTES = 1_500_000

_GENERATED_FOLDER = re.compile(
    r"__pycache__|node_modules|bower_components|site-packages|.*\.(?:egg|dist)-info|\..*[_-]cache"
    r"|\.(?:venv|tox|nox|cache|gradle|idea|next|nuxt|dart_tool|terraform|hypothesis)"
)
# A name that is not UTF-8, or that holds a control character, could be neither stored nor cited.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


@dataclass(frozen=True)
class Listing:
    root: Path
    commit: str
    stamps: dict[str, str]
    """For each relative path, a value that changes whenever the file does."""


def list_source(source: Path) -> Listing:
    try:
        root = Path(os.path.realpath(source))
        # Opening "." proves that the folder can be entered as well as listed.
        os.scandir(f"{root}/.").close()
        commit, paths = _tracked(root) or ("", list(_walk(root)))
    except OSError as error:
        raise ChaosError(
            f"REPO_PATH ({source}) cannot be read: {error.strerror}. Point it at the folder with the product's source."
        ) from error
    return Listing(root, commit, dict(_stamps(root, paths)))


def checkout_of(root: Path) -> Path | None:
    return next((folder for folder in (root, *root.parents) if os.path.lexists(folder / ".git")), None)


def origin_of(root: Path) -> str:
    """The address of the remote `origin`, or nothing. It may hold a password."""
    top = checkout_of(root)
    if top is None or _tracked(root) is None:
        return ""
    address = run_git(top, root, "config", "--default=", "--get", "remote.origin.url").strip()
    # A relative path is relative to the checkout. To git, a colon before any slash marks a host.
    return address if not address or re.match(r"~|[^/]+:", address) else str(top / address)


def read_file(root: Path, path: str) -> bytes:
    """Open one step at a time, so that a folder swapped for a link since it was listed leads nowhere."""
    descriptor = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for part in path.split("/"):
            parent = descriptor
            descriptor = os.open(part, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
            os.close(parent)
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(f"{path} is not a regular file")
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(min(status.st_size, MAX_FILE_BYTES))
    finally:
        os.close(descriptor)


def _stamps(root: Path, paths: list[str]) -> Iterator[tuple[str, str]]:
    @cache
    def may_enter(folder: str) -> bool:
        parent, _, name = folder.rpartition("/")
        if name == ".." or PRIVATE_FOLDER.fullmatch(name):
            return False
        return not folder or (may_enter(parent) and stat.S_ISDIR(os.lstat(f"{root}/{folder}").st_mode))

    for path in sorted(paths):
        folder, _, name = path.rpartition("/")
        try:
            if _UNPRINTABLE.search(path) or is_private_file(name) or not may_enter(folder):
                continue
            status = os.lstat(f"{root}/{path}")
        except OSError:
            continue  # Tracked, but deleted from the work tree or left out of a sparse checkout.
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            yield path, f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"


def _walk(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        prefix = f"{folder}/"[len(str(root)) + 1 :]
        if prefix and ("pyvenv.cfg" in names or "CACHEDIR.TAG" in names or "conda-meta" in folders):
            folders.clear()
            continue
        folders[:] = [
            name for name in folders if not (_GENERATED_FOLDER.fullmatch(name) or PRIVATE_FOLDER.fullmatch(name))
        ]
        yield from (prefix + name for name in names)


def _tracked(root: Path) -> tuple[str, list[str]] | None:
    """The commit and the tracked files, or None for a folder that no checkout tracks."""
    top = checkout_of(root)
    if top is None:
        return None
    paths = run_git(top, root, "ls-files", "-z", "--recurse-submodules").split("\0")[:-1]
    if not paths and top != root:
        return None
    # Prints nothing, rather than failing, before the first commit.
    return run_git(top, root, "rev-parse", "--revs-only", "HEAD").strip(), paths


def run_git(top: Path, root: Path, *arguments: str, seconds: int = 120) -> str:
    # Naming the git folder lets git read a checkout that another user owns. That user also wrote its configuration,
    # so everything that could start a program is switched off, and none of Chaos's environment is passed on.
    command = ["git", f"--git-dir={top / '.git'}", f"--work-tree={top}", "-c", "core.fsmonitor="]
    command += ["-c", f"core.hooksPath={os.devnull}", *arguments]
    environment = {"PATH": os.environ.get("PATH", os.defpath), "GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0"}
    try:
        result = subprocess.run(
            command, cwd=root, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=seconds
        )
    except FileNotFoundError as error:
        raise ChaosError(f"REPO_PATH ({root}) is in a git checkout, but git is not installed. Install git.") from error
    except subprocess.TimeoutExpired as error:
        raise ChaosError(f"REPO_PATH ({root}) cannot be read: git did not answer in {seconds} s.") from error
    if result.returncode:
        reason = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ChaosError(f"REPO_PATH ({root}) cannot be read: git says “{reason}”. Repair the checkout at {top}.")
    return os.fsdecode(result.stdout)
