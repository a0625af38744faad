"""A Word document, cut by its headings. anydoc reads it, and its tables become Markdown as a web page's do."""

import re
from collections.abc import Iterable
from html import escape
from itertools import groupby

import anydoc

from chaos.domain.errors import ChaosError
from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.office.package import Package
from chaos.knowledge.importers.office.word_markup import keep_details, remove_unseen
from chaos.knowledge.importers.office.word_numbering import continue_lists, mark_numerals, with_numerals
from chaos.knowledge.importers.web.html import markdown_of

_LONGEST_HEADING = 300
_INDENT = "\ufdd0"
"""Starts a list item, once for each level. It is not a character, so no text holds it, and HTML would drop spaces."""


def read_docx(data: bytes) -> Document:
    package = Package(data, ".docx")
    main = package.related("", "officeDocument", "word/document.xml")
    names = [package.related(main, kind, f"{kind}.xml") for kind in ("styles", "numbering", "footnotes", "endnotes")]
    parts = {name: package.xml(name) for name in (*names, main)}
    styles, numbering, *texts = parts.values()
    mark_numerals(numbering)
    hidden: set[str] = set()
    for root in texts:
        hidden |= remove_unseen(root, styles)
        keep_details(root)
        continue_lists(root, numbering)
    try:
        # anydoc gets no part that was not checked. Unlike its other functions, this one cannot call a web service.
        document = anydoc.to_document(package.copy_with(parts, others=r".*\.rels"), "docx")
    except anydoc.ResourceLimitError as error:
        raise ChaosError(f"The document is too large to read ({error}). Split it.") from None
    notes = (f"<li>{_blocks(note.blocks)}</li>" for note in document.notes)
    html = f"{_blocks(document.blocks)}<ol>{''.join(notes)}</ol>"
    numbers = {escape(note.id): f"[{number}]" for number, note in enumerate(document.notes, 1)}
    html = re.sub("<note ([^>]*)>", lambda reference: numbers.get(reference[1], ""), html)
    return Document(_indented(markdown_of(with_numerals(html))), hidden=tuple(sorted(hidden)))


def _blocks(blocks: Iterable[anydoc.Block], depth: int = 1, label: str = "") -> str:
    """`label` is that of the list item which these blocks are."""
    return "".join(_block(block, depth, "" if at else label) for at, block in enumerate(blocks))


def _block(block: anydoc.Block, depth: int, label: str) -> str:
    if block.list:
        items = ((item.blocks, f"{_INDENT * depth}{item.marker_label or '-'} ") for item in block.list.items)
        return "".join(_blocks(blocks, depth + 1, label) for blocks, label in items)
    if block.table:
        rows = ("".join(_cell(slot.cell) for slot in row if slot.cell) for row in block.table.grid)
        return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
    if block.kind == "code_block":
        return f"<pre>{escape(block.text or '')}</pre>"
    if block.kind == "math":
        return f"<p>${escape(block.text or '')}$</p>"
    if block.blocks:
        return _blocks(block.blocks, depth, label)
    html = _inlines(block.content or ())
    text = re.sub("<[^>]*>", "", html).strip()
    # Whole paragraphs of text sometimes carry an outline level by accident.
    tag = f"h{min(block.level, 6)}" if block.level and len(text) <= _LONGEST_HEADING else "p"
    return f"<{tag}>{label if text else ''}{html}</{tag}>"


def _cell(cell: anydoc.Cell) -> str:
    return f'<td colspan="{cell.col_span}" rowspan="{cell.row_span}">{_blocks(cell.blocks)}</td>'


def _inlines(inlines: Iterable[anydoc.Inline]) -> str:
    """Word cuts text into runs anywhere, even inside a word, so neighbours with one link or one look are joined."""
    html = ""
    for target, group in groupby(inlines, lambda inline: inline.target and inline.target.value):
        if target:
            content = [each for link in group for each in link.content or ()]
            fragment = next((each.anchor for each in content if each.anchor and each.anchor.startswith("#")), "")
            html += f'<a href="{escape(target + fragment)}">{_inlines(content)}</a>'
        else:
            html += "".join(map(_inline, group))
    return html.replace("</b><b>", "").replace("</i><i>", "").replace("</s><s>", "")


def _inline(inline: anydoc.Inline) -> str:
    html = escape(inline.text or "")
    if style := inline.style:
        for tag, is_on in (("s", style.strike), ("i", style.italic), ("b", style.bold)):
            html = f"<{tag}>{html}</{tag}>" if is_on else html
    others = {"math": f"${html}$", "line_break": "<br>", "note_ref": f"<note {escape(inline.note_id or '')}>"}
    return others.get(inline.kind, html)


def _indented(markdown: str) -> str:
    markdown = re.sub(rf"^({_INDENT}.*\n)\n(?={_INDENT})", r"\1", markdown, flags=re.MULTILINE)
    markdown = re.sub(rf"^{_INDENT}+", lambda marks: "   " * (len(marks[0]) - 1), markdown, flags=re.MULTILINE)
    return markdown.replace(_INDENT, "")
