"""Word's paragraph styles, which inherit from one another, and the few parts of its XML that every step reads."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, SubElement

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_HEADING_NAME = re.compile(r"(?:heading|标题|標題) ?([1-9])|title")
_BODY_TEXT_LEVEL = 9
_MAX_ANCESTORS = 20


def value(element: Element, path: str) -> str | None:
    """The value of the property at a path such as `pPr/pStyle`. It is empty for one that is present without a value."""
    found = element.find(W + path.replace("/", f"/{W}"))
    return None if found is None else found.get(f"{W}val", "")


def number(element: Element, path: str) -> int | None:
    text = value(element, path) or ""
    return int(text) if re.fullmatch(r"\d{1,9}", text) else None


def is_on(switch: str | None) -> bool:
    return switch not in (None, "0", "false", "off")


def text_of(element: Element) -> str:
    return "".join(text.text or "" for text in element.iter(f"{W}t"))


def text_run(text: str) -> Element:
    run = Element(f"{W}r")
    SubElement(run, f"{W}t").text = text
    return run


class Styles:
    """The styles of one document."""

    def __init__(self, root: Element) -> None:
        self._by_id = {style.get(f"{W}styleId"): style for style in root.findall(f"{W}style")}
        self.can_hide = root.find(f".//{W}vanish") is not None

    def get(self, style_id: str | None) -> Element:
        return self._by_id.get(style_id, Element(f"{W}style")) if style_id else Element(f"{W}style")

    def name(self, style_id: str | None) -> str:
        return (value(self.get(style_id), "name") or style_id or "").lower()

    def lineage(self, paragraph: Element, style: str = "pPr/pStyle") -> Iterator[tuple[str | None, Element]]:
        """Where a paragraph's properties come from, nearest first: itself, its style, and that style's ancestors."""
        yield None, paragraph
        style_id = value(paragraph, style)
        for _ in range(_MAX_ANCESTORS):
            if not style_id:
                return
            yield style_id, (source := self.get(style_id))
            style_id = value(source, "basedOn")

    def hidden_parts(self, paragraph: Element) -> list[Element]:
        """Its hidden runs. If they are all that it has, it goes itself, so that it takes no number in a list."""
        inherited = [value(source, "rPr/vanish") for _, source in self.lineage(paragraph)]
        runs, hidden = paragraph.findall(".//{*}r"), []
        for run in runs:
            switches = [*(value(source, "rPr/vanish") for _, source in self.lineage(run, "rPr/rStyle")), *inherited]
            hidden += [run] if is_on(next((each for each in switches if each is not None), None)) else []
        return [paragraph] if hidden and hidden == runs else hidden

    def heading_level(self, paragraph: Element) -> int | None:
        for style_id, source in self.lineage(paragraph):
            if (level := number(source, "pPr/outlineLvl")) is not None:
                return level + 1 if level < _BODY_TEXT_LEVEL else None
            if named := _HEADING_NAME.fullmatch(self.name(style_id)):
                return int(named[1] or 1)
        return None
