import pytest

from chaos.config.home import Home
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.memory.entries import parse
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.passages import passages
from tests.support.imports import Imports


@pytest.fixture
def read(tmp_path):
    """Import one file; give its outcome, and the stored passages under their headings."""
    memory = Memory(Home(tmp_path / "home"), Masker())

    def read(name, data):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        [outcome] = import_documents([tmp_path / name], memory)
        entries = [parse(file.read_text(), "") for file in memory.folders("chat")[0].iterdir()]
        assert all(entry.source == name for entry in entries)
        return outcome, [(" > ".join(each.headings), each.text) for entry in entries for each in passages(entry.text)]

    return read


@pytest.fixture
def imports(tmp_path, monkeypatch):
    monkeypatch.setattr("chaos.knowledge.importers.web.client.PAUSE_SECONDS", 0)
    monkeypatch.setattr("chaos.knowledge.importers.web.client.RETRY_SECONDS", 0)
    return Imports(tmp_path / "home")
