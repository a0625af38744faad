"""A maintainer sets Chaos up, looks for runs, and keeps their typing across a sign-in, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from chaos.knowledge.memory.curation import Curation
from tests.support.browser import follow, press, sign_in
from tests.support.console import REPORT
from tests.support.standins.model import calls, finishes

TYPED = '第一行 & "more"\n\n</textarea><script>window.ran = true</script>'


def texts(chaos):
    return [item.entry.text for item in Curation(chaos.app().memory).entries()]


@pytest.mark.parametrize("ending", ["restart", "sign out", "sign in again"])
def test_typing_outlives_its_session(chaos, visit, service, ending):
    page = sign_in(visit(bypass_csp=True))
    page.goto("/memory/new")
    page.get_by_label("Title").fill('A "title"')
    page.get_by_label("Text").fill(TYPED)
    if ending == "restart":
        service.restart()
    else:
        other = page.context.new_page()
        other.goto("/")
        press(other, "Sign out")
    if ending == "sign in again":
        sign_in(other)
    press(page, "Save")
    if ending != "sign in again":
        expect(page.get_by_role("status")).to_contain_text("Your session has ended")
        expect(sign_in(page, "not-the-token").get_by_role("alert")).to_have_text("That is not the token.")
        sign_in(page)
    page.reload()
    expect(page.get_by_label("Title")).to_have_value('A "title"')
    expect(page.get_by_label("Text")).to_have_value(TYPED)
    assert (texts(chaos), page.evaluate("window.ran"), service.console_token in page.content()) == ([], None, False)
    page.get_by_label("Text").fill(f"{TYPED} And more.")
    press(page, "Send it again")
    expect(page.get_by_role("status")).to_have_text("The entry is saved.")
    assert texts(chaos) == [f"{TYPED} And more."]


def test_a_button_pressed_after_a_restart_waits_for_a_second_press(chaos, visit, service):
    entry = Curation(chaos.app().memory).remember("Exports go to the desktop.")
    page = sign_in(visit())
    page.goto(f"/memory/{entry}")
    page.get_by_text("Forget", exact=True).click()
    service.restart()
    press(page, "Forget it for good")
    expect(sign_in(page).get_by_role("heading", level=1)).to_have_text("Not sent yet")
    assert texts(chaos)
    press(page, "Send it again")
    assert not texts(chaos)


def test_another_sites_form_is_not_offered_after_signing_in(chaos, visit, service):
    page = sign_in(visit())
    fields = '<input name="csrf" value="a.b"><input name="text" value="Planted"><button>Go</button>'
    page.goto(f'data:text/html,<form method="post" action="{service.console_url}/memory/new">{fields}</form>')
    press(page, "Go")
    expect(sign_in(page).get_by_role("main")).to_contain_text("came from another site")
    assert (texts(chaos), "Planted" in page.content()) == ([], False)


def test_a_run_is_found_and_shows_its_draft_and_whether_it_helped(visit, service, model):
    advice = finishes("bug", "Add a row first. Does that help?", stage="try", title="Empty tables crash the export")
    model.will(advice, finishes("follow_up", "Then it is a bug.", stage="file"))
    model.will(calls(("grep", {"pattern": "zeppelin"})), finishes("bug", "Restart it.", stage="try", title="Airships"))
    model.will(finishes())
    service.say(REPORT, sender_id="102", sender_name="Zhang Wei")
    service.offer("still not working", sender_id="102", sender_name="Zhang Wei")
    service.say("My zeppelin wobbles", sender_id="1020", chat_id="200")
    service.say("Why does export_csv refuse my table?", sender_id="3", chat_id="300")
    [(code,)] = service.rows("SELECT code FROM requests WHERE reporter = '102'")

    page = sign_in(visit())
    rows = page.locator(".rows > li > a")
    follow(page, "Answered from evidence")
    expect(rows).to_have_text(["Why does export_csv refuse my table?"])
    for path, box, words in [
        *(("/requests", "q", words) for words in ("qq:102", "zhang", code.lower())),
        *(("/runs", box, words) for box in ("sender", "q") for words in ("qq:102", "zhang")),
        ("/runs", "q", code),
    ]:
        page.goto(path)
        page.locator(f"[name={box}]").fill(words)
        press(page, "Search")
        expect(rows).to_have_text(
            ["still not working", REPORT] if path == "/runs" else ["Empty tables crash the export"]
        )
    follow(page, "still not working")
    expect(page.locator("section", has_text=f"Request {code}")).to_contain_text(REPORT)
    follow(page, "Open the request")
    expect(page.get_by_role("heading", level=1)).to_contain_text(code)


@pytest.mark.parametrize("locale", ["en-US", "zh-CN"])
def test_the_first_steps_fit_the_platform_and_name_the_home(chaos, visit, locale):
    steps = sign_in(visit(locale)).locator("details[open]")
    expect(steps).to_contain_text("chaos plugin install")
    expect(steps).to_contain_text(str(chaos.home.env_file))
    expect(steps).not_to_contain_text("FEISHU_APP_ID")
