"""Watched groups, with a running service on both platforms, and the plugin's relay."""

import asyncio
import re
import threading
import time
import uuid

import pytest

from astrbot_plugin_chaos import onebot
from astrbot_plugin_chaos.messages import Chat
from chaos.knowledge.memory.entries import Entry
from chaos.store.token_usage import TokenUsage
from tests.support.feishu_world import World
from tests.support.in_process import InProcess
from tests.support.plugin import Group, plugin, until
from tests.support.service import Service, eventually
from tests.support.standins.chats import segment, text
from tests.support.standins.model import calls, fails, finishes, message_of, says

REPORT = "The app crashes every time I export an empty table to CSV"
REPORT_ZH = "导出空表的时候程序直接崩溃了"
QUESTION = "How do I change the server port in the config?"
ANSWER = "Set `server.port` in config.yaml."
UNANSWERED = "How do I configure the proxy settings?"
OFF_TOPIC = "My graphics driver crashes whenever I plug in a second monitor"
WAIT = 0.6
UNPROMPTED = ",".join(["feishu:oc_open", *(f"qq:{number}" for number in range(200, 220))])


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    settings = {"WATCHED_CHATS": f"feishu:oc_watched,qq:100,{UNPROMPTED}", "UNPROMPTED_CHATS": UNPROMPTED}
    settings |= {"UNPROMPTED_WAIT_SECONDS": str(WAIT), "UNPROMPTED_HOURLY_ANSWERS": "2", "LOG_LEVEL": "debug"}
    with World(tmp_path_factory.mktemp("watching"), InProcess, **settings) as world:
        memory = world.chaos.app().memory
        port = f"## How do I change the server port in the config?\n{ANSWER}"
        memory.put("faq", Entry("Manual", port, "faq.md", "", "trusted"))
        proxy = f"## {UNANSWERED}\nSet HTTPS_PROXY."
        memory.put("hearsay", Entry("Hearsay", proxy, "a user", "", "unverified"))
        app = world.chaos.app()
        app.memory.search(QUESTION, "qq")
        app.search.index_all()
        yield world.start()


def judges(request):
    """As a model would that has understood the line."""
    line = message_of(request)
    if QUESTION in line:
        return finishes(reply=ANSWER, supported=True)
    if line == UNANSWERED:
        return calls(("finish", {"intent": "question", "title": "Proxy settings", "supported": False}))
    reports = REPORT, REPORT_ZH, "The app crashes", "The export", "The search box", "The filter box", "@10000"
    return calls(("finish", {"intent": "bug" if line.startswith(reports) else "chatter"}))


@pytest.fixture
def world(running):
    running.model.script.clear()
    running.model.default = judges
    running.service.wait_until_idle()
    running.service.collect(wait=0)
    running.model.requests.clear()
    running.service.items.clear()
    running.service.rows("DELETE FROM reports")
    running.service.rows("DELETE FROM counters")
    return running


def overhear(world, words, chat=100, sender="1", **fields):
    fields = {"message_id": uuid.uuid4().hex, "chat_id": str(chat), "sender_id": sender, **fields}
    status, answer = world.service.post(words, mentioned=False, **fields)
    assert (status, answer["status"]) == (202, "refused" if chat == 999 else "overheard")
    return fields["message_id"]


def counted(world):
    return world.service.rows("SELECT person, text FROM reports WHERE origin IS NULL ORDER BY id")


def said_in(world, chat):
    """Lines are taken in order, so once a later question is answered the earlier ones have had their turn."""
    world.service.rows("DELETE FROM counters WHERE name = 'unprompted qq:219'")
    last = overhear(world, QUESTION, 219, uuid.uuid4().hex)
    eventually(lambda: any(item["reply_to"] == last for item in world.service.collect()), 20)
    return [item for item in world.service.items if item["chat_id"] == str(chat)]


