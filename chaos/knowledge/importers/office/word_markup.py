"""Changes to a Word document's XML, so that anydoc reads what Word shows and nothing more."""

from functools import cache

from lxml import etree
from mammoth.docx.dingbats import dingbats

from chaos.knowledge.importers.office.package import Element

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_MAX_ANCESTORS = 20
_OFF = (None, "0", "false", "off")
_PLAIN = "0123456789+-"
_SCRIPTS = {"superscript": str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"), "subscript": str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉₊₋")}


def value(element: Element, path: str) -> str | None:
    """The value of the property at a path such as `pPr/pStyle`. It is empty for one that is present without a value."""
    found = element.find(W + path.replace("/", f"/{W}"))
    return None if found is None else found.get(f"{W}val", "")


def remove_unseen(root: Element, styles: Element) -> set[str]:
    """Removes hidden text, tracked deletions and the table of contents. Returns the notes."""
    notes = {"Tracked deletions were left out."} if root.find(f".//{W}delText") is not None else set()
    hidden = [row for row in root.iter(f"{W}tr") if value(row, "trPr/hidden") not in _OFF]
    if any(each.find(f".//{W}vanish") is not None for each in (root, styles)):
        hidden += _hidden_text(root, styles)
    if any(text.text and text.text.strip() for each in hidden for text in each.iter("{*}t")):
        notes.add("Hidden text was left out.")
    # A table of contents would match every search and answer none.
    contents = {each.get(f"{W}styleId") for each in styles if (value(each, "name") or "").lower().startswith("toc ")}
    unseen = [each for each in root.iter(f"{W}p") if value(each, "pPr/pStyle") in contents]
    unseen += [row for row in root.iter(f"{W}tr") if value(row, "trPr/del") is not None]
    for element in hidden + unseen:
        element.tag = f"{W}del"
    # When the end of a paragraph is deleted, what is left of it starts the next one, and takes no number of its own.
    for paragraph in list(root.iter(f"{W}p")):
        following = paragraph.getnext()
        if value(paragraph, "pPr/rPr/del") is not None and following is not None and following.tag == f"{W}p":
            following[:0] = [child for child in paragraph if child.tag not in (f"{W}pPr", f"{W}del")]
            paragraph.tag = f"{W}del"
    etree.strip_elements(root, f"{W}del", f"{W}moveFrom")
    return notes


def _hidden_text(root: Element, styles: Element) -> list[Element]:
    """The hidden runs. A paragraph that has no others is hidden itself, so that it takes no number in a list."""
    by_id = {style.get(f"{W}styleId"): style for style in styles.iter(f"{W}style")}

    @cache
    def inherited(style_id: str | None, steps: int = _MAX_ANCESTORS) -> str | None:
        if not steps or (style := by_id.get(style_id or "")) is None:
            return None
        return own if (own := value(style, "rPr/vanish")) is not None else inherited(value(style, "basedOn"), steps - 1)

    hidden: list[Element] = []
    for paragraph in root.iter(f"{W}p"):
        runs, found = list(paragraph.iter("{*}r")), []
        of_paragraph = inherited(value(paragraph, "pPr/pStyle"))
        for run in runs:
            switches = (value(run, "rPr/vanish"), inherited(value(run, "rPr/rStyle")), of_paragraph)
            if next((each for each in switches if each is not None), None) not in _OFF:
                found.append(run)
        hidden += [paragraph] if found and found == runs else found
    return hidden


def keep_details(root: Element) -> None:
    """Writes what anydoc would lose in a form that it reads."""
    # People type powers as raised text, and 10³ must not become 103.
    for alignment in root.iter(f"{W}vertAlign"):
        for text in alignment.iterfind(f"../../{W}t"):
            text.text = (text.text or "").translate(_SCRIPTS.get(alignment.get(f"{W}val", ""), {}))
    for hyphen in list(root.iter(f"{W}noBreakHyphen")):
        hyphen.tag, hyphen.text = f"{W}t", "-"
    # A tick in a table is often a letter of a font like Wingdings.
    for symbol in list(root.iter(f"{W}sym")):
        code = dingbats.get((symbol.get(f"{W}font"), int(symbol.get(f"{W}char", "0")[-2:], 16)))
        symbol.tag, symbol.text = f"{W}t", chr(code) if code else ""
    # Word keeps the end of an address, from its `#` on, apart from the rest. It reaches the reader as a bookmark.
    for link in root.iterfind(f".//{W}hyperlink[@{W}anchor]"):
        etree.SubElement(link, f"{W}bookmarkStart", {f"{W}name": f"#{link.get(f'{W}anchor')}"})
    # The rows of a form's table may each stand in a content control.
    etree.strip_elements(root, f"{W}sdtPr", f"{W}sdtEndPr")
    etree.strip_tags(root, f"{W}sdt", f"{W}sdtContent")
