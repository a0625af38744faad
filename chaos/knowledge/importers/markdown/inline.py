"""The text of one paragraph, heading or cell, without a site's markup. Code, links and emphasis stay as written."""

import re
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from chaos.knowledge.importers.markdown.document import code_span, link
from chaos.knowledge.importers.markdown.tags import Tag, attribute

_MARKUP = re.compile(r"[<\[{\\&]|:::| \n|\n\s")
# An attribute list is dropped. JSX's quoted text and a formula are kept, with nothing in them read as Markdown.
_BRACED = re.compile(
    r"(?<=[)`*])\{(?::[^{}\n]*| ?(?:[.#][A-Za-z]|[a-z-]+=)[^{}\n]*)\}"
    r"""|\{(["'])(?P<quoted>[ {}<>]+)\1\}|(?P<formula>\$\$[^$]+\$\$)"""
)
_CODE_TAGS = {"code", "kbd", "tt", "samp"}
_BREAKS = {"br", "p", "li", "div", "tr"}


def inline_text(source: str, env: dict[str, Any], links: bool = True) -> str:
    if not _MARKUP.search(source):
        return source.strip()
    text = _text(_parser().inline.parse(source, _parser(), env, []), links)
    return "\n".join(filter(None, (line.removesuffix(" :::").strip() for line in text.split("\n"))))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").disable(["emphasis", "html_inline"])
    parser.inline.ruler.after("autolink", "site", _site)
    # Addresses stay as written, and a picture's data is taken for one so that it can be dropped.
    parser.normalizeLink = parser.normalizeLinkText = str  # type: ignore[method-assign,assignment]
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return parser


def _site(state: StateInline, silent: bool) -> bool:
    tag = state.env["tags"].at(state.src, state.pos) if state.src[state.pos] in "<{" else None
    found = _BRACED.match(state.src, state.pos)
    end = tag.end if tag else found.end() if found else 0
    if not 0 < end <= state.posMax:
        return False
    if not silent:
        token = state.push("tag" if tag else "text", "", 0)
        token.content, token.meta["tag"] = (found["quoted"] or found["formula"] or "") if found else "", tag
    state.pos = end
    return True


def _text(tokens: list[Token], links: bool) -> str:
    parts: list[str] = []
    opened: list[tuple[int, str]] = []
    for token in tokens:
        tag: Tag | None = token.meta.get("tag")
        wraps = tag is not None and (tag.name == "a" or tag.name in _CODE_TAGS)
        if token.type == "link_open" or (tag and wraps and tag.opens):
            opened.append((len(parts), attribute(tag.attributes, "href") if tag else str(token.attrs["href"])))
        elif opened and (token.type == "link_close" or (tag and wraps and tag.closes)):
            start, address = opened.pop()
            inner = "".join(parts[start:])
            parts[start:] = [code_span(inner) if tag and tag.name != "a" else link(inner, address if links else "")]
        elif tag:
            parts.append(_in_place_of(tag))
        elif token.type == "image":
            parts.append(_description(_text(token.children or [], links=False)))
        elif token.type == "code_inline":
            parts.append(code_span(token.content))
        else:
            parts.append("\n" if token.type.endswith("break") else token.content)
    return "".join(parts)


def _in_place_of(tag: Tag) -> str:
    if tag.name == "img":
        return _description(attribute(tag.attributes, "alt"))
    if tag.name == "sup" and tag.opens:
        return "^"
    return "\n" if tag.name in _BREAKS else f"{tag.label} " if tag.label else ""


def _description(alt: str) -> str:
    """Editors fill in a picture's file name, which says nothing."""
    return "" if re.fullmatch(r"(?i).*\.(?:png|jpe?g|gif|webp|svg)|image|img|图片", alt) else alt
