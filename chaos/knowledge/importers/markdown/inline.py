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
# Editors fill in a picture's file name as its description, which says nothing.
_PICTURE = re.compile(r"(?i).*\.(?:png|jpe?g|gif|webp|svg)|image|img|图片")
_GAP = "\0"
"""Stands around a badge's text, which needs one space to each side. The parser lets no such character through."""
_SENTENCE_ENDS = "\n:：.。!！?？"
_CODE_TAGS = {"code", "kbd", "tt", "samp"}
_BREAKS = {"br", "p", "li", "div", "tr"}


def inline_text(source: str, env: dict[str, Any], links: bool = True, is_paragraph: bool = False) -> str:
    if not _MARKUP.search(source):
        return source.strip()
    text = _text(_parser().inline.parse(source, _parser(), env, []), links, is_paragraph)
    text = re.sub(f" ?{_GAP}[{_GAP} ]*+([.,。，]?)", lambda found: found[1] or " ", text)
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


def _text(tokens: list[Token], links: bool, is_paragraph: bool = False) -> str:
    parts: list[str] = []
    opened: list[tuple[int, str]] = []
    last = "\n"  # The last character that is not a space.
    for token in tokens:
        tag: Tag | None = token.meta.get("tag")
        wraps = tag is not None and (tag.name == "a" or tag.name in _CODE_TAGS)
        if token.type == "link_open" or (tag and wraps and tag.opens):
            opened.append((len(parts), attribute(tag.attributes, "href") if tag else str(token.attrs["href"])))
        elif opened and (token.type == "link_close" or (tag and wraps and tag.closes)):
            start, address = opened.pop()
            inner = "".join(parts[start:])
            parts[start:] = [code_span(inner) if tag and tag.name != "a" else link(inner, address if links else "")]
        elif token.type == "image" or (tag and tag.name == "img"):
            # A picture between sentences is a figure. One that is in a sentence, or names a link, stands for words.
            names_a_link = any(not _PICTURE.fullmatch(address) for _, address in opened)
            is_figure = is_paragraph and last in _SENTENCE_ENDS and not names_a_link
            alt = attribute(tag.attributes, "alt") if tag else _text(token.children or [], links=False)
            parts.append("" if is_figure or _PICTURE.fullmatch(alt) else alt)
        elif tag:
            parts.append(_in_place_of(tag))
        elif token.type == "code_inline":
            parts.append(code_span(token.content))
        else:
            parts.append("\n" if token.type.endswith("break") else token.content)
        last = "".join(parts[-1:]).rstrip(" ")[-1:] or last
    return "".join(parts)


def _in_place_of(tag: Tag) -> str:
    if tag.name == "sup" and tag.opens:
        return "^"
    if tag.text:
        return f"{_GAP}{tag.label}{_GAP}{tag.text}{_GAP}"
    return "\n" if tag.name in _BREAKS else f"{tag.label} " if tag.label else ""