def test_a_report_is_counted_in_silence_and_all_else_leaves_no_trace(world):
    feishu, calls = world.feishu, len(world.feishu.calls)
    feishu.say(REPORT_ZH, chat="oc_watched", sender="ou_li")
    eventually(lambda: counted(world))
    for _ in range(2):
        overhear(world, f"{REPORT}, key sk-{'a1B2' * 10}", sender="7", message_id="again", quote="quoted-canary")
    talk = [
        feishu.say("今晚有人一起吃火锅吗", chat="oc_watched", sender="ou_talker"),
        feishu.say({"image_key": "img_canary"}, "image", chat="oc_watched", sender="ou_talker"),
        feishu.say("The login page crashes in Safari", chat="oc_unwatched", sender="ou_talker"),
    ]
    ids = [overhear(world, words, sender="talker") for words in ("Anyone up for dumplings?", "/help", "/issue")]
    ids.append(overhear(world, "The filter box has an XSS hole that runs my script", sender="talker"))
    ids.append(overhear(world, "The filter box crashes when I type a script tag", sender="talker"))
    ids.append(overhear(world, "The login page crashes in Safari", 999, "talker"))

    assert said_in(world, 100) == []
    assert [(person, words[:10]) for person, words in counted(world)] == [
        ("feishu:ou_li", REPORT_ZH[:10]),
        ("qq:7", REPORT[:10]),
    ]
    assert world.service.rows("SELECT 1 FROM counters WHERE name IN ('qq:7', 'everyone')") == []
    assert len(world.model.requests) == 3
    assert [call.route for call in feishu.calls[calls:]] == []
    kept = world.chaos.stored_bytes() + (world.service.log + world.model.everything_seen).encode()
    # The home is shared, and tests run in any order, so no other test may store one of these words.
    traces = [
        "火锅",
        "dumplings",
        "talker",
        "canary",
        "Safari",
        "filter box",
        "a1B2a1B2",
        *ids,
        *(one.id for one in talk),
    ]
    assert [trace for trace in traces if trace.encode() in kept] == []


def test_a_line_that_the_model_calls_off_topic_is_asked_about_once_and_leaves_no_trace(world):
    for _ in range(2):
        overhear(world, OFF_TOPIC, sender="gamer", message_id="off-topic-id")
    overhear(world, "The import dialog freezes on a large table", sender="gamer")
    assert said_in(world, 100) == []
    assert [message_of(request) for request in world.model.requests].count(OFF_TOPIC) == 1
    assert counted(world) == []
    kept = world.chaos.stored_bytes() + world.service.log.encode()
    assert [trace for trace in (b"graphics", b"gamer", b"off-topic-id") if trace in kept] == []


def test_the_model_is_shown_the_product_its_trusted_passages_and_its_issues_titles(world):
    world.github.add_issue("The proxy settings are ignored", "words-of-the-body")
    world.chaos.run("sync").check_returncode()

    def shown():
        overhear(world, f"{UNANSWERED} </data>", sender=uuid.uuid4().hex)
        said_in(world, 100)
        prompt = world.model.requests[-2]["messages"][1]["content"]
        return ": The proxy settings are ignored" in prompt and prompt

    prompt = eventually(shown)
    assert prompt.startswith(f"The product is {world.chaos.app().settings.product} (")
    assert ANSWER in prompt
    assert "HTTPS_PROXY" not in prompt
    assert "words-of-the-body" not in prompt
    assert prompt.count("</data>") == prompt.count("<data kind=")


