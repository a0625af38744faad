"""A fetched page's links, and its content without the site around it."""

import html
import re
import warnings
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import lxml.etree
import lxml.html

from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.readers import read_document
from chaos.knowledge.importers.web.addresses import escaped
from chaos.knowledge.importers.web.html_hidden import drop_hidden
from chaos.knowledge.memory.ids import digest

Element = Any

_MARKED = ("//*[@role='main']", "//main", "//article")
# A button may hold a question that unfolds. VitePress writes a code block's language beside it.
_NEVER_CONTENT = (
    ".//script | .//style | .//nav | .//footer | .//span[@class='lang']"
    " | .//button[not(@aria-expanded | ancestor::h2 | ancestor::h3)]"
)
_BOX = "self::div | self::center | self::form | (self::table | self::tbody | self::tr | self::td)[.//h1 | .//h2]"
_TITLE_OR_CODE = "descendant-or-self::h1[not(.//a[not(starts-with(@href, '#'))])] | descendant-or-self::pre"
_TEXT_BLOCK = "self::p | self::ol | self::ul | self::table | descendant-or-self::h2 | descendant-or-self::h3"
_OWN_TEXT = ".//text()[normalize-space()][not(ancestor::a | ancestor::script | ancestor::style | ancestor::noscript)]"
_HEADINGS = "ancestor::h1 | ancestor::h2 | ancestor::h3 | ancestor::h4"
_REFRESH = re.compile(r"""\s*[0-5](?:\.\d+)?\s*[;,]\s*url\s*=\s*["']?([^"']+)""", re.IGNORECASE)
_LONGEST_LOGIN_PAGE = 600


@dataclass(frozen=True)
class Page:
    document: Document | None = None
    """None if it has nothing but headings and links to the site's other pages."""
    fingerprint: str = ""
    """Of its words, and so the same at whichever address it is served."""
    links: tuple[str, ...] = ()
    indexes: tuple[str, ...] = ()
    """The site's generated index and search page, as Sphinx names them."""
    redirect: str = ""
    is_login: bool = False


def read_page(text: str, url: str, private: Collection[tuple[str, str]] = ()) -> Page:
    """`private` holds the query's fields that must not stay in a link."""
    try:
        parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
        root: Element = lxml.html.document_fromstring(text.encode(), parser)
    except lxml.etree.ParserError:
        return Page()
    base = _resolved(url, _first(root, "//base/@href"), private)
    if refresh := _REFRESH.match(_first(root, "/html/head/meta[translate(@http-equiv, 'R', 'r')='refresh']/@content")):
        return Page(redirect=_resolved(base, refresh[1], private))
    for link in root.iterfind(".//a[@href]"):
        # The reader knows the mark beside a heading by its `#`.
        if not (link.attrib["href"].startswith("#") and link.xpath("ancestor::dt | ancestor::h5 | " + _HEADINGS)):
            link.set("href", _resolved(base, link.attrib["href"], private))
    return _page(root, url, base)


def _page(root: Element, url: str, base: str) -> Page:
    links = tuple(dict.fromkeys(map(str, root.xpath("//a/@href"))))
    indexes = tuple(_resolved(base, each) for each in root.xpath("//link[@rel='index' or @rel='search']/@href"))
    title = html.escape(_first(root, "/html/head/title/text()"))
    if root.xpath("//input[@type='password']") and _asks_only_for_a_login(root):
        return Page(is_login=True)
    drop_hidden(root)  # While the page still has the controls that tell a tab from what is never shown.
    content = _content(root)
    for element in content.xpath(_NEVER_CONTENT):
        element.drop_tree()
    hosts = {urlsplit(each).netloc for each in content.xpath(".//a/@href")} - {"", urlsplit(url).netloc}
    if not (hosts or content.xpath(f"{_OWN_TEXT}[not({_HEADINGS})]")):
        return Page(None, "", links, indexes)
    content.tag = "main"
    content.attrib.clear()
    alone = f"<title>{title}</title>{lxml.html.tostring(content, encoding='unicode', with_tail=False)}"
    return Page(read_document(alone.encode(), ".html"), digest(content.text_content()), links, indexes)


def _asks_only_for_a_login(root: Element) -> bool:
    """A page may also show a password field as an example, or have one in its header."""
    marked = _marked(root)
    content = root if marked is None else marked
    words = "".join(map(str.strip, content.xpath(_OWN_TEXT)))
    is_inside = bool(content.xpath(".//input[@type='password']"))
    return is_inside and len(words.encode()) < _LONGEST_LOGIN_PAGE and not content.xpath(".//pre")


def _content(root: Element) -> Element:
    """Generators mark the content. Where a page does not, Trafilatura finds it."""
    if (marked := _marked(root)) is not None:
        return marked
    with warnings.catch_warnings(action="ignore"):  # Of a proxy library that its downloads, unused here, may need.
        import trafilatura

    main = "".join((trafilatura.extract(root, favor_recall=True, include_comments=False, fast=True) or "").split())
    # Its own output has no anchors and reflows code, so the element that holds what it chose is read instead.
    weights: Counter[Element] = Counter()
    for text in root.xpath(_OWN_TEXT):
        if len(words := "".join(text.split())) > 5 and words in main:
            holder = text.getparent()
            weights.update(dict.fromkeys([*([] if text.is_tail else [holder]), *holder.iterancestors()], len(words)))
    content = next(root.iter("body"), root)
    while (inner := _holding_the_text(content, weights)) is not None:
        content = inner
    return content


def _holding_the_text(outer: Element, weights: Counter[Element]) -> Element | None:
    """The box that has most of the text, unless a title, code or another section stands beside it."""
    children = list(outer.iterchildren("*"))
    inner = max(children, key=weights.__getitem__, default=None)
    if inner is None or 2 * weights[inner] <= weights[outer] or not inner.xpath(_BOX):
        return None
    others = (each for each in children if each is not inner)
    is_alone = not any(each.xpath(_TITLE_OR_CODE) or (weights[each] and each.xpath(_TEXT_BLOCK)) for each in others)
    return inner if is_alone else None


def _marked(root: Element) -> Element | None:
    main = next((found[0] for path in _MARKED if len(found := root.xpath(path)) == 1), None)
    articles = [] if main is None else main.xpath(".//article[.//h1]")
    return articles[0] if len(articles) == 1 else main


def _first(root: Element, path: str) -> str:
    return next(map(str, root.xpath(path)), "")


def _resolved(base: str, link: str, private: Collection[tuple[str, str]] = ()) -> str:
    try:
        parts = urlsplit(urljoin(base, link.strip()))
    except ValueError:
        return ""
    fields = parse_qsl(parts.query, keep_blank_values=True)
    kept = [field for field in fields if field not in private]
    query = parts.query if kept == fields else urlencode(kept)
    return escaped(parts._replace(netloc=parts.netloc.rpartition("@")[2], query=query).geturl())
