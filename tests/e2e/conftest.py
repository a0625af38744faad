"""One AstrBot and one Chaos serve all the tests, because AstrBot is slow to start. Each test has its own groups."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.conftest import Installation
from tests.e2e.astrbot import PROGRAM, AstrBot
from tests.e2e.clients import Chats
from tests.service import Service
from tests.standins.model import FakeModel, finishes, message_of


def echo(request):
    return finishes(reply=f"About: {message_of(request)[:60]}")


@pytest.fixture(scope="session")
def _running(tmp_path_factory):
    assert PROGRAM.exists(), "AstrBot is not installed. Run scripts/test --e2e."
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "AstrBot would call the internet from here. Run scripts/test --e2e."
    chaos = Installation(tmp_path_factory.mktemp("chaos"))
    with FakeModel() as model, Chats() as chats:
        chaos.settings.update(model.settings)
        with Service(chaos) as service:
            astrbot = AstrBot(tmp_path_factory.mktemp("astrbot"), chats)
            done = chaos.run("plugin", "install", astrbot.folder, **service.settings)
            assert (done.returncode, done.stderr) == (0, "")
            try:
                astrbot.start()
                yield SimpleNamespace(model=model, chats=chats, service=service, astrbot=astrbot)
            finally:
                astrbot.kill()


@pytest.fixture
def live(_running):
    _running.model.default = echo
    _running.model.script.clear()
    _running.chats.on_send, _running.chats.lookups_fail = None, False
    for process in (_running.service, _running.astrbot):
        if process.process.poll() is not None:
            process.start()
    yield _running
    # pytest shows these only for a test that failed.
    print(_running.astrbot.log[-6000:], _running.service.log[-3000:], sep="\n")
