"""Where an account may not speak. QQ bans accounts that keep sending to a group in which they are muted."""

import logging
import math
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from chaos.domain.messages import Chat
from chaos.platforms.onebot.link import Json, Link
from chaos.platforms.onebot.notices import EVERYONE, Ban
from chaos.platforms.onebot.segments import as_number

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 2
LONGEST_PAUSE_SECONDS = 1800
"""After this long one send is tried in spite of a mute, since the notice of its end may have been lost."""

_ADMINS = "admin", "owner"
_UNANNOUNCED = "unannounced"


@dataclass
class _Mute:
    seconds: float
    """Infinite if its end is not known."""
    pause: float
    began_at: float = field(default_factory=time.monotonic)
    tried_at: float = field(default_factory=time.monotonic)


class Mutes:
    """One account's mutes since one gap. Any may have ended during a gap, so none is kept for longer."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._mutes: dict[Chat, dict[str, _Mute]] = defaultdict(dict)
        """By whom they are for. The account and the whole group can be muted at once, and are freed apart."""

    def holds(self, chat: Chat) -> bool:
        return any(time.monotonic() < mute.tried_at + mute.pause for mute in self._in_force(chat))

    def note_sent(self, chat: Chat) -> None:
        """A send that got through shows that the mutes have ended, unless one began while it was on its way."""
        if not self.holds(chat):
            del self._mutes[chat]

    async def hear(self, ban: Ban) -> None:
        chat, whose = ban.chat, ban.user_id
        if whose not in (chat.account, EVERYONE):
            return
        self._mutes[chat].pop(_UNANNOUNCED, None)
        if ban.sub_type == "lift_ban":
            self._mutes[chat].pop(whose, None)
            return
        self._mutes[chat][whose] = mute = _Mute(ban.duration if ban.duration > 0 else math.inf, LONGEST_PAUSE_SECONDS)
        if whose == EVERYONE and (await self._ask("get_group_member_info", chat)).get("role") in _ADMINS:
            self._mutes[chat].pop(whose, None)
        else:
            _announce(chat, mute)

    async def explain(self, chat: Chat, says_muted: bool) -> bool:
        """Whether a mute is why a send failed. If it is, the group is held."""
        if chat.type != "group":
            return False
        if not self._in_force(chat):
            if mute := await self._look_for(chat, says_muted):
                self._mutes[chat][_UNANNOUNCED] = mute
                _announce(chat, mute)
            return bool(mute)
        for mute in self._in_force(chat):
            mute.tried_at, mute.pause = time.monotonic(), min(2 * mute.pause, LONGEST_PAUSE_SECONDS)
        return True

    async def _look_for(self, chat: Chat, says_muted: bool) -> _Mute | None:
        """NapCat's errors may not name a mute, but it tells of one when asked. Lagrange names it only in the error."""
        member = await self._ask("get_group_member_info", chat)
        if isinstance(end := member.get("shut_up_timestamp"), int) and time.time() < end < 2**32:
            return _Mute(end - time.time(), LONGEST_PAUSE_SECONDS)
        if not says_muted and member.get("role") == "member":
            says_muted = bool((await self._ask("get_group_info", chat)).get("group_all_shut"))
        return _Mute(math.inf, FIRST_PAUSE_SECONDS) if says_muted else None

    def _in_force(self, chat: Chat) -> list[_Mute]:
        return [mute for mute in self._mutes[chat].values() if time.monotonic() < mute.began_at + mute.seconds]

    async def _ask(self, action: str, chat: Chat) -> Json:
        where: Json = {"group_id": as_number(chat.id), "user_id": as_number(chat.account)}
        found = await self._link.look_up(action, no_cache=True, **where)
        return found if isinstance(found, dict) else {}


def _announce(chat: Chat, mute: _Mute) -> None:
    end = None if math.isinf(mute.seconds) else datetime.now(UTC) + timedelta(seconds=mute.seconds)
    until = end.isoformat(timespec="seconds") if end else "it is lifted"
    log.warning("a group is muted, and its replies wait", extra={"chat": chat.address, "until": until})
