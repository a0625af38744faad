"""Trying the real command line, and telling from a failure what the host lacks."""

import re
import subprocess
from pathlib import Path

from chaos.agent.pipe import encode
from chaos.sandbox.launcher import Launcher
from chaos.sandbox.pipe import kill

PROBE_SECONDS = 20

INSTALL = "Run `sudo apt-get install bubblewrap` (or `sudo dnf install bubblewrap`)"
APPARMOR = (
    "Ubuntu's AppArmor keeps user namespaces from Bubblewrap. Allow them for it alone: "
    "`sudo apt-get install apparmor-profiles && "
    "sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
)
CONTAINER = (
    "The container must allow user namespaces and mounts inside them. With Docker, start it with "
    "`--init --security-opt seccomp=unconfined --security-opt apparmor=unconfined`."
)
LIBRARIES = (
    "Add the folders that Python and its libraries live in to RCM_RUNTIME_ROOTS, or use the distribution's python3."
)
OTHERWISE = (
    "Check that RCM_SANDBOX_BIN is Bubblewrap and that this user may create namespaces: "
    "`bwrap --unshare-all --ro-bind / / true` must succeed. A systemd unit must not set RestrictNamespaces=, "
    "and its RestrictAddressFamilies= must include AF_NETLINK."
)


def version(binary: Path) -> tuple[int, ...] | None:
    """Bubblewrap's version, or None if this program is something else."""
    try:
        answer = subprocess.run(
            [binary, "--version"], stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=PROBE_SECONDS
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.match(rb"bubblewrap (\d+)\.(\d+)\.?(\d*)", answer.stdout)
    return tuple(int(part or 0) for part in match.groups()) if match else None


def failure(launcher: Launcher) -> str | None:
    """Start a worker with every kind of mount and no job. Returns what went wrong, if anything did."""
    folders = dict.fromkeys(("repo", "memory/shared", "memory/chat", "archive"), launcher.agent)
    try:
        with launcher.spawn(folders) as process:
            try:
                output, errors = process.communicate(timeout=PROBE_SECONDS)
            finally:
                kill(process)
    except subprocess.TimeoutExpired:
        return f"no answer within {PROBE_SECONDS} seconds"
    except OSError as error:
        return str(error)
    if process.returncode == 0 and output == encode({"type": "ready"}):
        return None
    said = " ".join(errors.decode(errors="replace").split())[-500:]
    return said or f"the worker did not start (status {process.returncode})"


def remedy(said: str, system: Path = Path("/")) -> str:
    """The fix for a failed probe, from what it said and how the machine under `system` is set up."""
    if re.search(r"execvp|shared libraries|Python|Traceback|ModuleNotFound", said):
        return LIBRARIES
    if re.search(r"Can't find source path|Can't (mkdir|create|bind mount)", said):
        return "Make the folder named above readable by this user, or take it out of RCM_RUNTIME_ROOTS."
    contained = any(
        (system / mark).exists() for mark in (".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io")
    )
    fixes = [CONTAINER] if contained else []
    if _sysctl(system, "kernel/apparmor_restrict_unprivileged_userns") == "1":
        fixes.append(APPARMOR)
    for name, value in (("kernel/unprivileged_userns_clone", 1), ("user/max_user_namespaces", 15000)):
        if _sysctl(system, name) == "0":
            setting = f"{name.replace('/', '.')}={value}"
            fixes.append(f"User namespaces are off. Run `sudo sysctl -w {setting}`, and keep that in /etc/sysctl.d/.")
    return " ".join(fixes) or f"{OTHERWISE} In a container: {CONTAINER}"


def _sysctl(system: Path, name: str) -> str | None:
    try:
        return (system / "proc/sys" / name).read_text().strip()
    except OSError:
        return None
