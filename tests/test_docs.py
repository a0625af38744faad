"""The manual's links, and the pages that the code names, exist."""

import re
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from tests.support.installation import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("*/README.md"), *ROOT.glob("docs/**/*.md")])
SOURCES = ("chaos/**/*.py", "astrbot_plugin_chaos/*.*", "benchmarks/*.py", "deploy/*", "scripts/*")


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    parsed = tokens(page)
    titles = [parsed[index + 1].content for index, token in enumerate(parsed) if token.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    for token in (child for block in tokens(page) for child in block.children or ()):
        link = token.attrGet("href") or token.attrGet("src")
        if not link or (parts := urlsplit(link)).scheme:
            continue
        target = page.parent / unquote(parts.path) if parts.path else page
        if not target.exists() or (parts.fragment and unquote(parts.fragment) not in anchors(target)):
            yield unquote(link)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_and_anchor_resolves(page):
    assert list(broken_links(page)) == []


def test_a_missing_page_picture_or_anchor_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# 安装 `it`\n[a](#安装-it) [b](a.md#gone) [c](b.md) ![d](d.png) `[e](e.md)`", encoding="utf-8")
    assert list(broken_links(page)) == ["a.md#gone", "b.md", "d.png"]


def test_every_page_that_the_code_names_exists():
    files = [path for pattern in SOURCES for path in ROOT.glob(pattern) if path.is_file()]
    named = {name for path in files for name in re.findall(rb"(?<![\w/])docs/[\w/]+\.md", path.read_bytes())}
    assert b"docs/deployment.md" in named
    assert [name for name in named if not (ROOT / name.decode()).exists()] == []
