from functools import cache, partial

import pytest
from hypothesis import settings
from jinja2 import BytecodeCache, Environment
from tenacity import wait_none

from chaos.config.home import SHIPPED
from chaos.config.wording import _read
from chaos.knowledge.code.definitions import definitions
from chaos.knowledge.importers.web.links.listing import listed_pages
from chaos.sandbox import probe
from tests.support.embedding import running_model
from tests.support.installation import QUICK_START, Installation
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


_probe_once = cache(probe.failure)
_version_once = cache(probe.version)
_parsed = {}


class _CompiledTemplates(BytecodeCache):
    """Each test's Chaos reads the templates afresh, but a source that was compiled before is not compiled again."""

    def __init__(self):
        self._code = {}

    def load_bytecode(self, bucket):
        bucket.code = self._code.get((bucket.key, bucket.checksum))

    def dump_bytecode(self, bucket):
        self._code[bucket.key, bucket.checksum] = bucket.code


@cache
def _shipped_templates():
    return dict(_read(SHIPPED / "templates", lambda data, _: data.decode()))


def _read_shipped_once(folder, as_text):
    return _shipped_templates().items() if folder == SHIPPED / "templates" else _read(folder, as_text)


def _parse_once(tree, paths):
    """Nearly every test has the same small product, and the parser's process takes longer than a conversation."""
    files = tuple((path, (tree / path).read_bytes()) for path in paths)
    if files not in _parsed:
        _parsed[files] = list(definitions(tree, paths))
    yield from _parsed[files]


@pytest.fixture(scope="session", autouse=True)
def _quick_start():
    with pytest.MonkeyPatch.context() as patch:
        for name, value in QUICK_START.items():
            patch.setenv(name, value)
        patch.setattr("chaos.config.wording.Environment", partial(Environment, bytecode_cache=_CompiledTemplates()))
        yield


def _listed_on_loopback(url, contact):
    return listed_pages(url, contact) if url.startswith("http://127.0.0.1:") else []


@pytest.fixture(scope="session", autouse=True)
def _no_published_site_but_on_loopback():
    """An import asks the site that `--url` names. A made-up one counts as unreachable, and is never looked up."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("chaos.knowledge.importers.web.links.site.listed_pages", _listed_on_loopback)
        yield


@pytest.fixture
def chaos(tmp_path, monkeypatch):
    """What is the same for each test is worked out once. Processes, and the tests of each part, do it every time."""
    monkeypatch.setattr(probe, "failure", _probe_once)
    monkeypatch.setattr(probe, "version", _version_once)
    monkeypatch.setattr("chaos.config.wording._read", _read_shipped_once)
    monkeypatch.setattr("chaos.knowledge.code.index.definitions", _parse_once)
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
