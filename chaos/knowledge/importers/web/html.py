"""HTML as Markdown, without the site around its content."""

import re

import lxml.html
from bs4 import BeautifulSoup, Tag
from markdownify import MarkdownConverter

from chaos.domain.text import decode
from chaos.knowledge.importers.markdown.document import Document, fenced, heading, literal, table
from chaos.knowledge.importers.markdown.tags import HIDDEN_ELEMENTS
from chaos.knowledge.importers.web.html_hidden import parsed, without_hidden
from chaos.knowledge.importers.web.html_tables import plain_rows, unframe
from chaos.knowledge.importers.web.html_widgets import label_tabs, plain_code
from chaos.knowledge.memory.sections import COLLAPSIBLE, CONTINUED

# A button may hold a question that unfolds. The classes are of a diagram's source, of the mark beside a heading, and
# of what VitePress and VuePress add to code and tabs: the language's name, and second copies.
_NEVER_CONTENT = (
    "title, script, style, noscript, template, iframe, svg, select, nav, footer, [role=navigation], [role=search],"
    "[role=banner], [role=contentinfo], button:not([aria-expanded], h2 *, h3 *), .mermaid, .language-mermaid,"
    ".headerlink, .hash-link, span.lang, .vp-code-dark, .vp-tab-title, .vp-code-tab-title"
)
_AROUND_CONTENT = (
    ",:is(header:not(:has(h1)), header :not(h1, h1 *, :has(h1)), aside, :is(div, ul, ol, table):is(.nav, .navbar,"
    ".navheader, .navfooter, .sidebar, .breadcrumb, .breadcrumbs, .footer, .menu, #nav, #navbar, #sidebar, #footer,"
    "#menu)):not(:is(main, article, section) *, :has(main, article))"
)
_MARKED = ("//article[.//h1]", "//*[@role='main']", "//main")
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]


class _Converter(MarkdownConverter):
    def __init__(self) -> None:
        super().__init__(heading_style="atx", bullets="-", wrap=True, wrap_width=None)
        self._cells: dict[int, str] = {}

    def escape(self, text: str, parent_tags: object) -> str:
        # The library's own escaping would put backslashes into every setting's name.
        return literal(text)

    def convert_pre(self, el: Tag, text: str, parent_tags: object) -> str:
        return f"\n\n{fenced(el.get_text())}\n\n" if text.strip() else ""

    def convert_hN(self, n: int, el: Tag, text: str, parent_tags: set[str]) -> str:
        if parent_tags & {"_inline", "li", "blockquote", "a"} or not (text.strip() or el.get("data-mark")):
            return f" {text} " if "_inline" in parent_tags else f"\n\n{text}\n\n"
        return f"\n{heading(n, text, str(el.get('id') or ''), str(el.get('data-mark') or ''))}\n\n"

    def convert_td(self, el: Tag, text: str, parent_tags: object) -> str:
        self._cells[id(el)] = " ".join(text.split())
        return "" if el.find_parent("tr") and el.find_parent("table") else f" {text} "

    convert_th = convert_td
    convert_dd = convert_tr = MarkdownConverter.convert_div  # type: ignore[attr-defined]

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """`text` is what stands in the table outside its cells."""
        rows = plain_rows(el, self._cells)
        if "_inline" in parent_tags:
            return f" {text} {'; '.join(', '.join(filter(None, row)) for row in rows)} "
        return f"\n\n{text.strip()}\n\n{table(rows) if rows else ''}\n\n"


def read_html(data: bytes) -> Document:
    html, has_hidden = without_hidden(decode(data, "The file"))
    root = parsed(html)
    main = next((found[0] for path in _MARKED if len(found := root.xpath(path)) == 1), root)
    html = lxml.html.tostring(main, encoding="unicode", with_tail=False)
    markdown = markdown_of(html, relative_links=True, unwanted=_AROUND_CONTENT if main is root else "")
    title = "" if re.search("(?m)^# ", markdown.partition("```")[0]) else root.xpath("normalize-space(//title)")
    return Document(markdown, str(title), hidden=(HIDDEN_ELEMENTS,) if has_hidden else ())


def markdown_of(html: str, relative_links: bool = False, unwanted: str = "") -> str:
    # Python's own parser nests the cells and items whose optional end tags are left out.
    content = BeautifulSoup(f"<body>{html}", "lxml")
    label_tabs(content)
    for tag in content.select(_NEVER_CONTENT + unwanted):
        tag.extract()
    plain_code(content)
    for grid in content.find_all("table"):
        if not grid.find_parent("tr"):
            unframe(grid)
    _mark_sections(content)
    for image in content.find_all("img"):
        # A picture's description answers nothing, but an icon may be a word of a sentence or the value of a cell.
        is_word = all(isinstance(text, str) and text.strip() for text in (image.previous_sibling, image.next_sibling))
        image.replace_with(str(image.get("alt") or "") if is_word or image.find_parent("td") else "")
    for link in content.find_all("a"):
        address = str(link.get("href") or "")
        if not (re.match(r"(?i)https?:|mailto:", address) or (relative_links and re.match(r"(?![\w+.-]+:).", address))):
            link.unwrap()
    return re.sub(r"\n{3,}", "\n\n", _Converter().convert_soup(content))


def _mark_sections(content: Tag) -> None:
    """Make headings of collapsible questions and of terms, and give each heading its anchor as its `id`."""
    for title in content.find_all([*_HEADINGS, "summary", "dt"]):
        if title.name not in _HEADINGS and title.find(_HEADINGS):
            title.name = "div"
            continue
        title["id"] = _anchor(title)
        for link in title.find_all("a"):
            if not re.search(r"\w", link.get_text()) and "#" in str(link.get("href") or "#"):
                link.clear()
            link.unwrap()
        if title.name not in _HEADINGS:
            title.name, title["data-mark"] = "h6", COLLAPSIBLE
    for details in content.select("details:has(> [data-mark])"):
        following = next((each for each in details.next_siblings if each.get_text().strip()), None)
        if following and getattr(following, "name", "") not in ("details", *_HEADINGS):
            above = details.find_previous(_HEADINGS, attrs={"data-mark": False}) or Tag(name="h1")
            details.append(again := Tag(name=above.name, attrs={"data-mark": CONTINUED}))
            again.string = above.get_text()


def _anchor(title: Tag) -> str:
    """Its own id, or that of a mark inside it, or that of the section which it opens."""
    inner = title.select_one("[id], a[name]")
    section = title.parent if title.css.match(":is(section, details, .section) > :first-child") else None
    names = (tag.get("id") or tag.get("name") for tag in (title, inner, section) if tag)
    return str(next(filter(None, names), ""))
