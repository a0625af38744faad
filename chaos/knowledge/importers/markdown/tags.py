"""Telling the tags of HTML, JSX and Hugo from text that only looks like one, such as `<your-token>`."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce

_QUOTED = r""""[^"]*+"|'[^'\n]*+'|`[^`]*+`"""
# A pattern cannot count braces, so this one is nested in itself. The limit also ends the search in an unclosed one.
_EXPRESSION = reduce(lambda inner, _: rf"\{{(?:{_QUOTED}|[^{{}}]|{inner})*+\}}", range(12), "(?!)")
_ATTRIBUTE = r"""[\w:@#.-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>{]++|(?=\{)))?"""
_ELEMENT = re.compile(rf"<(/?)([A-Za-z][\w.-]*+)(?=[\s/>])((?:\s*+(?:{_ATTRIBUTE}|{_EXPRESSION}))*+\s*+)(/?)>")
_SHORTCODE = re.compile(rf"\{{(?:\{{[<%]|%-?)\s*+(/?)([\w./-]++)((?:{_QUOTED}|[^{{}}\"`])*?)(/?)\s?[>%]\}}\}}?")
_CLOSER = re.compile(r"</([A-Za-z][\w.-]*+)\s*+>")
_CODE = re.compile(r"^[ \t>]*+(`{3,}+|~{3,}+)[^`\n]*+\n.*?(?:^[ \t>]*+\1|\Z)|`[^`\n]++`", re.MULTILINE | re.DOTALL)
_PAIRED = re.compile(r"<(/?)([A-Za-z][\w-]*+)(?=[\s>])[^<>]*+(?<!/)>|\{\{[<%] *+(/?)([\w-]++)[^{}]*+\}\}")
_COMMENTS = {"<!--": "-->", "{/*": "*/}"}
_END_OF_COMMENT = re.compile(r"\{\{?[<%]-?\s*(?:/|end)comment\s*-?[>%]\}\}?")
# A comment with no sentence in it, such as `prettier-ignore`, is for a tool and is worth no note.
_REMARK = re.compile(r"[a-z] [a-z]+ [a-z]|[\u3400-\u9fff]")
_HIDDEN_COMMENTS = "Comments were left out."
_NEVER_SHOWN = {"script", "style", "svg", "iframe", "noscript", "head"}
_STYLE = re.compile(r"""\sstyle\s*=\s*("[^"]*"|'[^']*'|\{[^}]*|\S*)""", re.IGNORECASE)
HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
# The words in a class, a role or an attribute's name which show that a click reveals a hidden element.
FOLDED = re.compile(
    r"(?:(?<![a-z])tab|Tab)(?!l)|(?<![a-z])fold(?!er)"
    r"|(?i:collaps|accordion|expand|toggle|spoiler|answer|until-found|labelledby|[xv]-show)"
)
HIDDEN_ELEMENTS = "Hidden elements were left out."
_NEED_NO_CLOSING = {"br", "hr", "wbr", "p", "li"}
_EMPTY = {"br", "hr", "wbr", "img", "input", "source", "link", "meta"}
_LABELS = ("label", "title", "header", "tab", "tabName", "summary", "caption")
_LONGEST_TAG = 20_000
DIAGRAMS = re.compile(
    "(?i)mermaid|plantuml|puml|uml|graphviz|dot|d2|ditaa|goat|flow|flowchart|sequence|markmap|echarts|chart|vega-lite"
)
"""The languages that a site draws as a picture, so that no reader sees their source."""


@dataclass(frozen=True)
class Tag:
    """One tag. A comment, or an element that is never shown, is one tag with no name."""

    name: str
    start: int
    end: int
    attributes: str = ""
    opens: bool = False
    closes: bool = False
    is_shortcode: bool = False

    @property
    def is_component(self) -> bool:
        return self.is_shortcode or self.name[:1].isupper() or "-" in self.name

    @property
    def is_hidden(self) -> bool:
        names = re.sub(_QUOTED, "", self.attributes)
        style = re.sub("[\"']", "", "".join(_STYLE.findall(self.attributes)))
        hides = re.search(r"\shidden(?![\w-])", names) or HIDING_STYLE.search(style)
        return bool(hides) and not (self.is_component or FOLDED.search(self.attributes))

    @property
    def is_never_shown(self) -> bool:
        """A class such as `flow` or `chart` may only be for layout, so no other class than `mermaid` counts."""
        is_mermaid = "mermaid" in attribute(self.attributes, "class").split()
        return self.name in _NEVER_SHOWN or is_mermaid or (self.is_component and bool(DIAGRAMS.fullmatch(self.name)))

    @property
    def text(self) -> str:
        """What a badge, or a component like it, shows within a line."""
        shown = attribute(self.attributes, "text") or attribute(self.attributes, "content")
        return shown if self.is_component else ""

    @property
    def label(self) -> str:
        """What a tab, a card or an admonition is headed with."""
        if not self.is_component:
            return ""
        is_tab = "tab" in self.name.lower() and not self.name.lower().endswith("s")
        names = (*_LABELS, "name", "value") if is_tab else _LABELS
        unnamed = re.match(r'\s*"([^"]*)"', self.attributes) if is_tab or self.name in ("details", "expand") else None
        return next(filter(None, (attribute(self.attributes, name) for name in names)), unnamed[1] if unnamed else "")


