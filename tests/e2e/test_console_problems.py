"""A maintainer looks after problems and questions in headless Chromium, and the people behind them hear the truth."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import follow, press, shows, sign_in
from tests.support.console import REPORT, in_doubt
from tests.support.service import eventually
from tests.support.standins.model import finishes

OTHER = "Saving a spreadsheet with no rows shows a traceback"
READS = "/repos/acme/widget", "/repos/acme/widget/issues"


def bug(**fields):
    return finishes("bug", "Noted.", title="Exporting nothing fails", **fields)


def no_idea(title, **fields):
    return finishes(reply="I don't know.", supported=False, title=title, **fields)


def told(service, part):
    """The chats, once for each notice."""
    return sorted(item["chat_id"] for item in service.collect() if item["kind"] == "notice" and part in item["text"])


def hears(service, part, chats):
    eventually(lambda: len(told(service, part)) >= len(chats))
    assert told(service, part) == chats


def link(page, number):
    page.get_by_label("Issue number").fill(str(number))
    press(page, "Look up the issue")
    press(page, "Link this issue")


@pytest.fixture
def problem(visit, service, model):
    """The page of a problem with reporters in chats 101 and 102."""
    model.will(bug(), bug(same_as="P1"))
    service.offer(REPORT, sender_id="1", chat_id="101")
    service.offer(OTHER, sender_id="2", chat_id="102")
    page = sign_in(visit())
    page.goto("/problems/1")
    return page


@pytest.fixture
def quick_sync(chaos):
    chaos.settings["SYNC_INTERVAL_SECONDS"] = "0.5"


def test_reporters_follow_the_issue_of_the_last_link_unless_they_are_split_off(quick_sync, problem, service, github):
    for number in 107, 108:
        github.add_issue(f"Candidate {number}", number=number)
    for number, chats in (108, ["101", "102"]), (107, ["101", "102"]), (108, ["101", "101", "102", "102"]):
        link(problem, number)
        hears(service, f"reported: #{number}", chats)
    problem.get_by_label("R2").check()
    press(problem, "Move the ticked")
    shows(problem, "No issue yet")
    github.close(107)
    github.close(108)
    hears(service, "was closed", ["101"])
    assert told(service, "#108 “Candidate 108” was closed") == ["101"]


def test_undoing_a_wrong_link_moves_the_whole_problem(quick_sync, visit, service, model, github):
    request = in_doubt(service, github, model, "Exporting nothing fails")
    model.will(bug(same_as="P1"))
    service.offer(OTHER, sender_id="2", chat_id="102")
    github.add_issue("The logo is blurred")
    page = sign_in(visit())
    page.goto(f"/requests/{request}")
    link(page, 2)
    hears(service, "reported: #2", ["102"])
    page.locator("summary").click()
    press(page, "Undo")
    link(page, 1)
    hears(service, "reported: #1", ["102"])
    follow(page, "P1")
    shows(page, "#1", "2 people")
    github.list_lags = False
    github.close(2)
    github.close(1)
    hears(service, "was closed", ["100", "102"])
    assert told(service, "blurred” was closed") == []


def file(page):
    page.get_by_text("File a new issue").click()
    page.get_by_label("Title").fill("Exporting an empty table fails")
    press(page, "Preview")
    press(page, "File this issue")


@pytest.mark.parametrize("way", ["retry", "link", "cancel"])
def test_a_refused_filing_says_why_and_can_be_retried_linked_or_cancelled(problem, service, github, way):
    github.will(403)
    file(problem)
    shows(problem, "the token may not open issues (403)")
    if way == "cancel":
        press(problem, "Cancel the request")
        follow(problem, "Problems")
        follow(problem, "export_csv")
        expect(problem.get_by_role("button", name="Try again")).to_have_count(0)
        file(problem)
    elif way == "link":
        github.add_issue("Opened by hand")
        link(problem, 1)
    else:
        press(problem, "Try again")
    hears(service, "reported: #1", ["101", "102"])
    assert len(github.issues) == 1


def test_a_filing_that_meets_a_short_outage_says_so_and_goes_on_by_itself(problem, service, github):
    github.read_faults = dict.fromkeys(READS, 503)
    file(problem)
    shows(problem, "GitHub is not answering", "Try again", "Cancel the request")
    github.read_faults = {}
    hears(service, "reported: #1", ["101", "102"])
    assert github.posts == 1


def test_an_old_draft_is_offered_the_issue_and_joining_it_shows_in_the_overview(problem, service, github):
    file(problem)
    service.rows("UPDATE reports SET created_at = created_at - 4 * 86400, claimed_at = 1")
    service.say("/issue", sender_id="2", chat_id="102")
    service.hears("may already be known")
    service.say("/same", sender_id="2", chat_id="102")
    service.hears("now following")
    follow(problem, "Overview")
    shows(problem, "#1 Exporting an empty table fails")
    assert len(github.issues) == 1


def test_a_tick_closes_only_the_questions_of_its_line(visit, service, model):
    model.will(no_idea("Scheduling reports"), no_idea("The logo"), no_idea("Timed reports", same_as="P1"))
    service.say("Can reports be scheduled?", sender_id="1")
    service.say("Who designed the logo?", sender_id="2")
    page = sign_in(visit())
    follow(page, "To do")
    service.say("Could it mail me every Monday?", sender_id="3", chat_id="103")
    page.get_by_label("Can reports be scheduled?").check()
    press(page, "Mark the ticked as handled")
    expect(page.get_by_role("checkbox")).to_have_count(2)
    shows(page, "Who designed the logo?", "every Monday")


def test_questions_are_merged_and_split_and_only_the_ticked_askers_are_told(visit, service, model):
    model.will(no_idea("Scheduling reports"), no_idea("Fonts", same_as="P1"), no_idea("Mail"), no_idea("Timers"))
    asked = "Can reports be scheduled?", "Can I change the font?", "Could it mail me every Monday?", "Is there a timer?"
    for number, text in enumerate(asked, 1):
        service.say(text, sender_id=str(number), chat_id=f"10{number}")
    page = sign_in(visit())
    follow(page, "To do")
    shows(page, "Can I change the font?", "2 people")
    follow(page, asked[0])
    page.get_by_role("checkbox", name="Q1").uncheck()
    press(page, "The ticked ones are another question")
    expect(page.get_by_role("heading", level=1)).to_contain_text("2")
    page.goto("/questions/1")
    for other in "34":
        page.get_by_label("Does another question ask the same?").select_option(other)
        press(page, "Merge them")
    shows(page, "3 people are told")
    page.get_by_role("checkbox", name="Q4").uncheck()
    page.get_by_label("Your answer").fill("Yes, under Schedules.")
    press(page, "Send the answer")
    hears(service, "under Schedules", ["101", "103"])
    expect(page.locator(".rows > li > a")).to_have_text([asked[3], asked[1]])


def test_three_direct_askers_are_told_and_one_who_has_solved_it_is_not(visit, service, model):
    model.will(no_idea("Scheduling reports"), *[no_idea("Timed reports", same_as="P1")] * 3)
    people = [{"chat_type": "direct", "chat_id": name, "sender_id": name} for name in "1234"]
    for person in people:
        service.say(f"Can report {person['chat_id']} be scheduled?", **person)
    model.will(finishes("follow_up", "Good.", stage="solved"))
    service.say("Never mind, I found it", **people[0])
    page = sign_in(visit())
    follow(page, "To do")
    expect(page.get_by_role("main")).not_to_contain_text("report 1")
    follow(page, "Can report 2")
    shows(page, "3 people are told")
    page.get_by_label("Your answer").fill("Yes, under Schedules.")
    press(page, "Send the answer")
    shows(page, "Nothing needs you")
    hears(service, "under Schedules", ["2", "3", "4"])
    assert not list((service.chaos.home.memory / "shared").glob("remembered-*"))


def test_a_correction_retires_the_entry_that_was_wrong(visit, service, model):
    asked, wrong = "Which port does the sync server listen on?", "The sync server listens on port 7421."
    model.will(no_idea("The sync port"), finishes(reply=wrong))
    service.say(asked, sender_id="1")
    page = sign_in(visit())
    page.goto("/questions/1")
    page.get_by_label("Your answer").fill(wrong)
    press(page, "Send the answer")
    service.say(asked, sender_id="2")
    service.say("/wrong", sender_id="2")
    follow(page, "To do")
    follow(page, asked)
    expect(page.get_by_role("checkbox", name="Forget the entry")).to_be_checked()
    page.get_by_label("Your answer").fill("The sync server listens on port 7500.")
    press(page, "Send the answer")
    follow(page, "Memory")
    shows(page, "7500")
    expect(page.get_by_role("main")).not_to_contain_text("7421")
