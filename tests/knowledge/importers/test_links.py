"""The addresses here are those at which the generators themselves put such pages."""

import pytest

from tests.support.imports import errors
from tests.support.installation import write

BASE = "https://acme.example/docs/"
CONFIGURATIONS = {
    "vitepress": {"docs/.vitepress/config.mts": "export default {\n  // cleanUrls: true\n}"},
    "vitepress, clean": {"docs/.vitepress/config.mts": "export default { cleanUrls: true }"},
    "docusaurus": {"docusaurus.config.ts": "export default {}"},
    "docusaurus, slash": {"docusaurus.config.js": "module.exports = { trailingSlash: true }"},
    "mkdocs": {"mkdocs.yml": "site_name: Acme"},
    "mkdocs, files": {"mkdocs.yml": "use_directory_urls: false"},
    "mkdocs, unicode": {"mkdocs.yml": "slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}"},
    "hugo": {"hugo.toml": "title = 'Acme'"},
    "sphinx": {"docs/conf.py": "project = 'Acme'"},
    "unknown": {},
}


@pytest.fixture
def publish(imports, tmp_path):
    def publish(kind, pages, folder="docs", url=BASE, **options):
        files = {f"docs/{name}": text for name, text in pages.items()}
        write(tmp_path / "product", {".git": "", **CONFIGURATIONS[kind], **files})
        assert errors(imports.files(tmp_path / "product" / folder, url=url, **options)) == []
        return imports.addresses()

    return publish


@pytest.mark.parametrize(
    ("kind", "name", "fields", "path"),
    [
        ("vitepress", "01-guide/02-setup.md", "slug: other", "01-guide/02-setup.html"),
        ("vitepress", "guide/index.md", "", "guide/"),
        ("vitepress", "guide/README.md", "", "guide/README.html"),
        ("vitepress, clean", "guide/setup.md", "", "guide/setup"),
        ("docusaurus", "01-guide/02-setup.mdx", "", "guide/setup"),
        ("docusaurus", "2024-03-notes.md", "", "2024-03-notes"),
        ("docusaurus", "guide/README.md", "id: start", "guide/"),
        ("docusaurus", "faq/faq.md", "", "faq/"),
        ("docusaurus", "guide/a.md", "id: b", "guide/b"),
        ("docusaurus", "guide/a.md", "id: b\nslug: c", "guide/c"),
        ("docusaurus", "guide/a.md", "slug: /top", "top"),
        ("docusaurus", "intro.md", "slug: /", ""),
        ("docusaurus, slash", "guide/a.md", "", "guide/a/"),
        ("mkdocs", "01-guide/My Page.md", "", "01-guide/My%20Page/"),
        ("mkdocs", "guide/README.md", "", "guide/"),
        ("mkdocs", "问题.md", "", "%E9%97%AE%E9%A2%98/"),
        ("mkdocs, files", "guide/setup.md", "", "guide/setup.html"),
        ("hugo", "Guide/My Page.md", "", "guide/my-page/"),
        ("hugo", "Guide/_index.md", "", "guide/"),
        ("hugo", "guide/bundle/index.md", "slug: other", "guide/other/"),
        ("hugo", "guide/a.md", "url: /docs/moved", "moved/"),
        ("hugo", "guide/a.zh.md", "", "zh/guide/a/"),
        ("hugo", "guide/a.en.md", "", "guide/a/"),
        ("sphinx", "guide/setup.md", "", "guide/setup.html"),
        ("unknown", "01-guide/02-setup.md", "", "guide/setup"),
        ("unknown", "guide/README.md", "", "guide/"),
        ("unknown", "guide/a.md", "permalink: /pages/a1/", "pages/a1/"),
        ("unknown", "guide/a.md", "weight: 3", "guide/a/"),
        ("unknown", "guide/a#b?.html", "", "guide/a%23b%3F.html"),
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
        ("mkdocs, unicode", ["whats-new-in-v20", "1-run-acme_cli", "%E7%AB%AF%E5%8F%A3", "a----b", "a----b_1", "own"]),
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
    assert publish("mkdocs", {"01-a.md": "## Set up\n\nText."}, url=view) == {"Text.": f"{view}01-a.md#set-up"}


def test_a_named_generator_is_not_guessed(publish):
    assert publish("mkdocs", {"a.md": "Text."}, generator="sphinx") == {"Text.": f"{BASE}a.html"}


def test_an_address_holds_until_another_is_given(publish, imports, tmp_path):
    publish("mkdocs", {"a.md": "A."})
    docs = tmp_path / "product/docs"
    write(docs, {"b.md": "B."})
    imports.refresh()
    imports.files(docs / "a.md", docs)
    assert imports.addresses() == {"A.": f"{BASE}a/", "B.": f"{BASE}b/"}
    imports.files(docs, url="")
    assert imports.addresses() == {"A.": "", "B.": ""}