def attribute(attributes: str, name: str) -> str:
    found = re.search(rf"""(?<![\w:-]){name}\s*=\s*\{{?(?:"([^"]*)"|'([^']*)'|([^\s"'<>{{}}]+)(?!\S))""", attributes)
    return "".join(found.groups("")) if found else ""


def without_badges(source: str, in_place: str = "") -> str:
    """`in_place` stands for each badge, with the badge's text at `{}`."""

    def replaced(found: re.Match[str]) -> str:
        text = Tag(found[2], 0, 0, found[3]).text
        return in_place.format(text) if text else found[0]

    return _ELEMENT.sub(replaced, source)


class Tags:
    """The tags of one page. A bare `<name>` is a tag only if the page closes it somewhere."""

    def __init__(self, page: str) -> None:
        self._closed = _NEED_NO_CLOSING.union(_CLOSER.findall(_CODE.sub("", page)) if "</" in page else ())
        # Without these, each tag that is never closed would cost a search to the end of the page.
        self._pairs: dict[str, dict[int, tuple[int, int]]] = {}
        self._last: dict[tuple[str, str], int] = {}
        self.hidden: set[str] = set()
        """Notes on the text that was passed over because readers of the page do not see it."""

    def at(self, text: str, start: int) -> Tag | None:
        for opener, closer in _COMMENTS.items():
            if text.startswith(opener, start):
                if (text, closer) not in self._last:
                    self._last[text, closer] = text.rfind(closer)
                if self._last[text, closer] <= start:
                    return None
                end = text.index(closer, start + 1) + len(closer)
                self.hidden |= {_HIDDEN_COMMENTS} if _REMARK.search(text, start, end) else set()
                return Tag("", start, end)
        if code := _SHORTCODE.match(text, start, start + _LONGEST_TAG):
            is_comment = code[2] == "comment" and not code[1]
            if is_comment and (last := _END_OF_COMMENT.search(text, start, start + _LONGEST_TAG)):
                self.hidden.add(_HIDDEN_COMMENTS)
                return Tag("", start, last.end())
            closes = bool(code[1]) or code[2].startswith("end")
            tag: Tag | None = Tag(code[2], start, code.end(), code[3], not (closes or code[4]), closes, True)
        else:
            tag = self._element(text, start)
        if tag and tag.opens and (tag.is_never_shown or tag.is_hidden) and (closing := self.closing(text, tag)):
            self.hidden |= set() if tag.is_never_shown else {HIDDEN_ELEMENTS}
            return Tag("", start, closing[1])
        return tag

    def closing(self, text: str, tag: Tag) -> tuple[int, int] | None:
        """Where the tag that closes this one starts and ends."""
        if text not in self._pairs:
            pairs = self._pairs[text] = {}
            opened: dict[str, list[int]] = defaultdict(list)
            for found in _PAIRED.finditer(text):
                starts = opened[(found[2] or found[4]).lower()]
                if not (found[1] or found[3]):
                    starts.append(found.start())
                elif starts:
                    pairs[starts.pop()] = found.span()
        return self._pairs[text].get(tag.start)

    def _element(self, text: str, start: int) -> Tag | None:
        if not (found := _ELEMENT.match(text, start)):
            return None
        closes, name, attributes, is_empty = found.groups()
        if not (closes or is_empty or re.search("[={]", attributes) or name in self._closed):
            return None
        name = name.lower() if name.isupper() else name
        return Tag(name, start, found.end(), attributes, not (closes or is_empty or name in _EMPTY), bool(closes))
