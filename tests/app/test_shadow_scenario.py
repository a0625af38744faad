"""Shadow chats, with a running service on each platform."""

import asyncio
import json
import time
import uuid
from dataclasses import replace

import pytest

from astrbot_plugin_chaos import onebot
from chaos.domain.messages import Chat, Message
from chaos.knowledge.memory.entries import Entry
from chaos.store.activity import Activity
from chaos.store.outcomes import shares
from chaos.store.quiet_people import QuietPeople
from chaos.store.retention import remove_messages
from chaos.store.token_usage import TokenUsage
from chaos.workflows.inbox import acknowledging
from chaos.workflows.inbox.orchestrator import MAX_ATTEMPTS
from tests.support.console import Client, words_of
from tests.support.feishu_world import REPORT, TITLE, World
from tests.support.in_process import InProcess
from tests.support.onebot import hold_model
from tests.support.plugin import Group, plugin, until
from tests.support.service import eventually
from tests.support.standins.chats import Chats, text
from tests.support.standins.model import finishes, message_of

QUESTION = "How do I change the server port in the config?"
ANSWER = "Set `server.port` in config.yaml."
UNANSWERED = "How do I configure the proxy settings?"
OFF_TOPIC = "How do I update my graphics driver on Windows?"
HOLE = "The filter box has an XSS hole that runs my script"
SUBTLE_HOLE = "The export page crashes and then shows the invoices of other customers"
MAINTAINER = "9"
WATCHED = ",".join(["feishu:oc_watched", *(f"qq:{number}" for number in range(200, 210))])
WRITES = "reply", "send", "react", "unreact", "create_card", "update_card"
TRACES = "outbox", "requests", "reports", "problems", "heard", "archive_queue"


def thinks(request):
    line = message_of(request)
    if line in (HOLE, SUBTLE_HOLE):
        return finishes("bug", "It is a hole.", title=line, security=True)
    if line == UNANSWERED:
        return finishes(reply="I do not know.", supported=False)
    if REPORT in line:
        return finishes("bug", "That is a bug.", title=TITLE, summary=line, supported=False)
    return finishes(reply=ANSWER, supported=True) if QUESTION in line else finishes("chatter", "Hi.", supported=False)


def with_manual(chaos):
    app = chaos.app()
    app.memory.put("faq", Entry("Manual", f"## {QUESTION}\n{ANSWER}", "faq.md", "", "trusted"))
    app.memory.search(QUESTION, "qq")
    app.search.index_all()
    return app


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """Each test has its own groups and people."""
    settings = {"WATCHED_CHATS": WATCHED, "UNPROMPTED_CHATS": WATCHED, "UNPROMPTED_WAIT_SECONDS": "0.1"}
    with World(tmp_path_factory.mktemp("shadow"), InProcess, MAINTAINERS=f"qq:{MAINTAINER}", **settings) as world:
        world.app = with_manual(world.chaos)
        yield world.start()


@pytest.fixture
def world(running):
    running.model.default = thinks
    running.settle()
    running.service.rows("DELETE FROM counters")
    return running


def decide(app, address, state="shadow"):
    app.access.approvals.decide(address, state)


def post(service, chat, words, sender="1", **fields):
    return service.post(words, chat_id=str(chat), sender_id=sender, **fields)[1]["status"]


def overhear(service, chat, words, sender="1"):
    assert post(service, chat, words, sender, mentioned=False) == "overheard"


def stored(service, chat, count, state="shadow"):
    """Wait for a chat's rows, and return each one's number and reply."""
    sql = "SELECT seq, reply FROM messages WHERE json_extract(message, '$.chat.id') = ? AND state = ? ORDER BY seq"
    return eventually(lambda: (rows := service.rows(sql, str(chat), state))[count - 1 :] and rows)


def replies(service, seq):
    return [row[0] for row in service.rows("SELECT text FROM shadow_replies WHERE seq = ? ORDER BY rowid", seq)]


def traces(service):
    return {table: service.rows(f"SELECT count(*) FROM {table}")[0][0] for table in TRACES}


