"""The terminal as a chat: the operator, talking to Chaos directly."""

import time
import uuid

from chaos.domain.messages import Chat, Message
from chaos.domain.platforms import OPERATOR, TRIAL


def typed(text: str, chat_id: str, alone: bool = False) -> Message:
    """`alone` gives the message a conversation of its own."""
    chat, message_id = Chat("terminal", "", "direct", chat_id), uuid.uuid4().hex
    return Message(chat, message_id, OPERATOR, OPERATOR, text, time.time(), thread=message_id if alone else "")


def tried(text: str, chat_id: str, thread: str = "") -> Message:
    """A message in a chat that can publish nothing.

    Its sender is not the operator, so a trial and `chaos chat` never meet each other's drafts, and nor do two threads.
    """
    chat, sender = Chat("terminal", TRIAL, "direct", chat_id), f"{TRIAL}-{thread[:8]}" if thread else TRIAL
    return Message(chat, uuid.uuid4().hex, sender, OPERATOR, text, time.time(), thread=thread)
