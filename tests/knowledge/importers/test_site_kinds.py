"""Sites that are not plain web pages, and what a site says of its own pages."""

import pytest

from chaos.knowledge.importers.following import changes
from tests.support.imports import errors
from tests.support.standins.site import FakeSite, page, redirect

SECRET = "Zq7-open-sesame"
NOINDEX = '<meta name="ROBOTS" content="noindex, nofollow">'


@pytest.fixture
def site():
    with FakeSite() as site:
        yield site


def paths(imports, site):
    return sorted(source.removeprefix(site.url) for source in imports.texts())


def notes(outcomes):
    return " ".join(note for outcome in outcomes for note in outcome.notes)


def docsify(settings=""):
    return f"<!DOCTYPE html><div id='app'>Loading</div><script>window.$docsify = {{\n{settings}\n}}</script>"


def canonical(address):
    return f'<link rel="canonical" href="{address}">'


def test_a_docsify_site_is_read_by_its_menus_and_links(imports, site):
    site.pages = {
        "/docs/": docsify("name: 'Acme',\nloadSidebar: true,\nloadNavbar: 'top.md'\n// coverpage: true"),
        "/docs/README.md": "Welcome. See [ports](net/proxy.md#port) and `[no](code.md)`.",
        "/docs/_sidebar.md": "- [Home](/)\n- [Logs](logs)\n- [Shop](https://other.example/)",
        "/docs/top.md": "- [中文](/zh/)",
        "/docs/logs.md": "In the journal. See [home](README.md), [this](#top) and [FAQ](#/faq?id=why).",
        "/docs/faq.md": "Because.",
        "/docs/net/proxy.md": "Use 8080. See [logs](logs.md).",
        "/docs/zh/README.md": "欢迎。",
        "/docs/zh/_sidebar.md": "- [代理](zh/代理.md)",
        "/docs/zh/%E4%BB%A3%E7%90%86.md": (200, "端口".encode("gbk"), {"Content-Type": "text/markdown; charset=gbk"}),
    }
    outcomes, top = imports.site(f"{site.url}/docs/#/logs"), f"{site.url}/docs/#/"
    assert (errors(outcomes), notes(outcomes)) == ([], "")
    assert imports.addresses() == {
        f"Welcome. See [ports]({top}net/proxy) and `[no](code.md)`.": top,
        f"In the journal. See [home]({top}), [this]({top}logs) and [FAQ]({top}faq).": f"{top}logs",
        "Because.": f"{top}faq",
        f"Use 8080. See [logs]({top}logs).": f"{top}net/proxy",
        "欢迎。": f"{top}zh/",
        "端口": f"{top}zh/%E4%BB%A3%E7%90%86",
    }
    assert len(site.requests) == len(set(site.requests))
    assert not [path for path in site.requests if "code" in path or "cover" in path]
    site.pages["/docs/faq.md"] = site.pages["/docs/"]
    assert changes(imports.refresh()) == {"added": 0, "changed": 0, "removed": 1, "unchanged": 5}


@pytest.mark.parametrize(
    ("settings", "files", "address"),
    [
        ("basePath: '/md/'", {"/md/README.md": "Hi. [A](a.md)", "/md/a.md": "Found."}, "/#/a"),
        ("homepage: 'home.md'", {"/home.md": "Hi. [A](a.md)", "/a.md": "Found."}, "/#/a"),
        ("routerMode: 'history'", {"/README.md": "Hi. [A](a.md)", "/a.md": "Found."}, "/a"),
        ("relativePath: true", {"/README.md": "[A](x/a)", "/x/a.md": "[B](b.md)", "/x/b.md": "Found."}, "/#/x/b"),
    ],
)
def test_docsifys_settings_say_where_its_pages_are(imports, site, settings, files, address):
    site.pages = {"/": docsify(settings), **files}
    assert errors(imports.site(site.url)) == []
    assert imports.addresses()["Found."] == site.url + address


def test_docsifys_files_on_another_host_are_not_asked_for(imports, site):
    with FakeSite({"/README.md": "Welcome."}) as other:
        site.pages = {"/": docsify(f"basePath: '{other.url}/'")}
        assert "another host" in errors(imports.site(site.url))[0]
    assert other.requests == []


def test_an_llms_txt_leads_to_the_pages_that_it_lists_and_no_further(imports, site):
    markdown = {"Content-Type": "text/markdown"}
    site.pages = {
        "/llms.txt": (200, "# Acme\n\nA tool.\n\n## Docs\n\n- [A](/a.md): first\n- [B](b)\n- [C](c.png)", markdown),
        "/a.md": (200, "First, see [more](more.md).", markdown),
        "/b": page("B", "Second.", "more"),
    }
    assert errors(imports.site(f"{site.url}/llms.txt")) == []
    assert site.requests == ["/robots.txt", "/llms.txt", "/a.md", "/b"]
    assert imports.addresses() == {
        "A tool.": f"{site.url}/llms.txt",
        f"First, see [more]({site.url}/more.md).": f"{site.url}/a.md",
        "Second.": f"{site.url}/b",
    }
    del site.pages["/a.md"]
    site.pages["/b"] = page("B", "Second. " * 20)
    assert changes(imports.site(f"{site.url}/llms.txt", replaces=True))["removed"] == 1