def test_a_mention_is_worked_out_and_nothing_else_follows_from_it(chaos, model, github):
    model.default = thinks
    del chaos.settings["ALLOWED_CHATS"]
    settings = {"MAINTAINERS": f"qq:{MAINTAINER}", "PERSON_HOURLY_MESSAGES": "4", "MEMORY_QUIET_SECONDS": "0.1"}
    app = with_manual(chaos)
    with InProcess(chaos, **settings) as service:
        assert "is in shadow" in chaos.run("chats", "shadow", "qq:100").stdout
        assert json.loads(chaos.run("chats", "list", "--json").stdout) == [{"address": "qq:100", "state": "shadow"}]
        assert [post(service, 100, each) for each in (QUESTION, REPORT, "It works now, thanks")] == ["overheard"] * 3
        assert [post(service, 100, each) for each in ("/issue", "Over the budget", "/allow")] == ["refused"] * 3
        assert post(service, 100, QUESTION, "2", timestamp=1) == "refused"
        assert post(service, 100, "/remember The port is 1", MAINTAINER) == "refused"
        (_, answer), (report, shown), _ = stored(service, 100, 3)
        eventually(lambda: service.rows("SELECT 1 FROM distillations WHERE through_seq = 3"))

        assert (answer, shown.splitlines()[0]) == (ANSWER, "That is a bug.")
        assert TITLE in Client(service.console_url).page(f"/quality/shadow?chat=qq:100&answer={report}")
        assert traces(service) == dict.fromkeys(TRACES, 0)
        assert len(model.requests) <= 3
        assert [file.name for file in (chaos.home.root / "archive").rglob("*.jsonl")] == []
        assert (shares(app.database, 0).subjects, Activity(app.database).intents(0, time.time())) == (0, {})

        assert "is allowed" in service.say("/allow", sender_id=MAINTAINER)
        assert post(service, 1, QUESTION, chat_type="direct") == "refused"
        service.rows("DELETE FROM counters")
        service.say("/wrong")
        assert service.rows("SELECT 1 FROM bookmarks WHERE name GLOB 'wrong:*'") == []
        service.say("And the log level?")
        assert REPORT not in json.dumps(model.requests[-1]["messages"])
        assert len(service.collect()) == 3


def test_what_waits_is_not_sent_when_the_chat_is_let_in_nor_after_a_restart(chaos, model, monkeypatch):
    monkeypatch.setattr(acknowledging, "AFTER_SECONDS", 0)
    app, (release, held) = chaos.app(), hold_model(model)
    decide(app, "qq:100")
    with InProcess(chaos) as service:
        for _ in range(2):
            post(service, 100, QUESTION)
        eventually(lambda: held)
        decide(app, "qq:100", "allowed")
        post(service, 101, QUESTION)
        eventually(service.collect)  # The other chat is told to hold on.
        assert remove_messages(app.database, time.time() + 1, 10) == 0
        service.restart()
        release.set()
        stored(service, 100, 2)
        service.answers(1)
        assert {item["chat_id"] for item in service.collect()} == {"101"}


def test_a_message_that_is_set_aside_gets_no_apology(chaos):
    app, message = chaos.app(), Message(Chat("qq", "bot", "group", "100"), "1", "1", "", QUESTION, time.time())
    app.messages.count_attempt(app.messages.add(message, "shadow_waiting"), MAX_ATTEMPTS)
    with InProcess(chaos) as service:
        stored(service, 100, 1, "shadow_withheld")
        assert traces(service) == dict.fromkeys(TRACES, 0)
        assert "its words were not kept" in Client(service.console_url).page("/runs/1")


def test_a_chat_that_is_put_in_shadow_during_a_run_gets_no_draft(world):
    before = traces(world.service)
    release, held = hold_model(world.model, finishes("bug", "That is a bug.", title=TITLE, supported=False))
    assert post(world.service, 110, REPORT) == "queued"
    eventually(lambda: held)
    decide(world.app, "qq:110")
    release.set()
    stored(world.service, 110, 1)
    assert traces(world.service) == before


def test_feishu_gets_no_reply_reaction_or_card_update(world):
    feishu, service = world.feishu, world.service
    _, card = world.offer(chat="oc_watched")
    world.settle()
    decide(world.app, "feishu:oc_watched")
    before = len(feishu.calls)
    for words in QUESTION, "/help", "x" * 200_001:
        feishu.mention(words, chat="oc_watched", sender="ou_li")
    assert feishu.click(card, next(iter(card.buttons))).answer["toast"]["type"] == "warning"
    [request] = world.app.ledger.in_states(["offered"])
    world.app.requests.cancel(request, "a maintainer")
    stored(service, "oc_watched", 1)
    world.settle()
    service.stop()
    world.feishu.link.drop()
    world.start()  # A start repairs the cards that have missed a change.
    asked = feishu.say(QUESTION, chat="oc_watched", sender="ou_bo")
    feishu.say("It is in the YAML file", chat="oc_watched", sender="ou_cy", thread=asked)
    feishu.say("Lunch is here", chat="oc_watched", sender="ou_cy", thread=feishu.write("Hello", chat="oc_watched"))
    seq, reply = stored(service, "oc_watched", 2)[-1]
    assert (reply, replies(service, seq)) == (ANSWER, ["It is in the YAML file"])
    assert [call.route for call in feishu.calls[before:] if call.route in WRITES] == []


