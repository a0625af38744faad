"""What every child of Chaos can rely on, shown with a small one."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing
from threading import Event

import pytest

from chaos.services.child_process import ChildError, ChildProcess
from tests.support.installation import ROOT, write

CHILD = """
import json, os, sys, time
from chaos.services.parent_process import serve

def answer(request):
    print("said aloud", file=sys.stderr, flush=True)
    print("said aloud", flush=True)
    if request == b"work":
        time.sleep(600)
    return json.dumps([dict(os.environ), os.getcwd()]).encode() if request == b"where" else request

serve(lambda: answer)
"""


@pytest.fixture(autouse=True)
def _small_child(tmp_path, monkeypatch):
    write(tmp_path, {"small_child.py": CHILD})
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))


def loaded(**options):
    child = ChildProcess("small_child", **options)
    child.wait_until_loaded(60)
    return child


def test_a_child_has_the_certificates_and_what_it_is_given_but_no_key_or_other_proxy(monkeypatch, tmp_path):
    kept = {"SSL_CERT_FILE": "ca.pem", "SSL_CERT_DIR": "certs", "REQUESTS_CA_BUNDLE": "ca.pem"}
    dropped = {"SOME_TOKEN": "marmalade", "PYTHON_API_KEY": "teapot", "ALL_PROXY": "http://127.0.0.1:9"}
    for name, value in (kept | dropped).items():
        monkeypatch.setenv(name, value)
    # The paths above are relative to this folder, whose files must not be taken for modules.
    write(tmp_path, {"folder/json.py": "raise ImportError"})
    monkeypatch.chdir(tmp_path / "folder")
    with closing(loaded(environment={"GIVEN": "1"})) as child:
        environment, folder = json.loads(child.ask(b"where", 60))
    assert environment.items() >= (kept | {"GIVEN": "1"}).items()
    assert (environment.keys() & dropped.keys(), folder) == (set(), str(tmp_path / "folder"))


@pytest.mark.parametrize(("may_log", "logged"), [(False, ""), (True, "said aloud\n")])
def test_messages_arrive_whole_and_what_a_child_prints_is_dropped_unless_it_may_log(capfd, may_log, logged):
    message = bytes(range(256)) * 20_000
    with closing(loaded(may_log=may_log)) as child:
        assert child.ask(message, 60) == message
    assert capfd.readouterr() == ("", logged)


def test_a_hang_and_an_end_are_told_apart():
    with closing(loaded()) as child:
        with pytest.raises(ChildError, match="hung"):
            child.ask(b"work", 0.05)
        child.kill()
        for _ in range(2):
            with pytest.raises(ChildError, match="ended"):
                child.ask(b"hello", 60)


async def test_the_loop_waits_neither_for_a_stopped_child_nor_for_its_own_busy_threads():
    loop, release = asyncio.get_running_loop(), Event()
    loop.set_default_executor(ThreadPoolExecutor(1))
    loop.run_in_executor(None, release.wait)
    try:
        async with aclosing(loaded()) as child:
            assert await child.in_thread(child.ask, b"hello", 60) == b"hello"
            os.kill(child._child.pid, signal.SIGSTOP)
            child.send_soon(bytes(10_000_000))
            waiting = asyncio.create_task(child.in_thread(child.receive, None))
            await asyncio.sleep(0)
    finally:
        release.set()
    with pytest.raises(ChildError, match="ended"):
        await waiting
    child.send_soon(b"too late")
    assert child._child.returncode == -signal.SIGKILL


def test_a_child_at_work_ends_when_its_parent_is_killed():
    code = """
import os
from chaos.services.child_process import ChildProcess
child = ChildProcess("small_child", may_log=True)
child.send(b"work")
child.wait_until_loaded(60)
os.kill(os.getpid(), 9)
"""
    # The child shares the pipe for standard error, so this returns only once both have ended.
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, stderr=subprocess.PIPE, timeout=60)
    assert done.returncode == -signal.SIGKILL
