"""A maintainer works through what needs a person, in the console of a real `listen`."""

import html
import re
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.knowledge.memory.curation import Curation
from tests.support.console import REPORT, Client, form_of, in_doubt, words_of
from tests.support.installation import write
from tests.support.service import Service, eventually
from tests.support.standins.model import finishes

pytestmark = pytest.mark.slow

NO_IDEA = finishes(reply="I don't know.", supported=False)


@pytest.fixture
def service(chaos, github, model):
    with Service(chaos, PERSON_HOURLY_MESSAGES="1000") as running:
        yield running


@pytest.fixture
def console(service):
    with Client(service.console_url) as client:
        yield client


def memory_of(chaos):
    return [item.entry.text for item in Curation(chaos.app().memory).entries()]


def grouped(service, count):
    eventually(lambda: len(service.rows("SELECT 1 FROM reports WHERE unseen_since IS NULL")) == count)
    return [row[0] for row in service.rows("SELECT problem FROM reports ORDER BY id")]


def test_every_open_question_is_listed_however_old_until_it_is_handled(service, console, model):
    model.default = NO_IDEA
    for number in range(55):
        service.post(f"{uuid.uuid4().hex}?", sender_id=str(number), chat_id=str(number))
    service.answers(55)
    grouped(service, 55)
    service.rows("UPDATE runs SET finished_at = finished_at - 30 * 86400")
    service.rows("UPDATE reports SET created_at = created_at - 30 * 86400")

    def listed():
        return re.findall(r'value="(answers:\d+)"', console.page("/needs") + console.page("/needs?page=2"))

    assert len(set(keys := listed())) == 55
    sent = len(service.collect())
    assert "Marked as handled" in console.post("/needs", data={"item": keys[:10]}).text
    assert set(listed()) == set(keys[10:])
    assert len(service.collect()) == sent
    assert console.post("/needs").status_code == 400


def test_an_answer_reaches_all_who_asked_and_memory_once(chaos, service, console, model):
    model.default = NO_IDEA
    for chat in ("100", "200"):
        service.say("Can reports be scheduled for the weekend?", chat_id=chat, sender_id=chat)
    assert len(set(grouped(service, 2))) == 1
    assert "2 people" in console.page("/needs")
    assert "2 people are told" in console.page("/questions/1")
    assert 'action="/questions/2"' in console.page("/runs/2")

    for bad in (" ", "long " * 1000):
        refused = console.post("/questions/1", data={"text": bad})
        assert (refused.status_code, bad in refused.text) == (400, True)
    assert (
        "on its way" in console.post("/questions/1", data={"text": "Yes, under Schedules. Ask help@acme.example"}).text
    )
    eventually(lambda: {i["chat_id"] for i in service.collect() if "under Schedules" in i["text"]} == {"100", "200"})
    late = console.post("/questions/2", data={"text": "Typed by a colleague"}).text
    assert ("was not sent" in late, "Typed by a colleague" in late) == (True, True)
    assert ["Ask help@acme.example" in text for text in memory_of(chaos)] == [True]
    assert "Nothing needs you" in console.page("/needs")


def test_a_wrong_answer_is_corrected_and_a_private_one_stays_in_its_chat(chaos, service, console, model):
    direct = {"chat_type": "direct", "chat_id": "7", "sender_id": "7"}
    service.say("Why does export_csv refuse my table?", **direct)
    assert "/questions/1" not in console.page("/runs/1")
    service.say("/wrong", **direct)
    assert "refuse my table" in console.page("/needs?kind=corrections")
    assert all(part in console.page("/runs/1") for part in ("Marked wrong", 'action="/questions/1"'))

    console.post("/questions/1", data={"text": "It needs one row."})
    assert "It needs one row." in service.hears("A maintainer")
    assert [item.chat.split("-")[1] for item in Curation(chaos.app().memory).entries()] == ["direct"]
    assert "Nothing needs you" in console.page("/needs")


def test_a_guess_that_was_marked_wrong_is_one_item(chaos, service, console, model):
    model.default = NO_IDEA
    service.say("Can reports be scheduled?")
    service.say("/wrong")
    assert re.findall(r'name="item" value="(.+?)"', console.page("/needs")) == ["corrections:1"]
    console.post("/questions/1", data={"text": "Yes, nightly."})
    assert "Nothing needs you" in console.page("/needs")
    reply = chaos.once("Can reports be scheduled?", LLM_MODEL="", LLM_BASE_URL="", LLM_API_KEY="")["reply"]
    assert (reply.count("Can reports be scheduled?"), "Yes, nightly." in reply) == (0, True)


def test_a_withheld_report_is_closed_or_released_and_never_corrected_into_memory(service, console, model, github):
    model.default = finishes("bug", "Noted.", title="Export shows other people's rows", security=True)
    for sender in "12":
        service.say(f"{REPORT} as user {sender}", sender_id=sender)
    service.say("/wrong")
    assert console.post("/questions/1", data={"text": "It is fine."}).status_code == 400
    second, first = re.findall(r'href="(/requests/\w+)"', console.page("/needs?kind=withheld"))

    sent = len(service.collect())
    assert "stays private" in console.post(first, data={"action": "handled"}).text
    assert len(service.collect()) == sent
    for _ in range(2):
        assert "is released" in console.post(second, data={"action": "released"}).text
    service.hears("as user 2")
    assert "changed meanwhile" in console.post(second, data={"action": "handled"}).text
    assert "/requests/" not in console.page("/needs?kind=withheld")
    assert (sum(item["kind"] == "request" for item in service.collect()), github.posts) == (1, 0)


