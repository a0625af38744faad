"""Find what is worth an alert or a webhook. It only reads: whoever tells of a thing marks it as told."""

import time
from collections.abc import Iterator, Sequence

from chaos.domain.requests import Request, State
from chaos.store.activity import ALERTED, Activity, Problem
from chaos.store.bookmarks import Bookmarks
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.outages import FAILURES_IN_A_ROW, Outages
from chaos.store.problems import ProblemTable

HOUR = 3600
DOWN_SECONDS = 60
BURST_REPORTERS = 5


class Detector:
    """Sees nothing from before the first start with these `progress` bookmarks. A `kind` names a set of marks."""

    def __init__(self, database: Database, progress: Bookmarks, models: Sequence[str]) -> None:
        self._models = models
        self._activity = Activity(database)
        self._problems = ProblemTable(database)
        self._outages = Outages(database)
        self._ledger = Ledger(database)
        self._told = Bookmarks(database, ALERTED)
        if progress.get("since") is None:
            progress.put("since", str(time.time()))
        self.since = float(progress.get("since") or 0)
        self._filings_since = self.since

    def mark_told(self, kind: str, subject: str) -> None:
        """Call it in the transaction that queues the telling."""
        self._told.put(f"{kind}:{subject}", str(time.time()))

    def requests(self, kind: str, state: State, until: float) -> list[Request]:
        """Those that are in a state, and are not marked by their id."""
        return self._ledger.sound(self._activity.unalerted_requests(kind, state, self.since, until))

    def filings(self, kind: str, now: float) -> list[Request]:
        """Those that have their issue, and are not marked as `ID:ISSUE`. So a corrected link counts anew."""
        found = self._ledger.sound(self._activity.unalerted_filings(kind, self._filings_since))
        if not found:  # The marks decide what is new. This only keeps the search short.
            self._filings_since = max(self.since, now - HOUR)
        return found

    def bursts(self, kind: str, now: float) -> Iterator[Problem]:
        """Those that many people have just reported, and that are not marked as `PNUMBER`."""
        for number, count in self._problems.ranked(max(self.since, now - HOUR), now).items():
            if count < BURST_REPORTERS:
                return
            problem = self._activity.problem(number, count)
            if not any(self._told.get(f"{kind}:{name}") for name in (f"P{number}", problem.issue)):
                yield problem

    def health(self, now: float) -> Iterator[tuple[str, str, str | None]]:
        """Each part that is surely up or surely down, with its name and its fault, which is None when it is up."""
        for name, outage in self._outages.of("platform").items():
            if outage is None or now - outage.since >= DOWN_SECONDS:
                yield "platform", name, outage.detail if outage else None
        for name, outage in self._outages.of("model").items():
            if outage is None:
                yield "model", name, None
            elif name in self._models and outage.failures >= FAILURES_IN_A_ROW and outage.latest >= self.since:
                yield "model", name, outage.detail
        # Only a refusal needs a person. An outage or a rate limit passes by itself.
        faults = [each for each in self._outages.of("github").values() if each]
        refusals = [each.detail for each in faults if each.cause not in ("unreachable", "rate_limit")]
        if refusals or not faults:
            yield "github", "GitHub", next(iter(refusals), None)
