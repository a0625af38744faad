"""The terminal as a chat: the operator, talking to Chaos directly."""

import time
import uuid

from chaos.domain.messages import Chat, Message


def typed(text: str, chat_id: str, alone: bool = False) -> Message:
    """`alone` gives the message a conversation of its own."""
    chat, message_id = Chat("terminal", "", "direct", chat_id), uuid.uuid4().hex
    return Message(chat, message_id, "operator", "operator", text, time.time(), thread=message_id if alone else "")