def test_a_mistyped_link_is_shown_first_and_can_be_undone_for_all_who_follow(service, console, model, github):
    path = f"/requests/{in_doubt(service, github, model, 'Export fails')}"
    model.will(finishes("follow_up", "Noted."))
    service.say("same here", sender_id="2")
    github.add_issue("The logo is blurred")

    assert "#2 The logo is blurred" in console.post(path, data={"action": "check", "issue": "2"}).text
    assert service.rows("SELECT state FROM requests") == [("issue_unknown",)]
    console.post(path, data={"issue": "2"})
    followers = "SELECT substr(person, 4), issue FROM heard ORDER BY person"
    eventually(lambda: service.rows(followers) == [("1", "2"), ("2", "2")])

    assert "The link is undone" in console.post(path, data={"action": "unlinked"}).text
    service.hears("was the wrong one")
    assert path in console.page("/needs")
    console.post(path, data={"issue": "1"})
    eventually(lambda: service.rows(followers) == [("1", "1"), ("2", "1")])
    eventually(lambda: service.rows("SELECT issue FROM problems") == [("1",)])
    assert github.posts == 1


def test_an_issue_that_chaos_created_cannot_be_unlinked(service, console, model):
    model.will(finishes("bug", "Noted.", title="Export fails"))
    service.offer(REPORT)
    service.say("/issue")
    service.hears("issues/1")
    [(request, code)] = service.rows("SELECT id, code FROM requests")
    assert console.post(f"/requests/{request}", data={"action": "unlinked"}).status_code == 400
    for name in (code.lower(), request, "#1", "export FAILS"):
        assert f"/requests/{request}" in console.get("/requests", params={"q": name}).text
    assert f"/requests/{request}" not in console.page("/requests?q=printer")


def test_problems_are_merged_split_dismissed_linked_and_filed(service, console, model, github):
    texts = REPORT, "The printer spooler hangs on landscape pages", "Dark mode makes the toolbar icons invisible"
    model.default = finishes("bug", "Noted.", title="A problem")
    for sender, text in enumerate(texts):
        service.offer(text, sender_id=str(sender))
    export, printer, dark = grouped(service, 3)
    assert "3 Problems reported" in words_of(console.page("/"))

    assert console.post("/problems", data={"problem": export}).status_code == 400
    assert "2 people" in console.post("/problems", data={"problem": [export, printer]}).text
    console.post(f"/problems/{export}", data={"action": "split", "report": 2})
    export, printer, dark = grouped(service, 3)
    console.post(f"/problems/{dark}", data={"action": "dismissed"})
    assert ["Dark mode" in console.page(path) for path in ("/problems", "/problems?dismissed=1")] == [False, True]

    github.add_issue("Spooler hangs")
    link = {"action": "link", "issue": "#1"}
    assert "#1 Spooler hangs" in console.post(f"/problems/{printer}", data=link).text
    assert service.rows("SELECT 1 FROM heard") == []
    assert "find issue #9" in console.post(f"/problems/{printer}", data={**link, "issue": "9"}).text
    console.post(f"/problems/{printer}", data={**link, "seen": "1"})
    service.hears("tracking what you reported")

    given = {"action": "file", "title": "Empty export", "summary": "It raises."}
    preview = console.post(f"/problems/{export}", data=given).text
    seen = form_of(preview, "seen")
    assert "Reported by 1 person" in preview
    console.post(f"/problems/{export}", data={**given, "summary": "Not previewed.", "seen": seen})
    assert github.posts == 0
    assert "Filed" in console.post(f"/problems/{export}", data={**given, "seen": seen}).text
    assert console.post(f"/problems/{export}", data={**given, "seen": seen}).status_code == 400
    service.hears("issues/2")
    assert (github.posts, "ValueError" in github.issues[1]["body"]) == (1, False)


def test_a_form_sent_twice_takes_effect_once_and_says_that_it_is_working(service, console, model):
    release = threading.Event()
    model.default = lambda request: release.wait(60) and finishes(reply="Use **Export**.")
    form = {"text": "How do I export?", "once": form_of(console.page("/try"), "once")}
    with ThreadPoolExecutor() as pool:
        first, second = pool.map(lambda _: console.post("/try", data=form), range(2))
    assert (first.url == second.url, "Working…" in first.text, 'http-equiv="refresh"' in first.text) == (True,) * 3
    release.set()
    eventually(lambda: "<strong>Export</strong>" in console.page(first.url.removeprefix(console.url)))
    assert len(model.requests) == len(service.rows("SELECT 1 FROM runs")) == 1

    refused = console.post("/try?lang=zh", data={**form, "text": " "})
    assert (refused.status_code, "消息不能为空" in html.unescape(refused.text)) == (400, True)


def test_a_file_with_contact_details_is_listed_until_it_has_consent(chaos, console, tmp_path):
    write(tmp_path / "docs", {"customers.csv": "Name,Plan,Phone\nAnn,Pro,13758204917\nBo,Free,18628390571"})
    chaos.run("import", tmp_path / "docs")
    assert f"--allow-contacts {tmp_path}/docs/customers.csv" in console.get("/needs").text
    chaos.run("import", "--allow-contacts", tmp_path / "docs/customers.csv")
    assert "customers.csv" not in console.get("/needs").text
