"""A message's turn in its conversation: recall the earlier turns, reach a verdict, and keep both."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from chaos.domain.messages import Message, Turn, check_text
from chaos.domain.verdict import Verdict
from chaos.knowledge.archive import Archive
from chaos.store.messages import MessageTable
from chaos.workflows.triage import Triage

RECALL_SECONDS = 7 * 24 * 3600
RECALL_TURNS = 10


@dataclass(frozen=True)
class Conversations:
    triage: Triage
    messages: MessageTable
    archive: Archive
    mask: Callable[[str], str]

    def recall(self, message: Message) -> list[Turn]:
        return self.messages.turns(message.conversation, time.time() - RECALL_SECONDS, RECALL_TURNS)

    async def answer(self, message: Message) -> Verdict:
        """Answer a message typed at the terminal. It is stored first, in a state that the service never picks up."""
        check_text(message.text)
        message = message.masked(self.mask)
        seq = self.messages.add(message, "terminal")
        verdict, _ = await self.triage.judge(message, self.recall(message))
        self.messages.answer(seq, message, verdict.intent, verdict.reply)
        self.archive.flush()
        return verdict

    async def rehearse(self, message: Message) -> Verdict:
        """The verdict on a message taken alone, keeping nothing."""
        check_text(message.text)
        verdict, _ = await self.triage.judge(message.masked(self.mask), keep=False)
        return verdict
