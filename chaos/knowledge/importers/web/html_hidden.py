"""The elements that a page hides for good. A tab or a folded answer is hidden too, but only until a click."""

import re
from typing import Any

from lxml.html import HTMLParser, document_fromstring, tostring

from chaos.knowledge.importers.markdown.tags import FOLDED, HIDING_STYLE

_CONTROL = "self::button or self::dt or @onclick or @aria-expanded or @role='button'"
_REFERENCES = (
    "//script/text() | //@href[starts-with(., '#') or starts-with(., 'javascript:')]"
    " | //@*[starts-with(name(), 'on') or starts-with(name(), 'data-') or name()='aria-controls']"
)


def parsed(html: str) -> Any:
    """The tag in front keeps a page with no elements from being an error."""
    return document_fromstring(f"<html>{html}".encode(), HTMLParser(encoding="utf-8", huge_tree=True))


def without_hidden(html: str) -> tuple[str, bool]:
    """Drops what is hidden for good. Tells whether any text was dropped."""
    root = parsed(html)
    marked = root.xpath("//body//*[@hidden or @style]")
    hidden = [each for each in marked if "hidden" in each.attrib or HIDING_STYLE.search(each.get("style"))]
    # A control or a script that reveals an element names it by its id.
    named = set(re.findall(r"[\w:.-]+", " ".join(root.xpath(_REFERENCES) if hidden else [])))
    dropped = [each for each in hidden if not (each.get("id") in named or _unfolds(each))]
    for element in dropped:
        element.drop_tree()
    return tostring(root, encoding="unicode"), any(each.text_content().strip() for each in dropped)


def _unfolds(element: Any) -> bool:
    """Whether its marks, or the question or control above it, say so. A page may also hide itself while it loads."""
    marks = [*element.attrib, *element.xpath("@class | @role | @hidden | ../@class | ../@role")]
    # A plain paragraph that ends in a question is only prose.
    is_asked = element.xpath("normalize-space(preceding-sibling::*[1][not(self::p) or @*])").endswith(("?", "？"))
    is_controlled = element.xpath(f"preceding-sibling::*[1]/descendant-or-self::*[{_CONTROL}]")
    is_page = element.xpath("descendant-or-self::*[self::main or @role='main']")
    is_folded = is_asked or is_controlled or FOLDED.search(" ".join(marks))
    return bool(is_page or (is_folded and element.tag not in ("tr", "td", "th")))
