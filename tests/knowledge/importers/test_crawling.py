import gzip
from types import SimpleNamespace

import httpx
import pytest
import respx

from chaos.knowledge.importers.web import client, crawler
from tests.support.imports import Imports, errors
from tests.support.installation import write
from tests.support.standins.site import page, redirect, sitemap

HOST = "https://acme.example"
DOCS = f"{HOST}/docs/"


@pytest.fixture
def web():
    """Answers every request of the test. `pages` maps an address, or a path on HOST, as `FakeSite` does."""

    def answer(request):
        url = str(request.url).removeprefix(HOST)
        router.asked.append(url)
        found = router.pages.get(url, (404, ""))
        found = found.pop(0) if isinstance(found, list) else found
        if isinstance(found, Exception):
            raise found
        status, body, *headers = found if isinstance(found, tuple) else (200, found)
        return httpx.Response(status, content=body, headers={"Content-Type": "text/html", **dict(*headers)})

    with respx.mock(assert_all_called=False) as router:
        router.pages, router.asked = {}, []
        router.route().mock(side_effect=answer)
        yield router


def paths(imports):
    return sorted(source.removeprefix(HOST) for source in imports.texts())


def test_links_are_followed_below_the_address_only_and_each_page_once(imports, web):
    outside = ["/", "/docs-old/", "../blog/", "%2e%2e/blog/", "https://other.example/docs/", "mailto:a@b", "http://["]
    same = ["a/", "a", "a/index.html", "a/?tab=1#x", "http://acme.example/docs/a/", "/docs/%61/"]
    web.pages = {
        "/docs": redirect("/docs/"),
        "/docs/": page("Home", "Welcome.", *same, *outside, "logo.png", "_sources/a.rst.txt"),
        "/docs/a/": page("A", "First.", "../", "../v1.2"),
        "/docs/v1.2": page("B", "Second."),
    }
    steps = []
    assert errors(imports.site(f"{HOST}/docs", lambda *step: steps.append(step))) == []
    assert paths(imports) == ["/docs/", "/docs/a/", "/docs/v1.2"]
    assert web.asked[3:] == ["/docs", "/docs/", "/docs/a/", "/docs/v1.2"]
    assert steps == [(1, 2), (2, 3), (3, 3)]


def test_a_sitemap_leads_to_pages_that_nothing_links(imports, web):
    others = ["https://other.example/map.xml", f"{HOST}/index.xml", f"{HOST}/broken.xml"]
    web.pages = {
        "/robots.txt": f"Sitemap: {HOST}/index.xml",
        "/index.xml": sitemap(*others, f"{HOST}/map.xml.gz", kind="sitemap"),
        "/broken.xml": "<urlset",
        "/map.xml.gz": gzip.compress(sitemap(f"{DOCS}a", f"{HOST}/blog").encode()),
        "/docs/a": page("A", "First."),
    }
    assert errors(imports.site(DOCS)) == []
    assert paths(imports) == ["/docs/a"]
    assert not {"/blog", others[0]} & set(web.asked)


def test_a_redirect_is_followed_below_the_address_only(imports, web):
    web.pages = {
        "/docs/": page("Home", "Welcome.", "old", "away", "stub", "loop", "ping"),
        "/docs/old": redirect("new"),
        "/docs/away": redirect("https://other.example/docs/"),
        "/docs/stub": '<meta http-equiv="Refresh" content="0; url=newer"><p>Redirecting to the new page.</p>',
        "/docs/loop": redirect("loop"),
        "/docs/ping": redirect("pong"),
        "/docs/pong": redirect("ping"),
        "/docs/new": page("New", "New."),
        "/docs/newer": '<meta http-equiv="refresh" content="5">' + page("Newer", "It reloads itself."),
    }
    assert errors(imports.site(DOCS)) == ["It redirects to itself."]
    assert paths(imports) == ["/docs/", "/docs/new", "/docs/newer"]
    assert all(url.startswith("/") for url in web.asked)


def test_http_may_lead_to_https(imports, web):
    web.pages = {"http://acme.example/docs/": redirect(DOCS), "/docs/": page("Home", "Welcome.")}
    imports.site("http://acme.example/docs/")
    assert imports.addresses() == {"Welcome.": DOCS}


