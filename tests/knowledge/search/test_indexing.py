import sqlite3
import threading
from contextlib import closing

import pytest

from chaos.config.home import Home
from chaos.domain.redaction.masking import Masker
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.search import index as indexing
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.meaning import PROBES
from chaos.services.embedding.embedder import BUILT_IN
from chaos.services.embedding.local import LocalEmbedder
from tests.support.service import eventually


class Texts:
    """A corpus that can be held up."""

    embedded_characters = 100

    def __init__(self, *titles):
        self.titles = list(titles)
        self.may_read = threading.Event()
        self.may_read.set()

    def version(self):
        return tuple(self.titles)

    def stamps(self):
        return dict.fromkeys(self.titles, 0)

    def read(self, name):
        assert self.may_read.wait(60)
        return name, ""


class Watched:
    """The real embedder, with a list of the texts that it was given to index."""

    def __init__(self, embedder, model=BUILT_IN):
        self.real, self.model, self.texts = embedder, model, []
        self.wait_until_ready, self.embed_query = embedder.wait_until_ready, embedder.embed_query

    def embed(self, texts):
        self.texts += [text for text in texts if text not in PROBES]
        return self.real.embed(texts)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


def best(search, index, text):
    return [match.name for match in index.search(search.query(text), 1)]


def stored(home, collection):
    with closing(sqlite3.connect(home.indexes / "vectors.db")) as connection:
        return [row[0] for row in connection.execute("SELECT vector FROM vectors WHERE collection = ?", [collection])]


def test_a_message_is_answered_from_the_last_index_while_the_next_is_built(home):
    search, texts = Search(home, waits=False), Texts("printer jams")
    index = search.index("texts", texts)
    index.refresh()
    texts.may_read.clear()
    texts.titles.append("blurry icons")
    assert (best(search, index, "printer"), best(search, index, "icons")) == (["printer jams"], [])
    texts.may_read.set()
    assert eventually(lambda: best(search, index, "icons")) == ["blurry icons"]


def test_embedding_goes_newest_first_and_carries_on_after_a_restart(home, embedder):
    texts, first, second = Texts("one", "two", "three"), Watched(embedder), Watched(embedder)
    index = Search(home, first).index("texts", texts)
    index.refresh()
    index.embed(2)
    search = Search(home, second)
    index = search.index("texts", texts)
    search.index_all()
    assert (first.texts, second.texts, index.unembedded()) == (["three", "two"], ["one"], 0)


def test_the_newest_words_can_be_searched_before_the_oldest_are_read(home, monkeypatch):
    monkeypatch.setattr(indexing, "FIRST_STEP", 1)
    search, texts, seen = Search(home, waits=False), Texts("old", "new"), []
    index, read = search.index("texts", texts), texts.read
    monkeypatch.setattr(index, "refresh_soon", lambda: None)
    texts.read = lambda name: seen.append((name, best(search, index, "new"))) or read(name)
    index.refresh()
    assert seen == [("new", []), ("old", ["new"])]


def test_another_model_makes_its_own_vectors(home, embedder):
    for watched in Watched(embedder), Watched(embedder, "another"):
        search = Search(home, watched)
        index = search.index("texts", Texts("one"))
        search.index_all()
        assert (watched.texts, index.unembedded()) == (["one"], 0)


def test_a_forgotten_entry_leaves_no_vector_on_disk(home, embedder):
    search = Search(home, embedder)
    memory = Memory(home, Masker(), search)
    memory.put("a", Entry("Refunds", "Write to the shop.", "note", "", "trusted"))
    search.index_all()
    [vector], [item] = stored(home, "memory/shared"), Curation(memory).entries()
    Curation(memory).forget(item.id)
    assert stored(home, "memory/shared") == []
    assert vector not in (home.indexes / "vectors.db").read_bytes()


def test_a_vector_that_could_not_be_removed_goes_at_the_next_try(home, embedder, monkeypatch):
    monkeypatch.setattr("chaos.knowledge.search.vector_store.LOCK_SECONDS", 0)
    search, texts = Search(home, embedder), Texts("one", "two")
    index = search.index("texts", texts)
    search.index_all()
    texts.titles.pop()
    with closing(sqlite3.connect(home.indexes / "vectors.db")) as other:
        other.execute("BEGIN IMMEDIATE")
        index.refresh()
    assert len(stored(home, "texts")) == 2
    index.refresh()
    assert len(stored(home, "texts")) == 1


def test_damaged_vectors_are_made_again(home, embedder):
    home.indexes.mkdir(parents=True)
    (home.indexes / "vectors.db").write_bytes(b"not a database" * 100)
    search = Search(home, embedder)
    index = search.index("texts", Texts("The printer jams", "Icons are blurry"))
    assert best(search, index, "打印机卡纸") == ["The printer jams"]
    assert len(stored(home, "texts")) == 2


def test_without_its_model_the_search_goes_by_words_and_says_so(home, tmp_path, caplog):
    with closing(LocalEmbedder(tmp_path / "missing", BUILT_IN)) as missing:
        search = Search(home, missing)
        index = search.index("texts", Texts("The printer jams"))
        assert (best(search, index, "printer"), best(search, index, "打印机卡纸")) == (["The printer jams"], [])
    assert "by words" in caplog.text
