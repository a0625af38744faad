"""Which of the host's folders the sandbox may see. Every rule is judged on canonical paths."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.sandbox.launcher import OWN_MOUNTS, Root

_PSEUDO_FOLDERS = ("/proc", "/sys", "/dev", "/run")
_PSEUDO_TYPES = re.compile("proc|sysfs|devtmpfs|devpts|cgroup2?|mqueue|bpf|(debug|trace|security|config|efivar)fs")


def interpreter() -> Path:
    """The real Python behind any virtual environment, none of which the agent needs."""
    return _canonical(Path(getattr(sys, "_base_executable", sys.executable)))


def repository(settings: Settings, home: Home) -> Path | None:
    if settings.repo_path:
        return _canonical(home.root / _expand(settings.repo_path))
    default = home.root / "repo"
    return _canonical(default) if os.path.lexists(default) else None


def detected_roots() -> list[Root]:
    """Programs and libraries only. All of /usr would take in /usr/src and /usr/local, where people deploy."""
    pythons = [Path(sys.base_prefix), Path(sys.base_exec_prefix)]
    prefixes = dict.fromkeys([Path("/"), Path("/usr"), *pythons, *map(_canonical, pythons)])
    folders = [prefix / name for prefix in prefixes for name in ("bin", "lib", "lib64")]
    return [Root(_canonical(folder), folder) for folder in folders if folder.is_dir()]


def configured_roots(settings: Settings) -> list[Root]:
    return [Root(_canonical(_expand(text)), _tidy(_expand(text))) for text in settings.rcm_runtime_roots]


def mount_plan(roots: Sequence[Root]) -> tuple[Root, ...]:
    """A root inside another is there already, or is a link there, which needs its target and takes no mount."""
    plan: list[Root] = []
    for root in sorted(roots, key=lambda root: len(root.alias.parts)):
        for alias in (root.alias, root.source):
            if not any(alias.is_relative_to(outer.alias) for outer in plan):
                plan.append(Root(root.source, alias))
                break
    return tuple(plan)


def root_faults(root: Root, home: Home, repo: Path | None) -> Iterator[str]:
    if not root.alias.is_absolute():
        yield "is not an absolute path"
        return
    if not os.access(root.source, os.F_OK):
        yield "does not exist, or cannot be reached"
    if pseudo := next((folder for folder in _pseudo_folders() if _overlap(root.source, folder)), None):
        yield f"overlaps the pseudo file system {pseudo}"
    for own in (*OWN_MOUNTS, Path("/proc")):
        if own != pseudo and (_overlap(root.alias, own) or _overlap(root.source, own)):
            yield f"overlaps the sandbox's own {own}"
            break
    if repo and repo.is_relative_to(root.source):
        yield f"contains REPO_PATH ({repo})"
    yield from private_faults(root.source, home)


def private_faults(folder: Path, home: Home) -> Iterator[str]:
    """The ways in which showing this canonical folder would show what is private."""
    user = _expand("~")
    if user.is_absolute() and _canonical(user).is_relative_to(folder):
        yield f"contains HOME ({user})"
    for data in home.data:
        if _overlap(folder, _canonical(data)):
            yield f"{'contains' if _canonical(data).is_relative_to(folder) else 'lies inside'} Chaos's data ({data})"
            return


def inside_roots(path: Path, roots: Sequence[Root]) -> bool:
    """Whether the path exists inside by this name, and does not lead out of the roots through a link."""
    named = any(_tidy(path).is_relative_to(root.alias) for root in roots)
    return named and any(_canonical(path).is_relative_to(root.source) for root in roots)


def _pseudo_folders() -> Iterator[Path]:
    yield from map(Path, _PSEUDO_FOLDERS)
    with suppress(OSError):
        for line in Path("/proc/self/mounts").read_bytes().splitlines():
            _, folder, kind, *_ = os.fsdecode(line).split(" ")
            if _PSEUDO_TYPES.fullmatch(kind):
                yield Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), folder))


def _overlap(one: Path, other: Path) -> bool:
    return one.is_relative_to(other) or other.is_relative_to(one)


def _canonical(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike `resolve`, this does not raise on a loop of links.


def _tidy(path: Path) -> Path:
    return Path(os.path.normpath(path).replace("//", "/"))


def _expand(text: str) -> Path:
    with suppress(RuntimeError):  # No such user.
        return Path(text).expanduser()
    return Path(text)
