"""What documentation sites add to Markdown, as rules for markdown-it.

The rules add five kinds of token: `label` (of a tab or an admonition), `collapsible`, `collapsible_end`, `html` (a
whole element) and `target` (the next heading's anchor). The text inside other markup is read as if that were not there.
"""

import re
from bisect import bisect_left
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference

from chaos.knowledge.importers.markdown.tags import DIAGRAMS, Tags, attribute

MAX_NESTING = 100

_ELEMENTS = {"table", "pre", "ul", "ol", "dl", "h1", "h2", "h3", "h4", "h5", "h6"}
_WRAPPERS = {"div", "p", "section", "article", "aside", "center", "figure", "figcaption", "blockquote", "template"}
_INDENTED = re.compile(r"""(!!!|\?\?\?\+?|===[+!]?(?= +["']))[ \t]+(?=[A-Za-z"'])([\w -]*)(?:["'“](.*)["'”])?""")
_CONTAINER = re.compile(r"(?::{3,}|/{3,}(?= |$))[ \t]*\{?([A-Za-z][\w.-]*)?\}?(?:(?<=tabs)#.*|[ \t|]*(.*))")
_TAB = re.compile(r"@tab(?::active)? +(.+?)(?:(?<=\S)#[\w-]+)?")
_UNSPACED_HEADING = re.compile(r"(#{1,6})(?=[\xa0\u3000\u3400-\u9fff])(.+)")
_TARGET = re.compile(r"\(([\w.-]+)\)=")
# Tables of contents, included files, GitHub's alert marks and attribute lists.
_INSTRUCTION = re.compile(r"\[\[?toc\]\]?|\[![a-z]+\]|(?:<<< +[@.]|-+8<-+).*|\{(?::| ?[.#][a-z])[^{}]*\}", re.I)
_MODULE_LINE = re.compile(
    r"""import\s+(?:[\w$*,{}\s]{1,2000}?\bfrom\s*)?["'][^"'\n]+["'];?[ \t]*$"""
    # An export goes on until a line that follows a blank one is not indented.
    r"|export (?:(?:const|let|var) [\w$]+ ?=|(?:async )?function\b|default |[{*])(?s:.*?)(?=\n[ \t]*\n\S|\Z)",
    re.MULTILINE,
)


@cache
def block_parser(mdx: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).enable("table")
    parser.disable(["html_block", "inline", "text_join", *(["code"] if mdx else [])])
    parser.block.ruler.before("table", "site", _site, {"alt": ["paragraph", "reference", "blockquote", "list"]})
    parser.block.ruler.at("reference", _reference)
    parser.normalizeLink = str  # type: ignore[method-assign,assignment]
    return parser


