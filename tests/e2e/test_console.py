"""An operator uses the console of a real `listen` in headless Chromium."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, Entry
from tests.service import Service
from tests.standins.model import calls, finishes

REPORT = "export_csv crashes with ValueError: cannot export an empty table"
MARKUP = "</textarea></title><script>window.ran = true</script><img src=x onerror='window.ran = true'>"

expect.set_options(timeout=30_000)


# Playwright runs an event loop in this thread, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    assert program, "Chromium is not installed. Run scripts/test --e2e."
    routes = Path("/proc/net/route").read_text().splitlines()[1:]
    assert not routes, "Chromium would call the internet from here. Run scripts/test --e2e."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def service(chaos, model, github):
    with Service(chaos) as running:
        yield running


@pytest.fixture
def visit(browser, service):
    """Open the console in a new profile, with Playwright's options for one."""

    def visit(locale="en-US", **options):
        page = browser.new_context(base_url=service.console_url, locale=locale, **options).new_page()
        page.goto("/")
        return page

    yield visit
    for context in browser.contexts:
        context.close()


def sign_in(page, token=Service.console_token):
    page.locator("[name=token]").fill(token)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    return page


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def learn(chaos, title, text):
    memory = chaos.app().memory
    memory.put("learned-a", Entry(title, text, "a conversation", "2026-03-01", "unverified", GROUP))
    return Curation(memory)


def test_only_the_token_signs_in_and_signing_out_ends_it(visit):
    page = sign_in(visit(), "not-the-token")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    expect(sign_in(page).get_by_role("heading", level=1)).to_have_text("Overview")
    assert page.evaluate("document.cookie") == ""
    press(page, "Sign out")
    assert page.goto("/runs").status == 401


def test_a_tried_message_is_answered_and_its_run_says_why(visit, model, github):
    model.will(calls(("grep", {"pattern": "empty table"})), finishes("bug", "An empty table is refused."))
    page = sign_in(visit())
    follow(page, "Try it")
    page.get_by_label("Message").fill(REPORT)
    press(page, "Send")
    expect(page.get_by_role("main")).to_contain_text("An empty table is refused.")

    follow(page, "Runs")
    follow(page, REPORT)
    for part in ("Model · first", "src/export.py", "grep", "200 in (128 cached), 20 out", "An empty table is refused."):
        expect(page.get_by_role("main")).to_contain_text(part)
    assert github.posts == 0


def test_a_memory_entry_is_approved(chaos, visit):
    curation = learn(chaos, "Blank window", "Turn off hardware acceleration.")
    page = sign_in(visit())
    follow(page, "Memory entries to review")
    follow(page, "Blank window")
    press(page, "Approve")
    expect(page.get_by_role("status")).to_have_text("The entry is approved.")
    assert [item.entry.trust for item in curation.entries()] == ["trusted"]


def test_a_request_in_doubt_is_resolved_and_its_reporter_told(visit, service, model, github):
    model.default = finishes("bug", title="Export crashes")
    github.will("lost_502")
    service.offer(REPORT)
    service.say("/issue")
    service.hears("don't know whether")

    page = sign_in(visit())
    follow(page, "Requests in doubt")
    follow(page, "Export crashes")
    page.get_by_label("Issue number").fill("1")
    press(page, "Link this issue")
    expect(page.get_by_role("alert")).to_contain_text("no issue #1")

    github.add_issue("Filed by hand")
    page.get_by_label("Issue number").fill("#1")
    press(page, "Link this issue")
    expect(page.get_by_role("status")).to_contain_text("The request is resolved")
    service.hears("acme/widget/issues/1")
    assert github.posts == 1


def test_markup_shows_as_text_and_does_not_run(chaos, visit, service, model):
    def shows_text(page):
        expect(page.get_by_role("main")).to_contain_text("window.ran = true</script>")
        assert page.locator("script, img").count() == 0
        assert page.evaluate("window.ran") is None

    model.default = finishes("bug", title="Export crashes")
    service.offer(f"{REPORT} {MARKUP}", sender_name=MARKUP)
    learn(chaos, MARKUP, MARKUP)
    # The content security policy would stop the script even if escaping failed, and so hide the failure.
    page = sign_in(visit(bypass_csp=True))
    for link in ("Runs", REPORT, "Memory", "window.ran"):
        follow(page, link)
        shows_text(page)
    follow(page, "Requests")
    follow(page, "Export crashes")
    shows_text(page)
    follow(page, "Try it")
    page.get_by_label("Message").fill(MARKUP)
    press(page, "Send")
    shows_text(page)


def test_a_phone_gets_its_language_and_no_sideways_scrolling(chaos, visit, service, model):
    model.default = finishes("bug", title="Export crashes")
    service.offer(f"{REPORT} in {'/long_path' * 30}")
    learn(chaos, "Blank window", "word" * 100)
    page = sign_in(visit("zh-CN", viewport={"width": 360, "height": 740}))
    expect(page.get_by_role("heading", level=1)).to_have_text("概览")
    for path in ("/", "/try", "/runs", "/requests", "/memory"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        if path not in ("/", "/try"):
            page.goto(page.locator(f"main a[href^='{path}/']").first.get_attribute("href"))
            assert page.evaluate("document.documentElement.scrollWidth") == 360, page.url
