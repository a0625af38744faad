"""Comparing a message with what people have reported lately. Their words are for matching only: they are not public."""

import zlib

from chaos.domain.evidence import PLAUSIBLE, STRONG
from chaos.domain.issue_status import PENDING
from chaos.domain.requests import FILING
from chaos.knowledge.search.engine import Search
from chaos.knowledge.search.query import Query
from chaos.knowledge.search.substance import is_echo
from chaos.knowledge.search.symptoms import share_a_part, share_a_symptom, without_symptoms
from chaos.knowledge.search.term_weights import likeness, share_found, topic_terms
from chaos.store.ledger import Ledger
from chaos.store.subscriptions import Subscriptions

REPORTS, PROBLEMS = "reports", "problems"
"""The indexes that hold people's reports."""
ALIKE = 0.3
"""By words alone, the likeness at which two reports may be one problem. The bar is low: outages come in bursts."""
SAME_PART = 0.5
"""The similarity, or the share of words, at which two reports without their symptoms may be about one thing."""
_MOST = 50


class _Gists:
    embedded_characters = 600

    def __init__(self, subscriptions: Subscriptions, ledger: Ledger) -> None:
        self._subscriptions = subscriptions
        self._ledger = ledger
        self.texts: dict[str, tuple[str, str]] = {}
        """By name, the topic and the gist."""

    def version(self) -> tuple[str, ...]:
        gists = self._subscriptions.recent_gists()
        for request in self._ledger.in_states(FILING):
            if request.attempted_at is not None:
                gists[PENDING + request.id] = [request.report.gist]
        self.texts = {
            f"{topic} {zlib.crc32(gist.encode())}": (topic, gist)
            for topic in reversed(gists)
            for gist in gists[topic]
            # "Same here" would match the next "same here", whatever that is about.
            if not is_echo(gist)
        }
        return tuple(self.texts)

    def stamps(self) -> dict[str, int]:
        return dict.fromkeys(self.texts, 0)

    def read(self, name: str) -> tuple[str, str]:
        """A gist's title is often just the first sentence of its words."""
        title, _, words = self.texts.get(name, ("", ""))[1].partition("\n")
        return title, words.removeprefix(title)


class RecentReports:
    """The reports behind recently filed or joined issues, and those sent to GitHub that have no issue yet."""

    def __init__(self, subscriptions: Subscriptions, ledger: Ledger, search: Search) -> None:
        self._gists = _Gists(subscriptions, ledger)
        self._search = search
        self._index = search.index(REPORTS, self._gists)

    def compare(self, query: Query) -> dict[str, float]:
        """For each recent topic, latest first, the strength of its best report. It blocks."""
        found = {match.name: match.strength for match in self._index.search(query, _MOST)}
        strengths: dict[str, float] = {}
        for name, (topic, gist) in reversed(self._gists.texts.items()):
            alike = 0.0 if query.meaning else likeness(query.text[:600], gist)
            by_words = STRONG + alike / 2 if alike >= ALIKE else 0.0
            strength = max(found.get(name, 0.0), by_words)
            # Nobody is shown a request that has no issue yet, so they could not tell that the match is wrong.
            if topic.startswith(PENDING) and strength >= PLAUSIBLE and self._share_only_symptoms(query.text, gist):
                strength = 0.0
            strengths[topic] = max(strengths.get(topic, 0.0), strength)
        return strengths

    def _share_only_symptoms(self, text: str, gist: str) -> bool:
        """A report that has nothing but symptoms may be about anything."""
        if not share_a_symptom(text, gist) or share_a_part(text, gist):
            return False
        # A short report's title repeats its words, which would change its vector.
        one, two = without_symptoms(text), without_symptoms(gist.partition("\n")[2] or gist)
        if not (topic_terms(one) and topic_terms(two)) or max(share_found(one, two), share_found(two, one)) > SAME_PART:
            return False
        first, second = self._search.query(one).meaning, self._search.query(two).meaning
        return not (first and second and first.similarity(second.vector[None])[0] >= SAME_PART)
