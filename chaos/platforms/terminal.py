"""The terminal as a chat: the operator, talking to Chaos directly."""

import time
import uuid

from chaos.domain.messages import Chat, Message


def typed(text: str, chat_id: str) -> Message:
    return Message(Chat("terminal", "", "direct", chat_id), uuid.uuid4().hex, "operator", "operator", text, time.time())
