"""Replay one case: hold its conversation, have it judged if that is wanted, and score it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from chaos.domain.errors import ChaosError
from chaos.domain.text import shorten, well_formed
from chaos.platforms.terminal import typed
from chaos.services.model import describe
from chaos.workflows.inbox.conversation import Conversations
from chaos.workflows.quality.pages import Pages
from chaos.workflows.quality.rehearsal import CHAT, Reply, rehearse
from chaos.workflows.quality.replay_file import Case
from chaos.workflows.quality.scores import Score, score_of

log = logging.getLogger(__name__)

JUDGED_CHARACTERS = 6_000
"""Of each message and reply."""


class _Judgement(BaseModel):
    reason: str = ""
    outcome: Literal["right", "harmless", "misleading"]


@dataclass(frozen=True)
class Replaying:
    conversations: Conversations
    manual: Pages
    is_judged: bool

    async def play(self, case: Case) -> tuple[list[Reply], Score]:
        replies: list[Reply] = []
        try:
            replies = await rehearse(self.conversations, case)
            judged = await self._judge(case.expect, replies) if self.is_judged and case.expect else None
            return replies, score_of(case, replies, self.manual, judged)
        except Exception as error:  # The other cases go on.
            log.debug("a case failed", exc_info=True)
            return replies, Score("failed", f"It could not be {'scored' if replies else 'replayed'}: {describe(error)}")

    async def _judge(self, expect: str, replies: Sequence[Reply]) -> Score:
        triage = self.conversations.triage
        turns = [[shorten(text, JUDGED_CHARACTERS) for text in (each.asked, each.shown)] for each in replies]
        material = triage.wording.render("prompts/judge_case.md", turns=turns, expect=well_formed(expect))
        judgement = await triage.proposer.propose(typed("", CHAT).chat.key, "judge", material, _Judgement, keep=False)
        if judgement is None:
            raise ChaosError("The judge gave no usable verdict.")
        return Score(judgement.outcome, f"Model-judged: {judgement.reason}")
