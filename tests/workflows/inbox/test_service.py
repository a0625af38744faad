"""The service, through its bridge. It is a real `listen` process where it is killed, signalled or limited."""

import base64
import json
import resource
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from chaos.workflows.inbox.orchestrator import MAX_ATTEMPTS
from tests.support.in_process import InProcess
from tests.support.records import message
from tests.support.service import Service, eventually
from tests.support.standins.model import DRIBBLE, fails, finishes, message_of

PNG = base64.b64encode(b"\x89PNG\r\n\x1a\n" + bytes(40)).decode()


def echo(request):
    return finishes("chatter", f"re: {message_of(request)}")


def status(result):
    return result[1].get("status", result[0])


def test_ten_messages_in_flight_survive_a_kill_and_are_answered_once(chaos, model):
    model.default = DRIBBLE
    with Service(chaos) as service:
        for n in range(10):
            assert status(service.post(f"question {n}", message_id=str(n), sender_id=str(n))) == "queued"
        eventually(lambda: len(model.requests) == 10)
        model.default = echo
        service.restart()
        assert status(service.post("question 3", message_id="3", sender_id="3")) == "duplicate"
        service.answers(10)
        service.restart()
        answers = sorted((item["reply_to"], item["text"]) for item in service.collect())
        assert answers == [(str(n), f"re: question {n}") for n in range(10)]
        assert service.stop() == 0
    [archived] = chaos.home.archive.glob("*/*.jsonl")
    assert len(archived.read_text().splitlines()) == 10


def test_sigterm_is_clean_and_costs_a_message_no_attempt(chaos, model):
    model.will(DRIBBLE)
    with Service(chaos) as service:
        service.post("a private question")
        eventually(lambda: model.requests)
        second = chaos.run("listen", **service.settings)
        assert (second.returncode, "already running" in second.stderr) == (1, True)
        assert service.stop() == 0
        assert service.rows("SELECT state, attempts FROM messages") == [("waiting", 0)]
        service.start()
        service.answers(1)
        run = json.loads(service.rows("SELECT run FROM runs")[0][0])
        assert (run["route"], run["prompt_tokens"], run["tools"]) == ("model", 100, [])
        assert all(json.loads(line)["event"] for line in service.log.splitlines())
        assert not any(secret in service.log for secret in ("private question", "The answer", "canary"))


def test_a_message_that_keeps_killing_its_run_is_answered_without_the_model_and_its_neighbour_with_it(chaos, model):
    model.default = DRIBBLE
    with Service(chaos) as service:
        service.post("poison", message_id="poison")
        service.post("innocent", message_id="innocent", sender_id="2")
        for requests in (2, 4, 5):
            eventually(lambda: len(model.requests) == requests)  # noqa: B023
            service.kill()
            model.default = echo if requests == 5 else DRIBBLE
            service.start()
        answers = {item["reply_to"]: item["text"] for item in service.answers(2)}
        assert "(model unavailable)" in answers["poison"]
        assert answers["innocent"] == "re: innocent"


def test_a_message_that_has_used_up_its_tries_is_set_aside(chaos):
    table = chaos.app().messages
    table.count_attempt(table.add(message("poison"), "waiting"), MAX_ATTEMPTS)
    with InProcess(chaos) as service:
        assert "set it aside" in service.answers(1)[0]["text"]


def test_a_flood_starves_nobody_and_a_conversation_keeps_its_order(chaos, model):
    release = threading.Event()
    model.default = lambda request: (message_of(request) != "flood" or release.wait(60)) and echo(request)
    with InProcess(chaos, CONCURRENT_RUNS="4") as service:
        for n in range(12):
            service.post("flood", sender_id=str(n))
        for n in range(3):
            service.post(f"turn {n}", chat_id="200")
        assert [item["text"] for item in service.answers(3)] == ["re: turn 0", "re: turn 1", "re: turn 2"]
        assert sum(message_of(request) == "flood" for request in model.requests) <= 3
        release.set()
        assert len(service.answers(15)) == 15


def test_a_timeout_gets_an_answer(chaos, model):
    model.default = DRIBBLE
    with InProcess(chaos, RCM_RUN_TIMEOUT_SECONDS="1") as service:
        assert "(model unavailable)" in service.say("export crashes")


