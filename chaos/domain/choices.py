"""A reporter's choice, as a button sends it or as it is typed."""

import re
import unicodedata
from dataclasses import dataclass

from chaos.domain.requests import Event

CODE_ALPHABET = "ACDEFGHJKMNPRTUVWXY"

_WORDS = {
    Event.CREATE_ISSUE: ("issue", "提交", "提issue", "创建issue", "建issue", "提单"),
    Event.CANCEL: ("cancel", "取消", "end", "结束"),
    Event.SAME: ("same", "相同", "一样", "同一个"),
    Event.DIFFERENT: ("different", "不同", "不一样"),
    Event.SUMMON: ("dev", "开发", "召唤"),
}
_EVENTS = {word: event for event, words in _WORDS.items() for word in words}
_TYPED = re.compile(rf"(?:@\S+\s+)?/\s?({'|'.join(_EVENTS)})\s*#?([a-z0-9]{{4}})?[\s.。!]*")


@dataclass(frozen=True)
class Click:
    request_id: str
    event: Event
    revision: int
    chat_id: str
    sender_id: str


@dataclass(frozen=True)
class TypedChoice:
    event: Event
    code: str


def typed_choice(text: str) -> TypedChoice | None:
    """The choice that a whole message is. Pass the sender's own text: never a quote, a forward or a file."""
    match = _TYPED.fullmatch(unicodedata.normalize("NFKC", text).strip().lower()) if len(text) < 100 else None
    return TypedChoice(_EVENTS[match[1]], (match[2] or "").upper()) if match else None
