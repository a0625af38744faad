"""Webhooks: what is queued, what is sent, and what the rest of Chaos makes of their rows."""

import json
import re
from types import SimpleNamespace

import pytest

from chaos.app.alerts import alert_jobs
from chaos.domain.evidence import Issue
from chaos.domain.requests import Event, State
from chaos.store.activity import ALERTED
from chaos.store.bookmarks import Bookmarks
from chaos.store.deliveries import Deliveries
from chaos.store.erasure import PersonRows
from chaos.store.issues import IssueTable
from chaos.store.needs import Needs
from chaos.store.retention import remove_sent
from chaos.workflows.upkeep.resuming import stop_unfinished
from chaos.workflows.upkeep.retention import DAY
from tests.support.desk import Desk
from tests.support.installation import ROOT
from tests.support.standins.receiver import FakeReceiver

PRIVATE = "my own private sentence"
TRIAGE = SimpleNamespace(models=[SimpleNamespace(label="first")])


class Hooks:
    """The webhooks' jobs as `listen` has them, with no maintainers' chat."""

    def __init__(self, chaos, desk, receiver):
        self.chaos, self.desk, self.receiver = chaos, desk, receiver
        self.start()

    def start(self, is_on=True):
        self.desk.now += 1
        self.app = self.chaos.app(**(self.receiver.settings if is_on else {}))
        self.jobs = list(alert_jobs(self.app, TRIAGE, [self.desk.platform]))

    async def events(self, after=1):
        """Those that the receiver takes in one round."""
        self.desk.now += after
        before = len(self.receiver.taken())
        for job in self.jobs:
            await job.work()
        return self.receiver.taken()[before:]

    async def types(self, after=1):
        return [event["type"] for event in await self.events(after)]


@pytest.fixture
def desk(chaos, monkeypatch):
    return Desk(chaos, monkeypatch)


@pytest.fixture
def hooks(chaos, desk):
    with FakeReceiver() as receiver:
        yield Hooks(chaos, desk, receiver)


def filed(desk, number="7", title="Login fails", request=None):
    url = f"https://github.example/o/r/issues/{number}"
    IssueTable(desk.app.database).put([Issue(number, title, url=url)])
    request = request or desk.move(desk.report(PRIVATE), Event.CREATE_ISSUE, Event.DOUBT)
    return desk.move(request, Event.FOUND, issue_id=number, issue_url=url)


def one_of_each(desk):
    desk.report(PRIVATE, State.WITHHELD)
    filed(desk)
    for who in "abcde":
        desk.join("", PRIVATE, who=who)
    desk.outages.fail("github", "read", "forbidden", PRIVATE)


async def test_each_event_is_sent_once_as_documented_and_holds_nothing_of_a_person(desk, hooks):
    one_of_each(desk)
    events = await hooks.events()
    hooks.start()
    assert await hooks.events() == []
    desk.outages.recover("github", "read")
    events += await hooks.events() + await hooks.events()
    rows = re.findall(r"^\| `([\w.]+)` \|.*\| `(\{.*\})` \|$", (ROOT / "docs/api.md").read_text(), re.MULTILINE)
    assert sorted((each["type"], list(each["data"])) for each in events) == sorted(
        (name, list(json.loads(example))) for name, example in rows
    )
    assert len({event["id"] for event in events}) == 5
    assert not re.search(r'private|"10001"|Ann|"100"', json.dumps(events))


async def test_the_chat_and_the_receiver_are_each_told(desk, hooks):
    desk.start()
    desk.report(state=State.WITHHELD)
    assert len(await desk.alerts()) == 1
    assert await hooks.types() == ["report.withheld"]
    desk.report(state=State.WITHHELD)
    assert await hooks.types() == ["report.withheld"]
    assert len(await desk.alerts()) == 1


async def test_switching_on_sends_nothing_old(desk, hooks):
    hooks.receiver.respond = lambda _: 500
    desk.report(state=State.WITHHELD)
    await hooks.events()
    hooks.start(is_on=False)
    one_of_each(desk)
    desk.outages.recover("github", "read")
    hooks.receiver.respond = lambda _: 204
    hooks.start()
    assert await hooks.events(after=30) == []


