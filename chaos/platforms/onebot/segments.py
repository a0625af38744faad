"""A OneBot message as it arrives: in an event, a look-up or a forward."""

import re
import time
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

from chaos.domain.bounded_json import TooManyValuesError, parse_json
from chaos.domain.messages import Chat
from chaos.domain.text import well_formed

PLATFORM = "qq"
"""As the bridge names it, so that a chat is the same by either way."""
MAX_FRAME_VALUES = 250_000
"""A group's history comes in one frame, with the content of its forwards."""

_CQ_CODE = re.compile(r"\[CQ:(\w+)((?:,[^\[\]]*)?)\]")
_VALUES_OF_A_CODE = 7
"""As an array has them: its own segment without the fields, and the text segment after it."""
_CQ_ESCAPES = {"&#91;": "[", "&#93;": "]", "&#44;": ",", "&amp;": "&"}


def parse_frame(data: str | bytes) -> Any:
    """Raises only `ValueError`. A string of CQ codes is a list too, so its codes and their fields have a like limit."""
    room = MAX_FRAME_VALUES

    def counted(fields: dict[str, Any]) -> dict[str, Any]:
        nonlocal room
        for text in (fields.get("message"), fields.get("content")):
            for code in _CQ_CODE.finditer(text) if isinstance(text, str) else ():
                room -= _VALUES_OF_A_CODE + code[2].count(",")
                if room < 0:
                    raise TooManyValuesError(MAX_FRAME_VALUES)
        return fields

    return parse_json(data, MAX_FRAME_VALUES, object_hook=counted)


def _unescaped(text: str) -> str:
    return re.sub("|".join(_CQ_ESCAPES), lambda found: _CQ_ESCAPES[found[0]], text)


def _sound(segment: object) -> object:
    """A malformed segment costs only itself: it becomes one of a type that nothing reads."""
    match segment:
        case {"type": str(), "data": dict()}:
            return segment
        case {"type": str(kind), **rest} if not rest.get("data"):
            return {"type": kind}
    return {"type": "malformed"}


def _as_array(message: object) -> object:
    """The operator chooses between arrays and strings of CQ codes. In a string, a bracket that was typed is escaped."""
    if not isinstance(message, str):
        return [_sound(each) for each in (message if isinstance(message, list) else [message] if message else [])]
    first, *rest = _CQ_CODE.split(message)
    array = [{"type": "text", "data": {"text": _unescaped(first)}}]
    for kind, fields, text in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        pairs = (field.partition("=") for field in fields.split(",")[1:])
        array.append({"type": kind, "data": {name: _unescaped(value) for name, _, value in pairs}})
        array.append({"type": "text", "data": {"text": _unescaped(text)}})
    return array


def _seconds(moment: Any) -> float:
    """NapCat counts in milliseconds where QQ gave it no time."""
    seconds = float(moment or time.time()) if isinstance(moment, int | float | str | None) else float("nan")
    return seconds / 1000 if seconds > 1e11 else seconds


Id = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00-\x1f]+$")]
_Name = Annotated[str, BeforeValidator(lambda value: well_formed(str(value or "")))]


class Segment(BaseModel):
    type: str
    data: dict[str, Any] | None = None

    def get(self, *names: str) -> str:
        """The first of these fields that has a value."""
        return next((well_formed(str(value)) for name in names if (value := (self.data or {}).get(name))), "")


class Said(BaseModel):
    """Someone's message. Each implementation has its own names for the fields of a forwarded one."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    segments: Annotated[list[Segment], BeforeValidator(_as_array)] = Field(
        [], validation_alias=AliasChoices("message", "content")
    )
    author: _Name = Field("", validation_alias=AliasChoices(AliasPath("sender", "user_id"), "user_id"))
    card: _Name = Field("", validation_alias=AliasPath("sender", "card"))
    nickname: _Name = Field("", validation_alias=AliasChoices(AliasPath("sender", "nickname"), "nickname", "name"))
    message_type: _Name = ""
    group_id: Annotated[Id | None, BeforeValidator(lambda value: value or None)] = None
    """Where it was said, if the client tells. A forwarded message may name no group with 0 or an empty text."""

    @property
    def name(self) -> str:
        return self.card or self.nickname


class MessageEvent(Said):
    self_id: Id
    user_id: Id
    message_id: Id
    message_type: str
    time: Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_seconds)] = Field(default_factory=time.time)

    @property
    def chat(self) -> Chat:
        """A temporary chat with a member is private, though its event names their group."""
        if self.message_type == "group" and self.group_id:
            return Chat(PLATFORM, self.self_id, "group", self.group_id)
        return Chat(PLATFORM, self.self_id, "direct", self.user_id)

    @property
    def mentions_bot(self) -> bool:
        return any(segment.type == "at" and segment.get("qq") == self.self_id for segment in self.segments)

    @property
    def quoted_ids(self) -> list[str]:
        return [segment.get("id") for segment in self.segments if segment.type == "reply"]


def forwarded(nodes: object) -> list[Said]:
    """The standard wraps each message in a `node` segment; NapCat and LLOneBot do not."""
    if not isinstance(nodes, list):
        raise ValueError("a forward holds no list of messages")
    return [_node(node) for node in nodes]


def _node(node: object) -> Said:
    try:
        return Said.model_validate(node.get("data", node) if isinstance(node, dict) else node)
    except ValueError:
        return Said.model_validate({"message": [None]})  # It is announced like any malformed segment.


def as_number(identifier: str) -> int | str:
    """Ids are numbers in a call, though events and segments may give them as text."""
    return int(identifier) if re.fullmatch(r"-?[0-9]{1,19}", identifier) else identifier
