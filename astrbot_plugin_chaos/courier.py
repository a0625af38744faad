"""Posting replies: in order within a chat, paced, never twice, and not into a mute."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from logging import Logger
from weakref import WeakValueDictionary

from .ledger import Ledger, Progress
from .messages import Chat, Outcome, Reply, Send
from .options import Options
from .wording import forms_of_first_part, language_of

# The quote itself may be what is refused, when its message is old or was recalled.
_REFUSALS_WITH_QUOTE = 2


class Courier:
    def __init__(self, ledger: Ledger, send: Send, options: Options, log: Logger) -> None:
        self._ledger = ledger
        self._send = send
        self._options = options
        self._log = log
        self._turns: WeakValueDictionary[Chat, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, chat: Chat) -> AsyncIterator[None]:
        """The right to post in a chat, given in the order asked for and followed by a pause."""
        async with self._turns.setdefault(chat, asyncio.Lock()):
            yield
            await asyncio.sleep(self._options.pause_seconds)

    async def deliver(self, reply: Reply) -> str:
        """Post what is left of a reply, and return its status for Chaos. The caller holds the chat's turn."""
        progress = self._ledger.progress(reply.id)
        while reply.text[progress.position :].strip():
            if self._ledger.is_muted(reply.chat) or self._ledger.is_outdated(reply):
                return "later"
            outcome, after = await self._post_part(reply, progress)
            if outcome != "offline":
                self._ledger.tried(reply.chat, is_sent=outcome == "sent")
            if outcome not in ("sent", "unknown"):
                is_muted = self._ledger.is_muted(reply.chat)
                refusals = progress.refusals + (outcome == "refused" and not is_muted)
                self._ledger.record(reply.id, replace(progress, refusals=refusals))
                return "later" if is_muted else "failed"
            progress = replace(after, doubtful=progress.doubtful or outcome == "unknown")
            self._ledger.record(reply.id, progress)
            if reply.text[progress.position :].strip():
                await asyncio.sleep(self._options.pause_seconds)
        return "unknown" if progress.doubtful else "sent"

    async def _post_part(self, reply: Reply, progress: Progress) -> tuple[Outcome, Progress]:
        """Post the next part, with its links broken if QQ refuses them. Also returns the progress after that part."""
        rest = reply.text[progress.position :].lstrip("\n")
        for used, text in forms_of_first_part(rest, self._options.max_characters, language_of(reply.text)):
            after = replace(progress, position=len(reply.text) - len(rest) + used)
            # Doubt is written first: if the process dies during the send, that is what the next one finds.
            self._ledger.record(reply.id, replace(after, doubtful=True))
            outcome = await self.attempt(_part(reply, text, progress)) if text.strip() else "sent"
            if outcome != "link_refused":
                break
        return outcome, after

    async def attempt(self, part: Reply) -> Outcome:
        try:
            outcome = await self._send(part)
        except Exception as error:
            self._log.warning(f"Chaos: sending raised {type(error).__name__}")
            outcome = "unknown"
        if outcome != "sent":
            self._log.warning(f"Chaos: a message to {part.chat.platform}:{part.chat.chat_id} ended as {outcome}")
        return outcome


def _part(reply: Reply, text: str, progress: Progress) -> Reply:
    """The first part carries the quote and the mentions."""
    is_first = progress.position == 0
    is_quoting = is_first and progress.refusals < _REFUSALS_WITH_QUOTE
    return replace(reply, text=text.rstrip(), is_quoting=is_quoting, mentions=reply.mentions if is_first else ())
