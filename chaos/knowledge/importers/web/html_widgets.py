"""Highlighted code and tabs. Only a style sheet or a script gives them their shape, so it is written out here."""

import re

from bs4 import Tag

from chaos.knowledge.importers.markdown.document import label

# A highlighter names its line numbers, makes them unselectable, or gives them the first cell of a table of one row.
_NUMBERS = (
    ":is(span, div, a, td):is([class*=linen i], [class*=line-num], .gutter, .hljs-ln-numbers):not(:has(code)),"
    "pre :is(.ln, [style*=user-select]), table:not(:has(th)) tr:only-child > td:first-child:not(:last-child):has(pre)"
)
_LINES = "div, tr, .line, .token-line, .code-line"
_TABS = "[role=tab], [data-toggle=tab], [data-bs-toggle=tab], .tabbed-labels > label, .vp-code-group > .tabs > label"
_PANELS = "[role=tabpanel], .tab-pane, .tabbed-block, .vp-code-group > .blocks > *"


def plain_code(content: Tag) -> None:
    """Leave each block of code with its line breaks, and without its line numbers."""
    for table in content.find_all("table", class_="hljs-ln"):
        table.name = "pre"
    if not content.pre:
        return
    for numbers in content.select(_NUMBERS):
        if re.fullmatch(r"[\d\s]*", numbers.get_text()):
            numbers.extract()
    for block in content.find_all("pre"):
        for line_break in block.find_all("br"):
            line_break.replace_with("\n")
        for line in reversed(block.select(_LINES)):
            if not (line.get_text().endswith("\n") or str(line.next_sibling).startswith("\n")):
                line.append("\n")
        block.string = block.get_text()


def label_tabs(content: Tag) -> None:
    """Move each tab's label from the row of labels to the start of its own panel."""
    is_panel = content.css.compile(_PANELS).match
    rows: dict[int, list[Tag]] = {}
    for tab in content.select(_TABS):
        rows.setdefault(id(tab.find_parent(role="tablist") or tab.find_parent(["ul", "div", "nav"])), []).append(tab)
    for tabs in rows.values():
        panels = [first, *first.find_next_siblings(is_panel)] if (first := tabs[-1].find_next(is_panel)) else []
        for at, tab in enumerate(tabs):
            names = tab.get("aria-controls", ""), tab.get("id", "")
            named = [each for each in panels if each.get("id") == names[0] or each.get("aria-labelledby") == names[1]]
            for panel in named or (panels[at : at + 1] if len(panels) == len(tabs) else []):
                _as_label(tab.extract())
                panel.insert(0, tab if panel.get_text().strip() else "")
    # Here each label already stands before its panel.
    for tab in content.select("input[type=radio] + label:has(+ div)"):
        _as_label(tab)


def _as_label(tab: Tag) -> None:
    tab.name, tab.attrs, tab.string = "p", {}, label(" ".join(tab.get_text().split()))
