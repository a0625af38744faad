import shutil
import time
import uuid

import pytest

from chaos.knowledge.importers.following import REFRESH_SECONDS, changes
from tests.support.imports import conflicts, errors
from tests.support.installation import write
from tests.support.standins.site import LOGIN, FakeSite, page, redirect

NAMES = "abcd"


@pytest.fixture
def docs(imports, tmp_path):
    write(tmp_path / "docs", {f"{name}.md": f"Text {name}." for name in NAMES})
    imports.files(tmp_path / "docs")
    return tmp_path / "docs"


@pytest.fixture
def site(imports):
    pages = {f"/{name}": page(f"Page {name}", f"Text {name}.") for name in NAMES}
    with FakeSite({"/": page("Home", "Welcome.", *NAMES), **pages}) as site:
        imports.site(site.url)
        yield site


def paths(imports, site):
    return sorted(source.removeprefix(site.url) for source in imports.texts())


def test_a_folder_is_kept_current(imports, docs):
    untouched = imports.file_with("Text d.").stat().st_ino
    write(docs, {"a.md": "Text a. Changed.", "b.md": "", "new/e.md": "New."})
    (docs / "c.md").unlink()
    assert changes(imports.refresh()) == {"added": 1, "changed": 1, "removed": 2, "unchanged": 1}
    assert imports.texts() == {"docs/a.md": "Text a. Changed.", "docs/d.md": "Text d.", "docs/new/e.md": "New."}
    assert imports.file_with("Text d.").stat().st_ino == untouched


@pytest.mark.parametrize("is_mount_point", [False, True])
def test_a_missing_or_empty_folder_removes_nothing(imports, docs, is_mount_point):
    before = imports.texts()
    shutil.rmtree(docs)
    if is_mount_point:
        docs.mkdir()
    assert len(errors(imports.refresh())) == 1
    assert imports.texts() == before


def test_a_file_that_became_unreadable_keeps_its_entry(imports, docs):
    write(docs, {"a.md": b"\0\0\0\1"})
    assert len(errors(imports.refresh())) == 1
    assert imports.texts()["docs/a.md"] == "Text a."


def test_a_folder_within_a_followed_folder_keeps_its_own_address(imports, docs):
    write(docs, {"api/e.md": "Inner."})
    imports.files(docs / "api", url="https://api.example/")
    assert changes(imports.refresh())["changed"] == 0
    assert imports.addresses()["Inner."] == "https://api.example/e"


def test_a_source_is_due_a_day_after_it_was_read(imports, docs, monkeypatch):
    assert imports.following.due() == []
    later = time.time() + REFRESH_SECONDS
    monkeypatch.setattr(time, "time", lambda: later)
    assert [source.origin for source in imports.following.due()] == [str(docs)]
    imports.refresh()
    assert imports.following.due() == []


def test_a_site_is_kept_current(imports, site):
    site.pages |= {"/a": page("Page a", "Changed.", "e"), "/e": page("Page e", "New."), "/f": site.pages["/c"]}
    site.pages |= {"/b": (404, ""), "/c": redirect("/f", 302)}
    outcomes = imports.refresh()
    assert (changes(outcomes), errors(outcomes)) == ({"added": 2, "changed": 1, "removed": 2, "unchanged": 2}, [])
    assert paths(imports, site) == ["/", "/a", "/d", "/e", "/f"]
    assert imports.texts()[f"{site.url}/a"] == "# Page a\n\nChanged."


def test_a_site_loses_most_of_its_pages_only_once_that_is_accepted(imports, site):
    before = imports.texts()
    site.pages = {"/": page("Home", "Hello again.", "a"), "/a": site.pages["/a"]}
    site.pages["/a"] = page("Alpha", "Words a.")
    [error] = errors(imports.refresh())
    assert (f"chaos import --replace {site.url}/" in error, imports.texts()) == (True, before)
    assert imports.following.sources()[0].is_held
    assert errors(imports.site(site.url, replaces=True)) == []
    assert (paths(imports, site), imports.following.sources()[0].is_held) == (["/", "/a"], False)
    assert len(list(imports.records.folder.glob("previous/*"))) == len(before)


def test_a_site_whose_pages_all_move_is_not_held_back(imports, site):
    moved = {f"/new{path}": body for path, body in site.pages.items() if path != "/"}
    site.pages = {"/": page("Home", "Welcome.", *moved), **moved}
    assert errors(imports.refresh()) == []
    assert paths(imports, site) == ["/", *moved]


def test_a_forgotten_page_stays_away_at_a_new_address_until_the_site_is_imported(imports, site):
    def move(old, new):
        site.pages |= {new: site.pages[old], old: redirect(new, 301), "/": page("Home", "Welcome.", new, *"bcd")}

    imports.file_with("Text a.").unlink()
    move("/a", "/e")
    imports.refresh()
    assert paths(imports, site) == ["/", "/b", "/c", "/d"]
    imports.site(site.url)
    move("/e", "/f")
    imports.refresh()
    assert paths(imports, site) == ["/", "/b", "/c", "/d", "/f"]


def test_a_page_that_a_notice_replaces_keeps_its_previous_copy(imports, site):
    site.pages["/a"] = page("Blocked", "Request 4711.")
    imports.refresh()
    [previous] = imports.records.folder.glob("previous/*")
    assert "Text a." in previous.read_text()


