"""The console says what really happened: to sends, GitHub, models and runs."""

import re
import time

import pytest

from chaos.knowledge.memory.curation import Curation
from chaos.store.retention import remove_copies
from tests.support.console import REPORT, Client, tiles, words_of
from tests.support.feishu_world import World
from tests.support.service import Service, eventually, free_port
from tests.support.standins.model import calls, fails, finishes

pytestmark = pytest.mark.slow


@pytest.fixture
def start(chaos, request):
    def start(**settings):
        service = Service(chaos, PERSON_HOURLY_MESSAGES="1000", **settings).__enter__()
        request.addfinalizer(lambda: service.__exit__(None))
        return service, Client(service.console_url)

    return start


def test_an_empty_home_names_each_next_step(chaos, start, request):
    service, console = start()
    page = console.page("/")
    steps = "chaos plugin install", "LLM_BASE_URL", "TARGET_REPO", "chaos import", "chaos init"
    assert all(step in page for step in steps)
    assert "Nothing needs you" not in page
    service.kill()

    request.getfixturevalue("model"), request.getfixturevalue("github")
    Curation(chaos.app().memory).remember("Exports go to the desktop.")
    service, console = start()
    service.say("hello")
    assert [step for step in steps if step in console.page("/")] == ["chaos init"]


def test_the_steps_are_for_the_chosen_platforms_that_are_not_connected_and_name_the_home(chaos, start):
    port = free_port()
    marks = "FEISHU_APP_ID", f"ws://127.0.0.1:{port}/ws", "ONEBOT_URL", "chaos plugin install"

    def shown(console):
        pages = [words_of(console.page(f"/?lang={language}")) for language in ("en", "zh")]
        assert all(str(chaos.home.env_file) in page and "CHAOS_HOME" in page for page in pages)
        [found] = {tuple(mark for mark in marks if mark in page) for page in pages}
        return found

    service, console = start(PLATFORMS="onebot,qq", ONEBOT_PORT=str(port))
    assert shown(console) == (marks[1], marks[3])
    service.collect(0)
    assert shown(console) == (marks[1],)
    service.kill()
    assert shown(start(PLATFORMS="onebot", ONEBOT_URL=f"ws://127.0.0.1:{port}")[1]) == (marks[2],)


def test_failing_sends_show_on_the_tile_the_run_and_the_list(start, model):
    service, console = start()

    def fail(status):
        [item] = eventually(lambda: service.call("GET", "/v1/outbox?wait=1")[1]["items"])
        service.call("POST", f"/v1/outbox/{item['id']}/ack", {"status": status})

    service.post("Why does export_csv refuse my table?")
    fail("failed")
    assert tiles(console)["QQ"] == "bad Sends are failing 1 being tried again"
    assert "1 with a reply not delivered" in console.page("/")
    assert "Failed once, and is tried again" in console.page("/runs/1")
    fail("unknown")
    assert "Not confirmed, and not repeated" in console.page("/runs/1")

    service.say("How do I import?")
    assert tiles(console)["QQ"] == "good Connected"
    assert "Delivered" in console.page("/runs/2")
    assert re.findall(r'href="/runs/(\d+)"', console.page("/runs?outcome=undelivered")) == ["1"]
    [item] = re.findall(r'value="(sends:\d+)"', console.page("/needs"))
    assert "sends:" not in console.post("/needs", data={"item": item}).text


def test_a_signed_out_qq_account_fails_the_health_check_while_the_plugin_polls(start):
    service, console = start()
    service.call("GET", "/v1/outbox?offline=1")
    assert (tiles(console)["QQ"].startswith("bad Account offline"), console.get("/healthz").status_code) == (True, 503)
    service.collect()
    assert (tiles(console)["QQ"], console.get("/healthz").status_code) == ("good Connected", 200)


def test_the_feishu_tile_follows_its_connection(tmp_path):
    with World(tmp_path) as world:
        console = Client(world.start().service.console_url)
        eventually(lambda: tiles(console)["Feishu"] == "good Connected")
        world.feishu.link.refuses = True
        world.feishu.link.drop()
        eventually(lambda: tiles(console)["Feishu"] == "bad Not connected")
        assert console.get("/healthz").status_code == 503


