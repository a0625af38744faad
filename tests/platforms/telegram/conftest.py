import pytest

from tests.support.telegram_world import World


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with World(tmp_path_factory.mktemp("telegram"), EMBEDDING_MODEL="off") as world:
        yield world.start()


@pytest.fixture
def world(shared):
    with shared.case():
        yield shared


@pytest.fixture
def telegram(world):
    return world.telegram