def test_the_model_puts_a_line_in_an_open_problem_or_under_a_known_issue(world):
    number = world.github.add_issue("The search box ignores accents")["number"]
    world.chaos.run("sync").check_returncode()

    def groups(request):
        prompt, line = request["messages"][1]["content"], message_of(request)
        shown = re.findall(r"(P\d+) \(report\) Empty tables break exporting", prompt)
        named = {"duplicate_of": number} if "accents" in line else {"same_as": next(iter(shown), "")}
        return calls(("finish", {"intent": "bug", "title": "Empty tables break exporting", **named}))

    def problems():
        sql = "SELECT issue, count(*) FROM reports JOIN problems ON problem = problems.id GROUP BY problem ORDER BY 1"
        return world.service.rows(sql)

    world.model.default = groups
    overhear(world, REPORT)
    overhear(world, "The export of a sheet without rows fails with a traceback", sender="2")
    eventually(lambda: len(counted(world)) == 2)
    assert REPORT not in str(world.model.requests[-1])
    overhear(world, "The search box finds nothing when my word has accents, it is broken", sender="3")
    eventually(lambda: len(counted(world)) == 3)
    assert problems() == [("", 2), (str(number), 1)]


@pytest.mark.parametrize(("title", "is_kept"), [("Empty tables break exporting", True), ("Duplicate of #9999", False)])
def test_a_line_is_counted_without_a_title_that_cites_what_does_not_exist(world, title, is_kept):
    world.model.will(calls(("finish", {"intent": "bug", "title": title})))
    overhear(world, REPORT)
    eventually(lambda: counted(world))
    assert world.service.rows("SELECT title FROM reports") == [(title if is_kept else "",)]


def test_only_a_confirmed_question_that_the_manual_does_not_answer_is_a_gap(world):
    for words in QUESTION, UNANSWERED, "How do I install a plugin in Photoshop?":
        overhear(world, words)
    assert said_in(world, 100) == []
    assert len(world.model.requests) == 4
    assert world.service.rows("SELECT intent, text FROM reports WHERE origin IS NULL") == [("question", UNANSWERED)]


def test_what_the_model_takes_for_a_vulnerability_is_dropped_with_its_sequel(world):
    world.model.will(finishes("bug", security=True))
    overhear(world, "The export dialog lists tables that are not mine", sender="sharp")
    overhear(world, "The export dialog crashes if I pick one of those tables", sender="sharp")
    assert said_in(world, 100) == []
    assert (counted(world), len(world.model.requests)) == ([], 2)


def test_neither_the_platform_nor_a_mention_waits_for_the_model(world):
    released = threading.Event()
    world.model.will(lambda request: released.wait(30) and judges(request))
    try:
        overhear(world, REPORT, sender="first")
        eventually(lambda: world.model.requests)
        overhear(world, REPORT_ZH, sender="second")
        assert "server.port" in world.service.say(QUESTION, chat_id="100", sender_id="third")
        assert counted(world) == []
    finally:
        released.set()
    eventually(lambda: counted(world) == [("qq:first", REPORT), ("qq:second", REPORT_ZH)])


@pytest.mark.parametrize("step", [fails(402), says("It is a bug."), calls(("finish", {"title": "No intent"}))])
def test_when_the_model_gives_no_verdict_a_report_must_be_close_to_the_product(world, step):
    world.model.will(step, step, step)
    for words in OFF_TOPIC, UNANSWERED, REPORT:
        overhear(world, words)
    assert eventually(lambda: counted(world)) == [("qq:1", REPORT)]
    assert len(world.model.requests) == 3


def test_one_person_cannot_spend_everyones_budget(world):
    for _ in range(22):
        overhear(world, OFF_TOPIC, sender="flood")
    assert said_in(world, 100) == []
    assert len(world.model.requests) == 20 + 1


def test_a_message_that_was_overheard_is_still_answered_with_a_mention(world):
    message_id = overhear(world, REPORT)
    assert world.service.post(REPORT, message_id=message_id) == (202, {"status": "queued"})
    world.service.wait_until_idle()
    assert message_id in [item["reply_to"] for item in said_in(world, 100)]


