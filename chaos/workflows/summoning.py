"""Hand a request to the development bot. A summons in doubt is repeated only if the reporter asks."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass

from chaos.domain.requests import Event, Request, State
from chaos.platforms.protocol import Summoner
from chaos.workflows.requests import Requests

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summoning:
    requests: Requests
    summoners: Mapping[str, Summoner]
    """By channel."""

    def recover(self) -> None:
        """At start-up: a summons that was under way may or may not have gone out."""
        for request in self.requests.ledger.in_states([State.SUMMONING]):
            self.requests.move(request, Event.DOUBT, "chaos")

    async def send_confirmed(self) -> None:
        for request in self.requests.ledger.in_states([State.SUMMONING]):
            sent = False
            try:
                sent = await self._send(request)
            finally:
                self.requests.move(request, Event.DONE if sent else Event.DOUBT, "chaos")

    async def _send(self, request: Request) -> bool:
        summoner, views = self.summoners.get(request.origin.chat.channel), self.requests.views
        text = views.wording.say(request.language, "summons", draft=request.draft, repository=views.repository)
        return summoner is not None and await summoner.summon(request.origin, text, f"{request.id}-{request.step}")
