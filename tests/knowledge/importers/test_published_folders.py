"""A folder's files are matched to the pages that its published site lists."""

import json
import re
import time

import pytest

from chaos.knowledge.importers.records import Published
from chaos.knowledge.importers.web.links.site import Site
from tests.support.installation import ROOT, refusing_address, write
from tests.support.standins.site import FakeSite, page, redirect, sitemap

CASES = [json.loads(line) for line in (ROOT / "tests/data/cases/folders.jsonl").read_text("utf-8").splitlines()]
UNREACHED = "The site cannot be reached, or lists no pages. Addresses of pages: "
PLAIN = "by the plain path (if that is wrong, name a --generator)"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("chaos.knowledge.importers.web.client.PAUSE_SECONDS", 0)
    monkeypatch.setattr("chaos.knowledge.importers.web.client.RETRY_SECONDS", 0)
    with FakeSite() as site:
        yield site


@pytest.fixture
def publish(site, tmp_path):
    """Give each file's path below the folder's address, and the notes."""
    base, folder = f"{site.url}/docs/", tmp_path / "docs"

    def publish(files, listed=(), generator="", earlier=()):
        write(folder, {name: f"---\n{fields}\n---\nText." if fields else "Text." for name, fields in files.items()})
        site.pages["/sitemap.xml"] = sitemap(*(base + path for path in listed))
        before = {folder / name: path if "://" in path else base + path for name, path in dict(earlier).items()}
        found = Site(Published(str(folder), base, generator), before)
        return {name: found.address(folder / name).removeprefix(base) for name in files}, found.notes

    return publish


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_the_reply_links_the_published_page(chaos, tmp_path, case):
    write(tmp_path / case["folder"], case["files"])
    assert chaos.run("import", tmp_path / case["folder"], "--url", case["url"]).returncode == 0
    reply = chaos.once(case["ask"])["reply"]
    assert [pattern for pattern in case["reply_matches"] if not re.search(pattern, reply)] == [], reply


@pytest.mark.parametrize(
    ("typed", "path"), [("/#/", "/#/proxy"), ("/app/index.html#/", "/app/#/proxy"), ("/#/zh?t=1", "/#/zh/proxy")]
)
def test_a_docsify_address_is_taken_as_a_browser_shows_it(chaos, site, tmp_path, typed, path):
    write(tmp_path / "zh", {"proxy.md": "Text."})
    assert site.url + path in chaos.run("import", tmp_path / "zh", "--url", site.url + typed).stdout
    assert site.requests == []


@pytest.mark.parametrize(
    "paths",
    [
        {"115_open.md": "115_open.html", "123_open.md": "123_open.html", "a/README.md": "a/", "README.md": ""},
        {"01-guide/02-setup.mdx": "guide/setup/", "faq/faq.md": "faq/"},
        {"Guide/My Page.md": "guide/my-page/", "Guide/_index.md": "guide/", "Guide/a.zh.md": "zh/guide/a/"},
        {"guide.md": "guide.html", "guide/index.md": "guide/", "guide/README.md": "guide/README.html"},
        {"问题.md": "%E9%97%AE%E9%A2%98", "a/index.rst": "a/index.html", "b.html": "b"},
    ],
    ids=["vuepress", "docusaurus", "hugo", "vitepress", "mixed"],
)
@pytest.mark.parametrize("generator", ["", "mkdocs"])
def test_a_file_gets_the_address_that_the_sitemap_lists(publish, paths, generator):
    found = publish(dict.fromkeys(paths), paths.values(), generator)
    assert found == (paths, (f"Addresses of pages: {len(paths)} as the site lists them.",))


def test_a_page_does_not_take_the_address_that_another_states(publish):
    assert publish({"a.md": "slug: b", "b.md": "slug: c"}, ["b", "c"])[0] == {"a.md": "b", "b.md": "c"}


def test_a_page_does_not_take_the_address_of_a_namesake_in_another_folder(publish):
    assert publish({"new/pricing.md": ""}, ["pricing"])[0] == {"new/pricing.md": "new/pricing"}


def test_an_address_that_two_files_fit_goes_to_neither(publish):
    paths, notes = publish(dict.fromkeys(["1_open.md", "2_open.md", "a.md"]), ["open/", "a/"])
    assert paths == {"1_open.md": "1_open", "2_open.md": "2_open", "a.md": "a/"}
    assert notes == (f"Addresses of pages: 1 as the site lists them, 2 {PLAIN}.",)


def test_without_a_sitemap_the_sites_links_are_followed(publish, site):
    site.pages |= {
        "/robots.txt": "User-agent: *\nDisallow: /docs/c",
        "/docs/": redirect("/docs/start/"),
        "/docs/start/": page("Start", "Text.", "../a.html#top", "../c.html", "/blog/"),
        "/docs/a.html": page("A", "Text.", "b.html"),
    }
    assert publish(dict.fromkeys(["a.md", "b.md"]))[0] == {"a.md": "a.html", "b.md": "b.html"}
    assert not {"/docs/c.html", "/blog/"} & set(site.requests)


def test_only_the_first_pages_of_a_large_site_are_read(publish, site):
    site.pages["/docs/"] = page("Start", "Text.", *(f"{number}.html" for number in range(200)))
    assert publish({"199.md": ""})[0] == {"199.md": "199.html"}
    assert len(site.requests) < 40


@pytest.mark.parametrize("answer", [(503, ""), (403, ""), (200, "<h1>Blocked</h1>")], ids=str)
def test_addresses_stay_while_the_site_fails(publish, site, answer):
    site.answer = lambda _: answer
    paths, notes = publish(dict.fromkeys(["a.md", "new.md"]), earlier={"a.md": "a.html"})
    assert (paths, notes) == ({"a.md": "a.html", "new.md": "new"}, (f"{UNREACHED}1 as before, 1 {PLAIN}.",))


def test_an_earlier_address_goes_if_it_moved_or_was_shared_or_is_on_another_site(publish):
    earlier = {"a.md": "a.html", "1_open.md": "open", "2_open.md": "open", "b.md": "https://old.example/b"}
    paths, _ = publish(dict.fromkeys(earlier), ["a/"], earlier=earlier)
    assert paths == {"a.md": "a/", "1_open.md": "1_open", "2_open.md": "2_open", "b.md": "b"}


def test_a_site_that_never_answers_is_not_waited_for(publish, site, monkeypatch):
    monkeypatch.setattr("chaos.knowledge.importers.web.links.listing.FIRST_ANSWER_SECONDS", 0.1)
    site.answer = lambda _: site.closing.wait() and None
    started = time.monotonic()
    assert publish({"a.md": ""}, generator="mkdocs") == ({"a.md": "a/"}, (f"{UNREACHED}1 as for `mkdocs`.",))
    assert time.monotonic() - started < 10


def test_a_site_that_refuses_leaves_the_plain_path(site, tmp_path):
    write(tmp_path, {"01-a.md": "Text."})
    found = Site(Published(str(tmp_path), f"{refusing_address()}/"))
    assert (found.address(tmp_path / "01-a.md"), found.notes) == (
        f"{refusing_address()}/01-a",
        (f"{UNREACHED}1 {PLAIN}.",),
    )
