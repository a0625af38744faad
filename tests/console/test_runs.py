"""A maintainer finds a run, and it says what it caused and whether it helped."""

import re
from urllib.parse import unquote

import pytest

from chaos.knowledge.memory.curation import Curation
from tests.support.console import REPORT, Client, words_of
from tests.support.service import Service, eventually
from tests.support.standins.model import calls, finishes

pytestmark = pytest.mark.slow

TRY = finishes("bug", "Add a row first. Does that help?", stage="try", title="Export fails")


@pytest.fixture
def service(chaos, model, github):
    with Service(chaos, PERSON_HOURLY_MESSAGES="1000") as running:
        yield running


@pytest.fixture
def console(service):
    return Client(service.console_url)


def runs(console, **query):
    return sorted(map(int, re.findall(r'href="/runs/(\d+)"', console.get("/runs", params=query).text)))


def test_a_run_shows_what_a_rejected_reply_cited(service, console, model):
    model.will(*[finishes(reply="It is in src/ghost.py:3. See #9999.")] * 2)
    service.say("Where is the export written?")
    [run] = runs(console)
    assert "False citations: src/ghost.py:3, #9999" in words_of(console.get(f"/runs/{run}").text)


def test_only_a_look_up_that_finds_something_makes_an_answer_from_evidence(chaos, service, console, model):
    curation = Curation(chaos.app().memory)
    for plan in range(12):
        entry = curation.remember(f"Invoices for plan {plan} are sent on the first of each month.", "Invoices")
    eventually(lambda: entry in console.page("/memory?q=invoices"))
    look_ups = [
        ("grep", {"pattern": "empty table"}),
        ("search", {"query": "export_csv empty table"}),
        ("grep", {"pattern": "zeppelin"}),
        ("search", {"query": "zeppelin that wobbles beside a lighthouse in its first storm"}),
        ("find_symbol", {"name": "zeppelin"}),
        ("list_files", {}),
        ("read_file", {"path": "src/export.py", "start_line": 9000}),
    ]
    for person, look_up in enumerate(look_ups):
        model.will(calls(look_up), finishes("bug", "Restart it. Does that help?", stage="try", title="Airships"))
        service.say("My zeppelin wobbles", sender_id=str(person), chat_id=str(100 + person))
    # The search returned something, which is too weak to count.
    assert "[trusted] [maintainer] Invoices" in console.page("/runs/4")
    assert runs(console, outcome="sourced") == [1, 2]


@pytest.mark.parametrize(
    ("advice", "then"),
    [
        (TRY, {"stage": "file"}),
        (TRY, {"stage": "file", "amends": False}),
        (TRY, {"stage": "try", "amends": False}),
        (finishes(), {"stage": "file"}),
        (finishes(), {"stage": "try"}),
    ],
)
def test_advice_that_fails_is_no_longer_an_answer_from_evidence(service, console, model, advice, then):
    model.will(advice, advice, finishes("follow_up", "I see.", **then))
    service.say(REPORT, sender_id="1")
    service.say(REPORT, sender_id="2")
    assert runs(console, outcome="sourced") == [1, 2]
    service.say("I did that, and it still crashes", sender_id="1")
    assert runs(console, outcome="sourced") == [2]


def test_a_detail_that_brings_more_help_is_not_failed_advice(service, console, model):
    model.will(TRY, finishes("follow_up", "On a Mac, the button is at the top.", stage="try", amends=True))
    service.say(REPORT)
    service.say("I am on a Mac and cannot see that button")
    assert runs(console, outcome="sourced") == [1]


def test_a_known_issues_workaround_that_fails_is_not_counted(service, console, model, github):
    model.will(
        finishes("bug", "Noted.", title="Export fails"), finishes("bug", "Add a row.", duplicate_of="1", stage="try")
    )
    service.offer(REPORT, sender_id="9")
    service.say("/issue", sender_id="9")
    service.hears("issues/1")
    service.say(REPORT)
    assert runs(console, outcome="sourced") == [3]
    model.will(finishes("follow_up", "I see.", stage="file", duplicate_of="1", amends=False))
    service.say("The workaround in #1 does not help")
    assert runs(console, outcome="sourced") == []


def codes(console, words):
    return sorted(re.findall(r"<code>(\w{4})</code>", console.get("/requests", params={"q": words}).text))


def test_runs_and_requests_are_found_by_an_address_a_part_of_a_name_or_a_code(service, console, model):
    model.default = finishes("bug", "Noted.", title="Export fails")
    service.offer(REPORT, sender_id="102", sender_name="Zhang Wei", chat_id="500")
    service.offer(REPORT, sender_id="1020", sender_name='李"小龙"', chat_id="102")
    service.offer(REPORT, sender_id="7", sender_name="100% Ann", chat_id="1020")
    made = service.rows("SELECT code, chat FROM requests ORDER BY rowid")
    console.post(f"/chats/{made[2][1]}", data={"name": "内测群"})
    expected = {"qq:102": [1, 2], "QQ：102": [1, 2], "qq:500": [1], "qq:7": [3], "1020": [2, 3], "hang w": [1]}
    expected |= {'"小龙': [2], "%": [3], "内测": [3], "feishu:102": [], "qq:10": [], "sender_id": []}
    for words, found in expected.items():
        assert (runs(console, sender=words), runs(console, q=words)) == (found, found), words
        assert codes(console, words) == sorted(made[number - 1][0] for number in found), words
    code = made[1][0]
    assert (runs(console, q=f" {code.lower()} "), codes(console, f" {code.lower()} ")) == ([2], [code])
    assert runs(console, q=f"export_csv {code} qq:102", sender="李", intent="bug") == [2]
    assert runs(console, q=f"{code} qq:500") == []


def test_the_link_to_a_senders_runs_leaves_out_names_that_hold_their_id(service, console, model):
    model.default = finishes("bug", "Noted.", title="Export fails")
    service.offer(REPORT, sender_id="7")
    service.say("hello", sender_id="8", sender_name="agent 007")
    [(request,)] = service.rows("SELECT id FROM requests")
    for path in ("/runs/1", f"/requests/{request}"):
        assert runs(console, sender=unquote(re.search(r'"/runs\?sender=(.+?)"', console.page(path))[1])) == [1]


def test_each_run_shows_the_draft_that_it_began_or_changed(service, console, model):
    model.will(
        TRY,
        finishes("follow_up", "Then try a new file.", stage="try", amends=True),
        finishes("follow_up", "Then it is a bug.", stage="file"),
        finishes("follow_up", "Noted.", amends=True),
        finishes("bug", "Noted.", security=True, title="Exports can be read by others"),
    )
    for text in (REPORT, "It is the same with two rows", "still not working", "It began on Tuesday", "thanks"):
        service.say(text)
    service.say("Anyone can read other people's exports", sender_id="2")
    (draft, code), (withheld, _) = service.rows("SELECT id, code FROM requests ORDER BY rowid")
    shown = [re.findall(r'href="/requests/(\w+)"', console.page(f"/runs/{seq}")) for seq in range(1, 7)]
    assert shown == [[draft], [draft], [draft], [draft], [], [withheld]]
    page = words_of(console.page("/runs/3"))
    assert all(part in page for part in (f"Request {code} Awaiting the reporter", "Export fails", "began on Tuesday"))
    assert runs(console, q=code) == [1, 2, 3, 4]
