"""A real `listen` beside another writer, a GitHub that hangs, and work that will not end when it is told to stop."""

import sqlite3
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest
from filelock import FileLock

from tests.support.feishu_world import World
from tests.support.reports import REPORT
from tests.support.service import Service, eventually
from tests.support.standins.model import finishes

pytestmark = pytest.mark.slow

LONG_QUESTION = "How do I export? " * 200
"""Long enough to be parsed in a thread."""


@contextmanager
def another_writer(chaos):
    with closing(sqlite3.connect(chaos.home.database, timeout=30, isolation_level=None)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        yield


@pytest.fixture
def released():
    event = threading.Event()
    yield event
    event.set()


def health(service):
    try:
        with urllib.request.urlopen(f"{service.console_url}/healthz", timeout=60) as response:
            return response.status
    except urllib.error.HTTPError as error:
        with error:
            return error.code


def test_a_lock_is_named_and_holds_up_only_what_must_write(chaos, model, released):
    model.default = finishes("chatter", "Done.")
    with Service(chaos) as service, ThreadPoolExecutor() as pool:
        service.post("first", message_id="first")
        [item] = eventually(lambda: service.call("GET", "/v1/outbox?wait=1")[1]["items"])
        model.default = lambda _: released.wait() and finishes("chatter", "Done.")
        service.post("second", message_id="second")
        eventually(lambda: len(model.requests) == 2)
        with another_writer(chaos):
            released.set()
            acknowledged = pool.submit(service.call, "POST", f"/v1/outbox/{item['id']}/ack", {"status": "sent"})
            status, refusal = service.post("third", message_id="third")
            assert (status, "locked" in refusal["reason"], "disk" in refusal["reason"]) == (503, True, False)
            assert (service.collect(), health(service), acknowledged.done()) == ([], 503, False)
        assert acknowledged.result()[0] == 200
        assert service.post("third", message_id="third") == (202, {"status": "queued"})
        assert [answer["reply_to"] for answer in service.answers(2)] == ["second", "third"]
        assert service.rows("SELECT state, attempts FROM messages") == [("answered", 1)] * 3
        eventually(lambda: health(service) == 200)
        assert (len(model.requests), "a job failed" in service.log) == (3, False)


def test_an_issue_that_is_made_during_a_lock_is_made_once_and_told(chaos, github, released):
    github.will(lambda store: released.wait() and store())
    with Service(chaos, GITHUB_TIMEOUT_SECONDS="60") as service:
        service.offer(REPORT)
        service.post("/issue")
        eventually(lambda: github.posts)
        with another_writer(chaos):
            released.set()
            eventually(lambda: github.issues)
            assert service.post("hello")[0] == 503
        service.hears("#1")
        assert (github.posts, '"event":"a request could not be filed"' in service.log) == (1, False)


def test_feishu_keeps_a_message_during_a_lock_and_each_is_answered_once(tmp_path):
    with World(tmp_path) as world:
        feishu = world.start().feishu
        thinking, refused = feishu.mention("slow question"), feishu.mention("are you there?")
        assert feishu.deliver(thinking).code == 200
        eventually(lambda: world.model.requests)
        with another_writer(world.chaos):
            world.released.set()
            assert feishu.deliver(refused).code == 500
        assert feishu.deliver(refused).code == 200
        world.settle()
        assert [len(feishu.replies(each)) for each in (thinking, refused)] == [1, 1]
        assert len(world.model.requests) == 2


def test_an_answer_that_waits_for_the_memorys_lock_holds_up_no_one_else(chaos):
    with Service(chaos, MAINTAINERS="qq:9") as service:
        service.say("How do I change the font?")
        with FileLock(chaos.home.state / "memory.lock"):
            service.post("/answer 1 Press F.", sender_id="9")
            eventually(lambda: service.rows("SELECT 1 FROM messages WHERE state = 'waiting' AND attempts"))
            assert service.say("/help", sender_id="2")
            assert not any("Press F." in item["text"] for item in service.items)
        service.hears("Press F.")


def test_calls_that_hang_on_github_do_not_hold_up_a_message(chaos, github, released):
    calls = 33  # Python's own pool has 32 threads at most.
    maintainers = ",".join(f"qq:{900 + number}" for number in range(calls))
    github.will("lost_502")
    with Service(chaos, GITHUB_TIMEOUT_SECONDS="600", CONCURRENT_RUNS="40", MAINTAINERS=maintainers) as service:
        service.offer(REPORT)
        service.post("/issue")
        [(request,)] = eventually(lambda: service.rows("SELECT id FROM requests WHERE state = 'issue_unknown'"))
        github.before_read = lambda _: released.wait()
        for number in range(calls):
            service.post(f"/resolve {request} 1", sender_id=str(900 + number), chat_id=str(900 + number))
        hanging = "SELECT count(*) FROM messages WHERE state = 'waiting' AND attempts"
        eventually(lambda: service.rows(hanging) == [(calls,)])
        assert service.say(LONG_QUESTION, sender_id="2")
        assert service.rows(hanging) == [(calls,)]


def test_a_stop_does_not_wait_for_a_job_that_hangs(chaos, github, released):
    github.before_read = lambda _: released.wait()
    with Service(chaos, GITHUB_TIMEOUT_SECONDS="600") as service:
        eventually(lambda: github.requests)
        assert service.stop() == 0


def test_a_stop_does_not_wait_for_the_first_indexing_and_the_next_start_does_it(chaos):
    chaos.home.prepare()
    service = Service(chaos)
    with FileLock(chaos.home.state / "snapshot.lock"):  # Indexing lasts for as long as this is held.
        service.spawn()
        try:
            eventually(lambda: "reading the repository" in service.log)
            assert service.stop() == 0
        finally:
            service.kill()
    assert not any(chaos.home.snapshots.rglob("export.py"))
    with service:
        assert any(chaos.home.snapshots.rglob("export.py"))


def test_a_stop_behind_another_writer_loses_no_answer(chaos, model, released):
    model.default = lambda _: released.wait() and finishes("chatter", "Done.")
    with Service(chaos) as service:
        service.post("How do I export?")
        eventually(lambda: model.requests)
        with another_writer(chaos):
            released.set()
            assert service.stop() == 0
        service.start()
        assert [answer["text"] for answer in service.answers(1)] == ["Done."]