def _reference(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A footnote looks like a link's definition, and would vanish like one."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and reference(state, line, end, silent)


def _site(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    start = state.bMarks[line] + state.tShift[line]
    if state.src[start : start + 1] not in "<{!?=:/#([-@ie" or (state.is_code_block(line) and not silent):
        return False
    while _tag(state, line, end, silent):
        if silent or state.line > line:
            return True
    return _marked_line(state, line, end, silent)


def _marked_line(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    start = state.bMarks[line] + state.tShift[line]
    text = state.src[start : min(state.eMarks[line], start + 2000)].rstrip()
    if not silent and not state.level and (statement := _MODULE_LINE.match(state.src, start)):
        state.line = min(_line_at(state, statement.end()) + 1, end)
        return True
    patterns = (_INDENTED, _CONTAINER, _TAB, _UNSPACED_HEADING, _TARGET, _INSTRUCTION)
    found = next(filter(None, (pattern.fullmatch(text) for pattern in patterns)), None)
    if not found or state.eMarks[line] > start + 2000:
        return False
    if silent:
        return True
    state.line = line + 1
    if found.re is _INDENTED:
        _indented(state, found, end)
    elif found.re is _CONTAINER and DIAGRAMS.fullmatch(found[1] or ""):
        ends = (at + 1 for at in range(line + 1, end) if state.getLines(at, at + 1, 0, False).strip()[:3] == ":::")
        state.line = next(ends, state.line)
    elif found.re is _CONTAINER:
        _container(state, found[1] or "", found[2] or "")
    elif found.re is _TAB:
        _push(state, "label", found[1])
    elif found.re is _UNSPACED_HEADING:
        state.push("heading_open", f"h{len(found[1])}", 1)
        _push(state, "inline", found[2].strip().rstrip("#"))
        state.push("heading_close", "", -1)
    elif found.re is _TARGET:
        _push(state, "target", re.sub(r"[_.]", "-", found[1].lower()))
    return True


def _indented(state: StateBlock, found: re.Match[str], end: int) -> None:
    """MkDocs: `!!! note "Title"`, `??? question "Title"` or `=== "Tab"`, above an indented body."""
    title = found[3] or found[2].partition(" ")[2]
    is_section = bool(title) and (found[1][0] == "?" or found[2].strip() in ("question", "faq"))
    _push(state, "collapsible" if is_section else "label", title)
    state.blkIndent += 4
    state.level += 1
    state.md.block.tokenize(state, state.line, end)
    state.level -= 1
    state.blkIndent -= 4
    if is_section:
        _push(state, "collapsible_end")


def _container(state: StateBlock, kind: str, rest: str) -> None:
    """`::: tip Title`, `:::tip[Title]` or `:::note{title="Title"}`, up to a bare `:::`."""
    opened: list[bool] = state.env.setdefault("containers", [])
    if not (kind or rest):
        if opened and opened.pop():
            _push(state, "collapsible_end")
        return
    title = re.sub(r"\{[^{}]*\}$", "", rest.removesuffix(":::").rstrip()).strip() or attribute(rest, "title")
    title = title[1:-1] if title.startswith("[") and title.endswith("]") else title
    is_section = kind == "details" and bool(title)
    _push(state, "collapsible" if is_section else "label", title)
    if not rest.endswith(":::"):
        opened.append(is_section)


def _tag(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Take the tag that starts a line. Unlike in CommonMark, what follows it is Markdown at once, as in MDX."""
    tags: Tags = state.env["tags"]
    tag = tags.at(state.src, state.bMarks[line] + state.tShift[line])
    if not tag:
        return False
    name, after = tag.name, tag.end
    is_code = tag.name == "highlight" and tag.is_shortcode
    closing = None
    if tag.opens and (is_code or name in _ELEMENTS or name == "summary"):
        closing = tags.closing(state.src, tag)
        after = closing[1] if closing else after
    last = _line_at(state, after)
    is_block = name in _WRAPPERS or name in ("details", "") or (tag.is_component and not tag.text)
    if last >= end or not (closing or is_block):
        return False
    if silent:
        return True
    if closing and (is_code or name == "summary"):
        _push(state, "fence" if is_code else "collapsible", state.src[tag.end : closing[0]].strip("\n"))
    elif closing:
        _push(state, "html", state.src[tag.start : after])
    elif name == "details" and tag.closes:
        _push(state, "collapsible_end")
    elif name:
        _push(state, "label", tag.label)
        if tag.opens and (closing := tags.closing(state.src, tag)):
            state.tokens[-1].map = [line, _line_at(state, closing[0])]
    while after < state.eMarks[last] and state.src[after] in " \t":
        after += 1
    # The rest of the line is read as a line of its own.
    state.bMarks[last], state.tShift[last], state.sCount[last] = after, 0, state.blkIndent
    state.line = last + (after >= state.eMarks[last])
    return True


def _line_at(state: StateBlock, position: int) -> int:
    return bisect_left(state.eMarks, position)


def _push(state: StateBlock, kind: str, content: str = "") -> None:
    state.push(kind, "", 0).content = content
