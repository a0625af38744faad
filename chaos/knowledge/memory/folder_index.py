"""One folder of memory, kept searchable while people and other processes change it."""

import logging
import os
import time
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple, get_args

from chaos.agent.thresholds import CLEAR_LEAD
from chaos.domain.errors import ChaosError
from chaos.domain.evidence import STRONG, WEAK, MemoryHit, Trust
from chaos.domain.redaction.masking import Masker
from chaos.domain.text import well_formed
from chaos.knowledge.memory import entries
from chaos.knowledge.memory.copies import copy_of
from chaos.knowledge.memory.files import markdown_files, read_entry
from chaos.knowledge.memory.hits import TITLE_STEP, as_asked, hits_of
from chaos.knowledge.memory.manual import Manual, Page
from chaos.knowledge.memory.questions import QuestionFiles
from chaos.knowledge.memory.translations import in_one_language
from chaos.knowledge.memory.versions import current_first, without_number
from chaos.knowledge.published import mask_for, published_part
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.exact import has_other_code, has_other_version
from chaos.knowledge.search.fusion import Match
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.term_weights import key_words
from chaos.knowledge.search.vector_store import digest_of

log = logging.getLogger(__name__)

# A file edited in place leaves its folder's time unchanged, and looking at every file costs more than a search.
RESCAN_SECONDS = 1.0

Stamp = tuple[int, int, int]


class _Indexed(NamedTuple):
    hit: MemoryHit
    question: str
    """One that its entry answers, if any. It is searched, and never returned."""

    @property
    def subject(self) -> str:
        """A row, or an entry of a few words, is its own subject."""
        return "\n".join(self.searchable if len(self.hit.text) < 300 else self.searchable[:1])

    @property
    def searchable(self) -> tuple[str, str]:
        """Only the nearest heading says what a passage is about; those above it are shared with its neighbours."""
        title, text = self.hit.title, self.hit.text
        if self.question:
            return self.question, text if text.startswith(title.removesuffix("…")) else f"{title}\n{text}"
        outer, _, nearest = title.rpartition(TITLE_STEP)
        return nearest, f"{outer}\n{text}"


class _File(NamedTuple):
    stamp: Stamp
    questions: list[str]
    passages: dict[str, _Indexed]
    published: str = ""
    page: Page = ()
    """Empty unless it is a document."""


class _Passages:
    """The passages of a folder's files. Only the thread that refreshes the index reads the files."""

    embedded_characters = 1000

    def __init__(self, root: Path, folder: Path, mask: Masker) -> None:
        self._root = root
        self._folder = folder
        self._mask = mask
        self._questions = QuestionFiles(root)
        self._files: dict[str, _File] = {}
        self.by_name: dict[str, _Indexed] = {}
        """By trust, path and content, so that an older version of the index never finds other words under a name."""
        self.manual = Manual()
        self.writes = 0

    def version(self) -> object:
        # Most chats have no memory of their own, and each rescan starts a thread.
        if not self._files and _is_empty(self._folder):
            return None
        return _stamp(self._folder), self.writes, time.monotonic() // max(RESCAN_SECONDS, 1e-9)

    def stamps(self) -> dict[str, int]:
        """Read the files that changed. A broken one is remembered as empty."""
        paths = markdown_files(self._root, self._folder)
        before = self._files
        self._files = {path: self._file(path, stamp) for path in paths if (stamp := _stamp(path))}
        if self._files != before:
            self.manual = Manual([file.page for file in self._files.values() if file.page])
        by_age = sorted(self._files.values(), key=lambda file: file.stamp[-1])
        self.by_name = {name: passage for file in by_age for name, passage in file.passages.items()}
        return dict.fromkeys(self.by_name, 0)

    def read(self, name: str) -> tuple[str, str]:
        return passage.searchable if (passage := self.by_name.get(name)) else ("", "")

    def published(self) -> list[str]:
        return [file.published for file in self._files.values() if file.published]

    def _file(self, path: str, stamp: Stamp) -> _File:
        questions = self._questions.of(Path(path)) if entries.REMEMBERED_NAME in path else []
        if (before := self._files.get(path)) and (before.stamp, before.questions) == (stamp, questions):
            return before
        name = well_formed(Path(path).relative_to(self._root).as_posix())
        try:
            entry, copy = read_entry(Path(path)), copy_of(self._root, Path(path))
            corrections = copy.overlay().corrections if copy else []
        except (ChaosError, OSError) as error:
            log.warning("The memory file %s is skipped. %s", name, error)
            return _File(stamp, questions, {})
        wholes = hits_of(entry, name, mask_for(entry, self._mask))
        found_as = [list(as_asked(whole, questions, corrections)) for whole in wholes]
        passages = {
            f"{hit.trust} {name} {digest_of(question + hit.title + hit.text):x}": _Indexed(hit, question)
            for hit, question in chain.from_iterable(found_as)
        }
        page = [forms[0][0] for forms in found_as if entry.is_document]
        return _File(stamp, questions, passages, published_part(entry, self._mask), page)


