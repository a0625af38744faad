"""The addresses here are those at which the generators themselves put such pages."""

import pytest

from tests.support.imports import errors
from tests.support.installation import write

BASE = "https://acme.example/docs/"


@pytest.fixture
def publish(imports, tmp_path):
    def publish(generator, pages, folder="docs", url=BASE):
        write(tmp_path / "product/docs", pages)
        assert errors(imports.files(tmp_path / "product" / folder, url=url, generator=generator)) == []
        return imports.addresses()

    return publish


@pytest.mark.parametrize(
    ("kind", "name", "fields", "path"),
    [
        ("vitepress", "01-guide/02-setup.md", "slug: other", "01-guide/02-setup.html"),
        ("vitepress", "guide/index.md", "", "guide/"),
        ("vitepress", "guide/README.md", "", "guide/README.html"),
        ("docusaurus", "01-guide/02-setup.mdx", "", "guide/setup"),
        ("docusaurus", "2024-03-notes.md", "", "2024-03-notes"),
        ("docusaurus", "guide/README.md", "id: start", "guide/"),
        ("docusaurus", "faq/faq.md", "", "faq/"),
        ("docusaurus", "guide/a.md", "id: b", "guide/b"),
        ("docusaurus", "guide/a.md", "id: b\nslug: c", "guide/c"),
        ("docusaurus", "guide/a.md", "slug: /top", "top"),
        ("docusaurus", "intro.md", "slug: /", ""),
        ("mkdocs", "01-guide/My Page.md", "", "01-guide/My%20Page/"),
        ("mkdocs", "guide/README.md", "", "guide/"),
        ("mkdocs", "问题.md", "", "%E9%97%AE%E9%A2%98/"),
        ("hugo", "Guide/My Page.md", "", "guide/my-page/"),
        ("hugo", "Guide/_index.md", "", "guide/"),
        ("hugo", "guide/bundle/index.md", "slug: other", "guide/other/"),
        ("hugo", "guide/a.md", "url: /docs/moved", "moved/"),
        ("hugo", "guide/a.md", "url: docs/index.json", "index.json"),
        ("hugo", "guide/a.zh.md", "", "zh/guide/a/"),
        ("hugo", "guide/a.en.md", "", "guide/a/"),
        ("sphinx", "guide/setup.md", "", "guide/setup.html"),
        ("vuepress", "drivers/115_open.md", "", "drivers/115_open.html"),
        ("vuepress", "guide/README.md", "", "guide/"),
        ("docsify", "guide/01-setup.md", "", "#/guide/01-setup"),
        ("docsify", "README.md", "", "#/"),
        ("wiki", "guide/01 Backup.md", "", "01-Backup"),
        ("files", "guide/README.md", "slug: other", "guide/README.md"),
        ("", "01-guide/02-setup.md", "", "01-guide/02-setup"),
        ("", "guide/README.md", "", "guide/"),
        ("", "guide/a.md", "permalink: /pages/a1/", "pages/a1/"),
        ("", "guide/a.md", "weight: 3", "guide/a"),
        ("", "guide/a#b?.html", "", "guide/a%23b%3F.html"),
    ],
)
def test_a_page_has_its_generators_address(publish, kind, name, fields, path):
    text = f"---\n{fields}\n---\nText." if fields else "Text."
    assert publish(kind, {name: text}) == {"Text.": BASE + path}


@pytest.mark.parametrize(
    ("kind", "anchors"),
    [
        ("vitepress", ["what-s-new-in-v2-0", "_1-run-acme-cli", "%E7%AB%AF%E5%8F%A3", "a-b", "a-b-1", "own"]),
        ("docusaurus", ["whats-new-in-v20", "1-run-acme_cli", "%E7%AB%AF%E5%8F%A3", "a----b", "a----b-1", "own"]),
        ("hugo", ["whats-new-in-v20", "1-run-acme_cli", "%E7%AB%AF%E5%8F%A3", "a--b", "a--b-1", "own"]),
        ("mkdocs", ["whats-new-in-v20", "1-run-acme_cli", "_1", "a-b", "a-b_1", "own"]),
        ("sphinx", ["what-s-new-in-v2-0", "run-acme-cli", "id1", "a-b", "id2", "own"]),
    ],
)
def test_a_section_has_its_generators_anchor(publish, kind, anchors):
    headings = ["What's new in *v2.0*?", "1. Run `acme_cli`", "端口", "A -- B", "A -- B", "Named {#own}"]
    text = "# Title\n\nTop.\n\n" + "".join(f"## {heading}\n\nText {n}.\n\n" for n, heading in enumerate(headings))
    found = publish(kind, {"page.md": text})
    assert [url.partition("#")[2] for url in found.values()] == ["", *anchors]


