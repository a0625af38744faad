"""Which of AstrBot's adapters can return an answer to the chat that asked.

An answer is sent later, by the chat's id alone. Some adapters then post somewhere else: `wecom_ai_bot` in the one group
of its webhook, and `misskey` as a note that may be public. So an adapter is served only if its `send_by_session` is
known to keep to the chat. The list follows AstrBot 4.29.3.
"""

from collections.abc import Callable
from logging import Logger
from typing import Any

_ALWAYS = {
    *("aiocqhttp", "qq_official", "qq_official_webhook"),  # The plugin posts through their clients itself.
    *("dingtalk", "discord", "kook", "lark", "line", "mattermost", "slack", "telegram", "webchat", "weixin_oc"),
}


def _keeps_to_the_chat(adapter: Any) -> bool:
    name = adapter.meta().name
    if name == "satori":  # It sends as its first login, where the same id may name another chat.
        return len(adapter.logins) == 1
    if name == "wecom":  # A customer service account cannot send later, and an app only once someone has written.
        return not hasattr(adapter.client, "kf_message") and bool(adapter.agent_id)
    return name in _ALWAYS


class Adapters:
    def __init__(self, find: Callable[[str], Any], log: Logger) -> None:
        """`find` gives AstrBot's adapter of an id, or None."""
        self._find = find
        self._log = log
        self._logged: set[str] = set()

    def can_answer(self, adapter_id: str, name: str) -> bool:
        """The name counts too, since the operator may give an id to another kind of adapter while a reply waits."""
        adapter = self._find(adapter_id)
        return adapter is not None and adapter.meta().name == name and _keeps_to_the_chat(adapter)

    def takes_messages(self, adapter_id: str, name: str) -> bool:
        """Only this logs: an adapter that has just started may be unable to send a waiting reply, and still be fine."""
        if self.can_answer(adapter_id, name):
            return True
        if adapter_id not in self._logged:
            self._logged.add(adapter_id)
            self._log.warning(
                f"Chaos: the adapter {adapter_id} ({name}) is left to AstrBot, "
                "because an answer sent through it might not reach the chat that asked."
            )
        return False