def test_onebot_is_sent_nothing(chaos, model):
    model.default = thinks
    decide(with_manual(chaos), "qq:100")
    with Chats() as chats, InProcess(chaos, WATCHED_CHATS="qq:100", **chats.settings) as service:
        eventually(lambda: chats.socket)
        chats.ask(100, 1, QUESTION, time=1)
        for words in "/help", "x" * 200_001, REPORT:
            chats.ask(100, 1, words)
        chats.say(100, 2, text(QUESTION))
        stored(service, 100, 2)
        chats.answer_to(chats.ask(101, 1, QUESTION))
        assert [send["group_id"] for send in chats.sends] == [101]
        assert len(service.rows("SELECT 1 FROM outbox")) == 1


async def test_the_plugin_says_nothing_in_a_shadow_chat_while_chaos_is_down(chaos, tmp_path):
    def mention(group):
        event = {"self_id": 10000, "message_type": "group", "group_id": group, "user_id": 1, "message": [text("Hi")]}
        return replace(onebot.overheard({**event, "message_id": uuid.uuid4().hex}), mentioned=True)

    group = Group()
    decide(chaos.app(), "qq:100")
    with InProcess(chaos) as service:
        async with plugin(tmp_path, group, service.url, late_seconds=0.1) as relay:
            await until(lambda: relay.shadows(mention(100).chat))
            await asyncio.to_thread(service.stop)
            for chat in 100, 101:
                await relay.accept(mention(chat))
            await until(lambda: group.seen)
    assert [part.chat.address for part in group.seen] == ["qq:101"]


def test_peoples_questions_to_each_other_are_tried_and_their_replies_kept(world):
    service, before = world.service, traces(world.service)
    decide(world.app, "qq:200")
    spent = TokenUsage(world.app.database).between(0, time.time() + 60).prompt, len(world.model.requests)
    overhear(service, 200, "Good morning, early-canary", "20")
    release, held = hold_model(world.model, finishes(reply=ANSWER, supported=True))
    overhear(service, 200, QUESTION, "21")
    eventually(lambda: held)
    overhear(service, 200, f"Edit the YAML, sk-{'a1B2' * 10}, or ring 13812345678", MAINTAINER)
    world.model.default = thinks
    release.set()
    [(answered, _)] = stored(service, 200, 1)
    for words in "Thanks!", "/quiet", "three", "four", "late-canary", OFF_TOPIC, REPORT, UNANSWERED:
        overhear(service, 200, words, "21")

    assert [reply for _, reply in stored(service, 200, 2)] == [ANSWER, "I do not know."]
    assert "read_page" in json.dumps(world.model.requests[-1]["tools"])
    kept = replies(service, answered)
    assert (kept[0][:23], kept[1:]) == ("Edit the YAML, [secret]", ["Thanks!", "/quiet", "three", "four"])
    assert not any(
        each in world.chaos.stored_bytes() for each in (b"early-canary", b"late-canary", b"13812345678", b"graphics")
    )
    assert world.app.messages.turn_record(answered).passages == (f"Manual > {QUESTION}",)
    assert traces(service) == before
    assert "qq:21" not in QuietPeople(world.app.database)
    calls_made = len(world.model.requests) - spent[1]
    assert TokenUsage(world.app.database).between(0, time.time() + 60).prompt - spent[0] == 100 * calls_made
    eventually(lambda: world.app.counters.count("unprompted tokens") >= 110 * calls_made)


