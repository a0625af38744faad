"""A maintainer finds a run, and it says what it caused and whether it helped."""

import re

import pytest

from chaos.knowledge.memory.curation import Curation
from tests.support.console import REPORT, Client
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
    assert "[trusted] Invoices" in console.page("/runs/4")  # The search returned something, which is too weak to count.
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
