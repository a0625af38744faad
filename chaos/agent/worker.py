"""The process in the sandbox: it limits itself, then serves one chat's jobs until its input ends."""

import json
import os
import resource
import sys

from .pipe import Host

MEMORY_BYTES = 512 * 2**20
FILE_BYTES = 16 * 2**20
OPEN_FILES = 256
PROCESSES = 64
JOB_CPU_SECONDS = 60


def main() -> None:
    setup = json.loads(sys.argv[1])
    os.environ.clear()  # Bubblewrap adds PWD, and Python a locale.
    if setup["path"]:
        os.environ["PATH"] = setup["path"]
    _limit_resources(setup["sandboxed"])
    host = _take_pipe(setup["sandboxed"])
    host.send({"type": "ready"})
    # The kernel counts CPU time over the process's life, so retire while a job could still have its full share.
    while sum(os.times()[:2]) < JOB_CPU_SECONDS:
        _serve(host, setup["folders"])


def _serve(host: Host, folders: dict[str, str]) -> None:
    job = host.receive()
    try:
        from .routes import run

        host.send({"type": "result", "value": run(job, host, dict(folders))})
    except Exception as error:
        import traceback

        message = f"{type(error).__name__}: {error}"
        host.send({"type": "error", "message": message[:500], "trace": traceback.format_exc()[-8000:]})


def _limit_resources(sandboxed: bool) -> None:
    limits = {
        resource.RLIMIT_CPU: 2 * JOB_CPU_SECONDS,
        resource.RLIMIT_FSIZE: FILE_BYTES,
        resource.RLIMIT_NOFILE: OPEN_FILES,
        resource.RLIMIT_CORE: 0,
    }
    if sys.platform == "linux":  # macOS refuses this limit.
        limits[resource.RLIMIT_AS] = MEMORY_BYTES
    if sandboxed:  # Outside a user namespace, all of the operator's processes would count.
        limits[resource.RLIMIT_NPROC] = PROCESSES
    for kind, wanted in limits.items():
        inherited = resource.getrlimit(kind)[1]
        limit = wanted if inherited == resource.RLIM_INFINITY else min(wanted, inherited)
        resource.setrlimit(kind, (limit, limit))


def _take_pipe(sandboxed: bool) -> Host:
    """Move the pipe off the standard streams, where a stray `print` would corrupt it."""
    # The copy of standard error stays open for life: each side learns from its closing that the other has ended.
    incoming, outgoing, lifeline = os.dup(0), os.dup(1), os.dup(2)
    null = os.open(os.devnull, os.O_RDWR)
    for stream in (0, 1, 2):
        os.dup2(null, stream)
    os.close(null)
    if not sandboxed:
        import threading

        threading.Thread(target=_die_with_host, args=(lifeline,), daemon=True).start()
    return Host(os.fdopen(incoming, "rb"), os.fdopen(outgoing, "wb"))


def _die_with_host(lifeline: int) -> None:
    """Do what Bubblewrap's --die-with-parent would."""
    import select
    import signal

    watch = select.poll()
    watch.register(lifeline, select.POLLHUP)
    watch.poll()
    os.killpg(os.getpid(), signal.SIGKILL)
