"""The console of a real `listen` or `chaos console`, used as a browser and as a script would."""

import html
import re
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from chaos.domain.evidence import Issue
from chaos.domain.markdown import BREAK
from chaos.knowledge.memory.entries import Entry
from chaos.knowledge.memory.ids import id_of
from chaos.platforms.terminal import tried, typed
from tests.support.console import REPORT, Client, in_doubt
from tests.support.installation import ROOT
from tests.support.service import Service, eventually, free_port
from tests.support.standins.model import calls, fails, finishes

pytestmark = pytest.mark.slow

# A call to alert() would have the report withheld as a vulnerability.
SCRIPT = "\"'></textarea></title><script>go()</script>"


@pytest.fixture
def service(chaos, github, model):
    with Service(chaos) as running:
        yield running


@pytest.fixture
def console(service):
    with Client(service.console_url) as client:
        yield client


@contextmanager
def alone(chaos, **settings):
    """`chaos console` with a generated token: a client, and its log."""
    port, log = free_port(), chaos.repo.parent / "console.log"
    with log.open("w") as stream:
        environment = chaos.environment(CONSOLE_PORT=str(port), **settings)
        process = subprocess.Popen([sys.executable, ROOT / "bot.py", "console"], env=environment, stderr=stream)
    try:
        eventually(lambda: '"event":"ready"' in log.read_text() or process.poll() is not None)
        assert process.poll() is None, log.read_text()
        with Client(f"http://127.0.0.1:{port}", (chaos.home.state / "console_token").read_text()) as client:
            yield client, log
        process.terminate()
        assert process.wait(30) == 0
    finally:
        process.kill()
        process.wait()


def learn(chaos, title, text):
    chaos.app().memory.put("note", Entry(title, text, title, "2026-01-01", "unverified"))
    return id_of("shared/note.md")


def test_a_run_shows_how_its_answer_was_reached_and_is_counted_once(service, console, model):
    model.will(calls(("grep", {"pattern": "ValueError"})), finishes(reply="Add a row first."))
    service.say("Why does export_csv refuse my table?")
    service.say("thanks")

    listed = console.page("/runs")
    assert listed.index("thanks") < listed.index("refuse my table")
    assert "thanks" not in console.page("/runs?q=ROW+refuse")
    run = console.page("/runs/1")
    for part in ("Add a row first.", "Model · first", "src/export.py:", "grep", "ValueError", "200 in (128 cached)"):
        assert part in run
    overview = console.page("/")
    assert all(part in overview for part in ("Connected", "Last call answered", "Question · 1<", "Output · 20<"))
    for _ in range(2):
        metrics = console.metrics()
        assert metrics["chaos_runs_total", "question", "model"] == metrics["chaos_platform_up", "qq"] == 1
        assert metrics["chaos_tokens_total", "prompt"] == 200

    model.default = fails(401, "bad key")
    service.say("How do I sign in?")
    assert "Last call failed" in console.page("/")
    assert "bad key" in console.page("/runs/3")


def test_what_a_trial_taught_is_in_memory_but_not_in_to_do(chaos, console):
    entry = Entry("Blank window", "Turn off hardware acceleration.", "a conversation", "2026-03-01", "unverified")
    chaos.app().memory.put("learned-a", entry, tried("", "console").chat.key)
    assert ("Blank window" in console.page("/memory"), "Blank window" in console.page("/needs")) == (True, False)


def test_trying_a_report_shows_its_draft_and_publishes_nothing(service, console, model, github):
    model.will(finishes("bug", "That looks new.", title="Empty tables crash the export"))
    page = console.post("/try", data={"text": REPORT}).text
    assert all(part in page for part in (REPORT, "That looks new.", "Empty tables crash the export"))
    assert "That looks new." in console.page(re.search(r'href="(/runs/\d+)"', page)[1])
    assert "only a trial" in console.post("/try", data={"text": "/issue"}).text
    assert "Empty tables crash" not in console.page("/requests")
    assert service.rows("SELECT 1 FROM requests WHERE state != 'offered' UNION SELECT 1 FROM reports") == []
    assert github.posts == 0
    overview = console.page("/")
    assert ("Bug · 1<" in overview, "Output · " in overview) == (False, True)

    assert REPORT not in console.post("/try/new").text
    assert "The message is empty" in console.post("/try", data={"text": " "}).text
    too_long = console.post("/try", data={"text": "长" * 200_001})
    assert (too_long.status_code, "长" * 200_001 in too_long.text) == (400, True)


