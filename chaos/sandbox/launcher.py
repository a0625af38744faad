"""The Bubblewrap command line. Bubblewrap has no policy of its own: these arguments are the policy."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from chaos.config.home import PACKAGE

INSIDE = Path("/sandbox")
WORK = INSIDE / "work"
OWN_MOUNTS = (Path("/dev"), Path("/tmp"), INSIDE)
TMP_BYTES = 16 * 2**20
OLDEST_VERSION = (0, 5)
WORKER = "from agent.worker import main; main()"


@dataclass(frozen=True)
class Root:
    """A part of the host that the interpreter needs, and where it appears inside."""

    source: Path
    alias: Path


@dataclass(frozen=True)
class Bubblewrap:
    binary: Path
    version: tuple[int, ...]
    roots: tuple[Root, ...]
    seccomp: bytes | None
    origin: Path | None = None
    """The interpreter's folder, for one that finds its library by $ORIGIN, which the loader reads from /proc."""

    def arguments(self, agent: Path, folders: Mapping[str, Path]) -> list[str | Path]:
        line: list[str | Path] = [self.binary, "--unshare-all", "--unshare-user", "--hostname", "sandbox"]
        line += ["--cap-drop", "ALL", "--clearenv", "--new-session", "--die-with-parent"]
        if not self.seccomp:
            line += ["--disable-userns"]
        if self.origin:
            line += ["--setenv", "LD_ORIGIN_PATH", self.origin]
        for root in self.roots:
            line += ["--ro-bind", root.source, root.alias]
        line += ["--ro-bind-try", "/etc/ld.so.cache", "/etc/ld.so.cache", "--dev", "/dev"]
        # Before 0.7 a tmpfs cannot be given a size, and a /tmp that is read-only is safer than one without bounds.
        line += ["--size", str(TMP_BYTES), "--tmpfs", "/tmp"] if self.version >= (0, 7) else ["--dir", "/tmp"]
        line += ["--ro-bind", agent, INSIDE / "agent", "--dir", WORK]
        for name, folder in folders.items():
            line += ["--ro-bind", folder, WORK / name]
        return [*line, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", WORK]


@dataclass(frozen=True)
class Launcher:
    """Starts workers in the way that preflight approved."""

    interpreter: Path
    bubblewrap: Bubblewrap | None
    path: tuple[str, ...] = ()
    agent: Path = PACKAGE / "agent"

    @property
    def sandboxed(self) -> bool:
        return self.bubblewrap is not None

    def spawn(self, folders: Mapping[str, Path], code: str = WORKER) -> subprocess.Popen[bytes]:
        """Start Python on `code`. A sandbox dies with the thread that started it, so call this from a lasting one."""
        if self.bubblewrap is None:
            return _start(self._python(code, self.agent.parent, folders))
        line = self.bubblewrap.arguments(self.agent, folders)
        python = self._python(code, INSIDE, {name: WORK / name for name in folders})
        if not self.bubblewrap.seccomp:
            return _start([*line, "--", *python])
        reader, writer = os.pipe()
        try:
            with os.fdopen(writer, "wb") as stream:
                stream.write(self.bubblewrap.seccomp)
            return _start([*line, "--seccomp", str(reader), "--", *python], reader)
        finally:
            os.close(reader)

    def _python(self, code: str, above_agent: Path, folders: Mapping[str, Path]) -> list[str | Path]:
        setup = {"folders": dict(folders), "path": os.pathsep.join(self.path), "sandboxed": self.sandboxed}
        code = f"import sys; sys.path.append({str(above_agent)!r})\n{code}"
        return [self.interpreter, "-I", "-S", "-X", "utf8", "-c", code, json.dumps(setup, default=str)]


def _start(line: list[str | Path], *descriptors: int) -> subprocess.Popen[bytes]:
    # --clearenv would leave the host's environment in the memory of Bubblewrap's own process inside.
    # A session of its own lets one signal reach a sandbox that is still being set up.
    pipe = subprocess.PIPE
    return subprocess.Popen(
        line,
        bufsize=0,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        env={},
        cwd="/",
        start_new_session=True,
        pass_fds=descriptors,
    )
