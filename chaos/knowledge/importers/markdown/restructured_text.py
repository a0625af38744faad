"""reStructuredText, with what Sphinx adds to it. No other file is read, and nothing is fetched."""

import re
from collections.abc import Iterable
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en

from chaos.domain.errors import ChaosError
from chaos.domain.text import decode
from chaos.knowledge.importers.markdown.document import (
    Document,
    code_span,
    fenced,
    heading,
    label,
    link,
    list_item,
    literal,
    table,
)

_LONGEST_LINE = 10_000
_SETTINGS = {
    "_disable_config": True,
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "report_level": 5,
    "halt_level": 5,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "line_length_limit": _LONGEST_LINE,
    "auto_id_prefix": "id",  # As Sphinx numbers the sections whose titles have no Latin letter.
}
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]+\| +)?(\w[\w:.+-]{0,60}?) ?::(?!\S)")
_ROLE = re.compile(r":(\w[\w:.+-]{0,60}):(?=`)")
_OPTION = re.compile(r":([\w-]+):(?: +(.*))?")
_CODE = {"code", "code-block", "sourcecode", "code-tab", "doctest", "testcode", "testoutput", "prompt", "math"}
_NO_TEXT = {
    *("toctree", "contents", "index", "meta", "raw", "include", "literalinclude", "highlight", "sectnum", "todo"),
    *("module", "currentmodule", "program", "testsetup", "testcleanup", "tabularcolumns", "role", "default-role"),
    *("sectionauthor", "moduleauthor", "codeauthor"),  # Sphinx does not show them unless it is told to.
}
_ARGUMENT_IS_NO_TEXT = {"only", "ifconfig", "grid", "container", "rst-class", "cssclass", "class"}
_HIDDEN = (nodes.Invisible, nodes.system_message, nodes.raw, nodes.decoration, nodes.transition)


class _AnyDirective(Directive):
    """Keeps the text of a directive whose arguments and options are not known."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name = self.name.lower().rpartition(":")[2]
        lines = list(self.content)
        argument = self.block_text.partition("\n")[0].partition("::")[2].strip()
        start = 1 if argument else 0
        options = {}
        follows_at_once = bool("".join(self.block_text.split("\n")[1:2]).strip())
        while follows_at_once and start < len(lines) and (option := _OPTION.fullmatch(lines[start])):
            options[option[1]] = option[2] or ""
            start += 1
        if name in _NO_TEXT:
            return []
        box = nodes.container()
        if name in _CODE:
            language, code = (argument, lines[start:]) if name != "math" else ("", [argument, *lines[start:]])
            box += nodes.caption("", options.get("caption", ""))
            box += nodes.literal_block("", "\n".join(code), language=language.partition(" ")[0])
            return [box]
        if name.startswith("version") or name == "deprecated":
            argument = f"{name.replace('version', 'version ')} {argument}"
        if name not in _ARGUMENT_IS_NO_TEXT:
            kind = nodes.caption if any(lines[start:]) and not follows_at_once else nodes.paragraph
            box += kind("", "", *self.state.inline_text(argument, self.lineno)[0])
        self.state.nested_parse(self.content[start:], self.content_offset + start, box)
        return [box]


def _any_role(name: str, source: str, text: str, *_: Any, **__: Any) -> tuple[list[nodes.Node], list[Any]]:
    title, _bracket, target = text.rpartition(" <")
    shown = title if title and target.endswith(">") else text.lstrip("~!")
    return [nodes.Text(shown.replace("-->", "→") if name == "menuselection" else shown)], []


def read_rst(data: bytes) -> Document:
    text = decode(data, "The file")
    if any(len(line) > _LONGEST_LINE for line in text.splitlines()):
        raise ChaosError(f"The file has a line of more than {_LONGEST_LINE:,} characters. Break it up.")
    for name in {name.lower() for name in _DIRECTIVE.findall(text)}:
        if name in _CODE | _NO_TEXT | _ARGUMENT_IS_NO_TEXT or name not in en.directives:
            directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in _ROLE.findall(text)} - en.roles.keys():
        roles.register_local_role(name, _any_role)  # type: ignore[arg-type]
    tree = publish_doctree(text, settings_overrides=_SETTINGS)
    # Fields above the title are Sphinx's front matter.
    first = next((node for node in tree.children if not isinstance(node, _HIDDEN)), None)
    if isinstance(first, nodes.field_list):
        tree.remove(first)
    return Document("\n\n".join(_blocks(tree.children, 0)))


def _blocks(children: Iterable[nodes.Node], level: int) -> list[str]:
    return [block for child in children if isinstance(child, nodes.Element) for block in _block(child, level) if block]


def _block(node: nodes.Element, level: int) -> list[str]:
    match node:
        case nodes.system_message() if node["level"] > 2:
            # What docutils could not parse, such as a table with a crooked border, is kept as it was typed.
            unparsed = (each.astext() for each in node.findall(nodes.literal_block))
            return [fenced(text) for text in unparsed if not text.startswith("..")]
        case _ if isinstance(node, _HIDDEN):
            return []
        case nodes.section():
            title = heading(level + 1, _inline(node[0], links=False), node["ids"][-1] if node["ids"] else "")
            return [title.strip(), *_blocks(node.children[1:], level + 1)]
        case nodes.literal_block() | nodes.doctest_block() | nodes.math_block():
            return [fenced(node.astext(), node.get("language", ""))]
        case nodes.bullet_list() | nodes.enumerated_list():
            first, numbered = node.get("start", 1), isinstance(node, nodes.enumerated_list)
            items = enumerate((_blocks(item.children, level) for item in node.children), first)
            return ["\n".join(list_item(f"{n}." if numbered else "-", item) for n, item in items)]
        case nodes.tgroup():
            return [table(_rows(node, level))]
        case nodes.term() | nodes.field_name() | nodes.option_group() | nodes.caption() | nodes.title():
            return [label(node.astext() if isinstance(node, nodes.option_group) else _inline(node))]
        case nodes.TextElement() | nodes.image():
            return [literal(_inline(node).strip())]
    return _blocks(node.children, level)


def _rows(group: nodes.tgroup, level: int) -> list[list[str]]:
    """A cell that spans several rows or columns counts for each."""
    cells: dict[tuple[int, int], str] = {}
    rows = [row for part in group.children for row in part.children]
    for y, row in enumerate(rows):
        x = 0
        for entry in row.children:
            assert isinstance(entry, nodes.entry)
            while (y, x) in cells:
                x += 1
            text = " ".join(_blocks(entry.children, level))
            for down in range(entry.get("morerows", 0) + 1):
                cells |= {(y + down, x + right): text for right in range(entry.get("morecols", 0) + 1)}
    return [[cells.get((y, x), "") for x in range(group["cols"])] for y in range(len(rows))]


def _inline(node: nodes.Node, links: bool = True) -> str:
    if isinstance(node, nodes.Text):
        return re.sub("[\n\xa0]", " ", node.astext())
    if isinstance(node, nodes.literal):
        return code_span(node.astext().replace("\n", " "))
    if isinstance(node, nodes.image):
        return str(node.get("alt", ""))
    text = "".join(_inline(child, links) for child in node.children if not isinstance(child, nodes.system_message))
    if isinstance(node, nodes.footnote_reference):
        return f"[{text}]"
    return link(text, node.get("refuri", "")) if links and isinstance(node, nodes.reference) else text
