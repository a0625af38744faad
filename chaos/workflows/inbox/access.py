"""Which chats Chaos serves: only those that a maintainer has let in.

Decisions are read from the database each time, so one that another process makes takes effect at once.
"""

import hashlib
import logging
from dataclasses import dataclass

from chaos.config.settings import Settings
from chaos.config.wording import Wording
from chaos.domain.commands import Command, typed_command
from chaos.domain.messages import Chat, Message
from chaos.domain.outgoing import Origin, Outgoing
from chaos.domain.setting_values import EVERY_CHAT
from chaos.store.approvals import Approval, Approvals, ChatState
from chaos.store.outbox import Outbox

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ChatAccess:
    settings: Settings
    approvals: Approvals

    def serves(self, chat: Chat, sender: str = "") -> bool:
        """A direct chat is served for a maintainer, and for someone who has spoken to Chaos in an allowed group."""
        if not chat.capabilities.is_reachable:  # The terminal and the API have doors of their own.
            return True
        if chat.type == "group":
            return self._is_allowed(chat.address)
        if self._has_own_address(chat) and (state := self._state(chat.address)) != "waiting":
            return state == "allowed"
        if EVERY_CHAT in self.settings.allowed_chats or sender in self.settings.maintainers:
            return True
        return any(map(self._is_allowed, self.approvals.groups_of(sender)))

    def shadows(self, chat: Chat) -> bool:
        """A shadow chat is read, but not served."""
        is_listed = chat.capabilities.is_reachable and self.approvals.state(chat.address) == "shadow"
        return is_listed and (chat.type == "group" or self._has_own_address(chat))

    def only_reads(self, message: Message) -> bool:
        return self.shadows(message.chat) and not self.admits(message)

    def still_serves(self, chat: Chat) -> bool:
        """For a chat that was served once. With none of its messages kept, a direct chat's person is not known."""
        person = self.approvals.person_in(chat) if chat.type == "direct" else ""
        return person is None or self.serves(chat, person)

    def may_send(self, item: Outgoing) -> bool:
        """A chat that is no longer served gets no more news, and no answer that was still on its way."""
        return self.still_serves(item.to.chat) or (item.id == _notice_id(item.to) and not self.shadows(item.to.chat))

    def admits(self, message: Message) -> bool:
        """A maintainer's `/allow` is the one message that is answered in a group that is not served."""
        is_maintainers = message.sender in self.settings.maintainers
        return self.serves(message.chat, message.sender) or (
            is_maintainers and message.chat.type == "group" and typed_command(message.text) == Command("allow")
        )

    def note_new_group(self, message: Message, outbox: Outbox, wording: Wording) -> None:
        """Put a new group on the waiting list, and tell it once how to get in. It needs a transaction."""
        address = message.chat.address
        if message.chat.type != "group" or message.from_bot or not self.approvals.add_waiting(address):
            return
        log.warning("a new group waits to be allowed", extra={"chat": address})
        if not self.settings.allowed_chats:
            values = {"address": address, "has_maintainers": bool(self.settings.maintainers)}
            text, to = wording.render(f"commands/{message.language}/not_allowed", **values), Origin.of(message)
            outbox.add(Outgoing(to, "notice", text, id=_notice_id(to)))

    def listed(self) -> dict[str, ChatState]:
        """Each chat that is named in the settings or known to the database, with the state that holds for it."""
        addresses = *self.settings.allowed_chats, *self._named_groups, *(each.address for each in self.approvals.all())
        return {address: self._state(address) for address in addresses}

    def waiting(self) -> list[Approval]:
        """The groups that have asked to be let in."""
        return [each for each in self.approvals.all() if each.state == "waiting" and not self._is_allowed(each.address)]

    def in_shadow(self) -> list[str]:
        return [each.address for each in self.approvals.all() if each.state == "shadow"]

    def _has_own_address(self, direct: Chat) -> bool:
        return direct.address not in self._named_groups and not self.approvals.is_also_a_group(direct)

    @property
    def _named_groups(self) -> tuple[str, ...]:
        return (*self.settings.watched_chats, *filter(None, [self.settings.maintainers_chat]))

    def _is_allowed(self, address: str) -> bool:
        return self._state(address) == "allowed"

    def _state(self, address: str) -> ChatState:
        """A maintainer's decision comes first, and then the settings."""
        stored, listed = self.approvals.state(address), self.settings.allowed_chats
        if stored in ("allowed", "shadow", "ignored"):
            return stored
        is_named = EVERY_CHAT in listed or address in listed or address in self._named_groups
        return "allowed" if is_named or (stored == "inherited" and not listed) else "waiting"


def _notice_id(to: Origin) -> str:
    """By this id the outbox knows the one item that may go to a group that waits."""
    return hashlib.sha256(f"not allowed {to.chat.key} {to.message_id}".encode()).hexdigest()[:32]