class FolderIndex:
    """The passages of one folder, searchable. The methods block."""

    def __init__(self, root: Path, folder: Path, mask: Masker, search: Search, file: Path | None = None) -> None:
        self._passages = _Passages(root, folder, mask)
        self._index = search.index(folder.relative_to(root.parent).as_posix(), self._passages, file)

    def search(self, query: Query, limit: int, with_translations: bool = False) -> list[MemoryHit]:
        """Trusted passages are ranked apart, so that many rumours on one subject do not crowd its manual out."""
        return [hit for trust in get_args(Trust) for hit in self._search(query, limit, trust, with_translations)]

    def _search(self, query: Query, limit: int, trust: Trust, with_translations: bool) -> list[MemoryHit]:
        matches = self._index.search(query, limit, lambda name: name.startswith(trust))
        found = {match: passage for match in matches if (passage := self._passages.by_name.get(match.name))}
        hits = [_scored(passage, match, query) for match, passage in found.items()]
        if with_translations or not hits:
            return hits
        hits = _outranked(hits, list(found.values()), query)
        return current_first(in_one_language(hits, [self._index.vector(match.name) for match in found], query), query)

    def similarity(self, query: Query) -> float:
        return self._index.similarity(query)

    def published(self) -> list[str]:
        return self._passages.published()

    @property
    def manual(self) -> Manual:
        return self._passages.manual

    def expire(self) -> None:
        self._passages.writes += 1

    def refresh(self) -> None:
        self.expire()
        self._index.refresh()


def _scored(passage: _Indexed, match: Match, query: Query) -> MemoryHit:
    """A passage about another code or version is not the answer.

    A version in the text is often only a note, such as "since 1.4". One in the heading is the subject.
    """
    hit, (heading, text) = passage.hit, passage.searchable
    is_about_another = has_other_code(query.text, f"{heading}\n{text}") or has_other_version(
        query.text, without_number(heading)
    )
    strength = 0.0 if is_about_another else match.strength
    # Without its question, "Yes, nightly" would read as the answer to anything, or to nothing.
    source = entries.ANSWERER if passage.question and strength >= STRONG else hit.source
    return replace(hit, strength=strength, source=source, is_remote=match.is_remote)


def _outranked(hits: list[MemoryHit], passages: list[_Indexed], query: Query) -> list[MemoryHit]:
    """Where a maintainer has answered or corrected what is asked, the manual stands back and casts no doubt on it.

    Strength alone cannot tell, since "the web port" is close to "the proxy port". So their words must hold half of the
    question's, and all of those that are in the heading of the manual's best passage.
    """
    asked, pairs = key_words(query.text), list(zip(hits, passages, strict=True))
    best = next((key_words(passage.searchable[0]) for hit, passage in pairs if not hit.is_maintainers), set())
    held = ((hit, asked & key_words(passage.subject)) for hit, passage in pairs if hit.is_maintainers)
    strengths = (hit.strength for hit, words in held if 2 * len(words) >= len(asked) and asked & best <= words)
    if (own := max(strengths, default=0.0)) < STRONG:
        return hits
    ceiling = own - CLEAR_LEAD - WEAK
    return [hit if hit.is_maintainers else replace(hit, strength=min(hit.strength, ceiling)) for hit in hits]


def _stamp(path: Path | str) -> Stamp | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _is_empty(folder: Path) -> bool:
    try:
        with os.scandir(folder) as children:
            return next(children, None) is None
    except OSError:
        return False