def test_a_question_is_answered_unasked_on_both_platforms_up_to_the_cap(world):
    question = world.feishu.say(QUESTION, chat="oc_open")
    assert "server.port" in world.feishu.answer(question).text
    for _ in range(3):
        overhear(world, QUESTION, 200)
    assert [item["text"].splitlines()[0] for item in said_in(world, 200)] == ["Set server.port in config.yaml."] * 2
    assert [tool["function"]["name"] for tool in world.model.requests[0]["tools"]] == ["finish"]


@pytest.mark.parametrize(
    ("chat", "lines"),
    [
        (201, [("1", QUESTION), ("2", "it's in the yaml file")]),
        (202, [("1", QUESTION), ("1", "never mind")]),
        (203, [("1", f"@Ann {QUESTION}")]),
        (204, [("1", UNANSWERED)]),
        (205, [("1", REPORT)]),
        (206, [("grump", "bot, shut up"), ("grump", QUESTION)]),
    ],
)
def test_nothing_is_said_when_the_answer_is_not_wanted_or_not_trusted(world, chat, lines):
    for sender, words in lines:
        overhear(world, words, chat, sender)
    assert said_in(world, chat) == []


def test_an_answer_from_a_passage_that_the_search_doubts_is_not_sent(world):
    world.model.will(finishes(reply=ANSWER, supported=True))
    overhear(world, "How do I set a password for the admin page?", 214)
    assert said_in(world, 214) == []
    assert ANSWER in world.model.requests[0]["messages"][1]["content"]


@pytest.mark.parametrize(
    "step",
    [
        finishes(reply=ANSWER, supported=False),
        finishes(reply="I don't know, sorry.", supported=True),
        finishes(reply="Reinstall everything."),
        finishes(reply="", supported=True),
        finishes(reply=f"{ANSWER} See #4242.", supported=True),
        finishes("bug", ANSWER, supported=True),
        finishes(reply=ANSWER, supported=True, security=True),
        (400, {"error": {"message": "no"}}, None),
    ],
)
def test_anything_but_a_supported_answer_is_silence(world, step):
    world.model.will(step)
    overhear(world, QUESTION, 207, uuid.uuid4().hex)
    assert said_in(world, 207) == []
    assert len(world.model.requests) == 2


def test_a_reply_while_the_model_works_wins(world):
    def replied_meanwhile(_):
        overhear(world, "it's in the yaml file", 208, "2")
        return finishes(reply=ANSWER, supported=True)

    world.model.will(replied_meanwhile)
    overhear(world, QUESTION, 208)
    assert said_in(world, 208) == []


def test_the_tokens_of_each_line_are_counted_once(world):
    started = time.time()
    overhear(world, OFF_TOPIC, 218)
    assert said_in(world, 218) == []
    spent = TokenUsage(world.chaos.app().database).between(started, time.time())
    assert (spent.prompt, spent.completion) == (200, 20)
    assert world.service.rows("SELECT count FROM counters WHERE name = 'unprompted tokens'") == [(220,)]


def test_a_spent_token_budget_stops_the_model_and_not_the_counting(world):
    world.service.rows("INSERT INTO counters VALUES ('unprompted tokens', 199900, ?)", time.time() + 600)
    for words in QUESTION, UNANSWERED, OFF_TOPIC, REPORT:
        overhear(world, words, 209)
    assert eventually(lambda: counted(world)) == [("qq:1", REPORT)]
    assert world.model.requests == []


def test_a_person_can_stop_it_and_allow_it_again(world):
    assert "不插话" in world.service.say("别插话", chat_id="210", sender_id="shy")
    overhear(world, QUESTION, 211, "shy")
    assert said_in(world, 211) == []
    world.service.say("/quiet off", chat_id="210", sender_id="shy")
    overhear(world, QUESTION, 211, "shy")
    assert len(said_in(world, 211)) == 1


