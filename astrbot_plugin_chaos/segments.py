"""The segments of a OneBot message, as NapCat, LLOneBot and Lagrange give them."""

import json
import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

Json = Mapping[str, Any]
Segment = tuple[str, Json]
"""Its type and its data."""

_MALFORMED: Segment = ("malformed", {})

_GESTURES = ("face", "mface", "dice", "rps", "poke", "shake", "keyboard")
# Saved, popular, from a sticker battle, and suggested. Any other picture may be a screenshot.
_STICKER_SUBTYPES = ("1", "2", "3", "7")
# A mini program's own address has no scheme.
_LINK = re.compile(r"https?://|m\.q\.qq\.com/")
_XML_CONTACT = "14"


def segments_of(message: Json) -> list[Segment]:
    """A malformed segment costs only itself: it becomes one of a type that nothing reads."""
    content = message.get("message") or message.get("content") or []
    if isinstance(content, str):
        return [("text", {"text": content})]
    return [_sound(segment) for segment in (content if isinstance(content, list) else [content])]


def _sound(segment: object) -> Segment:
    """It has the fields that AstrBot's own parser takes for granted."""
    match segment:
        case {"type": "text", "data": {"text": str()} as data}:
            return "text", data
        case {"type": "markdown", "data": ({"content": str()} | {"markdown": str()}) as data}:
            return "markdown", data
        case {"type": "reply", "data": {"id": str() | int()} as data}:
            return "reply", data
        case {"type": "text" | "markdown" | "reply"}:
            return _MALFORMED
        case {"type": str(kind), "data": dict(data)} if isinstance(data.get("url") or "", str):
            return kind, data
        case {"type": str(kind), **rest} if not rest.get("data"):
            return kind, {}
    return _MALFORMED


def is_gesture(kind: str, data: Json) -> bool:
    """NapCat gives a sticker of the shop as a picture, and all three clients so give one that the sender saved."""
    subtype = str(data.get("sub_type") or data.get("subType"))
    return kind in _GESTURES or (kind == "image" and (subtype in _STICKER_SUBTYPES or bool(data.get("emoji_id"))))


def card_text(kind: str, data: Json) -> str:
    """The title, description and link of a shared page. Empty for any other card: a contact or a place is personal."""
    try:
        shown = _card_fields(kind, data)
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError, ElementTree.ParseError):
        return ""
    is_page = shown and isinstance(shown[-1], str) and _LINK.match(shown[-1])
    return "\n".join(each for each in shown if each and isinstance(each, str)) if is_page else ""


def _card_fields(kind: str, data: Json) -> list[Any]:
    if kind == "share":
        return [data.get("title"), data.get("content"), data.get("url")]
    if kind == "xml" and "<!DOCTYPE" not in data["data"]:  # Its entities could fill the memory.
        root = ElementTree.fromstring(data["data"].strip())
        is_contact = root.get("serviceID") == _XML_CONTACT
        return [] if is_contact else [root.findtext(".//title"), root.findtext(".//summary"), root.get("url")]
    if kind in ("json", "miniapp"):
        # Each kind of card has its own name for the one entry of `meta`.
        (name, view), *_ = json.loads(data["data"])["meta"].items()
        link = view.get("qqdocurl") or view.get("jumpUrl") or view.get("url")
        return [] if name == "contact" else [view.get("title"), view.get("desc"), link]
    return []
