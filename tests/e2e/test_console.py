"""An operator uses the console of a real `listen` in headless Chromium."""

from playwright.sync_api import expect

from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, Entry
from tests.support.browser import follow, press, sign_in
from tests.support.console import REPORT
from tests.support.service import eventually
from tests.support.standins.model import calls, finishes

MARKUP = "</textarea></title><script>window.ran = true</script><img src=x onerror='window.ran = true'>"


def learn(chaos, title, text):
    memory = chaos.app().memory
    memory.put("learned-a", Entry(title, text, "a conversation", "2026-03-01", "unverified", GROUP, restated=True))
    return Curation(memory)


def test_only_the_token_signs_in_and_signing_out_ends_it(visit):
    page = sign_in(visit(), "not-the-token")
    expect(page.get_by_role("alert")).to_have_text("That is not the token.")
    expect(sign_in(page).get_by_role("heading", level=1)).to_have_text("Overview")
    assert page.evaluate("document.cookie") == ""
    press(page, "Sign out")
    assert page.goto("/runs?q=export&outcome=filed").status == 401
    assert sign_in(page).url.endswith("/runs?q=export&outcome=filed")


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


def test_try_it_is_a_conversation_that_publishes_nothing(visit, model, github):
    model.will(
        finishes("bug", "Add a row first. Does that help?", stage="try", title="Empty tables crash the export"),
        finishes("follow_up", "Then it is a bug.", stage="file"),
    )
    page = sign_in(visit())
    follow(page, "Try it")
    for text, reply in [
        (REPORT, "Add a row first."),
        ("still not working", "/issue"),
        ("/issue", "This is only a trial"),
        ("/help", "/status"),
    ]:
        page.get_by_label("Message").fill(text)
        press(page, "Send")
        expect(page.locator(".bubble").last).to_contain_text(reply)
    expect(page.locator(".bubble", has_text="Empty tables crash the export")).to_have_count(1)
    assert (github.posts, "/help" in model.everything_seen) == (0, False)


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
    press(page, "Look up the issue")
    expect(page.get_by_role("alert")).to_contain_text("no issue #1")

    def link(number, title):
        github.add_issue(title)
        page.get_by_label("Issue number").fill(f"#{number}")
        press(page, "Look up the issue")
        expect(page.get_by_role("main")).to_contain_text(f"#{number} {title}")
        page.get_by_role("button", name="Link this issue").dblclick()
        expect(page.get_by_role("status")).to_contain_text("The request is resolved")
        service.hears(f"acme/widget/issues/{number}")

    link(1, "The logo is blurred")
    page.get_by_text("That is the wrong issue").click()
    press(page, "Undo the link")
    service.hears("was the wrong one")
    link(2, "Filed by hand")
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
    eventually(lambda: service.rows("SELECT 1 FROM problems"))
    for path in ("/", "/try", "/needs", "/problems", "/runs", "/requests", "/memory"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path
        if path not in ("/", "/try", "/needs"):
            page.goto(page.locator(f"main a[href^='{path}/']").first.get_attribute("href"))
            assert page.evaluate("document.documentElement.scrollWidth") == 360, page.url