VARIANTS = ["&do=edit", "&rev=17", "&sort=asc&dir=1", "&sid=a81kd02", "&PHPSESSID=x", "&action=history&oldid=5"]


def test_pages_that_differ_by_query_are_each_read_once(imports, site):
    links = ["?id=net:proxy", "?id=net%3Aproxy", "?do=login", *(f"?id=logs{each}" for each in VARIANTS)]
    site.pages = {
        "/wiki.php?id=start": page("Home", "Welcome.", *links),
        "/wiki.php?id=net:proxy": page("Proxy", "Use 8080.", "?id=start"),
        "/wiki.php?id=logs": page("Logs", "In the journal.", *links),
    }
    outcomes = imports.site(f"{site.url}/wiki.php?id=start")
    assert (errors(outcomes), notes(outcomes), paths(imports, site)) == ([], "", sorted(site.pages))
    assert sorted(site.requests[2:]) == sorted(["/wiki.php", *site.pages])
    assert changes(imports.refresh())["unchanged"] == 3


@pytest.mark.parametrize(
    "query", [f"token={SECRET}", f"id={SECRET}", "id=k8Fz2LqP", "id=58213904771", "p=opensesame", "t=opensesame"]
)
def test_a_typed_credential_is_sent_and_never_kept_among_pages_that_differ_by_query(imports, site, query):
    def answer(exchange):
        links = f'<a href="?page=a&{query}">A</a> <a href="?{query}">Home</a>'
        text = "First." if "page=a" in exchange.path else f"Welcome. {links}"
        return page("Wiki", text) if query in exchange.path else (403, "")

    site.answer = answer
    outcomes = imports.site(f"{site.url}/wiki.php?{query}")
    assert paths(imports, site) == ["/wiki.php", "/wiki.php?page=a"]
    stored = [f"{file} {file.read_text()}" for file in imports.memory.home.memory.rglob("*.*")]
    assert query.partition("=")[2] not in f"{outcomes} {stored}"
    assert "not followed" in notes(outcomes)


def manual(head=lambda name: ""):
    pages = {f"/{name}": head(name) + page(f"Page {name}", f"Text {name}.") for name in "abcd"}
    return {"/": head("") + page("Home", "Welcome.", *"abcd"), **pages}


@pytest.mark.parametrize(
    ("head", "headers", "is_gone"),
    [
        (NOINDEX, {}, True),
        ('<meta name="chaosbot" content="none">', {}, True),
        ("", {"X-Robots-Tag": "noarchive, noindex"}, True),
        ("", {"X-Robots-Tag": "ChaosBot: noindex"}, True),
        (canonical("b"), {}, True),
        (canonical("/unlinked"), {}, True),
        (canonical("https://other.example/a"), {}, True),
        ('<meta name="googlebot" content="noindex">', {"X-Robots-Tag": "googlebot: noindex"}, False),
        ('<meta name="robots" content="index, max-image-preview:none">', {}, False),
        (canonical("/a/?utm_source=x"), {}, False),
        (canonical("/a.html"), {}, False),
    ],
)
def test_a_page_leaves_when_it_is_noindex_or_another_is_canonical(imports, site, head, headers, is_gone):
    site.pages = manual() | {"/a.html": redirect("/a"), "/unlinked": page("New", "Newer.")}
    imports.site(site.url)
    site.pages["/a"] = (200, head + site.pages["/a"], headers)
    outcomes = imports.refresh()
    assert (errors(outcomes), notes(outcomes), "/a" not in paths(imports, site)) == ([], "", is_gone)
    assert ("/unlinked" in paths(imports, site)) == ("unlinked" in head)


def test_old_versions_leave_though_they_are_most_of_the_site(imports, site):
    site.pages = manual(lambda name: canonical("/a") if name else "")
    imports.site(site.url)
    assert paths(imports, site) == ["/", "/a"]


def test_the_links_of_an_unlisted_page_are_followed_only_if_it_allows(imports, site):
    site.pages = manual() | {"/a": NOINDEX + page("Old", "Old.", "older"), "/e": page("E", "Text e.")}
    site.pages["/b"] = NOINDEX.replace(", nofollow", "") + page("Tags", "All tags.", "e")
    imports.site(site.url)
    assert (paths(imports, site), "/older" in site.requests) == (["/", "/c", "/d", "/e"], False)


@pytest.mark.parametrize(
    ("head", "note"),
    [
        (lambda name: NOINDEX, "noindex"),
        (lambda name: canonical("/"), "canonical"),
        (lambda name: canonical("/b"), "canonical"),
        (lambda name: canonical(f"https://other.example/{name}"), "canonical"),
    ],
    ids=["noindex", "the home page", "one page", "another host"],
)
def test_a_mark_on_every_page_is_ignored_with_a_note(imports, site, head, note):
    site.pages = manual(head)
    assert note in notes(imports.site(site.url))
    assert (paths(imports, site), changes(imports.refresh())["unchanged"]) == (sorted(site.pages), 5)


def test_a_manual_that_is_noindex_below_a_listed_home_page_is_not_lost_silently(imports, site):
    site.pages = manual(lambda name: NOINDEX if name else "")
    outcomes = imports.site(site.url)
    assert ([each.passed_over for each in outcomes].count("noindex"), "Only one page" in notes(outcomes)) == (4, True)
