"""The text of a QQ card that shares a web page or a mini program."""

import re
from xml.etree import ElementTree

from chaos.domain.bounded_json import parse_json
from chaos.domain.text import well_formed
from chaos.platforms.onebot.segments import Segment

_LINK = re.compile(r"https?://|m\.q\.qq\.com/")
"""A mini program's own address has no scheme."""
_XML_CONTACT = "14"


def card_text(segment: Segment) -> str:
    """Its title, description and link. Empty for any other card, since a contact or a location is personal."""
    try:
        *words, link = _fields(segment)
    except (AttributeError, LookupError, ValueError, ElementTree.ParseError):
        return ""
    if not (isinstance(link, str) and _LINK.match(link)):
        return ""
    return well_formed("\n".join(each for each in (*words, link) if each and isinstance(each, str)))


def _fields(segment: Segment) -> list[object]:
    if segment.type == "share":
        return [segment.get("title"), segment.get("content"), segment.get("url")]
    if segment.type == "xml" and "<!DOCTYPE" not in segment.get("data"):  # Its entities could fill the memory.
        root = ElementTree.fromstring(segment.get("data").strip())
        link = None if root.get("serviceID") == _XML_CONTACT else root.get("url")
        return [root.findtext(".//title"), root.findtext(".//summary"), link]
    if segment.type in ("json", "miniapp"):
        # Each kind of card has its own name for the one entry of `meta`.
        (name, view), *_ = parse_json(segment.get("data")).get("meta").items()
        link = None if name == "contact" else view.get("qqdocurl") or view.get("jumpUrl") or view.get("url")
        return [view.get("title"), view.get("desc"), link]
    return []
