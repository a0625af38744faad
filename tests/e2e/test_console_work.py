"""A maintainer does a day's work in headless Chromium."""

import threading

from playwright.sync_api import expect

from tests.support.browser import follow, press, shows, sign_in
from tests.support.console import REPORT
from tests.support.service import Service, eventually
from tests.support.standins.model import calls, fails, finishes


def test_questions_are_answered_corrected_or_let_rest(visit, service, model):
    page = sign_in(visit())
    shows(page, "parts not set up", "chaos import")
    model.will(finishes(supported=False), finishes(supported=False), calls(("grep", {"pattern": "raise"})), finishes())
    service.say("Can reports be scheduled?", sender_id="1")
    service.say("Who designed the logo?", sender_id="2")
    service.say("Why does export_csv refuse my table?", sender_id="3")
    service.say("/wrong", sender_id="3")

    follow(page, "To do")
    follow(page, "Can reports be scheduled?")
    page.get_by_label("Your answer").fill("Yes, under Schedules.")
    page.get_by_role("button", name="Send the answer").dblclick()
    expect(page.get_by_role("status").first).to_contain_text("Your answer is on its way")
    service.hears("under Schedules")

    follow(page, "refuse my table")
    page.get_by_text("What it returned").click()
    expect(page.get_by_text("raise ValueError(")).to_be_visible()
    shows(page, "Marked wrong", "qq:3", "Delivered")
    page.get_by_label("Your answer").fill("It needs one row.")
    press(page, "Send the answer")
    service.hears("It needs one row.")

    page.get_by_label("Who designed the logo?").check()
    press(page, "Mark the ticked as handled")
    shows(page, "Nothing needs you")
    assert sum(item["kind"] == "notice" for item in service.collect()) == 2
    follow(page, "Overview")
    shows(page, "of 3 questions and reports", "Question 3")
    expect(page.locator(".figures b").first).to_have_text("3")


def test_withheld_reports_are_closed_and_released(visit, service, model):
    for sender in "12":
        model.will(finishes("bug", title=f"Report {sender}", security=True))
        service.say(f"{REPORT} as user {sender}", sender_id=sender)
    page = sign_in(visit())
    follow(page, "Possible vulnerabilities")
    follow(page, "Report 1")
    press(page, "Mark as handled")
    follow(page, "To do")
    follow(page, "Report 2")
    page.get_by_text("It is no vulnerability").click()
    press(page, "Release the report")
    service.hears("as user 2")
    follow(page, "To do")
    shows(page, "Nothing needs you")


def test_problems_are_merged_and_filed_after_a_preview(visit, service, model, github):
    model.default = finishes("bug", title="A problem")
    service.offer(REPORT, sender_id="1")
    service.offer("Saving a spreadsheet with no rows shows a traceback", sender_id="2")
    eventually(lambda: len(service.rows("SELECT 1 FROM problems")) == 2)
    page = sign_in(visit())
    follow(page, "Problems")
    expect(page.locator(".trend rect")).to_have_count(2)
    for box in page.get_by_role("checkbox").all():
        box.check()
    press(page, "Merge the ticked")
    page.get_by_text("File a new issue").click()
    page.get_by_label("Title").fill("Exporting an empty table fails")
    press(page, "Preview")
    shows(page, "Reported by 2 people in chat.")
    page.get_by_role("button", name="File this issue").dblclick()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Filed")
    service.hears("issues/1")
    assert github.posts == 1


def test_sending_twice_makes_one_run_and_shows_that_it_is_working(visit, service, model):
    release = threading.Event()
    model.default = lambda request: release.wait(60) and finishes(reply="Use **Export**.")
    page = sign_in(visit())
    follow(page, "Try it")
    page.get_by_label("Message").fill("How do I export?")
    page.locator("main form").evaluate("form => { form.submit(); setTimeout(() => form.submit(), 300) }")
    shows(page, "Working…")
    release.set()
    expect(page.locator("main strong")).to_have_text("Export")
    assert len(model.requests) == 1


def test_failures_of_qq_github_and_a_model_turn_their_tiles_red(chaos, browser, model, github):
    github.read_faults = {"/repos/acme/widget": 401, "/repos/acme/widget/issues": 401}
    model.will(fails(402))
    with Service(chaos, LLM_FALLBACK_MODEL="first") as service, browser.new_context() as context:
        service.post("How do I export?")
        [item] = eventually(lambda: service.call("GET", "/v1/outbox?wait=1")[1]["items"])
        service.call("POST", f"/v1/outbox/{item['id']}/ack", {"status": "failed"})
        eventually(lambda: service.rows("SELECT 1 FROM bookmarks WHERE name = 'github:read'"))
        service.call("GET", "/v1/outbox?wait=0")
        (page := context.new_page()).goto(f"{service.console_url}/?lang=en")
        tiles = sign_in(page).locator(".tiles > .bad")
        expect(tiles).to_contain_text(["Sends are failing", "no credit left", "refuses the token"])
        follow(page, "GitHub is failing")
        shows(page, "Renew GITHUB_TOKEN")


def test_a_new_group_is_let_in_and_another_is_ignored(visit, service):
    service.settings["ALLOWED_CHATS"] = ""
    service.restart()
    for group in "101", "102":
        service.post("How do I export?", chat_id=group)
    page = sign_in(visit())
    follow(page, "Groups that wait to be let in")
    for group, button in ("101", "Allow"), ("102", "Ignore"):
        with page.expect_navigation():
            page.get_by_role("listitem").filter(has_text=f"qq:{group}").get_by_role("button", name=button).click()
    shows(page, "The group is ignored")
    statuses = [service.post("How do I export?", chat_id=group)[1]["status"] for group in ("101", "102")]
    assert statuses == ["queued", "refused"]