def test_a_refused_token_needs_a_person_until_github_takes_it(start, github):
    github.read_faults = {"/repos/acme/widget": 401, "/repos/acme/widget/issues": 401}
    service, console = start(SYNC_INTERVAL_SECONDS="1", MAINTAINERS_CHAT="qq:100", MAINTAINERS_LANGUAGE="en")
    service.say("hello")
    eventually(lambda: tiles(console)["GitHub"].startswith("bad Last call failed GitHub refuses the token"))
    assert "Renew GITHUB_TOKEN" in console.page("/needs")
    service.hears("GitHub refuses me")
    github.read_faults.clear()
    service.hears("GitHub is back")
    assert (tiles(console)["GitHub"], "Nothing needs you" in console.page("/needs")) == (
        "good Last call answered",
        True,
    )


def test_a_token_that_cannot_write_stays_listed_though_reads_succeed(start, github, model):
    service, console = start(SYNC_INTERVAL_SECONDS="1")
    github.will(403)
    model.default = finishes("bug", "Noted.", title="Export fails")
    service.offer(REPORT)
    service.say("/issue")
    service.hears("403")
    reads = len(github.requests)
    eventually(lambda: len(github.requests) > reads + 8)
    assert "The token may not do this" in console.page("/needs")
    service.say("/issue")
    service.hears("issues/1")
    assert "Nothing needs you" in console.page("/needs")


def test_a_models_failure_outlasts_its_namesake_and_any_number_of_rule_answers(start, model):
    service, console = start(LLM_FALLBACK_MODEL="first")
    model.will(fails(402, "no credit"))
    service.say("How do I export?")
    for _ in range(250):
        service.post("thanks")
        service.collect(0)
    service.wait_until_idle()
    shown = tiles(console)
    assert shown["Model · first"].startswith("bad Last call failed The account has no credit left.")
    assert shown["Fallback · first"] == "good Last call answered"
    service.say("How do I import?")
    assert tiles(console)["Model · first"] == "good Last call answered"


def test_a_run_keeps_what_it_read_and_sent_as_it_was_then(chaos, start, model, github):
    curation = Curation(chaos.app().memory)
    entry = curation.remember("An empty table cannot go through export_csv. Add one row first.", "Empty tables")
    service, console = start()
    eventually(lambda: entry in console.page("/memory?q=export_csv"))
    model.will(calls(("grep", {"pattern": "raise ValueError"})), finishes("bug", "**Noted**.", title="Export fails"))
    draft = service.offer(REPORT, sender_id="4711")
    curation.forget(entry)

    page = words_of(console.page("/runs/1"))
    assert all(part in page for part in ("Add one row first.", "raise ValueError(", "qq:4711", "QQ group 100"))
    assert ("Reply Noted." in page, " ".join(draft.split()) in page) == (True, True)
    assert remove_copies(chaos.app().database, time.time() + 1, 10) == 1
    assert "Add one row first." not in console.page("/runs/1")


def test_the_weeks_figures_agree_with_the_chart_and_with_the_runs(start, model, github):
    service, console = start()
    bug = finishes("bug", "Noted.", title="Export fails")
    model.will(finishes(), finishes("follow_up", "Good.", stage="solved"), finishes(supported=False), bug)
    service.say("Why does export_csv refuse my table?", sender_id="1", sender_name="Li")
    service.say("that worked, the export is fine now", sender_id="1", sender_name="Li")
    service.say("Is there a phone app?", sender_id="2", chat_id="200")
    service.offer(REPORT, sender_id="3")
    service.say("/issue", sender_id="3")
    service.hears("issues/1")
    model.will(finishes("bug", "Known.", title="Export fails", duplicate_of="1"))
    service.offer(REPORT, sender_id="4")
    service.say("/same", sender_id="4")
    eventually(lambda: service.rows("SELECT 1 FROM requests WHERE state = 'joined'"))

    def runs(query):
        return sorted(map(int, re.findall(r'href="/runs/(\d+)"', console.page(f"/runs?{query}"))))

    page = words_of(console.page("/"))
    assert all(part in page for part in ("5 Messages", "Bug 2 Feature 0 Question 2 Follow-up 1", "of 4 questions"))
    shares = {"sourced": [1, 6], "solved": [1], "filed": [4], "joined": [6], "unanswered": [3]}
    assert {outcome: runs(f"outcome={outcome}") for outcome in shares} == shares
    assert "50% Answered from evidence 2 25% Confirmed as solved 1 25% Filed 1 25% Joined" in page

    [(chat,)] = service.rows("SELECT chat FROM messages WHERE seq = 3")
    assert (runs(f"chat={chat}"), runs("sender=Li"), runs("sender=3&intent=bug")) == ([3], [1, 2], [4])
    console.post(f"/chats/{chat}", data={"name": "内测群"})
    assert "内测群（QQ）" in console.page("/runs/3?lang=zh")