@pytest.mark.parametrize("change", [dict.fromkeys(NAMES, ""), dict.fromkeys(NAMES, "Build failed.")])
def test_a_folder_that_loses_most_of_its_text_is_held_back_until_it_is_imported(imports, docs, change):
    before = imports.texts()
    write(docs, {f"{name}.md": text for name, text in change.items()} | {"e.md": "New."})
    assert "would go" in errors(imports.refresh())[0]
    assert (imports.texts(), imports.following.sources()[0].is_held) == (before, True)
    imports.files(docs)
    assert "Text" not in "".join(imports.texts().values())
    assert (errors(imports.refresh()), imports.following.sources()[0].is_held) == ([], False)


def test_a_draft_leaves_even_while_its_folder_is_held_back(imports, docs):
    write(docs, {"a.md": "---\ndraft: true\n---\nText a.", "b.md": "", "c.md": "", "d.md": ""})
    assert len(errors(imports.refresh())) == 1
    assert sorted(imports.texts()) == ["docs/b.md", "docs/c.md", "docs/d.md"]


@pytest.mark.parametrize("glob", ["old", "old/", "old/*", "./old/**", "**/old/*.md", "docs/old", "e.*", "o*"])
def test_excluded_files_leave_and_stay_away(imports, docs, glob):
    write(docs, {"old/e.md": "Old.", "bold/f.md": "Bold."})
    imports.files(docs)
    for run in lambda: imports.files(docs, exclude=[glob]), imports.refresh, lambda: imports.files(docs):
        assert errors(run()) == []
        assert sorted(imports.texts().values()) == ["Bold.", *(f"Text {name}." for name in NAMES)]
    imports.files(docs, exclude=[""])
    assert "Old." in imports.texts().values()


def test_excluded_pages_leave_and_stay_away(imports, site):
    for run in lambda: imports.site(site.url, exclude=["[ab]", f"{site.url}/c", "/d"]), imports.refresh:
        assert (errors(run()), paths(imports, site)) == ([], ["/"])


def test_a_page_leaves_when_the_home_page_is_served_in_its_place(imports, site):
    site.pages["/a"] = site.pages["/"]
    imports.refresh()
    assert paths(imports, site) == ["/", "/b", "/c", "/d"]


def test_a_page_that_nothing_links_is_still_kept_current(imports, site):
    site.pages |= {"/": page("Home", "Welcome."), "/a": page("Page a", "Changed.")}
    assert changes(imports.refresh()) == {"added": 0, "changed": 1, "removed": 0, "unchanged": 4}


NOTICE = page("Maintenance", "We will be back soon.")
OUTAGES = {
    "server error": lambda path: (503, ""),
    "pages fail": lambda path: path != "/robots.txt" and (500, ""),
    "not found": lambda path: (404, ""),
    "forbidden": lambda path: (403, ""),
    "login page": lambda path: LOGIN,
    "redirect to a login": lambda path: LOGIN if path == "/login" else redirect("/login"),
    "redirect to a notice": lambda path: NOTICE if path == "/notice" else redirect("/notice"),
    "redirect elsewhere": lambda path: redirect("https://sso.example/"),
    "notice": lambda path: NOTICE,
    "notice with the path": lambda path: page("Not available", f"Try {path} later."),
    "notice, and no other page": lambda path: NOTICE if path == "/" else (404, ""),
    "only the home page": lambda path: path != "/" and (404, ""),
    "firewall": lambda path: path != "/robots.txt" and page(f"Blocked {uuid.uuid4()}", f"Request {uuid.uuid4()}."),
    "empty pages": lambda path: "<div id='app'></div>",
    "robots.txt": lambda path: path == "/robots.txt" and "User-agent: *\nDisallow: /",
}


@pytest.mark.parametrize("outage", OUTAGES)
def test_an_outage_changes_nothing(imports, site, outage):
    before = imports.texts()
    site.answer = lambda exchange: OUTAGES[outage](exchange.path)
    for outcomes in imports.refresh(), imports.site(site.url):
        [error] = errors(outcomes)
        assert error.endswith("Nothing was changed.")
    assert imports.texts() == before
    site.answer = None
    assert changes(imports.refresh())["unchanged"] == len(before)


@pytest.mark.parametrize("answer", [(500, ""), (403, ""), redirect("/login", 302), redirect("/", 302)])
def test_pages_that_fail_stay_while_the_rest_is_refreshed(imports, site, answer):
    before = imports.texts()
    site.pages |= {"/a": answer, "/b": answer, "/c": page("Page c", "Changed.")}
    site.pages["/login"] = (200, LOGIN, {"X-Robots-Tag": "noindex"})
    outcomes = imports.refresh()
    assert imports.texts() == before | {f"{site.url}/c": "# Page c\n\nChanged."}
    assert [each.path for each in outcomes if each.error or each.notes] == [f"{site.url}/a", f"{site.url}/b"]


def test_a_correction_to_a_page_waits_once_the_page_says_something_else(imports, site):
    imports.edit("Text a.", "Corrected.")
    assert (conflicts(imports.refresh()), imports.texts()[f"{site.url}/a"]) == ([], "# Page a\n\nCorrected.")
    site.pages["/a"] = page("Page a", "Changed.")
    assert (len(conflicts(imports.refresh())), imports.texts()[f"{site.url}/a"]) == (1, "# Page a\n\nChanged.")
