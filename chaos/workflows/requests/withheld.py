"""A maintainer's word on a report that was withheld as a possible vulnerability."""

from dataclasses import dataclass, replace

from chaos.domain.requests import PRIVATE, TABLE, Event, NewRequest, RefusedError, Request, State
from chaos.knowledge.search.substance import has_subject
from chaos.store.database import Database
from chaos.store.ledger import Ledger
from chaos.store.reports import Reports
from chaos.workflows.requests.building import RequestBuilder
from chaos.workflows.requests.lifecycle import Requests


class NotWithheldError(RefusedError):
    """The request is not one that waits for a maintainer's word."""


class NothingToOfferError(RefusedError):
    """Its reporter was erased, only quoted someone else, or could only cancel a draft."""


@dataclass(frozen=True)
class WithheldReports:
    """Releases a withheld report to its reporter, or marks it handled. Each says whether it changed anything."""

    builder: RequestBuilder
    requests: Requests
    database: Database
    ledger: Ledger
    reports: Reports

    def waiting(self) -> list[Request]:
        """Those that still need a person, oldest first."""
        return self.ledger.in_states([State.WITHHELD])

    def release(self, request_id: str, actor: str) -> bool:
        """It publishes nothing. The reporter gets a new draft, so that its card and its time to expire are new too."""
        with self.database.transaction():
            request = self.ledger.named(request_id)
            if request.state == State.RELEASED:
                return False
            # Every refusal comes before the first change, since a caller's transaction may go on.
            offered = self._offered(_private(request))
            self._close(request, Event.RELEASE, actor)
            self.requests.start(offered)
            if not offered.is_addition:
                self.reports.add_for(offered)
        return True

    def mark_handled(self, request_id: str, actor: str) -> bool:
        """It stays private, and its reporter is told nothing."""
        with self.database.transaction():
            request = self.ledger.named(request_id)
            if request.state == State.HANDLED:
                return False
            self._close(_private(request), Event.HANDLE, actor)
        return True

    def _close(self, request: Request, event: Event, actor: str) -> None:
        """The reporter's other withheld reports go with it, if it holds all their words."""
        self.requests.move_quietly(request, event, actor)
        for other in self.ledger.of(request.origin.chat.key, request.reporter):
            if event in TABLE[other.state] and set(other.report.words) <= set(request.report.words):
                self.requests.move_quietly(other, event, actor)

    def _offered(self, request: Request) -> Request:
        words = tuple(each for each in request.report.words if each not in request.report.others)
        report = replace(request.report, words=words, others=())
        new = NewRequest(report, match=request.match, reason="released", is_addition=request.is_addition)
        offered = replace(self.builder.build(request.message, new), origin=request.origin, is_released=True)
        if request.draft.form and not request.report.others:  # The product's issue forms are not open here.
            offered = replace(offered, draft=request.draft, missing=request.missing)
        if not request.reporter:
            why = "its reporter was erased"
        elif request.report.others and not has_subject("\n".join(words)):
            why = "it only quotes someone else"
        elif not offered.is_worth_offering:
            why = "Chaos is not set up to file issues"
        else:
            return offered
        raise NothingToOfferError(f"Request {request.id} cannot be released: {why}. Mark it handled instead.")


def _private(request: Request) -> Request:
    if request.state not in PRIVATE:
        raise NotWithheldError(f"Request {request.id} is {request.state}, not withheld.")
    return request
