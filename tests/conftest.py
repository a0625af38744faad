from functools import cache, partial

import pytest
from hypothesis import settings
from jinja2 import BytecodeCache, Environment
from tenacity import wait_none

from chaos.sandbox import probe
from tests.support.embedding import running_model
from tests.support.installation import QUICK_START, Installation
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


_probe_once = cache(probe.failure)


class _CompiledTemplates(BytecodeCache):
    """Each test's Chaos reads the templates afresh, but a source that was compiled before is not compiled again."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


@pytest.fixture(scope="session", autouse=True)
def _quick_start():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in QUICK_START.items():
            patch.setenv(name, value)
        patch.setattr("chaos.config.wording.Environment", partial(Environment, bytecode_cache=_CompiledTemplates()))
        yield


@pytest.fixture
def chaos(tmp_path, monkeypatch):
    """Inside the tests, each sandbox command line is probed once. tests/sandbox and real processes probe every time."""
    monkeypatch.setattr(probe, "failure", _probe_once)
    return Installation(tmp_path)


@pytest.fixture
def model(chaos, monkeypatch):
    monkeypatch.setattr("chaos.services.model._BACKOFF", wait_none())
    with FakeModel() as server:
        chaos.settings.update(server.settings)
        yield server


@pytest.fixture
def github(chaos):
    with FakeGitHub() as server:
        chaos.settings.update(server.settings)
        yield server


@pytest.fixture(scope="session")
def embedder():
    """The real model itself, for tests of the model and of what is built directly on it."""
    return running_model()


@pytest.fixture
def words_only(chaos):
    """Chaos has no embedding model. Name it before any fixture that starts Chaos."""
    chaos.settings["EMBEDDING_MODEL"] = "off"


@pytest.fixture
def meaning():
    """Chaos inside a test has the embedding model anyway."""
