"""The rules that must hold before the agent runs. `doctor` lists them all; `preflight` refuses if one fails."""

import compileall
import logging
import os
import shutil
import stat
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.domain.errors import ChaosError
from chaos.sandbox import paths, probe, seccomp
from chaos.sandbox.launcher import OLDEST_VERSION, Bubblewrap, Launcher, Root

__all__ = ["Check", "Launcher", "checks", "preflight"]

log = logging.getLogger(__name__)

UNSANDBOXED = "ALLOW_UNSANDBOXED_RCM is on: the agent runs without Bubblewrap, with this user's files and network."


@dataclass(frozen=True)
class Check:
    name: str
    ok: bool
    detail: str
    fix: str = ""


def checks(settings: Settings, home: Home) -> list[Check]:
    """Every rule's outcome. The probe is left out while a rule that makes it safe to run fails."""
    return _examine(settings, home)[0]


def preflight(settings: Settings, home: Home) -> Launcher:
    results, launcher = _examine(settings, home)
    failures = [f"{check.detail} {check.fix}" for check in results if not check.ok]
    if failures or launcher is None:
        raise ChaosError("The agent cannot run safely. " + "\n".join(failures))
    if not launcher.sandboxed:
        log.warning(UNSANDBOXED)
    # A worker cannot write bytecode, so without this each one would compile the agent again.
    compileall.compile_dir(launcher.agent, quiet=2, optimize=0)
    return launcher


def _examine(settings: Settings, home: Home) -> tuple[list[Check], Launcher | None]:
    launcher = Launcher(paths.interpreter(), None, settings.rcm_runtime_path)
    results = [_check_platform(settings), _check_repository(settings, home)]
    if not results[0].ok:
        return results, None
    if not settings.allow_unsandboxed_rcm:
        roots = paths.detected_roots() + paths.configured_roots(settings)
        binary, bubblewrap = _check_binary(settings, paths.mount_plan(roots))
        safety = [binary, *_check_roots(roots, settings, home), *_check_programs(launcher, roots)]
        results += safety
        if not all(check.ok for check in safety):
            return results, None
        launcher = replace(launcher, bubblewrap=bubblewrap)
    probed, launcher = _check_probe(launcher)
    return [*results, probed], launcher


def _check_platform(settings: Settings) -> Check:
    name = "sandbox mode"
    if sys.platform != "linux" and not settings.allow_unsandboxed_rcm:
        fix = "Run Chaos on Linux or, for development only, set ALLOW_UNSANDBOXED_RCM=1."
        return Check(name, False, f"Bubblewrap needs Linux, and this is {sys.platform}.", fix)
    if sys.platform != "linux" and settings.can_file:
        fix = "Unset GITHUB_TOKEN and GH_TOKEN, or run Chaos on Linux."
        return Check(name, False, f"A GitHub token is configured, and {sys.platform} has no sandbox.", fix)
    return Check(name, True, UNSANDBOXED if settings.allow_unsandboxed_rcm else "The agent runs in Bubblewrap.")


def _check_repository(settings: Settings, home: Home) -> Check:
    name = "repository location"
    repo = paths.repository(settings, home)
    if repo and (faults := list(paths.private_faults(repo, home))):
        fix = "Set REPO_PATH to a folder that holds only the product's source, or move Chaos's data with CHAOS_HOME."
        return Check(name, False, f"REPO_PATH ({repo}) {' and '.join(faults)}.", fix)
    return Check(name, True, f"{repo} is apart from HOME and Chaos's data." if repo else "No repository is set.")