@pytest.mark.parametrize(
    ("form", "state", "heard"),
    [({"issue": " #1 "}, "issue_created", "issues/1"), ({"abandon": "1"}, "abandoned", "A maintainer checked")],
)
def test_a_request_in_doubt_is_resolved_once(service, console, github, model, form, state, heard):
    path = f"/requests/{in_doubt(service, github, model, 'Export fails')}"
    assert "Requests in doubt" in console.page("/")
    assert path in console.page("/requests?state=issue_unknown")
    assert all(step in console.page(path) for step in ("Chose to file", "Sending to GitHub", "Not confirmed"))
    for bad in ({}, {"issue": "one"}, {"issue": "99"}, {"issue": "1", "abandon": "1"}):
        assert console.post(path, data=bad).status_code == 400

    assert "is resolved" in console.post(path, data=form).text
    service.hears(heard)
    assert service.rows("SELECT state, actor FROM changes ORDER BY step DESC LIMIT 1") == [(state, "console")]
    assert "is resolved" in console.post(path, data=form).text
    assert "changed meanwhile" in console.post(path, data={"issue": "2"}).text
    assert len(service.rows("SELECT 1 FROM changes WHERE actor = 'console'")) == 1
    assert github.posts == 1

    service.rows("UPDATE requests SET step = 0")
    assert "Damaged" in console.page("/requests")
    assert "damaged or illegal" in console.get(path).text


def test_a_request_says_in_words_why_it_came_back(service, console, github, model):
    github.will(403)
    model.will(finishes("bug", "Noted.", title="Export fails"))
    service.offer(REPORT)
    service.say("/issue")
    service.hears("403")
    path = f"/requests/{service.rows('SELECT id FROM requests')[0][0]}"
    assert "the token may not open issues" in console.page(path)
    assert "没有创建 issue 的权限" in console.page(f"{path}?lang=zh")


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_script_tag_stays_text_on_every_page(chaos, service, console, github, model, language):
    console.headers["Accept-Language"] = language
    entry_id, request_id = learn(chaos, SCRIPT, SCRIPT), in_doubt(service, github, model, SCRIPT)
    chaos.app().issues.put([Issue("7", SCRIPT, url="javascript:alert(1)")])
    model.will(calls((SCRIPT, {"pattern": SCRIPT})), finishes(reply=SCRIPT, supported=False))
    service.say(f"{SCRIPT} what is #7?", sender_id="2", sender_name=f"Li {SCRIPT}", quote=SCRIPT)

    paths = ["/", "/runs", "/runs/1", "/runs/3", "/requests", f"/requests/{request_id}", "/memory"]
    eventually(lambda: service.rows("SELECT 1 FROM reports WHERE problem = 1"))
    paths += ["/needs", "/questions/3", "/problems", "/problems/1"]
    pages = [console.get(path) for path in (*paths, f"/memory/{entry_id}")]
    pages += [console.get(path, params={"q": SCRIPT}) for path in ("/runs", "/memory")]
    pages += [console.post("/try", data={"text": SCRIPT}), console.get("/runs", params={"before": SCRIPT})]
    pages.append(console.post(f"/requests/{request_id}", data={"issue": SCRIPT}))
    for page in pages:
        text = page.text.replace(BREAK, "")  # A draft has its tags broken for GitHub, which must not be the only guard.
        assert "&lt;script&gt;" in text, page.url
        assert not re.search(r'<script|<style|\sstyle=|href="javascript', text), page.url
        assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        assert ("概览" in page.text) == (language == "zh")
    assert SCRIPT in html.unescape(pages[3].text)


def test_alone_it_works_beside_listen_and_claims_nothing_of_platforms(chaos, service, model):
    service.say("How do I export?")
    with alone(chaos, PLATFORMS="qq") as (console, log):
        assert "How do I export?" in console.page("/runs")
        assert "Only the console of chaos listen can tell" in console.page("/")
        assert console.page("/healthz") == "console only\n"
        assert ("chaos_platform_up", "qq") not in console.metrics()
        assert "The answer." in console.post("/try", data={"text": "How do I sign in?"}).text
        assert "The answer." in service.say("How do I import?")
    token = chaos.home.state / "console_token"
    assert str(token) in log.read_text()
    assert token.read_text() not in log.read_text()


def test_alone_it_recovers_no_work_and_runs_no_agent_without_a_sandbox(chaos):
    messages = chaos.app().messages
    messages.add(typed("left by a crash", "local"), "waiting")
    with alone(chaos, RCM_SANDBOX_BIN="bwrap") as (console, _):
        assert all(part in console.page("/") for part in ("1 waiting", "The agent cannot run"))
        assert "left by a crash" in console.page("/runs/1")
        refused = console.post("/try", data={"text": "hello?"})
        assert (refused.status_code, "RCM_SANDBOX_BIN" in refused.text) == (400, True)
    assert len(messages.waiting()) == 1


@pytest.mark.parametrize("command", ["console", "listen"])
def test_a_port_in_use_is_explained(chaos, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = chaos.run(command, **Service(chaos, CONSOLE_PORT=str(port)).settings)
    assert done.returncode == 1
    assert f"cannot listen on 127.0.0.1:{port}" in done.stderr
    assert "CONSOLE_PORT" in done.stderr
    assert "Traceback" not in done.stderr
