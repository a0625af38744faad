"""A message's turn in its conversation: recall the earlier turns, reach a verdict, and keep both."""

import time
from collections.abc import Callable
from dataclasses import dataclass

from chaos.domain.messages import Message, check_text
from chaos.domain.verdict import Run, Verdict
from chaos.knowledge.archive import Archive
from chaos.store.database import Database
from chaos.store.messages import MessageTable
from chaos.workflows.triage import Triage

RECALL_SECONDS = 7 * 24 * 3600
RECALL_TURNS = 10


@dataclass(frozen=True)
class Conversations:
    triage: Triage
    database: Database
    messages: MessageTable
    archive: Archive
    mask: Callable[[str], str]

    async def judge(self, message: Message) -> tuple[Verdict, Run]:
        turns = self.messages.turns(message.conversation, time.time() - RECALL_SECONDS, RECALL_TURNS)
        return await self.triage.judge(message, turns)

    def keep(self, seq: int, message: Message, verdict: Verdict, run: Run) -> None:
        with self.database.transaction():
            self.messages.answer(seq, message, verdict.intent, verdict.reply)
            self.messages.record_run(seq, run)

    async def answer(self, message: Message) -> Verdict:
        """Answer a message typed at the terminal. It is stored first, in a state that the service never picks up."""
        check_text(message.text)
        message = message.masked(self.mask)
        seq = self.messages.add(message, "terminal")
        verdict, run = await self.judge(message)
        self.keep(seq, message, verdict, run)
        self.archive.flush()
        return verdict

    async def rehearse(self, message: Message) -> Verdict:
        """The verdict on a message taken alone, keeping nothing."""
        check_text(message.text)
        verdict, _ = await self.triage.judge(message.masked(self.mask), keep=False)
        return verdict