def test_the_gates(chaos):
    limits = {"ALLOWED_CHATS": "qq:100, qq:200", "PERSON_HOURLY_MESSAGES": "2", "DAILY_MESSAGES": "4"}
    with InProcess(chaos, **limits) as service:
        assert status(service.post("hi", timestamp=time.time() - 700)) == "stale"
        assert status(service.post("hi", chat_id="300")) == "refused"
        assert status(service.post("hi", sender_is_bot=True)) == "refused"
        assert status(service.post(service.say("hello"))) == "refused"
        assert [status(service.post("hi")) for _ in range(3)] == ["queued", "refused", "refused"]
        others = [status(service.post("hi", message_id="same", chat_id=c, sender_id=c)) for c in ("100", "200")]
        assert others == ["queued", "queued"]
        assert [status(service.post("你好", sender_id=sender)) for sender in "34"] == ["refused", "refused"]
        service.answers(4)
        first, second = (item["text"] for item in service.items if item["kind"] == "notice")
        assert "this hour" in first
        assert "今天" in second
        assert service.rows("SELECT count(*) FROM messages") == [(4,)]


def test_bad_requests_are_refused_and_the_service_carries_on(chaos):
    with InProcess(chaos) as service:
        assert service.call("GET", "/v1/outbox", Authorization="Bearer wröng")[0] == 401
        for body in (b"{", b"[]", b"\xff", b"[" * 100_000, b'{"text": "hi"}'):
            code, refusal = service.call("POST", "/v1/messages", body)
            assert (code, bool(refusal["reason"])) == (400, True)
        for fields in ({"platform": "feishu"}, {"chat_id": "\ud800"}, {"attachments": [{"data": "!"}]}):
            assert status(service.post("hi", **fields)) == 400
        assert status(service.post("hi", timestamp=time.time() * 1000)) == 400
        assert service.call("GET", "/v1/outbox?wait=nan")[0] == 400
        assert service.call("POST", "/v1/outbox/none/ack", {"status": "sent"})[0] == 404
        assert status(service.post("x" * 200_001)) == 413
        assert status(service.post("hi", attachments=[{"data": "A" * 14_000_000}])) == 413
        assert service.call("POST", "/v1/messages", b"", **{"Content-Length": str(33 * 2**20)})[0] == 413
        assert "no model" in service.say("export crashes \ud83d", chat_id="../../x", sender_name="\udc00")
        assert "Traceback" not in service.log


def test_a_full_queue_is_refused(chaos, model):
    model.default = DRIBBLE
    with Service(chaos) as service:
        service.post("first")
        service.kill()
        service.rows(
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 9998)"
            " INSERT INTO messages (chat, conversation, message, received_at, state)"
            " SELECT chat, conversation, message, received_at, state FROM messages, n"
        )
        service.start()
        with ThreadPoolExecutor(8) as senders:
            answers = senders.map(service.post, ["more"] * 8)
        assert Counter(map(status, answers)) == {"queued": 1, 429: 7}


def test_a_disk_that_takes_no_more_is_refused_and_never_acknowledged(chaos):
    with Service(chaos) as service:
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
        assert status(service.post("hello", message_id="m")) == 503
        resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert status(service.post("hello", message_id="m")) == "queued"
        assert len(service.answers(1)) == 1


def test_only_a_failed_send_or_a_lapsed_lease_is_offered_again(chaos):
    def lease(wait):
        return [item["id"] for item in service.call("GET", f"/v1/outbox?wait={wait}")[1]["items"]]

    with InProcess(chaos) as service:
        service.post("hello")
        [item] = lease(30)
        assert lease(0) == []
        service.rows("UPDATE outbox SET due_at = 0")
        assert lease(0) == [item]
        service.call("POST", f"/v1/outbox/{item}/ack", {"status": "failed"})
        assert lease(30) == [item]
        for outcome in ("unknown", "failed"):
            service.call("POST", f"/v1/outbox/{item}/ack", {"status": outcome})
        service.rows("UPDATE outbox SET due_at = 0")
        assert lease(0) == []
        assert service.rows("SELECT state FROM outbox") == [("unknown",)]
        assert "1 unknown" in chaos.run("doctor").stdout


def test_quotes_files_and_screenshots_reach_the_model(chaos, model):
    log = base64.b64encode("错误：磁盘已满\r\npassword=hunter22".encode("gbk")).decode()
    files = [{"name": "app.log", "data": log}, {"name": "shot", "data": PNG}, {"name": "huge.zip"}]
    model.default = finishes("chatter", "**Free** some `space`.")
    with InProcess(chaos, LLM_IMAGES="1") as service:
        answer = service.say("what is this?", quote="it said no", attachments=files)
        text, image = model.requests[0]["messages"][1]["content"]
        assert all(part in text["text"] for part in ("it said no", "磁盘已满", "password=[secret]"))
        assert image["image_url"]["url"] == f"data:image/png;base64,{PNG}"
        assert answer.startswith("Free some space.\nI could not read huge.zip")
        model.will(fails(400, "no image input"))
        assert "I cannot see images" in service.say("and this?", attachments=files[1:2])
        assert "磁盘已满" in model.requests[-1]["messages"][1]["content"]
