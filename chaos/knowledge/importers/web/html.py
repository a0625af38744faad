"""A web page's content, without the site around it."""

import re
import warnings

from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from chaos.domain.text import decode
from chaos.knowledge.importers.markdown.document import Document, fenced, heading, literal, table
from chaos.knowledge.importers.markdown.tags import HIDDEN_ELEMENTS
from chaos.knowledge.importers.web.html_hidden import without_hidden
from chaos.knowledge.importers.web.html_tables import plain_rows, unframe
from chaos.knowledge.memory.sections import COLLAPSIBLE, CONTINUED

_NEVER_CONTENT = (
    "title, script, style, noscript, template, iframe, svg, select, nav, [role=navigation], [role=search],"
    "[role=banner], [role=contentinfo]"
)
_AROUND_CONTENT = (
    "header, footer, aside, :is(div, ul, ol):is(.nav, .navbar, .sidebar, .breadcrumb, .breadcrumbs, .footer,"
    "#nav, #navbar, #sidebar, #footer)"
)
_MAIN = "main, [role=main]"
_PERMALINKS = {"headerlink", "hash-link", "header-anchor"}
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]


class _Converter(MarkdownConverter):
    def __init__(self) -> None:
        super().__init__(heading_style="atx", bullets="-", wrap=True, wrap_width=None)
        self._cells: dict[int, str] = {}

    def escape(self, text: str, parent_tags: object) -> str:
        # The library's own escaping would put backslashes into every setting's name.
        return literal(text)

    def convert_pre(self, el: Tag, text: str, parent_tags: object) -> str:
        for line_break in el.find_all("br"):
            line_break.replace_with("\n")
        return f"\n\n{fenced(el.get_text())}\n\n" if text.strip() else ""

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        if parent_tags & {"_inline", "li", "blockquote", "a"} or not (text.strip() or el.get("data-mark")):
            return f" {text} " if "_inline" in parent_tags else f"\n\n{text}\n\n"
        return f"\n{heading(n, text, str(el.get('id') or ''), str(el.get('data-mark') or ''))}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: object) -> str:
        self._cells[id(el)] = " ".join(text.split())
        return "" if el.find_parent("tr") else f" {text} "

    convert_th = convert_td

    def convert_tr(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text if "table" in parent_tags else " ".join(self._cells.get(id(cell), "") for cell in el.children)

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """`text` is what stands in the table outside its cells."""
        rows = plain_rows(el, self._cells)
        if "_inline" in parent_tags or not rows:
            return f" {text} {'; '.join(', '.join(filter(None, row)) for row in rows)} "
        return f"\n\n{text.strip()}\n\n{table(rows)}\n\n"


def read_html(data: bytes) -> Document:
    html, has_hidden = without_hidden(decode(data, "The file"))
    page = _parse(html)
    title = " ".join(page.title.get_text().split()) if page.title else ""
    for tag in page.select(_NEVER_CONTENT):
        tag.extract()
    for tag in page.select(_AROUND_CONTENT):
        if not (tag.find_parent(["main", "article", "section"]) or tag.select_one(f"{_MAIN}, article")):
            tag.replace_with(tag.h1.extract() if tag.name == "header" and tag.h1 else "")
    mains = page.select(_MAIN)
    content = mains[0] if len(mains) == 1 else page
    markdown = _markdown(content, relative_links=True)
    return Document(markdown, "" if content.h1 else title, hidden=(HIDDEN_ELEMENTS,) if has_hidden else ())


def markdown_of(html: str, relative_links: bool = False) -> str:
    return _markdown(_parse(html), relative_links)


def _parse(html: str) -> BeautifulSoup:
    with warnings.catch_warnings(action="ignore"):
        # Python's own parser nests the cells and items whose optional end tags are left out.
        return BeautifulSoup(html, "lxml")


def _markdown(content: Tag, relative_links: bool = False) -> str:
    unframe(content)
    _mark_sections(content)
    for answer in content.select("dd"):
        answer.name = "div"
    for image in content.select("img"):
        image.replace_with(str(image.get("alt") or ""))
    for link in content.select("a"):
        address = str(link.get("href") or "")
        if not (re.match(r"(?i)https?:|mailto:", address) or (relative_links and re.match(r"(?![\w+.-]+:).", address))):
            link.unwrap()
    return re.sub(r"\n{3,}", "\n\n", _Converter().convert_soup(content))


def _mark_sections(content: Tag) -> None:
    """Make headings of collapsible questions and of terms, and give each heading its anchor as its `id`."""
    above = (1, "")
    folded: dict[int, tuple[int, str]] = {}
    for title in content.find_all([*_HEADINGS, "summary", "dt"]):
        if title.name not in _HEADINGS and title.find(_HEADINGS):
            title.name = "div"
            continue
        title["id"] = _anchor(title)
        for link in title.find_all("a"):
            is_mark = not re.search(r"\w", link.get_text()) and str(link.get("href") or "#").startswith("#")
            is_permalink = _PERMALINKS & set(link.get_attribute_list("class")) and link.get_text() != title.get_text()
            if is_mark or is_permalink:
                link.clear()
            link.unwrap()
        if title.name in _HEADINGS:
            above = (int(title.name[1]), title.get_text())
            continue
        if title.name == "summary":
            folded[id(title.parent)] = above
        title.name, title["data-mark"] = "h6", COLLAPSIBLE
    for details in content.find_all("details"):
        following = next((each for each in details.next_siblings if each.get_text().strip()), None)
        goes_on = following is not None and getattr(following, "name", "") not in ("details", *_HEADINGS)
        if goes_on and id(details) in folded:
            level, text = folded[id(details)]
            details.append(again := Tag(name=f"h{level}", attrs={"data-mark": CONTINUED}))
            again.string = text


def _anchor(title: Tag) -> str:
    """Its own id, or that of a mark inside it, or that of the section which it opens."""
    inner = title.find(id=True) or title.find("a", attrs={"name": True})
    opens = title.parent if title.parent and title.parent.find(True) is title else None
    section = (
        opens
        if opens and (opens.name in ("section", "details") or "section" in opens.get_attribute_list("class"))
        else None
    )
    return next(
        (str(found) for tag in (title, inner, section) if tag and (found := tag.get("id") or tag.get("name"))), ""
    )