def _check_binary(settings: Settings, roots: tuple[Root, ...]) -> tuple[Check, Bubblewrap | None]:
    name = "sandbox binary"
    given = settings.rcm_sandbox_bin or shutil.which("bwrap")
    if not given:
        return Check(name, False, "Bubblewrap (bwrap) is not on PATH.", f"{probe.INSTALL}."), None
    label = f"RCM_SANDBOX_BIN ({given})" if settings.rcm_sandbox_bin else f"The sandbox binary {given}"
    if fault := _binary_fault(Path(given)):
        return Check(name, False, f"{label} {fault[0]}.", fault[1]), None
    binary = Path(given).resolve()
    version = probe.version(binary)
    if version is None:
        fix = f"{probe.INSTALL}, and set RCM_SANDBOX_BIN=/usr/bin/bwrap."
        return Check(name, False, f"{label} does not answer --version as Bubblewrap does.", fix), None
    syscalls = seccomp.program()
    needed = OLDEST_VERSION if syscalls else (0, 8)  # Without a filter, --disable-userns is needed.
    found = f"Bubblewrap {'.'.join(map(str, version))}"
    if version < needed:
        fix = f"Install Bubblewrap {needed[0]}.{needed[1]} or later; Debian 12 and Ubuntu 24.04 have it."
        return Check(name, False, f"{label} is {found}, which is too old.", fix), None
    return Check(name, True, f"{binary} is {found}."), Bubblewrap(binary, version, roots, syscalls)


def _binary_fault(binary: Path) -> tuple[str, str] | None:
    """What is wrong with the file, and the fix."""
    use_packaged = f"{probe.INSTALL}, and set RCM_SANDBOX_BIN=/usr/bin/bwrap."
    if not binary.is_absolute():
        return "is not an absolute path", "Set RCM_SANDBOX_BIN to one, such as /usr/bin/bwrap."
    if not os.access(binary, os.X_OK) or not binary.is_file():
        return "does not exist or is not an executable file", use_packaged
    status = binary.stat()
    if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH):
        return "is group- or world-writable", f"It may have been changed, so do not use it. {use_packaged}"
    if status.st_uid != 0:
        return "is not owned by root", use_packaged
    return None


def _check_roots(roots: list[Root], settings: Settings, home: Home) -> list[Check]:
    name = "runtime roots"
    repo, configured = paths.repository(settings, home), paths.configured_roots(settings)
    failures = []
    for root in dict.fromkeys(roots):
        if faults := " and ".join(paths.root_faults(root, home, repo)):
            if root in configured:
                detail = f"The RCM_RUNTIME_ROOTS entry {root.alias} {faults}."
                fix = "Remove it, or name by its absolute path a narrower folder that holds only programs."
            else:
                detail = f"The runtime root {root.alias}, which Python needs, {faults}."
                fix = "Use a Python installed elsewhere, such as /usr/bin/python3, or move what it overlaps."
            failures.append(Check(name, False, detail, fix))
    return failures or [Check(name, True, ", ".join(str(root.alias) for root in paths.mount_plan(roots)))]


def _check_programs(launcher: Launcher, roots: list[Root]) -> list[Check]:
    name = "sandbox programs"
    failures = []
    if not paths.inside_roots(launcher.interpreter, roots):
        detail = f"The interpreter {launcher.interpreter} lies outside the runtime roots."
        failures.append(Check(name, False, detail, f"Add {launcher.interpreter.parent} to RCM_RUNTIME_ROOTS."))
    for entry in launcher.path:
        if not paths.inside_roots(Path(entry), roots):
            fix = "Remove it, or give its absolute path and add that to RCM_RUNTIME_ROOTS."
            detail = f"The RCM_RUNTIME_PATH entry {entry} lies outside the runtime roots."
            failures.append(Check(name, False, detail, fix))
    return failures or [Check(name, True, f"{launcher.interpreter} and PATH lie inside the runtime roots.")]


def _check_probe(launcher: Launcher) -> tuple[Check, Launcher]:
    name = "sandbox probe"
    said = probe.failure(launcher)
    if said and "shared libraries" in said and launcher.bubblewrap:
        launcher = replace(launcher, bubblewrap=replace(launcher.bubblewrap, origin=launcher.interpreter.parent))
        said = probe.failure(launcher)
    if said is None:
        return Check(name, True, "A worker started and answered."), launcher
    fix = probe.remedy(said) if launcher.sandboxed else "Use a Python that starts with an empty environment."
    return Check(name, False, f"The sandbox probe failed: {said.rstrip('.')}.", fix), launcher
