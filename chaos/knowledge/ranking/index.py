"""An inverted index of titled texts. It never changes: bringing it up to date gives a new one."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import numpy as np
import orjson
from numpy.typing import NDArray

from chaos.knowledge import terms
from chaos.knowledge.index_files import load_index, save_index
from chaos.knowledge.ranking.wording import prominence, substance, topic_terms

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]

# Raise the first number when the layout or anything in `wording` changes.
_FORMAT = [2, terms.VERSION]
_POSTING = np.dtype([("term", "<u4"), ("text", "<u4"), ("prominence", "<f4"), ("in_title", "<f4")])
# Rarity is judged as if this many unrelated texts stood beside the real ones, so that it means something among three.
_UNSEEN_TEXTS = 20
# A title of one word, such as "Install", is repeated by too many messages that are about something else.
_LEAST_TITLE_WORDS = 1.2


def _codes(words: Iterable[str]) -> NDArray[np.uint32]:
    """Terms are kept as checksums: there is no vocabulary to load, and no text in a stored index."""
    return np.array([zlib.crc32(word.encode()) for word in words], dtype=np.uint32)


class TermIndex:
    def __init__(self, stamps: Mapping[str, int] | None = None, postings: NDArray[np.void] | None = None) -> None:
        """`stamps` names each text and its version. `postings` are sorted by term, and number texts in that order."""
        self._stamps = dict(stamps or {})
        self._postings = np.empty(0, _POSTING) if postings is None else postings
        self._terms = np.ascontiguousarray(self._postings["term"])
        self.names = list(self._stamps)
        self.texts = self._postings["text"].astype(np.intp)
        self.rare_word = float(self.rarity(np.array([1]))[0])
        """The rarity of a term that stands in one text only."""
        spread = np.unique(self._terms, return_counts=True)[1]
        rarity = np.repeat(self.rarity(spread), spread)
        weights, in_title = self._postings["prominence"] * rarity, self._postings["in_title"] * rarity
        self.weights = (weights / np.sqrt(np.bincount(self.texts, weights**2))[self.texts]).astype(np.float32)
        """Each posting's part in its text's unit vector."""
        titles = np.bincount(self.texts, in_title).clip(_LEAST_TITLE_WORDS * self.rare_word)
        self.title_shares = (in_title / titles[self.texts]).astype(np.float32)
        """Each posting's share of its text's title."""

    def rarity(self, spread: Positions) -> Floats:
        """The inverse document frequency of terms that stand in `spread` texts each."""
        rarity: Floats = np.log((len(self.names) + _UNSEEN_TEXTS) / np.maximum(spread, 1))
        return rarity

    def find(self, words: Iterable[str]) -> tuple[Positions, Positions]:
        """How many postings each word has, and where they all are, word after word."""
        codes = _codes(words)
        starts = np.searchsorted(self._terms, codes, "left")
        spread = np.searchsorted(self._terms, codes, "right") - starts
        return spread, np.repeat(starts - spread.cumsum() + spread, spread) + np.arange(spread.sum())

    def updated(self, stamps: Mapping[str, int], read: Callable[[str], tuple[str, str]]) -> "TermIndex":
        """An index of exactly these texts. `read` is asked for the title and body of those with a new stamp only."""
        if stamps == self._stamps:
            return self
        numbers = {name: number for number, name in enumerate(stamps)}
        kept = np.array([stamps.get(name) == stamp for name, stamp in self._stamps.items()], dtype=bool)
        old = self._postings[kept[self.texts]]
        old["text"] = np.array([numbers.get(name, 0) for name in self.names], dtype=np.uint32)[old["text"]]
        new = [_postings(numbers[name], *read(name)) for name in stamps if stamps[name] != self._stamps.get(name)]
        postings = np.frombuffer(b"".join([old.tobytes(), *new]), _POSTING)
        return TermIndex(stamps, postings.take(np.argsort(postings["term"], kind="stable")))

    def save(self, path: Path) -> None:
        save_index(path, orjson.dumps([_FORMAT, self._stamps]) + b"\n" + self._postings.tobytes())

    @classmethod
    def load(cls, path: Path) -> "TermIndex":
        """The saved index, or an empty one if it is missing, damaged or of another format."""
        if not (data := load_index(path)):
            return cls()
        end = data.index(b"\n")
        version, stamps = orjson.loads(data[:end])
        return cls(stamps, np.frombuffer(data, _POSTING, offset=end + 1)) if version == _FORMAT else cls()


def _postings(number: int, title: str, body: str) -> bytes:
    in_title = list(dict.fromkeys(topic_terms(title)))
    weights = prominence(in_title, topic_terms(body))
    postings = np.zeros(len(weights), _POSTING)
    postings["term"] = _codes(weights)
    postings["text"] = number
    postings["prominence"] = list(weights.values())
    postings["in_title"][: len(in_title)] = [substance(term) for term in in_title]
    return postings.tobytes()
