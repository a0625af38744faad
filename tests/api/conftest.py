import pytest

from tests.support.api import TOKEN, documented
from tests.support.in_process import InProcess
from tests.support.standins.github import FakeGitHub
from tests.support.standins.model import FakeModel


@pytest.fixture(scope="package")
def _with_model(tmp_path_factory):
    chaos = documented(tmp_path_factory.mktemp("api"))
    with FakeModel() as model, InProcess(chaos, API_TOKEN=TOKEN, CONCURRENT_RUNS="2", **model.settings) as service:
        service.model = model
        yield service


@pytest.fixture
def with_model(_with_model):
    """One `listen` that has a model and no tracker to write to."""
    _with_model.wait_until_idle()
    _with_model.model.script.clear()
    _with_model.model.requests.clear()
    _with_model.rows("DELETE FROM counters")
    return _with_model


@pytest.fixture(scope="package")
def service(tmp_path_factory):
    """One `listen` that has no model, and could file issues."""
    chaos = documented(tmp_path_factory.mktemp("api"))
    with FakeGitHub() as github, InProcess(chaos, API_TOKEN=TOKEN, **github.settings) as running:
        running.github = github
        yield running