async def test_an_event_that_cannot_be_queued_is_not_marked_as_told(desk, hooks, monkeypatch):
    one_of_each(desk)
    with monkeypatch.context() as broken:
        broken.setattr(hooks.app.outbox, "add", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            await hooks.events()
    assert len(await hooks.events()) == 4


async def test_an_issues_title_is_masked_and_a_problem_names_its_issue(desk, hooks):
    filed(desk, title="Call 13812345678, key sk-" + "Ab1" * 9)
    for who in "abcde":
        desk.join("7", PRIVATE, who=who)
    issue = {"id": "7", "title": "Call [phone], key [secret]", "url": "https://github.example/o/r/issues/7"}
    assert [event["data"]["issue"] for event in await hooks.events()] == [issue, issue]


async def test_a_corrected_link_is_told_and_a_repeated_one_is_not(desk, hooks):
    request, told = filed(desk), await hooks.events()
    for number in "878":
        request = filed(desk, number, request=desk.move(request, Event.UNLINK))
        told += await hooks.events()
    assert [event["data"]["issue"]["id"] for event in told] == ["7", "8"]


async def test_an_issue_that_was_filed_just_before_a_long_stop_is_told(desk, hooks):
    await hooks.events()
    filed(desk)
    desk.now += 3 * DAY
    hooks.start()
    assert await hooks.types() == ["issue.filed"]


async def test_a_damaged_request_stops_no_other_event(desk, hooks):
    desk.app.database.execute("UPDATE requests SET record = '' WHERE id = ?", filed(desk).id)
    filed(desk, "8")
    assert [event["data"]["issue"]["id"] for event in await hooks.events()] == ["8"]


async def test_a_models_outage_leaves_out_what_the_provider_said(desk, hooks):
    for _ in range(3):
        desk.outages.fail("model", "first", "refused", f"HTTP 400: {PRIVATE}")
    [down] = await hooks.events()
    assert down["data"] == {"part": "model", "name": "first", "since": down["timestamp"]}
    desk.outages.recover("model", "first")
    [back] = await hooks.events()
    assert (back["type"], back["data"]) == ("outage.ended", down["data"])


async def test_an_outages_end_waits_for_its_start_and_other_events_do_not(desk, hooks):
    hooks.receiver.respond = lambda event: 500 if event["type"] == "outage.started" else 204
    desk.platform.hearing = "down"
    assert await hooks.types() + await hooks.types(after=60) == []
    desk.platform.hearing = "up"
    desk.report(state=State.WITHHELD)
    assert await hooks.types(after=5) == ["report.withheld"]
    hooks.receiver.respond = lambda _: 204
    assert await hooks.types(after=600) == ["outage.started", "outage.ended"]
    assert len({post.body for post in hooks.receiver.posts if post.event["type"] == "outage.started"}) == 1


async def test_an_event_is_given_up_after_a_day_and_is_no_lost_reply(chaos, desk, hooks):
    hooks.receiver.respond = lambda _: 500
    filed(desk)
    for wait in 1, 1, DAY, 600:
        await hooks.events(after=wait)
    database = desk.app.database
    assert (len(hooks.receiver.posts), database.value("SELECT state FROM outbox")) == (3, "abandoned")
    assert (list(Needs(database).all()), Deliveries(database).counts()) == ([], {})
    assert list(desk.outages.of("delivery")) == ["webhook"]
    assert remove_sent(database, desk.now, 100) == 1
    assert await hooks.events() == []


async def test_erasing_the_reporter_leaves_a_waiting_event_whole(desk, hooks):
    hooks.receiver.respond = lambda _: 500
    desk.report(state=State.WITHHELD)
    await hooks.events()
    with desk.app.database.transaction():
        PersonRows(desk.app.database, "qq:10001").remove()
    hooks.receiver.respond = lambda _: 204
    assert await hooks.events(after=5) == [hooks.receiver.posts[0].event]


async def test_a_restore_sends_nothing_again_and_still_ends_an_outage(desk, hooks):
    hooks.receiver.respond = lambda event: 204 if event["type"] == "outage.started" else 500
    one_of_each(desk)
    await hooks.events()
    stop_unfinished(desk.app.database)
    hooks.receiver.respond = lambda _: 204
    hooks.start()
    desk.outages.recover("github", "read")
    assert await hooks.types(after=5) == ["outage.ended"]
    assert [need.kind for need in Needs(desk.app.database).all()] == ["withheld"]


async def test_an_issue_that_an_older_backup_finds_again_keeps_its_id(desk, hooks):
    filed(desk)
    [first] = await hooks.events()
    Bookmarks(desk.app.database, ALERTED).clear()
    desk.app.database.execute("DELETE FROM outbox")
    assert [event["id"] for event in await hooks.events()] == [first["id"]]