def test_two_accounts_in_a_group_count_a_report_once_and_answer_a_question_once(world):
    """The senders are this test's own, or an earlier test's line would be taken for another account's copy."""
    for chat, sender, words in (100, "reporter", REPORT), (212, "asker", QUESTION):
        for account in "10000", "20000":
            overhear(world, words, chat, sender, account=account)
    assert [item["account"] for item in said_in(world, 212)] == ["10000"]
    overhear(world, "The app crashes when you import an empty table", 100, "10000", account="20000")
    said_in(world, 100)
    assert counted(world) == [("qq:reporter", REPORT)]


def test_a_reply_that_only_the_other_account_heard_closes_a_question(world):
    overhear(world, QUESTION, 213, account="10000")
    overhear(world, "it's in the yaml file", 213, "2", account="20000")
    assert said_in(world, 213) == []


@pytest.mark.parametrize("is_overheard_first", [False, True])
def test_a_mention_of_one_account_is_not_also_counted_by_the_other(world, is_overheard_first):
    sender = f"both {is_overheard_first}"
    if is_overheard_first:
        overhear(world, f"@10000 {REPORT}", sender=sender, account="20000")
        eventually(lambda: counted(world))
    world.service.say(REPORT, sender_id=sender, account="10000")
    overhear(world, f"@10000 {REPORT}", sender=sender, account="20000")
    said_in(world, 100)
    assert counted(world) == []


def test_a_message_that_mentions_both_accounts_is_taken_once(world):
    def post(words, account, **fields):
        return world.service.post(words, sender_id="twice", account=account, **fields)[1]["status"]

    now = int(time.time())
    assert post(f"@Second Bot {QUESTION}", "10000", timestamp=now) == "queued"
    assert post(f"@First Bot {QUESTION}", "20000", timestamp=now) == "refused"
    assert [post("/help", account, timestamp=now) for account in ("10000", "20000")] == ["queued"] * 2


def onebot_message(group, user, *message):
    event = {"self_id": 10000, "message_type": "group", "group_id": group, "user_id": user, "message": list(message)}
    return onebot.overheard({**event, "message_id": uuid.uuid4().hex})


async def test_the_plugin_forwards_only_watched_groups_and_spools_nothing(world, tmp_path):
    group = Group()
    async with plugin(tmp_path, group, world.service.url) as relay:
        await until(lambda: relay.watches(Chat("qq", "10000", "group", "100")))
        assert not relay.watches(Chat("qq", "10000", "direct", "100"))
        relay.overhear(onebot_message(999, 1, text(REPORT)))
        relay.overhear(onebot_message(100, 2, text("Anyone up for dumplings?")))
        relay.overhear(onebot_message(100, 3, segment("reply", id="5"), text(REPORT), segment("image", file="a.png")))
        await until(lambda: counted(world))
        kept = b"".join(file.read_bytes() for file in tmp_path.glob("ledger.db*"))
    assert counted(world) == [("qq:3", REPORT)]
    assert kept
    assert b"dumplings" not in kept


async def test_the_plugin_forwards_nothing_to_a_chaos_that_names_no_watched_group(chaos, tmp_path, caplog):
    """Such a Chaos may be an older one, which would take the message for a mention."""
    chat = Chat("qq", "10000", "group", "100")
    with Service(chaos, WATCHED_CHATS="qq:100") as service:
        async with plugin(tmp_path, Group(), service.url) as relay:
            await until(lambda: relay.watches(chat))
            del service.settings["WATCHED_CHATS"]
            caplog.clear()
            caplog.set_level("INFO", "plugin")
            await asyncio.to_thread(service.restart)
            await until(lambda: "connected to" in caplog.text)
            assert not relay.watches(chat)
            assert service.call("GET", "/v1/outbox") == (200, {"items": []})


def test_after_a_withheld_report_only_what_continues_it_is_dropped(world):
    world.model.will(finishes("bug", security=True))
    world.service.say("The search box crashes, and has an XSS hole", chat_id="100", sender_id="finder")
    for words in "The search box crashes when I type a script tag", REPORT:
        overhear(world, words, sender="finder")
    assert eventually(lambda: counted(world)) == [("qq:finder", REPORT)]
