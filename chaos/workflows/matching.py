"""Look once more for the same problem at the moment of confirmation: someone may have filed it meanwhile."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import PLAUSIBLE, STRONG, IssueHit
from chaos.domain.messages import Message
from chaos.domain.requests import Event, Request, State
from chaos.domain.standing import PENDING, Standing
from chaos.domain.text import language_of
from chaos.sandbox.pipe import SandboxError
from chaos.workflows.requests import Requests
from chaos.workflows.triage import Triage

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 10
JUDGING_SECONDS = 30
OUTAGE_SECONDS = 3600


@dataclass(frozen=True)
class Matching:
    triage: Triage
    requests: Requests
    catch_up: Callable[[], object]
    """Brings the mirror up to date. It blocks."""

    async def new_match(self, request: Request) -> Standing | None:
        """A match that neither the reporter nor their reasoner has considered. Call it under the write lock."""
        try:
            await asyncio.wait_for(asyncio.to_thread(self.catch_up), CATCH_UP_SECONDS)
        except (ChaosError, TimeoutError) as error:
            log.warning("could not look for issues filed meanwhile", extra={"request": request.id, "error": error})
        report, sources = request.report, self.triage.sources
        text = "\n\n".join(dict.fromkeys([report.title, *report.words]))
        message = Message(
            request.origin.chat, request.origin.message_id, request.reporter, "", text, request.created_at
        )
        hits = await asyncio.to_thread(sources.similar_issues, text)
        considered = self._considered(request)
        fresh = [hit for hit in hits if hit.issue.id not in considered]
        if strong := next((hit for hit in fresh if hit.strength >= STRONG), None):
            return Standing.of(strong.issue)
        recent = sources.subscriptions.recent_gists()
        is_judged = False
        if self.triage.models and any(hit.issue.id in recent or hit.strength >= PLAUSIBLE for hit in fresh):
            # Reports of one outage may share no word, or not even a language. Only a model can tell.
            with suppress(TimeoutError, SandboxError):  # Every other write is waiting.
                verdict, _ = await asyncio.wait_for(self.triage.judge(message, keep=False), JUDGING_SECONDS)
                if verdict.match and verdict.match.id not in considered:
                    return Standing.of(verdict.match)
                is_judged = verdict.mode == "model"
        twin = self.requests.unfinished_twin(report, [State.ISSUE_UNKNOWN], request.considered)
        return twin or (None if is_judged else self._outage(request, fresh))

    def _considered(self, request: Request) -> set[str]:
        """A request that was turned down is not proposed again as the issue that it became."""
        pending = [topic.removeprefix(PENDING) for topic in request.considered if topic.startswith(PENDING)]
        return {*request.considered, *(other.issue_id for other in self.requests.ledger.sound(pending))}

    def _outage(self, request: Request, hits: list[IssueHit]) -> Standing | None:
        """With no model to compare them, the reporter of a bug is asked, once, about the bug that others have now."""
        ledger = self.requests.ledger
        if request.report.intent != "bug" or any(row.event == Event.DIFFERENT for row in ledger.history(request.id)):
            return None
        reporters = Counter(
            each.topic
            for each in self.requests.subscriptions.since(time.time() - OUTAGE_SECONDS)
            if each.reporter != request.reporter
            for other in ledger.sound(ledger.ids_of(each.origin.chat.key, each.reporter))
            if other.issue_id == each.topic and other.report.intent == "bug"
        )
        # One report in the same language that shares no word with this one is simply another bug.
        issues = [
            hit.issue
            for hit in hits
            if hit.issue.id in reporters and hit.issue.state == "open"
            if reporters[hit.issue.id] > 1 or hit.strength > 0 or language_of(hit.issue.title) != request.language
        ]
        return Standing.of(max(issues, key=lambda issue: reporters[issue.id])) if issues else None
