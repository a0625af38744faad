"""Who is served with the default settings, through the bridge of a running service."""

import json
import uuid

import pytest

from tests.support.console import REPORT, Client, words_of
from tests.support.in_process import InProcess
from tests.support.installation import Installation
from tests.support.service import eventually

QUESTION = "Where does export_csv raise ValueError?"
MAINTAINER = "9"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Each test has its own groups and people."""
    chaos = Installation(tmp_path_factory.mktemp("chaos"))
    del chaos.settings["ALLOWED_CHATS"]
    with InProcess(chaos, MAINTAINERS=f"qq:{MAINTAINER}", MAINTAINERS_CHAT="qq:900") as running:
        yield running


def status(service, chat, sender="1", text=QUESTION, **fields):
    return service.post(text, chat_id=chat, sender_id=sender, **fields)[1]["status"]


def direct(service, sender):
    return status(service, sender, sender, chat_type="direct")


def told(service, chat):
    return [item["text"] for item in service.collect() if item["chat_id"] == chat]


def chats(chaos, *arguments, **settings):
    done = chaos.run("chats", *arguments, **settings)
    assert done.returncode == 0, done.stderr
    return done.stdout


def states(chaos, **settings):
    return {row["address"]: row["state"] for row in json.loads(chats(chaos, "list", "--json", **settings))}


def test_a_strangers_direct_message_gets_nothing(service):
    assert direct(service, "501") == "refused"
    assert told(service, "501") == []
    assert "qq:501" not in states(service.chaos)


def test_a_new_group_is_told_once_how_to_get_in_and_nothing_of_its_text_is_kept(service):
    fields = {"sender_name": "name-canary", "quote": "quote-canary"}
    assert [status(service, "101", sender, "Is text-canary down?", **fields) for sender in "12"] == ["refused"] * 2
    eventually(lambda: told(service, "101"))
    service.restart()
    assert status(service, "101") == "refused"
    [notice] = told(service, "101")
    assert "/allow" in notice
    assert "chaos chats allow qq:101" in notice
    assert b"-canary" not in service.chaos.stored_bytes() + service.log.encode()
    assert states(service.chaos)["qq:101"] == "waiting"
    assert "qq:101" in service.chaos.run("doctor").stdout


def test_a_bot_does_not_put_a_group_on_the_list(service):
    assert status(service, "102", sender_is_bot=True) == "refused"
    assert "qq:102" not in states(service.chaos)


def test_the_command_line_lets_a_group_in_and_shuts_it_out_while_listen_runs(service):
    assert status(service, "103", "31") == "refused"
    assert chats(service.chaos, "allow", "QQ：103") == "qq:103 is allowed.\n"
    assert "/status" in service.say("/help", chat_id="103", sender_id="31")
    assert (direct(service, "31"), direct(service, "32")) == ("queued", "refused")
    chats(service.chaos, "ignore", "qq:103")
    assert (status(service, "103", "31"), direct(service, "31")) == ("refused", "refused")
    assert states(service.chaos)["qq:103"] == "ignored"


@pytest.mark.parametrize(("chat", "command", "reply"), [("104", "/allow", "is allowed"), ("105", "／允许", "已开通")])
def test_only_a_maintainers_allow_lets_a_group_in(service, chat, command, reply):
    assert status(service, chat, "41", command, sender_name=MAINTAINER) == "refused"
    assert status(service, chat, MAINTAINER) == "refused"
    assert status(service, chat, MAINTAINER, "/allow list is broken") == "refused"
    assert reply in service.say(command, chat_id=chat, sender_id=MAINTAINER)
    assert status(service, chat, "41") == "queued"
    assert "Only maintainers" in service.say("/allow qq:106", chat_id=chat, sender_id="41")
    assert status(service, "106") == "refused"


def test_a_maintainer_is_served_directly_and_allows_a_group_from_there(service):
    here = {"chat_id": MAINTAINER, "sender_id": MAINTAINER, "chat_type": "direct"}
    assert "Which chat?" in service.say("/allow", **here)
    assert "check the address" in service.say("/allow qq:107", **here)
    assert status(service, "107") == "queued"


def test_a_person_with_the_number_of_an_allowed_group_is_still_a_stranger(service):
    status(service, "108")
    chats(service.chaos, "allow", "qq:108")
    assert (direct(service, "108"), direct(service, "900")) == ("refused", "refused")


def test_speaking_in_a_group_that_waits_or_on_another_platform_opens_no_direct_chat(service):
    status(service, "109", "91")
    assert status(service, "900", "92") == "queued"
    assert direct(service, "91") == "refused"
    assert status(service, "92", "92", chat_type="direct", platform="telegram") == "refused"


def test_the_consoles_to_do_list_lets_a_group_in_or_ignores_it(service):
    console = Client(service.console_url)
    assert [status(service, chat) for chat in ("110", "111")] == ["refused"] * 2
    assert "qq:110" in words_of(console.page("/needs"))
    assert "is allowed" in console.post("/needs/chats", data={"allowed": "qq:110"}).text
    assert "is ignored" in console.post("/needs/chats", data={"ignored": "qq:111"}).text
    assert console.post("/needs/chats", data={"allowed": "qq:112"}).status_code == 404
    assert [status(service, chat) for chat in ("110", "111")] == ["queued", "refused"]
    assert "qq:11" not in console.page("/needs")


def test_with_allowed_chats_another_group_waits_in_silence(chaos):
    settings = {"ALLOWED_CHATS": "qq:100, qq:7"}
    with InProcess(chaos, **settings) as service:
        assert status(service, "200") == "refused"
        service.say(QUESTION)
        assert (told(service, "200"), direct(service, "7"), direct(service, "100")) == ([], "queued", "refused")
        assert states(chaos, **settings) == {"qq:100": "allowed", "qq:7": "allowed", "qq:200": "waiting"}
        chats(chaos, "allow", "qq:200")
        assert status(service, "200") == "queued"


def test_a_star_is_every_chat_but_an_ignored_one(chaos):
    chats(chaos, "ignore", "qq:200")
    with InProcess(chaos, ALLOWED_CHATS="*", WATCHED_CHATS="qq:200") as service:
        assert (status(service, "100"), direct(service, "5"), status(service, "200")) == ("queued", "queued", "refused")
        assert status(service, "200", text=REPORT, mentioned=False, message_id=uuid.uuid4().hex) == "refused"


def test_a_chat_that_is_shut_out_gets_no_more_news_and_no_waiting_answer(chaos, github):
    github.add_issue("Export fails on an empty table", REPORT)
    chaos.run("sync").check_returncode()
    with InProcess(chaos, SYNC_INTERVAL_SECONDS="0.2") as service:
        for chat in "100", "200":
            service.offer(REPORT, chat_id=chat)
            service.post("/same", chat_id=chat)
        eventually(
            lambda: service.collect() and len(service.rows("SELECT 1 FROM requests WHERE state = 'joined'")) == 2
        )
        assert status(service, "200", message_id="last") == "queued"
        chats(chaos, "ignore", "qq:200")
        github.add_comment(1, "Could you send the log?", "maintainer", "OWNER")
        service.hears("send the log")
        assert [item["chat_id"] for item in service.collect() if "send the log" in item["text"]] == ["100"]
        assert "last" not in [item["reply_to"] for item in service.items]


def test_an_address_that_names_no_chat_is_refused(chaos):
    done = chaos.run("chats", "allow", "123")
    assert (done.returncode, "qq:123" in done.stderr) == (2, True)
    assert "check the address" in chaos.run("chats", "allow", "qq:123").stderr