def test_no_question_is_tried_once_the_days_tokens_are_spent(chaos, model):
    decide(with_manual(chaos), "qq:100")
    with InProcess(chaos, WATCHED_CHATS="qq:100", UNPROMPTED_DAILY_TOKENS="10") as service:
        overhear(service, 100, QUESTION)
        post(service, 100, UNANSWERED)
        [(seq, _)] = stored(service, 100, 1)
        overhear(service, 100, "Set HTTPS_PROXY", "2")
        assert replies(service, seq) == ["Set HTTPS_PROXY"]
        assert "are not being tried" in Client(service.console_url).page("/quality/shadow?chat=qq:100")
    assert [message_of(request) for request in model.requests] == [UNANSWERED]


def test_a_line_from_the_shadow_is_not_answered_or_counted_once_the_chat_is_let_in(world):
    service, before = world.service, traces(world.service)
    decide(world.app, "qq:201")
    release, held = hold_model(world.model, finishes(reply=ANSWER, supported=True))
    for words in QUESTION, REPORT, UNANSWERED:
        overhear(service, 201, words, "31")
    eventually(lambda: held)
    decide(world.app, "qq:201", "allowed")
    world.model.default = thinks
    release.set()
    stored(service, 201, 2)
    assert traces(service) == before


def test_no_word_of_a_vulnerability_is_kept(world):
    service = world.service
    decide(world.app, "qq:202")
    overhear(service, 202, QUESTION, "41")
    [(asked, _)] = stored(service, 202, 1)
    post(service, 202, f"{REPORT} before-canary", "42")
    post(service, 202, HOLE, "42")
    post(service, 202, "The filter box crashes when I type a script tag", "42")
    withheld = stored(service, 202, 3, "shadow_withheld")
    for words, sender in (HOLE, "43"), ("The filter box crashes on a script tag", "43"), (SUBTLE_HOLE, "44"):
        overhear(service, 202, words, sender)
    overhear(service, 202, UNANSWERED, "45")
    stored(service, 202, 2)

    assert replies(service, asked) == [UNANSWERED]
    tables = "messages", "runs", "run_copies", "shadow_replies"
    everything = str([service.rows(f"SELECT * FROM {table}") for table in tables])
    assert not any(words in everything for words in ("filter box", "invoices", "before-canary"))
    console = Client(service.console_url)
    assert "3 messages are left out" in words_of(console.page("/quality/shadow?chat=qq:202"))
    assert "its words were not kept" in words_of(console.page(f"/runs/{withheld[0][0]}"))


def test_an_overheard_vulnerability_takes_its_senders_earlier_lines_with_it(world):
    service = world.service
    decide(world.app, "qq:203")
    overhear(service, 203, QUESTION, "51")
    [(asked, _)] = stored(service, 203, 1)
    overhear(service, 203, "ok, two dots and a slash", "52")
    assert replies(service, asked) == ["ok, two dots and a slash"]
    overhear(service, 203, HOLE, "52")
    overhear(service, 203, UNANSWERED, "53")
    stored(service, 203, 2)  # Lines go to the model in order, so none is left for the next test.
    assert replies(service, asked) == [UNANSWERED]


def test_a_quoting_line_is_not_tried_and_neither_a_phone_number_nor_a_greeting_is_shown(world):
    service = world.service
    decide(world.app, "qq:204")
    assert post(service, 204, f"{QUESTION} Like this?", "61", mentioned=False, quote="Edit it") == "overheard"
    overhear(service, 204, f"{QUESTION} Call 13912345678", "62")
    post(service, 204, "hello", "63")
    numbers = [seq for seq, _ in stored(service, 204, 2)]
    assert {world.app.messages.get(seq)[0].text for seq in numbers} == {f"{QUESTION} Call [phone]", "hello"}
    assert "1 to mark" in words_of(Client(service.console_url).page("/quality/shadow?chat=qq:204"))


def test_without_a_model_the_built_in_reasoner_tries_the_questions_near_the_manual(chaos):
    app = with_manual(chaos)
    decide(app, "qq:100")
    with InProcess(chaos, WATCHED_CHATS="qq:100") as service:
        for words, sender in (OFF_TOPIC, "1"), (QUESTION, "2"), ("helper-canary knows", "3"), ("other-canary", "4"):
            overhear(service, 100, words, sender)
        [(seq, reply)] = stored(service, 100, 1)
        assert ("server.port" in reply, traces(service)) == (True, dict.fromkeys(TRACES, 0))

    assert "replies in shadow chats" in chaos.run("erase", "qq:3").stdout
    assert (replies(service, seq), b"helper-canary" in chaos.stored_bytes()) == (["other-canary"], False)
    assert remove_messages(app.database, time.time(), 10) == 1
    assert replies(service, seq) == []
