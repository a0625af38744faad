"""Send one item to QQ, in parts, and no part twice."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from chaos.domain.messages import Chat
from chaos.domain.outgoing import Later, Outgoing, Settlement
from chaos.platforms.onebot.doubts import Finding, fingerprint, look_for
from chaos.platforms.onebot.history import History
from chaos.platforms.onebot.link import Json, Outcome
from chaos.platforms.onebot.segments import as_number
from chaos.platforms.parts import first_part
from chaos.platforms.plain_text import as_plain_text
from chaos.platforms.protocol import Host
from chaos.platforms.records import record
from chaos.store.notes import Doubt, Notes, Progress

log = logging.getLogger(__name__)

MAX_CHARACTERS = 1500
REFUSALS_WITH_QUOTE = 2
"""The quote itself may be what is refused, when its message is old or was recalled."""
MOST_MISSES = 5
"""After that many, the history may be at fault, and each further send would be a repeat."""
MUTED = Later(2)
"""How soon a reply is looked at again. That costs no call to QQ."""


class Sender:
    def __init__(self, host: Host, current: Callable[[str], History | None]) -> None:
        self._record = partial(record, host.database)
        self._outbox = host.outbox
        self._progress = Notes(host.database).progress
        self._doubts = Notes(host.database).doubts
        self._pause = host.settings.onebot_pause_seconds
        self._current = current
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def claim(self, item: Outgoing, was_leased: bool) -> None:
        """An item that was leased and has no note was with the AstrBot plugin, which may have sent it."""
        if self._progress.get(item.id) is None:
            self._progress.write(item.id, Progress(len(as_plain_text(item)), True) if was_leased else Progress())

    def forget(self, item: Outgoing) -> None:
        self._progress.drop(item.id)

    async def deliver(self, item: Outgoing) -> Settlement | Later:
        """Send what is left of an item."""
        if not await self._end_doubt(item.to.chat):
            return "failed"
        text, progress = as_plain_text(item), self._progress.get(item.id) or Progress()
        while (rest := text[progress.position :].lstrip("\n")).strip():
            if progress.position:
                await asyncio.sleep(self._pause)
            part = first_part(rest, MAX_CHARACTERS)
            end = len(text) - len(rest) + len(part)
            if not part.strip():
                progress = replace(progress, position=end)
                continue
            await self._send(item, part.rstrip(), progress, end)
            if not await self._end_doubt(item.to.chat):
                return "failed"
            progress = self._progress.get(item.id) or progress
            if progress.position < end:
                return self._obstacle(item) or "failed"
        return "unknown" if progress.in_doubt else "sent"

    def _obstacle(self, item: Outgoing) -> Settlement | Later | None:
        """What becomes of an item that may not be sent now. It is no longer unsettled once its message is recalled."""
        if not self._outbox.is_unsettled(item.id):
            return "abandoned"
        history = self._current(item.to.chat.account)
        return MUTED if history and history.mutes.holds(item.to.chat) else None

    async def _send(self, item: Outgoing, part: str, progress: Progress, end: int) -> None:
        """Send one part, if it may be sent now. The item's progress and the chat's doubt say how it ended."""
        chat = item.to.chat
        while history := self._current(chat.account):
            await history.catch_up(chat)  # A confirmation from a gap must arrive before a draft that it has not seen.
            async with self._turns[chat.account]:  # So a client that hangs gets one send, and the others wait here.
                if history is not self._current(chat.account) or not await history.link.has_read_every_send():
                    continue
                if self._obstacle(item):
                    return
                doubt = Doubt(item.id, progress, end, fingerprint(part), tuple(history.latest_ids[chat]))
                await self._record(partial(self._begin, chat, doubt))
            outcome, message_id = await history.link.send(*_call(item, part, progress))
            if outcome == "sent":
                (self._current(chat.account) or history).latest_ids[chat].append(message_id)
                history.mutes.note_sent(chat)
            elif outcome != "unanswered" and await history.mutes.explain(chat, outcome == "muted"):
                outcome = "unknown" if outcome == "unknown" else "muted"
            else:
                log.warning("QQ did not confirm a message", extra={"item": item.id, "outcome": outcome})
            await self._record(partial(self._note_outcome, chat, doubt, outcome))
            return

    async def _end_doubt(self, chat: Chat) -> bool:
        """Settle a send of unknown outcome, also one from before a restart. False if the account is offline."""
        if (doubt := self._doubts.get(chat.key)) is None:
            return True
        if finding := await look_for(doubt, chat, partial(self._current, chat.account)):
            log.info("a send was looked for in the history", extra={"item": doubt.item, "finding": finding})
            await self._record(partial(self._conclude, chat, doubt, finding))
        return bool(finding)

    def _begin(self, chat: Chat, doubt: Doubt) -> None:
        """A part is marked as unknown before it is sent, so a crash at that moment cannot cause a second copy."""
        self._progress.write(doubt.item, replace(doubt.before, position=doubt.end, in_doubt=True))
        self._doubts.write(chat.key, doubt)

    def _note_outcome(self, chat: Chat, doubt: Doubt, outcome: Outcome) -> None:
        """Any error but a mute counts as a refusal towards leaving the quote off."""
        counted = replace(doubt.before, refusals=doubt.before.refusals + 1)
        if outcome == "sent":
            self._conclude(chat, doubt, "posted")
        elif outcome in ("muted", "refused"):
            self._progress.write(doubt.item, doubt.before if outcome == "muted" else counted)
            self._doubts.drop(chat.key)
        elif outcome == "unknown":
            self._doubts.write(chat.key, replace(doubt, before=counted))

    def _conclude(self, chat: Chat, doubt: Doubt, finding: Finding) -> None:
        before = doubt.before
        if finding == "posted":
            self._progress.write(doubt.item, replace(before, position=doubt.end))
        elif finding == "missing" and before.misses < MOST_MISSES:
            self._progress.write(doubt.item, replace(before, misses=before.misses + 1))
        self._doubts.drop(chat.key)


def _call(item: Outgoing, part: str, progress: Progress) -> tuple[str, Json]:
    """The first part has the quote and the mentions. In a text segment, OneBot expands no CQ code."""
    chat, message = item.to.chat, []
    if progress.position == 0:
        if item.to.message_id and progress.refusals < REFUSALS_WITH_QUOTE:
            message.append(_segment("reply", id=item.to.message_id))
        # Digits only, so that nothing can become @all.
        for user in filter(str.isdecimal, item.mentions if chat.type == "group" else ()):
            message += [_segment("at", qq=user), _segment("text", text=" ")]
    action, target = ("send_group_msg", "group_id") if chat.type == "group" else ("send_private_msg", "user_id")
    return action, {target: as_number(chat.id), "message": [*message, _segment("text", text=part)]}


def _segment(kind: str, **data: str) -> Json:
    return {"type": kind, "data": data}
