"""Markdown and MDX as documentation sites write them, brought to plain Markdown."""

import contextlib
import re
import textwrap
import tomllib
from collections.abc import Iterator
from typing import Any

from markdown_it.token import Token

from chaos.domain.errors import ChaosError
from chaos.domain.text import decode
from chaos.knowledge.importers.markdown.document import (
    DRAFT,
    Document,
    fenced,
    heading,
    label,
    list_item,
    literal,
    table,
)
from chaos.knowledge.importers.markdown.inline import inline_text
from chaos.knowledge.importers.markdown.syntax import MAX_NESTING, block_parser
from chaos.knowledge.importers.markdown.tags import DIAGRAMS, HIDDEN_ELEMENTS, Tags, attribute, without_badges
from chaos.knowledge.importers.web.links.anchors import vitepress
from chaos.knowledge.memory.entries import split_front_matter, text_field
from chaos.knowledge.memory.sections import COLLAPSIBLE, CONTINUED

_FRONT_MATTER = re.compile(r"\s*+(---|\+\+\+)[ \t]*\n(?=\s*+[\w-]+ *[:=])(.*?)^\1[ \t]*$", re.MULTILINE | re.DOTALL)
_FIELD = re.compile(r"^([\w-]+) *[:=] *(.+)", re.MULTILINE)
_HUGO_LINK = re.compile(r"""(\]\(|\]: )\{\{[<%] *(?:rel)?ref +["']?([^\s"'{}]+)["']? *[>%]\}\}""")
_HEADING_ID = re.compile(
    r"(?:\\?\{:? *(?=[#.][\w-])(?P<list>[^{}]*?)\\?\}|(?:\{/\*|<!--) *(?P<comment>#\S+) *(?:\*/\}|-->))$"
)
_ANCHOR = re.compile(r"<(?:a|span)\s([^<>]*?)(?:/>|>\s*</(?:a|span)>)")
_COMMENT = r"(?:#|//|--|/\*|<!--|\{/\*) *+"
_HIGHLIGHT_LINE = re.compile(rf"^[ \t]*+{_COMMENT}highlight-(?:next-line|start|end)\b.*\n?", re.MULTILINE)
_HIGHLIGHT_MARK = re.compile(
    rf" ?{_COMMENT}(?:\[!code [^\[\]\n]*\]|highlight-line|\(\d+\)!)(?: *(?:\*/\}}?|-->))?$", re.MULTILINE
)
_MARKDOWN_FENCE = re.compile(r"mdx-code-block|\{(?:note|tip|hint|warning|caution|danger|important|admonition)\}")
_DEEPEST_REREADING = 8
_UNPUBLISHED = {"draft": "true", "unlisted": "true", "published": "false", "publish": "false"}


def read_markdown(data: bytes) -> Document:
    return _read(data, mdx=False)


def read_mdx(data: bytes) -> Document:
    return _read(data, mdx=True)


def _read(data: bytes, mdx: bool) -> Document:
    fields, text = front_matter(decode(data, "The file"))
    own = {name.lower(): value for name in fields if (value := text_field(fields, name))}
    if is_draft(fields):
        return DRAFT
    text = _HUGO_LINK.sub(r"\1\2", text)
    tags = Tags(text)
    markdown = "\n\n".join(_Page(tags, mdx).read(text))
    return Document(markdown, own.get("title", ""), hidden=tuple(sorted(tags.hidden)))


def is_draft(fields: dict[str, object]) -> bool:
    return any(_UNPUBLISHED.get(name.lower()) == str(value).lower() for name, value in fields.items())


def front_matter(content: str) -> tuple[dict[str, object], str]:
    with contextlib.suppress(ChaosError):
        if not content.lstrip().startswith("+++"):
            return split_front_matter(content)
    if not (found := _FRONT_MATTER.match(content)):
        # A document may open with a horizontal rule.
        return {}, content
    try:
        fields = tomllib.loads(found[2])
    except tomllib.TOMLDecodeError:
        # Such as `title: FAQ: ports`, which is not valid YAML but is clear enough.
        fields = {name: value.strip(" \"'") for name, value in _FIELD.findall(found[2])}
    return fields, content[found.end() :]


