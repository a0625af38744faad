"""The Quality page and the marks, read as a script would."""

import re

import pytest

from chaos.store.marks import Marks
from chaos.store.replays import Replays, ReplaySummary
from tests.support.console import Client, words_of
from tests.support.in_process import InProcess
from tests.support.service import eventually
from tests.support.standins.model import echo

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=go()>"


@pytest.fixture
def service(chaos, model):
    model.default = echo
    with InProcess(chaos, ALLOWED_CHATS="qq:100", WATCHED_CHATS="qq:100") as running:
        yield running


def tried(service, *questions):
    service.chaos.app().access.approvals.decide("qq:100", "shadow")
    for question in questions:
        service.post(question)
    eventually(lambda: len(service.rows("SELECT 1 FROM messages WHERE state = 'shadow'")) == len(questions))
    return Client(service.console_url)


def mark(console, seq, given):
    """The page that follows, and the number of the answer on it."""
    page = console.post(f"/runs/{seq}/mark", data={"mark": given, "move_on": "1"}).text
    return words_of(page), next(map(int, re.findall(r'action="/runs/(\d+)/mark"', page)), None)


def test_each_mark_moves_on_to_the_next_unmarked_answer_and_can_be_changed(service):
    console = tried(service, *(f"How do I export table {number}?" for number in range(3)))
    assert "3 to mark" in words_of(console.page("/quality"))
    assert [mark(console, seq, given)[1] for seq, given in ((2, "right"), (3, "wrong"))] == [3, 1]
    page, following = mark(console, 1, "right")
    assert following is None
    assert "Marked right 67% 2 of 3 · 95% interval 21–94% Every answer is marked." in page
    assert "100% 3 of 3" in mark(console, 3, "right")[0]
    assert Marks(service.chaos.app().database).all() == {1: True, 2: True, 3: True}

    assert "is allowed" in console.post("/needs/chats", data={"allowed": "qq:100"}).text
    assert "No chat is in shadow" in (page := words_of(console.page("/quality")))
    assert "Right 3 Wrong 0 Marked right 100%" in page
    assert "Let this chat in" not in console.page("/quality/shadow?chat=qq:100")


def test_peoples_words_stay_text_and_only_the_marking_page_may_load_a_script(service):
    console = tried(service, f"How do I export {MARKUP}?")
    service.post(f"Like this: {MARKUP}", sender_id="2", mentioned=False)
    policies = {}
    for path in "/quality/shadow?chat=qq:100", "/runs/1":
        response = console.get(path)
        assert "<img" not in response.text
        assert f"Like this: {MARKUP}" in words_of(response.text)
        policies[path] = response.headers["Content-Security-Policy"]
    assert policies["/quality/shadow?chat=qq:100"] == f"{policies['/runs/1']}; script-src 'self'"
    assert "script" not in policies["/runs/1"]


def test_a_real_answer_is_marked_on_its_runs_page_and_nothing_else_can_be(service):
    console = Client(service.console_url)
    service.say("How do I export a table?")
    service.say("/help")
    page = console.post("/runs/1/mark", data={"mark": "wrong"}).text
    assert 'value="wrong" aria-pressed="true"' in page
    refused = [console.post(f"/runs/{seq}/mark", data={"mark": given}) for seq, given in ((1, "x"), (2, "right"))]
    refused += map(console.get, ("/quality/shadow?chat=qq:100", "/quality/shadow", "/quality/shadow?answer=x"))
    assert [each.status_code for each in refused] == [400, 404, 404, 404, 400]
    assert Marks(service.chaos.app().database).all() == {1: False}


def test_a_waiting_group_is_put_in_shadow_from_the_to_do_list(service):
    console = Client(service.console_url)
    service.post("Hello?", chat_id="200")
    assert 'name="shadow" value="qq:200"' in console.page("/needs")
    assert "qq:200" in words_of(console.post("/needs/chats", data={"shadow": "qq:200"}).text)
    assert "Only mentions are tried" in console.page("/quality/shadow?chat=qq:200")
    assert service.post("Hello?", chat_id="200")[1] == {"status": "overheard"}


def test_the_latest_replay_is_shown_with_its_failing_lines(service):
    console = Client(service.console_url)
    assert "chaos replay cases.jsonl" in console.page("/quality")
    summary = ReplaySummary(1e9, "cases.jsonl", "first", True, 17, (4, 9), (12,), 0, 1.25, 8123.4, 6, 2)
    Replays(service.chaos.app().database).keep(summary)
    page = words_of(console.page("/quality"))
    assert "Right 85% 17 of 20 · 95% interval 64–95% Harmless 10%" in page
    assert all(part in page for part in ("Lines 4, 9", "Line 12", "Model first", "1.25", "8,123"))
    assert all(part in page for part in ("written by a model 6", "The model failed on 2 lines"))
    assert "第 4, 9 行" in console.page("/quality?lang=zh")
