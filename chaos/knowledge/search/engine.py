"""The one way to search. Known issues, memory, skills and recent reports each keep an index here."""

import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np

from chaos.config.home import Home
from chaos.knowledge.search.index import Corpus, SearchIndex
from chaos.knowledge.search.meaning import PROBES, Meaning, Scale
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.vector_store import VectorStore, digest_of
from chaos.services.embedding.embedder import Embedder, EmbeddingError

EMBEDDED_CHARACTERS = 600
"""Of a query. The rest of a long message is a log, which the words cover."""
_PROBES = "probes"


class Search:
    """Makes queries and indexes. Without an embedder, or while it is down, they go by words alone.

    With `waits`, as at the terminal, a query waits for the model to load and for each index to catch up. In the
    service it does not: `index_in_background` does that work. The methods block.
    """

    def __init__(self, home: Home, embedder: Embedder | None = None, waits: bool = True) -> None:
        self._embedder = embedder
        self._waits = waits
        self._store = VectorStore(home.indexes / "vectors.db")
        self._indexes: weakref.WeakValueDictionary[str, SearchIndex] = weakref.WeakValueDictionary()
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._scale: Scale | None = None
        self._has_tried = False

    @property
    def has_embedder(self) -> bool:
        return self._embedder is not None

    @property
    def has_meaning(self) -> bool:
        """Whether the embedding model has loaded."""
        return self._scale is not None

    @property
    def is_loading(self) -> bool:
        """Whether the service has yet to learn if its embedding model works. Until then, queries go by words."""
        return self.has_embedder and not (self._waits or self._has_tried)

    @property
    def model(self) -> str:
        return self._embedder.model if self._embedder else ""

    def query(self, text: str, waits: bool = False) -> Query:
        waits = waits or self._waits
        if not (self._embedder and (start := text.strip()[:EMBEDDED_CHARACTERS])):
            return Query(text, None, waits)
        if self._waits:
            with suppress(EmbeddingError):  # The embedder has logged why.
                self._calibrate()
        scale = self._scale
        vectors = self._embedder.embed_query([start]) if scale else None
        meaning = Meaning(self._embedder.model, vectors[0], scale) if scale and vectors is not None else None
        return Query(text, meaning, waits)

    def scale(self) -> Scale | None:
        """For comparing an index's vectors. It waits for the model, is None without one, and may raise its error."""
        self._calibrate()
        return self._scale

    def index(self, name: str, corpus: Corpus, file: Path | None = None, by_meaning: bool = True) -> SearchIndex:
        """An index, which is kept up to date for as long as the caller holds it. Its words are saved in `file`."""
        embedder = self._embedder if by_meaning else None
        with self._lock:
            index = self._indexes[name] = SearchIndex(name, corpus, file, embedder, self._store, self._closed)
        return index

    def index_all(self, progress: Callable[[int, int], object] = lambda done, total: None) -> None:
        """Index everything. `progress` gets the texts embedded so far, and their total. It can be run again."""
        for index in self._open():
            index.refresh()
        total = sum(index.unembedded() for index in self._open())
        done = 0
        while count := self._embed_some():
            progress(done := done + count, total)

    def index_in_background(self) -> None:
        """The service's indexing job. It returns when there is nothing more to do, or nothing can be done."""
        with suppress(EmbeddingError):
            while not self._closed.is_set():
                for index in self._open():
                    index.refresh_soon()
                try:
                    self._calibrate()
                finally:
                    self._has_tried = True
                if not self._embed_some():
                    return

    def unembedded(self) -> int:
        return sum(index.unembedded() for index in self._open())

    def forget(self, name: str) -> None:
        """Remove all the saved vectors of an index."""
        self._store.keep_only(name, ())

    def close(self) -> None:
        self._closed.set()
        if self._embedder:
            self._embedder.close()

    def _open(self) -> list[SearchIndex]:
        with self._lock:
            return list(self._indexes.values())

    def _embed_some(self) -> int:
        """The indexes take turns, so that a new note does not wait for a whole tracker."""
        return sum(index.embed() for index in self._open())

    def _calibrate(self) -> None:
        if self._embedder is None or not self._embedder.wait_until_ready() or self._scale:
            return
        model, digests = self._embedder.model, [digest_of(text) for text in PROBES]
        found = self._store.get(_PROBES, model, digests)
        if len(found) < len(digests):
            found = dict(zip(digests, self._embedder.embed(PROBES), strict=True))
            self._store.put(_PROBES, model, found)
        self._scale = Scale.of(np.array([found[digest] for digest in digests]))