class _Page:
    """Writes the parser's tokens out again, block by block."""

    def __init__(self, tags: Tags, mdx: bool) -> None:
        self._parser = block_parser(mdx)
        self._env: dict[str, Any] = {"tags": tags}
        self._heading = (1, "")
        self._anchor = ""
        self._in_collapsible = self._after_collapsible = False
        self._wrapped_until = self._open_lists = self._rereadings = 0

    def read(self, text: str) -> list[str]:
        tokens = self._parser.parse(text, self._env)
        if any(token.level >= MAX_NESTING - 1 for token in tokens):
            raise ChaosError("The file's lists or quotations are nested too deeply to be read.")
        return self._blocks(iter(tokens))

    def _blocks(self, tokens: Iterator[Token]) -> list[str]:
        """Up to the end of the enclosing block."""
        blocks: list[str] = []
        for token in tokens:
            if token.nesting < 0:
                break
            resumes = self._after_collapsible and not self._open_lists
            block = self._block(token, tokens)
            if block and resumes:
                self._after_collapsible = False
                if not block.startswith("#"):
                    blocks.append(heading(*self._heading, mark=CONTINUED).strip())
            blocks += [block] if block else []
        return blocks

    def _block(self, token: Token, tokens: Iterator[Token]) -> str:
        match token.type:
            case "paragraph_open":
                return self._paragraph(_content(tokens))
            case "heading_open":
                source = _content(tokens)
                # Several lines above `---` are text above a rule, whatever CommonMark says.
                return self._paragraph(source) if "\n" in source else self._section(int(token.tag[1]), source)
            case "bullet_list_open" | "ordered_list_open":
                return self._list(token, tokens)
            case "blockquote_open":
                text = "\n\n".join(self._blocks(tokens))
                is_prose = not re.search(r"^ *(?:```|\||#)", text, re.MULTILINE)
                return textwrap.indent(text, "> ") if is_prose else text
            case "table_open":
                return self._table(tokens)
            case "fence" | "code_block":
                return self._code(token)
            case "html":
                return self._html(token.content)
            case "label":
                if token.map and not self._rereadings:
                    self._wrapped_until = max(self._wrapped_until, token.map[1])
                return label(self._inline(token.content))
            case "collapsible":
                return self._collapsible(token.content)
            case "collapsible_end":
                self._end_collapsible()
            case "target":
                self._anchor = token.content
        return ""

    def _inline(self, source: str, links: bool = True) -> str:
        return inline_text(source, self._env, links)

    def _paragraph(self, source: str) -> str:
        text = literal(inline_text(source, self._env, is_paragraph=True))
        self._anchor = _anchor_in(source.rpartition("\n")[2]) if not text or source.endswith("</a>") else ""
        if source.endswith("</details>"):
            self._end_collapsible()
        return text

    def _section(self, level: int, source: str) -> str:
        anchor, self._anchor = _anchor_in(source) or self._anchor, ""
        if found := _HEADING_ID.search(source, max(0, len(source) - 300)):
            ids = re.findall(r"#([^\s\\]+)", found["list"] or found["comment"])
            anchor, source = ids[0] if ids else anchor, source[: found.start()]
        title = self._title(source)
        if (bare := self._title(without_badges(source))) != title:
            # Badges come from VitePress and VuePress, which leave them out of the heading's anchor.
            anchor = anchor or vitepress(bare)
        if self._open_lists or not title:
            return literal(title)
        self._heading, self._in_collapsible = (level, title), False
        return heading(level, title, anchor).strip()

    def _title(self, source: str) -> str:
        return re.sub(r"\*\*(\S[^*]*)\*\*", r"\1", self._inline(source, links=False))

    def _collapsible(self, source: str) -> str:
        title = self._title(source.strip()).lstrip("# ")
        if self._open_lists or not title:
            return label(title)
        self._in_collapsible = True
        return heading(6, title, mark=COLLAPSIBLE).strip()

    def _end_collapsible(self) -> None:
        if self._in_collapsible:
            self._in_collapsible, self._after_collapsible = False, True

    def _list(self, opening: Token, tokens: Iterator[Token]) -> str:
        self._open_lists += 1
        items = []
        while next(tokens).nesting > 0:
            items.append(self._blocks(tokens))
        self._open_lists -= 1
        first = int(opening.attrs.get("start", 1))
        marks = (f"{first + n}." if opening.tag == "ol" else "-" for n in range(len(items)))
        return "\n".join(list_item(mark, item) for mark, item in zip(marks, items, strict=True) if item)

    def _table(self, tokens: Iterator[Token]) -> str:
        rows: list[list[str]] = []
        while (token := next(tokens)).type != "table_close":
            if token.type == "tr_open":
                rows.append([])
            elif token.type == "inline":
                rows[-1].append(self._inline(token.content))
        return table(rows)

    def _code(self, token: Token) -> str:
        info = token.info.strip()
        # Authors indent what stands inside tags, and do not mean code by it.
        is_wrapped = self._rereadings or (token.map and token.map[0] < self._wrapped_until)
        is_markdown = is_wrapped if token.type == "code_block" else _MARKDOWN_FENCE.match(info)
        if is_markdown and self._rereadings < _DEEPEST_REREADING:
            self._rereadings += 1
            blocks = self.read(textwrap.dedent(token.content))
            self._rereadings -= 1
            return "\n\n".join(blocks)
        if DIAGRAMS.fullmatch(re.split(r"[^\w-]", info.lstrip("{. "))[0]):
            return ""
        code = _HIGHLIGHT_MARK.sub("", _HIGHLIGHT_LINE.sub("", token.content))
        language = re.match(r"(?:\{code(?:-block)?\} *|\{ *\.)?([\w+#-]*+)(?!=)", info)
        tab = re.search(r"(?:^| )\[([^\[\]]+)\]", info)
        title = label(attribute(info, "title") or (tab[1] if tab else ""))
        return f"{title}\n{fenced(code, language[1] if language else '')}".lstrip() if code.strip() else ""

    def _html(self, source: str) -> str:
        if found := re.match(r"<[hH]([1-6])([^<>]*)>", source):
            self._anchor = attribute(found[2], "id") or self._anchor
            return self._section(int(found[1]), source[found.end() : source.rindex("<")].strip())
        # Most pages have no such element, and need not load its libraries.
        from chaos.knowledge.importers.web.html import markdown_of
        from chaos.knowledge.importers.web.html_hidden import without_hidden

        source, has_hidden = without_hidden(without_badges(source, " {} "))
        self._env["tags"].hidden |= {HIDDEN_ELEMENTS} if has_hidden else set()
        return markdown_of(source, relative_links=True).strip()


def _content(tokens: Iterator[Token]) -> str:
    inline, _closing = next(tokens), next(tokens)
    return inline.content


def _anchor_in(source: str) -> str:
    found = _ANCHOR.search(source)
    return attribute(found[1], "id") or attribute(found[1], "name") if found else ""