@pytest.mark.parametrize(
    ("kind", "link", "address"),
    [
        ("docusaurus", "../02-api/b.md#端口", f"{BASE}api/renamed#%E7%AB%AF%E5%8F%A3"),
        ("docusaurus", "../02-api/b", f"{BASE}api/renamed"),
        ("docusaurus", "#top", f"{BASE}guide/a#top"),
        ("docusaurus", "../generated/c.md", f"{BASE}generated/c"),
        ("docusaurus", "/store", "https://acme.example/store"),
        ("vitepress", "/02-api/b", f"{BASE}02-api/b.html"),
        ("mkdocs", "../02-api/b.md", f"{BASE}02-api/b/"),
        ("mkdocs", "../files/a.zip", f"{BASE}files/a.zip"),
        ("docsify", "02-api/b.md#x", f"{BASE}#/02-api/b?id=x"),
        ("docsify", "/02-api/b?id=x", f"{BASE}#/02-api/b?id=x"),
        ("docsify", "#top", f"{BASE}#/01-guide/a?id=top"),
        ("docsify", "files/a.zip", f"{BASE}files/a.zip"),
        ("mkdocs", "//other.example/a.md", "https://other.example/a.md"),
        ("hugo", "../other#x", f"{BASE}01-guide/other#x"),
        ("hugo", '{{< ref "/docs/02-api/b" >}}', f"{BASE}02-api/renamed/"),
        ("hugo", "https://other.example/a.md", "https://other.example/a.md"),
    ],
)
def test_a_link_in_a_passage_works_from_anywhere(publish, imports, kind, link, address):
    code = "`[x](y.md)`\n\n```\n[x](y.md)\n```"
    others = {"02-api/b.md": "---\nslug: renamed\n---\nB.", "files/a.zip": ""}
    publish(kind, {"01-guide/a.md": f"See [this]({link}) and {code}", **others})
    assert imports.texts()["docs/01-guide/a.md"] == f"See [this]({address}) and {code}"


def test_what_is_not_published_has_no_address(publish):
    assert publish("docusaurus", {"_part.md": "Part.", "a.md": "---\ndraft: true\n---\nDraft."}) == {"Part.": ""}


def test_a_slug_counts_from_the_top_when_a_subfolder_is_imported(publish):
    found = publish("docusaurus", {"guide/a.md": "---\nslug: /top\n---\nText."}, "docs/guide", f"{BASE}guide/")
    assert found == {"Text.": f"{BASE}top"}


def test_a_single_file_is_published_in_its_folder(publish):
    assert publish("mkdocs", {"guide/a.md": "Text."}, "docs/guide/a.md") == {"Text.": f"{BASE}a/"}


def test_a_table_is_linked_as_a_file(publish):
    assert set(publish("mkdocs", {"faq.csv": "Question,Answer\nWhy?,Because.\n"}).values()) == {f"{BASE}faq.csv"}


def test_a_repositorys_view_keeps_the_files_names(publish):
    view = "https://code.example/acme/acme/blob/main/docs/"
    assert publish("", {"01-a.md": "## Set up\n\nText."}, url=view) == {"Text.": f"{view}01-a.md#set-up"}


def test_a_github_wiki_has_no_folders(publish):
    wiki = "https://github.com/acme/acme/wiki/"
    assert publish("", {"guide/01-Backup.md": "Text."}, url=wiki) == {"Text.": f"{wiki}01-Backup"}


def test_no_generator_is_guessed_from_a_configuration_or_a_syntax(publish):
    pages = {"mkdocs.yml": "site_name: Acme", "01-a.md": ":::tip\nText.\n:::"}
    assert publish("", pages) == {"Text.": f"{BASE}01-a"}


@pytest.mark.parametrize(
    ("kind", "paths"),
    [
        ("docusaurus", {"115_open.md": "115_open", "123_open.md": "123_open", "1_other.md": "other"}),
        ("", {"a/index.md": "a/", "a/README.md": "a/README"}),
        ("", {"a.md": "a.md", "a.mdx": "a.mdx"}),
        ("hugo", {"A.md": "A/", "a.md": "a/"}),
        ("sphinx", {"a.md": "a.md", "a.html": "a.html"}),
    ],
)
def test_two_pages_never_share_an_address(publish, kind, paths):
    assert publish(kind, {name: name for name in paths}) == {name: BASE + path for name, path in paths.items()}


def test_a_draft_takes_no_address_from_a_page(publish):
    pages = {"a.md": "---\nslug: c\n---\nText.", "b.md": "---\nslug: c\ndraft: true\n---\nDraft."}
    assert publish("docusaurus", pages) == {"Text.": f"{BASE}c"}


def test_an_address_holds_until_another_is_given(publish, imports, tmp_path):
    publish("mkdocs", {"a.md": "A."})
    docs = tmp_path / "product/docs"
    write(docs, {"b.md": "B."})
    imports.refresh()
    imports.files(docs / "a.md", docs)
    assert imports.addresses() == {"A.": f"{BASE}a/", "B.": f"{BASE}b/"}
    imports.files(docs, url="")
    assert imports.addresses() == {"A.": "", "B.": ""}
