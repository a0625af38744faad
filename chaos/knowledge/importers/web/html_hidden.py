"""The elements that a page hides for good. A tab or a folded answer is hidden too, but only until a click."""

import re
from typing import Any

import lxml.html

from chaos.knowledge.importers.markdown.tags import FOLDED, HIDING_STYLE

_CONTROL = "self::button or self::dt or @onclick or @aria-expanded or @role='button'"
_REFERENCES = (
    "//script/text() | //@href[starts-with(., '#') or starts-with(., 'javascript:')]"
    " | //@*[starts-with(name(), 'on') or starts-with(name(), 'data-') or name()='aria-controls']"
)
_NAME = re.compile(r"[\w:.-]+")


def drop_hidden(root: Any) -> bool:
    """Drops what is hidden for good, and shows the rest. Tells whether any text was dropped."""
    marked = root.xpath("//body//*[@hidden or @style]")
    hidden = [each for each in marked if "hidden" in each.attrib or HIDING_STYLE.search(each.get("style"))]
    # A control or a script that reveals an element names it by its id.
    controls = root.xpath(_REFERENCES) if hidden else []
    named = set(_NAME.findall(" ".join(controls)))
    has_dropped = False
    for element in hidden:
        if element.get("id") in named or _unfolds(element):
            element.attrib.pop("hidden", None)
            element.attrib.pop("style", None)
        else:
            has_dropped |= bool(element.text_content().strip())
            element.drop_tree()
    return has_dropped


def without_hidden(html: str) -> tuple[str, bool]:
    if not re.search(r"(?i)hidden|none", html):
        return html, False
    root = lxml.html.document_fromstring(f"{html}<p>".encode(), lxml.html.HTMLParser(encoding="utf-8", huge_tree=True))
    return (lxml.html.tostring(root, encoding="unicode"), True) if drop_hidden(root) else (html, False)


def _unfolds(element: Any) -> bool:
    """Whether its marks, or the question or control above it, say so. A page may also hide itself while it loads."""
    holder = element.getparent()
    marks = [*element.attrib, *(each.get(name, "") for each in (element, holder) for name in ("class", "role"))]
    above = next(element.itersiblings("*", preceding=True), None)
    is_prose = above is not None and above.tag == "p" and not above.attrib
    is_asked = above is not None and not is_prose and above.text_content().rstrip().endswith(("?", "？"))
    is_controlled = above is not None and above.xpath(f"descendant-or-self::*[{_CONTROL}]")
    is_page = element.xpath("descendant-or-self::*[self::main or @role='main']")
    is_folded = is_asked or is_controlled or FOLDED.search(" ".join([*marks, element.get("hidden", "")]))
    return bool(is_page or (is_folded and element.tag not in ("tr", "td", "th")))
