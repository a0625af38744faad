"""Find out from a chat's history whether a send of unknown outcome was posted.

A chat has one such send at most, and gets no other until that is settled. So whatever the bot has posted after the
last message that Chaos knew of can only be that send, whatever the clocks say and however often its text was used.
"""

import asyncio
import hashlib
import re
import time
from collections.abc import Callable, Sequence
from typing import Literal

from chaos.domain.messages import Chat
from chaos.platforms.onebot.history import History
from chaos.platforms.onebot.pages import read_back
from chaos.platforms.onebot.segments import MessageEvent
from chaos.store.notes import Doubt

PAUSES = 1, 4, 5, 5, 5
"""Between the looks that must all miss a send. A client that wakes may still hold it, and works on it for a while:
NapCat for 10 seconds, LLOneBot for 15."""
FAILING_SECONDS = 20
"""How long a client that answers other calls may give no history."""
RETRY_SECONDS = 2

Finding = Literal["posted", "missing", "unknown"]


def fingerprint(text: str) -> str:
    """Of its letters and digits, since QQ may change spaces and emoji."""
    return hashlib.sha256(re.sub(r"\W", "", text).encode()).hexdigest()


async def look_for(doubt: Doubt, chat: Chat, current: Callable[[], History | None]) -> Finding | None:
    """None when the account is offline, so that it must be looked for later."""

    def reaches_the_send(events: Sequence[MessageEvent]) -> bool:
        return not doubt.earlier_ids or any(event.message_id in doubt.earlier_ids for event in events)

    pauses, failing_since = list(PAUSES), 0.0
    while history := current():
        await history.catch_up(chat)
        if events := await read_back(history.link, chat, reaches_the_send):
            finding, failing_since = find(doubt, chat, events), 0
            if finding == "posted" or not pauses:
                history.latest_ids[chat].extend(event.message_id for event in events)
                return finding
            await asyncio.sleep(pauses.pop(0))
        elif await history.link.answers():
            failing_since = failing_since or time.monotonic()
            if time.monotonic() - failing_since >= FAILING_SECONDS:
                return "unknown"
            await asyncio.sleep(RETRY_SECONDS)
        else:  # The client hangs or is gone, and that time does not count.
            pauses, failing_since = list(PAUSES), 0
    return None


def find(doubt: Doubt, chat: Chat, events: Sequence[MessageEvent]) -> Finding:
    if not doubt.earlier_ids:
        return "unknown"
    known = [place for place, event in enumerate(events) if event.message_id in doubt.earlier_ids]
    own = [event for event in events[max(known, default=-1) + 1 :] if event.user_id == event.self_id]
    texts = ("".join(each.get("text") for each in event.segments if each.type == "text") for event in own)
    if doubt.fingerprint in map(fingerprint, texts):
        return "posted"
    # Another text may be this one, changed by QQ. Lagrange ends a direct chat's history at the other person's message.
    return "missing" if known and not own and chat.type == "group" else "unknown"