def test_robots_txt_is_honoured_with_its_wildcards_and_its_delay(imports, web, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    web.pages = {
        "/robots.txt": "User-agent: *\nDisallow: /*/draft\nAllow: /docs/draft/open\nCrawl-delay: 50",
        "/docs/": page("Home", "Welcome.", "draft/a", "draft/open", "moved"),
        "/docs/moved": redirect("draft/b"),
        "/docs/draft/open": page("Open", "Open."),
    }
    imports.site(DOCS)
    assert [url for url in web.asked if "draft" in url] == ["/docs/draft/open"]
    assert 25 < waits[-1] <= 50


def test_a_busy_site_is_asked_again_when_it_says(imports, web, monkeypatch):
    waits = []
    monkeypatch.setattr(client.time, "sleep", waits.append)
    web.pages = {"/docs/": [(429, "", {"Retry-After": "7"}), httpx.ReadTimeout("slow"), page("Home", "Welcome.")]}
    assert errors(imports.site(DOCS)) == []
    assert max(waits) == pytest.approx(7, abs=0.1)


@pytest.mark.parametrize(
    ("pages", "reason"),
    [
        ({}, "HTTP 404"),
        ({"/robots.txt": httpx.ConnectError("refused")}, "cannot be reached (refused)"),
        ({"/robots.txt": (503, ""), "/docs/": page("Home", "Welcome.")}, "HTTP 503"),
        ({"/robots.txt": "User-agent: ChaosBot\nDisallow: /"}, "robots.txt"),
        ({"/docs/": (401, "")}, "NAME:PASSWORD"),
        ({"/docs/": "<div id='app'></div><script>draw()</script>"}, "JavaScript"),
        ({"/docs/": ""}, "no text"),
        ({"/docs/": "<!-- never closed"}, "no text"),
        ({"/docs/": redirect("https://www.acme.example/?s=1")}, "redirects to https://www.acme.example/, "),
        ({"/docs/": "x" * (client.MAX_PAGE_BYTES + 1)}, "limit of 10 MB"),
        ({"/sitemap.xml": sitemap(*(f"{DOCS}{n}" for n in range(crawler.MAX_PAGES + 1)))}, "limit of 5,000 pages"),
    ],
)
def test_a_site_that_cannot_be_read_gets_its_reason_and_is_not_followed(imports, web, pages, reason):
    web.pages = pages
    [error] = errors(imports.site(DOCS))
    assert reason in error
    assert (imports.texts(), imports.following.sources()) == ({}, [])


def test_an_endless_site_stops_at_the_limit(imports, web, monkeypatch):
    monkeypatch.setattr(crawler, "MAX_PAGES", 5)
    web.pages = {f"/docs/{n or ''}": page(f"Page {n}", "Text.", str(n + 1)) for n in range(20)}
    assert "limit of 5 pages" in errors(imports.site(DOCS))[0]
    assert len(imports.texts()) == 5


def test_one_page_served_at_every_address_is_imported_once(imports, web):
    web.pages = {"/docs/" + "a/" * n: page("Home", "Welcome.", "a/") for n in range(9)}
    imports.site(DOCS)
    assert (paths(imports), web.asked[-1]) == (["/docs/"], "/docs/a/")


CONTENT = (
    '<h1>Set up</h1><p>Install the program first, as <a href="../a b">the guide</a> explains at length.</p>'
    '<h2 id="_1">Port<a href="#_1">¶</a></h2><p>Then choose a port that no other program uses, and restart.</p>'
    "<div><button>Copy</button><pre>port:\n  - 8080</pre></div>"
)
AROUND = '<div><a href="/docs/">Home</a> The best tool there is</div>{}<div>Copyright Acme Incorporated</div>'


UNMARKED = (
    '<header>The best tool there is</header><div><a href="/docs/">Home</a> <a href="/a">A</a> <a href="/b">B</a></div>'
    '<div>{}</div><div class="footer">Copyright Acme Incorporated</div>'
)


@pytest.mark.parametrize(
    "layout",
    [
        AROUND.format("<main><div>Version 2</div><article>{}</article></main>"),
        AROUND.format("<div role='main'>{}</div>"),
        UNMARKED,
    ],
    ids=["article", "role", "unmarked"],
)
def test_only_a_pages_content_is_kept_with_its_anchors_code_and_links(imports, web, layout):
    web.pages = {"/docs/x/": layout.format(CONTENT)}
    imports.site(f"{DOCS}x/")
    assert imports.addresses() == {
        f"Install the program first, as [the guide]({DOCS}a%20b) explains at length.": f"{DOCS}x/",
        "Then choose a port that no other program uses, and restart.\n\n```\nport:\n  - 8080\n```": f"{DOCS}x/#_1",
    }


@pytest.mark.parametrize(
    ("encoding", "stated", "head"),
    [
        ("gbk", "; charset=gbk", ""),
        ("gb18030", "; charset=gb2312", '<meta charset="utf-8">'),
        ("gbk", "", '<meta http-equiv="Content-Type" content="text/html; charset=gb2312">'),
        ("gbk", "", ""),
        ("utf-8", "", ""),
        ("utf-8", "; charset=x", ""),
        ("utf-8-sig", "; charset=iso-8859-1", ""),
        ("utf-16", "", ""),
    ],
)
def test_a_page_is_read_in_its_encoding(imports, web, encoding, stated, head):
    body = f"{head}<main><h1>端口</h1><p>编辑配置文件后重启，或联系王堃。</p></main>".encode(encoding)
    web.pages = {"/docs/": (200, body, {"Content-Type": f"text/html{stated}"})}
    imports.site(DOCS)
    assert imports.texts() == {DOCS: "# 端口\n\n编辑配置文件后重启，或联系王堃。"}


def test_a_page_with_a_password_field_is_read(imports, web):
    web.pages = {"/docs/": page("Password field", "<input type='password'><pre>&lt;Password /&gt;</pre>")}
    assert errors(imports.site(DOCS)) == []


def test_generated_indexes_and_lists_of_links_are_left_out(imports, web):
    head = '<link rel="index" href="genindex.html"><link rel="search" href="search.html">'
    menu = '<main><h1>Contents</h1><a href="a.html">A</a><a href="genindex.html">Index</a></main>'
    web.pages = {"/docs/index.html": head + menu, "/docs/a.html": page("A", "First.")}
    imports.site(f"{DOCS}index.html")
    assert (paths(imports), web.asked[-1]) == (["/docs/a.html"], "/docs/a.html")


def test_an_address_may_name_one_file(imports, web):
    web.pages = {"/docs/faq.csv": (200, "Question,Answer\nWhy?,Because.\n", {"Content-Type": "text/csv"})}
    imports.site(f"{DOCS}faq.csv")
    assert imports.addresses() == {"Because.": f"{DOCS}faq.csv"}


def test_a_credential_that_the_site_repeats_is_hidden(imports, web):
    secret = "Zq7-open-sesame"
    text = f'Your pass is {secret}. <a href="/share?to=/docs/%3Ft%3D{secret}">Share</a>'
    web.pages = {f"/docs/?t={secret}": page("Home", text, f"{secret}/"), f"/docs/{secret}/?t={secret}": page("A", "B.")}
    outcomes = imports.site(f"{DOCS}?t={secret}")
    assert paths(imports) == ["/docs/"]
    stored = [f"{file} {file.read_text()}" for file in imports.memory.home.memory.rglob("*.*")]
    assert secret not in f"{outcomes} {stored}"


@pytest.mark.parametrize(
    ("path", "pages"),
    [
        ("/docs/intro", {"/docs/intro": page("Intro", "Welcome.", "setup")}),
        ("/", {"/": "<div id='app'>Loading...</div><a href='a'></a>", "/a": "<div id='app'>Loading...</div>"}),
        ("/llms.txt", {"/llms.txt": "# Acme\n\nA tool.\n\n- [Proxy](https://other.example/proxy.md): ports"}),
    ],
    ids=["nothing below", "drawn by a script", "links to another host"],
)
def test_an_import_that_finds_next_to_nothing_says_so(imports, web, path, pages):
    web.pages = pages
    assert "Only one page" in imports.site(HOST + path)[-1].notes[0]


def test_excluded_pages_are_not_asked_for(imports, web):
    web.pages = {"/sitemap.xml": sitemap(f"{DOCS}1.x/b"), "/docs/": page("Home", "Welcome.", "1.x/a", "a", "moved")}
    web.pages |= {"/docs/a": page("A", "First."), "/docs/moved": redirect("1.x/c")}
    assert errors(imports.site(DOCS, exclude=["1.x"]) + imports.refresh()) == []
    assert (paths(imports), [url for url in web.asked if "1.x" in url]) == (["/docs/", "/docs/a"], [])


def test_no_second_holds_four_requests(tmp_path, web, monkeypatch):
    clock, times = SimpleNamespace(now=0.0), []
    fake = SimpleNamespace(monotonic=lambda: clock.now, sleep=lambda wait: setattr(clock, "now", clock.now + wait))
    monkeypatch.setattr(client, "time", fake)
    web.route().mock(side_effect=lambda _: times.append(clock.now) or httpx.Response(200, html=page("A", "B.", *"abc")))
    Imports(tmp_path).site(f"{DOCS}?theme=dark")
    assert len(times) > 6 and min(fourth - first for first, fourth in zip(times, times[3:], strict=False)) > 1


@pytest.mark.parametrize(
    ("settings", "agent"),
    [
        ("", "ChaosBot (documentation import)"),
        ("TARGET_REPO=acme/app", "ChaosBot (documentation import; +https://github.com/acme/app)"),
        (
            "TARGET_REPO=acme/app\nCRAWLER_CONTACT=ops@acme.example",
            "ChaosBot (documentation import; +ops@acme.example)",
        ),
    ],
)
def test_the_user_agent_names_the_operators_contact(imports, web, settings, agent):
    write(imports.memory.home.root, {".env": settings})
    web.pages = {"/docs/": page("Home", "Welcome.")}
    imports.site(DOCS)
    imports.refresh()
    assert {call.request.headers["User-Agent"] for call in web.calls} == {agent}
