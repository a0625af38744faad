"""The service files issues on the loopback GitHub, whatever goes wrong."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.in_process import InProcess
from tests.support.installation import git
from tests.support.previews import unseen_words
from tests.support.service import Service, eventually
from tests.support.standins.model import finishes

REPORT = "export_csv crashes with ValueError: cannot export an empty table"
LINK = "acme/widget/issues/1"


@pytest.fixture
def service(chaos, github):
    with InProcess(chaos) as running:
        yield running


@pytest.fixture
def killable(chaos, github):
    with Service(chaos) as running:
        yield running


def test_a_report_is_amended_then_filed_exactly_as_shown(chaos, github, service):
    first = service.offer(f"{REPORT}. Mail me at someone@example.org")
    assert all(part in first for part in ("@me /issue", "/cancel", "your version"))
    assert "/dev" not in first
    assert "no such draft" in service.say("/issue", sender_id="2")
    service.say("what does this mean?", quote="/issue")
    shown = service.offer("Version 2.1.0 on Ubuntu 24.04", quote=first)
    assert "revision 2" in shown
    assert "your version" not in shown
    assert github.posts == 0

    service.say("/提交", timestamp=1)
    service.hears(LINK)

    [issue] = github.issues
    marker, body = issue["body"].split("\n", 1)
    assert marker.startswith("<!-- chaos-request:")
    assert unseen_words(issue["title"], body, [first, shown]) == []
    assert f"/blob/{git(chaos.repo, 'rev-parse', 'HEAD')}/src/export.py#L" in body
    assert "2.1.0" in body
    assert not any(private in body for private in ("someone@", "/cancel"))
    assert LINK in service.say("/issue")
    assert github.posts == 1


def test_a_choice_made_before_the_latest_draft_arrived_is_refused(github, service):
    service.offer(REPORT)
    service.post("Version 2.1.0 on Ubuntu 24.04")
    service.post("/issue")
    service.hears("hadn't reached you")
    assert github.posts == 0
    service.say("/issue")
    service.hears(LINK)


def test_several_drafts_need_a_code(github, service):
    first, second = service.offer(REPORT), service.offer("Please add a dark mode for the settings page")
    code = re.search(r"Draft (\w{4})", first)[1]
    assert re.search(r"/issue \w{4}", second)
    assert code in service.say("/issue")
    assert "Cancelled" in service.say(f"/cancel {code.lower()}")
    service.say("/issue")
    service.hears(LINK)
    assert "dark mode" in github.issues[0]["title"]


@pytest.mark.parametrize("fault", ["stored_502", "stored_dropped", "stored_slow"])
def test_doubt_blocks_until_the_lagging_list_shows_the_marker(github, service, fault):
    github.will(fault)
    github.list_lags = True
    service.offer(REPORT)
    service.say("/issue")
    service.hears("don't know whether")
    assert "don't know whether" in service.say("/issue")
    assert "don't know whether" in service.say(REPORT)
    github.list_lags = False
    service.hears(LINK)
    assert github.posts == len(github.issues) == 1


@pytest.mark.parametrize("moment", ["before", "during", "after"])
def test_a_kill_around_the_post_makes_at_most_one_issue(github, killable, moment):
    def kill_on_read(path):
        if path.endswith("/acme/widget"):
            github.before_read = None
            killable.kill()

    killable.offer(REPORT)
    if moment == "before":
        github.before_read = kill_on_read
    else:
        github.will(lambda store: (moment == "after" and store(), killable.kill()))
    killable.post("/issue")
    eventually(lambda: not killable.is_running)
    killable.start()
    killable.hears("don't know whether" if moment == "during" else LINK)
    killable.say("/issue")
    assert (github.posts, len(github.issues)) == (1, int(moment != "during"))


def test_twenty_simultaneous_confirmations_make_one_issue(github, service):
    service.offer(REPORT)
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(service.post, ["/issue"] * 20))
    service.answers(21)
    service.hears(LINK)
    assert github.posts == 1


def test_a_refusal_is_explained_and_keeps_the_draft(github, service):
    service.offer(REPORT)
    causes = {401: "credentials", 403: "forbidden", 404: "not_found", 410: "disabled", 422: "invalid"}
    for status, cause in causes.items():
        github.will(status)
        service.say("/issue")
        assert REPORT in service.hears(f"({status})")
        assert f'"cause":"{cause}"' in service.log
    service.say("/issue")
    service.hears(LINK)
    assert len(github.issues) == 1


@pytest.mark.parametrize(("how", "heard"), [(["--issue", "1"], LINK), (["--abandon"], "A maintainer checked")])
def test_a_maintainer_settles_doubt_without_a_restart(chaos, github, service, how, heard):
    github.will("lost_502")
    service.offer(REPORT)
    service.say("/issue")
    service.hears("don't know whether")
    [request] = json.loads(chaos.run("requests", "list", "--json", "--state", "issue_unknown").stdout)
    assert "no issue #1" in chaos.run("requests", "resolve", request["id"], "--issue", "1").stderr
    github.add_issue("Filed by hand")
    assert chaos.run("requests", "resolve", request["code"], *how).returncode == 0
    service.hears(heard)
    assert heard in service.say("/issue")
    assert "attempt" in chaos.run("requests", "show", request["id"]).stdout
    assert github.posts == 1


def test_a_vulnerability_gets_no_public_option(chaos, github, service):
    answer = service.say("There is an SQL injection in the login form that dumps every user's password")
    assert "acme/widget/security/policy" in answer
    assert "notified" not in answer
    service.offer(REPORT, sender_id="2")
    service.say("Actually it is a path traversal vulnerability: I can read any file on the server", sender_id="2")
    for sender in "12":
        assert "security" in service.say("/issue", sender_id=sender)
    assert chaos.run("requests", "list").stdout.count("withheld") == 3
    assert github.posts == 0


def test_a_damaged_record_blocks_its_choice(chaos, github, service):
    service.offer(REPORT)
    service.rows("UPDATE requests SET record = 'broken'")
    assert "damaged" in service.say("/issue")
    assert "damaged" in chaos.run("requests", "list").stdout
    assert (github.posts, service.rows("SELECT record FROM requests")) == (0, [("broken",)])


def test_an_old_draft_expires(github, service):
    service.offer(REPORT)
    service.rows("UPDATE requests SET created_at = 0")
    service.restart()
    assert "expired" in service.say("/issue")


def test_chat_files_on_the_persons_word_and_never_on_the_models(chaos, github, model):
    model.default = finishes("bug", "/issue", title="Export fails on an empty table")
    assert chaos.once(REPORT)["draft"]["title"] == "Export fails on an empty table"
    assert "/issue" in chaos.run("chat", input=f"{REPORT}\n").stdout
    assert github.posts == 0
    assert LINK in chaos.run("chat", input="/issue\n").stdout


def test_inspecting_the_wrong_home_fails_and_creates_nothing(chaos):
    done = chaos.run("requests", "list")
    assert (done.returncode, str(chaos.home.root) in done.stderr) == (1, True)
    assert not chaos.home.state.exists()
