"""Look once more for the same problem at the moment of confirmation: someone may have filed it meanwhile."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import STRONG
from chaos.domain.messages import Message
from chaos.domain.requests import Request, State
from chaos.domain.standing import Standing
from chaos.workflows.requests import Requests
from chaos.workflows.triage import Triage

log = logging.getLogger(__name__)

CATCH_UP_SECONDS = 10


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
        fresh = [hit for hit in hits if hit.issue.id not in request.considered]
        if strong := next((hit for hit in fresh if hit.strength >= STRONG), None):
            return Standing.of(strong.issue)
        recent = sources.subscriptions.recent_gists()
        if self.triage.models and any(hit.issue.id in recent for hit in fresh):
            # Reports of one outage may share no word, or not even a language. Only a model can tell.
            verdict, _ = await self.triage.judge(message, keep=False)
            if verdict.match and verdict.match.id not in request.considered:
                return Standing.of(verdict.match)
        return self.requests.unfinished_twin(report, [State.ISSUE_UNKNOWN], request.considered)
