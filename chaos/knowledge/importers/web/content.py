"""A fetched page's links, what it tells crawlers, and its content without the site around it."""

import re
from collections.abc import Collection
from dataclasses import replace
from urllib.parse import urlsplit

import lxml.html
from w3lib.encoding import html_to_unicode, to_unicode
from w3lib.html import get_meta_refresh

from chaos.knowledge.importers.markdown.document import Document
from chaos.knowledge.importers.readers import read_document
from chaos.knowledge.importers.web.addresses import resolved
from chaos.knowledge.importers.web.client import AGENT, Response
from chaos.knowledge.importers.web.docsify import Docsify
from chaos.knowledge.importers.web.html_hidden import parsed
from chaos.knowledge.importers.web.scope import PAGE_LIST, suffix_of
from chaos.knowledge.importers.web.visits import Visit

_GONE, _LONGEST_REDIRECT_SECONDS = (301, 308, 404, 410), 5
_MENUS = "(//ul | //div)[count(.//a) > 2][not(ancestor::article | .//text()[normalize-space()][not(ancestor::a)])]"
_CODE_OR_LINK = re.compile(r"(`++).*?\1|(?<=\]\()([^\s()]+)(?=\))", re.DOTALL)


def read_response(response: Response, url: str, private: Collection[str], site: Docsify | None = None) -> Visit:
    """With a Docsify `site`, the response is the Markdown file of its page at `url`."""
    if (status := response.status) != 200:
        return Visit(url, redirect=response.location, passed_over=f"HTTP {status}", is_gone=status in _GONE)
    is_web_page = re.match(rb"(?i)\W*<(?:!doctype|html)", response.body)
    if site and is_web_page:  # A Docsify site may answer with its one web page where a file is missing.
        return Visit(url, passed_over="HTTP 404", is_gone=True)
    if not is_web_page and (site or url.endswith(PAGE_LIST) or suffix_of(url) == ".md"):
        data = to_unicode(response.body, response.charset).encode() if response.charset else response.body
        page = _read_markdown(read_document(data, ".md"), url, private, site)
    elif response.is_html:
        # As in a browser, a byte order mark decides, or else the header, a `meta` element, or the bytes.
        _, text = html_to_unicode(f"text/html; charset={response.charset or ''}", response.body)
        page = read_page(text, url, private)
    else:
        page = Visit(url, _with_text(read_document(response.body, suffix_of(url)), url) if response.body else None)
    return replace(page, robots=f"{page.robots},{response.robots}")


def read_page(text: str, url: str, private: Collection[str] = ()) -> Visit:
    """`private` holds the query's fields that must not stay in a link."""
    root = parsed(text)
    base = resolved(url, root.xpath("string(//base/@href)"), private)
    delay, target = get_meta_refresh(text, url)
    if target and target != url and (delay or 0) <= _LONGEST_REDIRECT_SECONDS:
        return Visit(url, redirect=resolved(base, target, private))
    if not root.xpath("//main | //*[@role='main']"):
        if root.xpath("//script[contains(., '$docsify') or contains(@src, 'docsify')]"):
            return Visit(url, docsify="\n".join(["docsify", *root.xpath("//script/text()")]))
        for menu in root.xpath(_MENUS):
            menu.tag = "nav"
    for link in root.xpath("//a[@href] | //link[@href]"):
        link.set("href", resolved(base, link.get("href"), private))
    indexes = root.xpath("//link[@rel='index' or @rel='search']/@href")  # Sphinx names its generated pages so.
    links = tuple(str(link) for link in root.xpath("//a/@href") if link not in indexes)
    metas = (each for each in root.iter("meta") if each.get("name", "").lower() in ("robots", AGENT.lower()))
    robots = ",".join(meta.get("content", "") for meta in metas)
    canonical = str(root.xpath("string(//link[@rel='canonical']/@href)"))
    document = read_document(lxml.html.tostring(root, encoding="unicode").encode(), ".html")
    return Visit(url, _with_text(document, url), links=links, robots=robots, canonical=canonical)


def _read_markdown(document: Document, url: str, private: Collection[str], site: Docsify | None) -> Visit:
    def whole(found: re.Match[str]) -> str:
        return resolved(url, site.address(url, found[2]) if site else found[2], private) if found[2] else found[0]

    markdown = _CODE_OR_LINK.sub(whole, document.markdown)
    links = tuple(link for _, link in _CODE_OR_LINK.findall(markdown) if link)
    markdown = re.sub(r"(?m)(?:^## .*\n+)?^- \[.*\n?", "", markdown) if url.endswith(PAGE_LIST) else markdown
    return Visit(url, _with_text(replace(document, markdown=markdown), url), links=links)


def _with_text(document: Document, url: str) -> Document | None:
    """None if it has nothing but headings and links to the site's other pages."""
    menu = rf"(?m)^#+ .*|^ *\d+\. |\[[^\[\]]*\]\(\w+://{re.escape(urlsplit(url).netloc)}\S*?\)"
    return document if re.search(r"\w", re.sub(menu, "", document.markdown)) else None
