"""Comparing a message with what people have reported lately. Their words are for matching only: they are not public."""

import time
import zlib
from contextlib import suppress

from chaos.domain.evidence import PLAUSIBLE, STRONG, OpenProblem
from chaos.domain.issue_status import PENDING
from chaos.domain.requests import FILING, State
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.grouping import Member
from chaos.knowledge.search.meaning import Scale
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.substance import is_echo
from chaos.knowledge.search.symptoms import share_a_part, share_a_symptom, without_symptoms
from chaos.knowledge.search.term_weights import likeness, share_found, topic_terms
from chaos.services.embedding.embedder import EmbeddingError
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.reports import TEXT_CHARACTERS, Reports, StoredReport

INDEX = "problems"
DAY = 24 * 3600
INDEXED_SECONDS, INDEXED_REPORTS = 30 * DAY, 2000
CONFIRMED_SECONDS = 3 * DAY
SHOWN = 8
"""The open problems that a model is shown."""
ALIKE = 0.3
"""By words alone, the likeness at which two reports may be one problem. The bar is low: outages come in bursts."""
SAME_PART = 0.5
"""The similarity, or the share of words, at which two reports without their symptoms may be about one thing."""
_MOST = 50

_LATEST = f"created_at >= ? AND text != '' ORDER BY created_at DESC LIMIT {INDEXED_REPORTS}"
_CONFIRMED = (
    "SELECT reports.id, issue FROM reports JOIN problems ON problem = problems.id WHERE reports.id IN ("
    " SELECT id FROM reports WHERE claimed_at > ?1 AND (SELECT state FROM requests WHERE id = request) IN (?2, ?3)"
    " UNION SELECT id FROM reports WHERE problem IN (SELECT id FROM problems WHERE linked_at > ?1)"
    ") AND issue != '' ORDER BY max(claimed_at, coalesce(linked_at, 0)) DESC LIMIT 100"
)


class _Texts:
    """The latest reports. The index removes the vector of one that leaves."""

    embedded_characters = TEXT_CHARACTERS

    def __init__(self, database: Database) -> None:
        self._db = database
        self._texts: dict[str, str] = {}

    def version(self) -> object:
        sql = f"SELECT count(*), max(id), total(length(text)) FROM (SELECT id, text FROM reports WHERE {_LATEST})"
        return tuple(self._db.rows(sql, time.time() - INDEXED_SECONDS)[0])

    def stamps(self) -> dict[str, int]:
        rows = self._db.rows(f"SELECT id, text FROM reports WHERE {_LATEST}", time.time() - INDEXED_SECONDS)
        self._texts = {str(number): text for number, text in reversed(rows)}
        return {name: zlib.crc32(text.encode()) for name, text in self._texts.items()}

    def read(self, name: str) -> tuple[str, str]:
        return "", self._texts.get(name, "")


class RecentReports:
    """The one index of reports. The methods block."""

    def __init__(self, database: Database, ledger: Ledger, search: Search) -> None:
        self._db = database
        self._reports = Reports(database)
        self._ledger = ledger
        self._search = search
        self._index = search.index(INDEX, _Texts(database))

    def confirmed(self, seconds: float = CONFIRMED_SECONDS) -> list[tuple[str, StoredReport]]:
        """The reports that a person has lately tied to an issue, or sent to GitHub, with their topics. Latest first."""
        sent = [each for each in self._ledger.in_states(FILING) if each.attempted_at is not None]
        found = [(PENDING + each.id, self._reports.of_request(each.id)) for each in reversed(sent)]
        rows = self._db.rows(_CONFIRMED, time.time() - seconds, State.ISSUE_CREATED, State.JOINED)
        by_id = {each.id: each for each in self._reports.among([row[0] for row in rows])}
        found += [(issue, by_id.get(number)) for number, issue in rows]
        return [(topic, report) for topic, report in found if report]

    def compare(self, query: Query) -> dict[str, float]:
        """For each recent topic, latest first, the strength of its best report."""
        # "Same here" would match the next "same here", whatever that is about.
        known = {
            str(each.id): (topic, each) for topic, each in self.confirmed() if each.text and not is_echo(each.text)
        }
        matches = self._index.search(query, _MOST, known.__contains__) if known else []
        found, strengths = {match.name: match.strength for match in matches}, dict[str, float]()
        for name, (topic, report) in known.items():
            alike = 0.0 if query.meaning else likeness(query.text[:600], f"{report.title}\n{report.text}")
            by_words = STRONG + alike / 2 if alike >= ALIKE else 0.0
            strength = max(found.get(name, 0.0), by_words)
            # Nobody is shown a request that has no issue yet, so they could not tell that the match is wrong.
            is_unseen = topic.startswith(PENDING) and strength >= PLAUSIBLE
            if is_unseen and self._share_only_symptoms(query.text, report.text):
                strength = 0.0
            strengths[topic] = max(strengths.get(topic, 0.0), strength)
        return strengths

    def open_problems(self, query: Query) -> tuple[OpenProblem, ...]:
        """The nearest, and then the latest: the search crosses languages only roughly. Each has its first title."""
        rows = self._db.rows(
            "SELECT reports.id, problem, is_gap, title FROM reports JOIN problems ON problem = problems.id"
            f" WHERE issue = '' AND {_LATEST}",
            time.time() - INDEXED_SECONDS,
        )
        titled = {row[1]: OpenProblem(row[1], row[3], bool(row[2]), row[0]) for row in rows if row[3]}
        problems = {str(row[0]): titled[row[1]] for row in rows if row[1] in titled}
        matches = self._index.search(query, _MOST, problems.__contains__) if len(titled) > SHOWN else []
        nearest = list(dict.fromkeys(problems[match.name] for match in matches))[: SHOWN - 2]
        return tuple(dict.fromkeys([*nearest, *problems.values()]))[:SHOWN]

    def members(self) -> tuple[list[tuple[StoredReport, Member]], Scale | None]:
        """The latest reports, oldest first. It waits for their vectors; without a scale, they go by their words."""
        reports, scale = self._reports.where(_LATEST, time.time() - INDEXED_SECONDS)[::-1], None
        self._index.refresh()
        with suppress(EmbeddingError):  # The embedder has logged why.
            calibrated = self._search.scale()
            while calibrated and self._index.embed():
                pass
            scale = calibrated
        return [(each, Member(each.text, each.language, self._index.vector(str(each.id)))) for each in reports], scale

    def _share_only_symptoms(self, text: str, other: str) -> bool:
        """A report that has nothing but symptoms may be about anything."""
        if not share_a_symptom(text, other) or share_a_part(text, other):
            return False
        one, two = without_symptoms(text), without_symptoms(other)
        if not (topic_terms(one) and topic_terms(two)) or max(share_found(one, two), share_found(two, one)) > SAME_PART:
            return False
        first, second = self._search.query(one).meaning, self._search.query(two).meaning
        return not (first and second and first.similarity(second.vector[None])[0] >= SAME_PART)
