"""A web page's content, without the site around it."""

import re
import warnings

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from chaos.domain.text import decode
from chaos.knowledge.importers.markdown import Document, literal

_NEVER_CONTENT = (
    "title, script, style, noscript, template, iframe, svg, select, nav, [role=navigation], [role=search],"
    "[role=banner], [role=contentinfo], a.headerlink, a.hash-link, a.header-anchor"
)
_AROUND_CONTENT = (
    "header, footer, aside, :is(div, ul, ol):is(.nav, .navbar, .sidebar, .breadcrumb, .breadcrumbs, .footer,"
    "#nav, #navbar, #sidebar, #footer)"
)
_MAIN = "main, [role=main]"


class _Converter(MarkdownConverter):
    def escape(self, text: str, parent_tags: object) -> str:
        # The library's own escaping would put backslashes into every setting's name.
        return literal(text)


def read_html(data: bytes) -> Document:
    page = _parse(decode(data, "The file"))
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for tag in page.select(_NEVER_CONTENT):
        tag.extract()
    for tag in page.select(_AROUND_CONTENT):
        if not (tag.find_parent(["main", "article", "section"]) or tag.select_one(f"{_MAIN}, article")):
            tag.replace_with(tag.h1.extract() if tag.name == "header" and tag.h1 else "")
    mains = page.select(_MAIN)
    content = mains[0] if len(mains) == 1 else page
    return Document(_markdown(content), "" if content.h1 else title)


def markdown_of(html: str) -> str:
    return _markdown(_parse(html))


def _parse(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore"):
        return BeautifulSoup(html, "html.parser")


def _markdown(content: Tag) -> str:
    for question in content.select("summary, dt"):
        question.name = "div" if question.find(re.compile(r"^h[1-6]$")) else "h6"
    for answer in content.select("dd"):
        answer.name = "div"
    for image in content.select("img"):
        image.replace_with(str(image.get("alt") or ""))
    for link in content.select("a"):
        # A relative link leads nowhere from a chat.
        if not str(link.get("href")).lower().startswith(("http:", "https:", "mailto:")):
            link.unwrap()
    converter = _Converter(heading_style="atx", bullets="-", table_infer_header=True, wrap=True, wrap_width=None)
    return re.sub(r"\n{3,}", "\n\n", converter.convert_soup(content))
