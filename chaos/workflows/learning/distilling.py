"""Learning from conversations that have gone quiet.

What a stretch of a conversation taught is committed together with the mark that it was read. The files are written
after that, under names which their content decides, so a crash loses no entry and repeats none.
"""

import asyncio
import logging
import time

from pydantic import TypeAdapter

from chaos.agent.fixes import confirms, tells_fix
from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.requests import PRIVATE
from chaos.domain.text import clip, shorten
from chaos.knowledge.intent.chat_classifier import classify
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.search.engine import Search
from chaos.store.database import Database
from chaos.store.distillations import Distillations, Said, Stretch
from chaos.store.ledger import Ledger
from chaos.store.locks import LockedError
from chaos.workflows.learning.lessons import Lessons, Proposals, Proposed, decide, texts_to_screen, write
from chaos.workflows.learning.proposing import OutageError, Proposer

log = logging.getLogger(__name__)

NEW_TURNS, EARLIER_TURNS = 12, 6
TURN_CHARACTERS = 1500
FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 60, 1800
# Read in slices, so that the first look at a long history never holds the database for long.
_SLICE = 5000

_LESSONS = TypeAdapter(Lessons)


class Distilling:
    """Turns quiet conversations into memory entries."""

    def __init__(
        self,
        settings: Settings,
        proposer: Proposer,
        database: Database,
        ledger: Ledger,
        memory: Memory,
        search: Search,
        wording: Wording,
    ) -> None:
        self._settings = settings
        self._proposer = proposer
        self._search = search
        self._wording = wording
        self._table = Distillations(database)
        self._database = database
        self._ledger = ledger
        self._memory = memory
        self._pending: dict[str, float] = {}
        self._seen_through: int | None = None
        self._pause = 0.0
        self._resume_at = 0.0

    async def distil_quiet(self) -> None:
        """Distil the conversations that have been quiet for long enough. After a failure it rests, ever longer."""
        if time.monotonic() < self._resume_at:
            return
        try:
            await self._distil_until(time.time() - self._settings.memory_quiet_seconds)
            self._pause = 0
        except LockedError:  # The job waits for it, and needs no rest.
            raise
        except Exception as error:
            self._pause = min(2 * self._pause or FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
            self._resume_at = time.monotonic() + self._pause
            if not isinstance(error, OutageError):
                raise
            log.warning("learning is put off", extra={"error": str(error), "seconds": self._pause})

    async def distil_all(self) -> int:
        """Distil every conversation, quiet or not, and count the entries. `OutageError` leaves the rest pending."""
        return await self._distil_until(float("inf"))

    async def pending(self) -> int:
        await asyncio.to_thread(self._look)
        return len(self._pending)

    async def _distil_until(self, moment: float) -> int:
        if self._seen_through is None:
            for conversation in self._table.unwritten():
                await asyncio.to_thread(self._write, conversation)
        await asyncio.to_thread(self._look)
        learned = 0
        for conversation in [name for name, latest in self._pending.items() if latest <= moment]:
            # To the back of the queue first, so that one which always fails cannot hold up the others.
            self._pending[conversation] = self._pending.pop(conversation)
            learned += await self._distil(conversation)
        return learned

    def _look(self) -> None:
        """Note the messages that came since the last look."""
        newest = self._table.newest()
        for start in range(self._seen_through or 0, newest, _SLICE):
            self._pending.update(self._table.behind(start, min(start + _SLICE, newest)))
        self._seen_through = newest

    async def _distil(self, conversation: str) -> int:
        learned = 0
        while True:
            learned += await asyncio.to_thread(self._write, conversation)
            stretch = await asyncio.to_thread(self._table.stretch, conversation, NEW_TURNS, EARLIER_TURNS)
            if stretch is None:
                del self._pending[conversation]
            if stretch is None or stretch.through == stretch.after:
                return learned
            has_news = any(map(_says_something, stretch.new))
            proposals, by_model = await self._propose(stretch) if has_news else ([], False)
            await asyncio.to_thread(self._commit, stretch, proposals, by_model)

    async def _propose(self, stretch: Stretch) -> tuple[list[Proposed], bool]:
        """The entries, and whether a model wrote them."""
        chat = stretch.new[0].message.chat.key
        turns = [
            {
                "text": shorten(turn.message.text, TURN_CHARACTERS),
                "reply": clip(turn.reply, TURN_CHARACTERS // 2),
                "intent": turn.intent,
                "new": turn.seq > stretch.after,
            }
            for turn in (*stretch.earlier, *stretch.new)
        ]
        material = self._wording.render("prompts/distil_turns.md", turns=turns)
        if proposals := await self._proposer.propose(chat, "distil", material, Proposals, keep=True):
            return proposals.entries, True
        found = await self._proposer.fixes_by_rule(chat, turns)
        return Proposals.model_validate(found).entries, False

    def _commit(self, stretch: Stretch, proposals: list[Proposed], by_model: bool) -> None:
        proposed = None
        if stretch.new:
            private = self._settings.is_private(stretch.new[0].message.chat)
            withheld = {request.origin.conversation for request in self._ledger.in_states(PRIVATE)}
            secret = stretch.conversation in withheld or any(
                map(self._is_vulnerability, texts_to_screen(stretch, proposals))
            )
            decided = decide(stretch, proposals, private, secret, by_model)
            if decided.lessons or decided.withdraws:
                proposed = _LESSONS.dump_json(decided).decode()
        self._table.advance(stretch, proposed)

    def _is_vulnerability(self, text: str) -> bool:
        return classify(text, self._search.query(text).meaning).is_vulnerability

    def _write(self, conversation: str) -> int:
        # Memory first: to wait for it inside a transaction would hold up every other use of the database.
        with self._memory.journal.locked(), self._database.transaction():
            proposed = self._table.proposed(conversation)
            if proposed is None:
                return 0
            decided = _LESSONS.validate_json(proposed)
            write(decided, self._memory, self._settings.memory_sharing == "groups")
            self._table.mark_written(conversation)
        log.info("learned", extra={"chat": decided.chat, "entries": len(decided.lessons)})
        return len(decided.lessons)


def _says_something(turn: Said) -> bool:
    """A word that it worked passes for chatter, and is just what confirms a fix."""
    text = shorten(turn.message.text, TURN_CHARACTERS)
    return turn.intent != "chatter" or tells_fix(text) or confirms(text)
