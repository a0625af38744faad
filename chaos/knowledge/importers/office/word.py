"""A Word document, cut by its headings.

mammoth reads the text. What it would lose or misplace is first written into the document as plain text.
"""

import re
from xml.etree.ElementTree import Element, SubElement, tostring

import mammoth

from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.office.package import Package
from chaos.knowledge.importers.office.word_equations import write_equations
from chaos.knowledge.importers.office.word_numbering import Numbering
from chaos.knowledge.importers.office.word_styles import Styles, W, is_on, number, text_of, text_run, value
from chaos.knowledge.importers.web.html import markdown_of

_STYLE_MAP = [
    # A table of contents would match every search and answer none.
    "p[style-name^='toc '] => !",
    *(f"p.ChaosHeading{level} => h{level}:fresh" for level in range(1, 7)),
]
_LONGEST_HEADING = 300
_MAX_COLUMNS = 63
_INDENT = "\ufdd0"
"""Starts a list item, once for each level. It is not a character, so no text holds it, and HTML would drop spaces."""


def read_docx(data: bytes) -> Document:
    package = Package(data, ".docx")
    main = package.related("", "officeDocument", "word/document.xml")
    numbering_part = package.related(main, "numbering", "word/numbering.xml")
    styles = Styles(package.xml(package.related(main, "styles", "word/styles.xml")))
    if main not in package.names:
        raise ValueError("it holds no Word document")
    changed = {numbering_part: tostring(Element(f"{W}numbering"))}
    hidden: set[str] = set()
    for name in (main, *(package.related(main, kind, f"word/{kind}.xml") for kind in ("footnotes", "endnotes"))):
        root = package.xml(name)
        hidden |= _remove_unseen(root, styles)
        write_equations(root)
        _mark_paragraphs(root, styles, Numbering(package.xml(numbering_part), styles))
        _fill_late_rows(root)
        changed[name] = tostring(root, encoding="utf-8")
    converted = mammoth.convert_to_html(
        package.with_parts(changed),
        style_map="\n".join(_STYLE_MAP),
        include_embedded_style_map=False,
        convert_image=lambda image: [],
    )
    return Document(_indented(markdown_of(converted.value)), hidden=tuple(sorted(hidden)))


def _remove_unseen(root: Element, styles: Styles) -> set[str]:
    """Tracked deletions, hidden text, and the second copy that Word keeps of each text box. Returns the notes."""
    notes = {"Tracked deletions were left out."} if root.find(f".//{W}delText") is not None else set()
    paragraphs = root.iter(f"{W}p") if styles.can_hide or root.find(f".//{W}vanish") is not None else ()
    hidden = {each for paragraph in paragraphs for each in styles.hidden_parts(paragraph)}
    hidden |= {row for row in root.iter(f"{W}tr") if is_on(value(row, "trPr/hidden"))}
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if not (child in hidden or _is_unseen(child, parent))]
    return notes | (
        {"Hidden text was left out."} if any("".join(each.itertext()).strip() for each in hidden) else set()
    )


def _is_unseen(element: Element, parent: Element) -> bool:
    if element.tag in (f"{W}del", f"{W}moveFrom"):
        return parent.tag != f"{W}rPr"  # There it says that the end of a paragraph was deleted.
    return element.tag.endswith("}Choice") or (element.tag == f"{W}tr" and element.find(f"{W}trPr/{W}del") is not None)


def _fill_late_rows(root: Element) -> None:
    """A row may start some columns in, without cells for them."""
    for row in list(root.iter(f"{W}tr")):
        row[:0] = [Element(f"{W}tc") for _ in range(min(number(row, "trPr/gridBefore") or 0, _MAX_COLUMNS))]


def _mark_paragraphs(root: Element, styles: Styles, numbering: Numbering) -> None:
    for paragraph in list(root.iter(f"{W}p")):
        if paragraph.find(f"{W}pPr/{W}rPr/{W}del") is not None:
            continue
        text = text_of(paragraph).strip()
        depth, label = numbering.next_label(paragraph)
        # Whole paragraphs of text sometimes carry an outline level by accident.
        level = styles.heading_level(paragraph) if len(text) <= _LONGEST_HEADING else None
        if not styles.name(value(paragraph, "pPr/pStyle")).startswith("toc "):
            for properties in paragraph.findall(f"{W}pPr"):
                paragraph.remove(properties)
            if level and text:
                paragraph.insert(0, properties := Element(f"{W}pPr"))
                SubElement(properties, f"{W}pStyle", {f"{W}val": f"ChaosHeading{min(level, 6)}"})
        if label and text and not (level and label == "-"):
            paragraph.insert(0, text_run(f"{'' if level else _INDENT * (depth + 1)}{label} "))


def _indented(markdown: str) -> str:
    markdown = re.sub(rf"^({_INDENT}.*\n)\n(?={_INDENT})", r"\1", markdown, flags=re.MULTILINE)
    markdown = re.sub(rf"^{_INDENT}+", lambda marks: "   " * (len(marks[0]) - 1), markdown, flags=re.MULTILINE)
    return markdown.replace(_INDENT, "")
