"""One collection of texts, searchable by words and by meaning while the texts change.

A search reads the latest finished version of the index. The next one is built beside it, newest texts first, and is
saved as it grows, so that the work goes on from there after a restart.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from chaos.knowledge.search.fusion import Match, rank
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.vector_store import Vector, VectorStore, digest_of
from chaos.knowledge.search.word_index import Floats, TermIndex
from chaos.services.embedding.embedder import Embedder, EmbeddingError, Vectors

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 0.3
"""How long after a change a message still waits for the index. That is enough for a small index or a small change."""
OPENING_SECONDS = 3.0
"""The same, while there is no index at all yet."""
FIRST_STEP = 1000
"""Texts whose words are indexed before the first new version is published. Each further step is twice as large."""
BATCH = 16


class Corpus(Protocol):
    """The texts of an index. Each has a name, a title and a body."""

    embedded_characters: int
    """How much of a text's start gives its meaning."""

    def version(self) -> object:
        """Quick to get, and different whenever a text may have changed."""

    def stamps(self) -> Mapping[str, int]:
        """For each text, oldest first, a number that changes when the text does."""

    def read(self, name: str) -> tuple[str, str]: ...


class _ClosedError(Exception):
    """Chaos is stopping."""


@dataclass
class _Version:
    """A word index, and a row for each of its texts, which is filled in as the text is embedded."""

    words: TermIndex
    vectors: Vectors | None = None

    def missing(self) -> list[int]:
        """The texts that have no vector, newest first."""
        count = len(self.words.names)
        places = range(count) if self.vectors is None else np.flatnonzero(np.isnan(self.vectors[:, 0])).tolist()
        return list(reversed(places))

    def fill(self, found: Mapping[int, Vector], places: list[int]) -> None:
        for place in places:
            if (vector := found.get(self.words.digests[place])) is not None:
                if self.vectors is None:
                    self.vectors = np.full((len(self.words.names), len(vector)), np.nan, np.float32)
                self.vectors[place] = vector

    def similarity(self, query: Query) -> Floats | None:
        return query.meaning.similarity(self.vectors) if query.meaning and self.vectors is not None else None


class SearchIndex:
    """Make one with `Search.index`. The methods block, and any thread may call them."""

    def __init__(
        self,
        name: str,
        corpus: Corpus,
        file: Path | None,
        embedder: Embedder | None,
        store: VectorStore,
        closed: threading.Event,
    ) -> None:
        self._name = name
        self._corpus = corpus
        self._file = file
        self._embedder = embedder
        self._store = store
        self._closed = closed
        self._current = _Version(TermIndex())
        self._indexed: tuple[object] | None = None
        """The corpus's version when it was last indexed whole."""
        self._is_tidy = False
        """Whether the vectors of texts that have gone are known to be removed."""
        self._refreshing = threading.Lock()
        self._starting = threading.Lock()
        self._worker: threading.Thread | None = None
        self._wait_until = 0.0

    def search(self, query: Query, limit: int, only: Callable[[str], bool] | None = None) -> list[Match]:
        if query.waits:
            self.refresh()
            with suppress(EmbeddingError):  # The embedder has logged why, and the words still answer.
                self.embed(2 * BATCH if query.meaning else 0)
        elif worker := self.refresh_soon():
            worker.join(max(0.0, self._wait_until - time.monotonic()))
        current = self._current
        return rank(current.words, query, limit, current.similarity(query), only)

    def similarity(self, query: Query) -> float:
        """To the nearest text, or 0 without vectors. Unlike a strength, it stays high when many texts are near."""
        similarities = self._current.similarity(query)
        return 0.0 if similarities is None else float(np.nanmax(similarities, initial=0))

    def vector(self, name: str) -> Vector | None:
        current = self._current
        if current.vectors is None or (place := current.words.places.get(name)) is None:
            return None
        return None if np.isnan(current.vectors[place, 0]) else current.vectors[place]

    def refresh_soon(self) -> threading.Thread | None:
        """Have a thread bring the words up to date, if they are not."""
        with self._starting:
            if not (self._worker and self._worker.is_alive()):
                if self._indexed == (self._corpus.version(),) and self._is_tidy:
                    return None
                self._wait_until = time.monotonic() + (CATCH_UP_SECONDS if self._indexed else OPENING_SECONDS)
                self._worker = threading.Thread(target=self._refresh_quietly, name="indexing", daemon=True)
                self._worker.start()
            return self._worker

    def refresh(self) -> None:
        """Bring the words up to date, and remove the vectors of texts that have gone."""
        with self._refreshing:
            if self._indexed == (version := (self._corpus.version(),)) and self._is_tidy:
                return
            stamps, before, step = self._corpus.stamps(), self._current, FIRST_STEP
            if self._file and not self._indexed and not before.words.names:
                self._publish(TermIndex.load(self._file))
            while (words := self._current.words.updated(stamps, self._read, step)) is not self._current.words:
                self._publish(words)
                if self._file:
                    words.save(self._file)
                step *= 2
            if self._current is not before or not self._is_tidy:
                self._is_tidy = self._store.keep_only(self._name, words.digests)
            self._indexed = version

    def unembedded(self) -> int:
        return len(self._current.missing()) if self._embedder else 0

    def embed(self, most: int = BATCH) -> int:
        """Give vectors to the newest texts that have none, and say to how many."""
        current = self._current
        if not (self._embedder and most and (places := current.missing()[:most])):
            return 0
        # Another process may have embedded them meanwhile.
        model, names = self._embedder.model, {current.words.digests[at]: current.words.names[at] for at in places}
        found = self._store.get(self._name, model, list(names))
        texts = {
            digest: self._summary(*self._corpus.read(name)) for digest, name in names.items() if digest not in found
        }
        # A text that has changed since it was indexed waits for the next refresh.
        texts = {digest: text for digest, text in texts.items() if digest_of(text) == digest}
        if texts:
            made = dict(zip(texts, self._embedder.embed(list(texts.values())), strict=True))
            found |= made
            self._store.put(self._name, model, made)
            if self._current is not current:  # One of them may have been forgotten meanwhile.
                self._is_tidy = self._store.keep_only(self._name, self._current.words.digests)
        current.fill(found, places)
        return sum(current.words.digests[place] in found for place in places)

    def _refresh_quietly(self) -> None:
        try:
            self.refresh()
        except _ClosedError:
            pass
        except Exception:  # Messages are answered from the last version, and the next search tries again.
            log.exception("an index could not be brought up to date", extra={"index": self._name})

    def _read(self, name: str) -> tuple[str, str, int]:
        if self._closed.is_set():
            raise _ClosedError
        title, body = self._corpus.read(name)
        return title, body, digest_of(self._summary(title, body))

    def _summary(self, title: str, body: str) -> str:
        return f"{title}\n{body[: self._corpus.embedded_characters]}".strip() or "?"

    def _publish(self, words: TermIndex) -> None:
        before, version = self._current, _Version(words)
        if self._embedder:
            if before.vectors is not None:
                version.fill(dict(zip(before.words.digests, before.vectors, strict=True)), version.missing())
            places = version.missing()
            digests = [words.digests[place] for place in places]
            version.fill(self._store.get(self._name, self._embedder.model, digests), places)
        self._current = version
