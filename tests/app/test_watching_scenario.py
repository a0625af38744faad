"""Watched groups, with a running service on both platforms, and the plugin's relay."""

import asyncio
import time
import uuid

import pytest

from astrbot_plugin_chaos import onebot
from astrbot_plugin_chaos.messages import Chat
from chaos.knowledge.memory.entries import Entry
from tests.support.feishu_world import World
from tests.support.in_process import InProcess
from tests.support.plugin import Group, plugin, until
from tests.support.service import Service, eventually
from tests.support.standins.chats import segment, text
from tests.support.standins.model import finishes

REPORT = "The app crashes every time I export an empty table to CSV"
REPORT_ZH = "导出空表的时候程序直接崩溃了"
QUESTION = "How do I change the server port in the config?"
ANSWER = "Set `server.port` in config.yaml."
WAIT = 0.6
UNPROMPTED = ",".join(["feishu:oc_open", *(f"qq:{number}" for number in range(200, 220))])


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    settings = {"WATCHED_CHATS": f"feishu:oc_watched,qq:100,{UNPROMPTED}", "UNPROMPTED_CHATS": UNPROMPTED}
    settings |= {"UNPROMPTED_WAIT_SECONDS": str(WAIT), "UNPROMPTED_HOURLY_ANSWERS": "2", "LOG_LEVEL": "debug"}
    settings["EMBEDDING_MODEL"] = "off"  # These are about what is kept and sent, and not about the classifier's rates.
    with World(tmp_path_factory.mktemp("watching"), InProcess, **settings) as world:
        memory = world.chaos.app().memory
        port = f"## How do I change the server port in the config?\n{ANSWER}"
        memory.put("faq", Entry("Manual", port, "faq.md", "", "trusted"))
        proxy = "## How do I configure the proxy settings?\nSet HTTPS_PROXY."
        memory.put("hearsay", Entry("Hearsay", proxy, "a user", "", "unverified"))
        yield world.start()


@pytest.fixture
def world(running):
    running.model.default = finishes(reply=ANSWER, supported=True)
    running.model.requests.clear()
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
    """Questions are taken in order, so once a later one is answered the earlier ones have had their turn."""
    world.model.default = finishes(reply=ANSWER, supported=True)
    last = overhear(world, QUESTION, 219, uuid.uuid4().hex)
    eventually(lambda: any(item["reply_to"] == last for item in world.service.collect()), 20)
    return [item for item in world.service.items if item["chat_id"] == str(chat)]


def test_a_report_is_counted_in_silence_and_all_else_leaves_no_trace(world):
    feishu, calls = world.feishu, len(world.feishu.calls)
    feishu.say(REPORT_ZH, chat="oc_watched", sender="ou_li")
    for _ in range(2):
        overhear(world, f"{REPORT}, key sk-{'a1B2' * 10}", sender="7", message_id="again", quote="quoted-canary")
    talk = [
        feishu.say("今晚有人一起吃火锅吗", chat="oc_watched", sender="ou_talker"),
        feishu.say({"image_key": "img_canary"}, "image", chat="oc_watched", sender="ou_talker"),
        feishu.say("The login page crashes in Safari", chat="oc_unwatched", sender="ou_talker"),
    ]
    ids = [overhear(world, words, sender="talker") for words in ("Anyone up for dumplings?", "/help", "/issue")]
    ids.append(overhear(world, "The search box has an XSS hole that runs my script", sender="talker"))
    ids.append(overhear(world, "The search box crashes when I type a script tag", sender="talker"))
    ids.append(overhear(world, "The login page crashes in Safari", 999, "talker"))

    assert [(person, words[:10]) for person, words in counted(world)] == [
        ("feishu:ou_li", REPORT_ZH[:10]),
        ("qq:7", REPORT[:10]),
    ]
    assert world.service.rows("SELECT 1 FROM counters WHERE name IN ('qq:7', 'everyone')") == []
    assert said_in(world, 100) == []
    assert [call.route for call in feishu.calls[calls:]] == []
    kept = world.chaos.stored_bytes() + (world.service.log + world.model.everything_seen).encode()
    traces = [
        "火锅",
        "dumplings",
        "talker",
        "canary",
        "Safari",
        "search box",
        "a1B2a1B2",
        *ids,
        *(one.id for one in talk),
    ]
    assert [trace for trace in traces if trace.encode() in kept] == []


def test_a_message_that_was_overheard_is_still_answered_with_a_mention(world):
    message_id = overhear(world, REPORT)
    assert world.service.post(REPORT, message_id=message_id) == (202, {"status": "queued"})
    eventually(lambda: any(item["reply_to"] == message_id for item in world.service.collect()))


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
        (204, [("1", "How do I configure the proxy settings?")]),
        (205, [("1", REPORT)]),
        (206, [("grump", "bot, shut up"), ("grump", QUESTION)]),
    ],
)
def test_no_model_is_asked_when_the_answer_is_not_wanted_or_not_trusted(world, chat, lines):
    for sender, words in lines:
        overhear(world, words, chat, sender)
    assert said_in(world, chat) == []
    assert len(world.model.requests) == 1


@pytest.mark.parametrize(
    "step",
    [
        finishes(reply=ANSWER, supported=False),
        finishes(reply="I don't know, sorry.", supported=True),
        finishes(reply="Reinstall everything."),
        finishes(reply=f"{ANSWER} See #4242.", supported=True),
        finishes("bug", ANSWER, supported=True),
        finishes(reply=ANSWER, supported=True, security=True),
        (400, {"error": {"message": "no"}}, None),
    ],
)
def test_anything_but_a_supported_answer_is_silence(world, step):
    world.model.will(step)
    overhear(world, QUESTION, 207)
    assert said_in(world, 207) == []
    assert len(world.model.requests) == 2


def test_a_reply_while_the_model_works_wins(world):
    def replied_meanwhile(_):
        overhear(world, "it's in the yaml file", 208, "2")
        return finishes(reply=ANSWER, supported=True)

    world.model.will(replied_meanwhile)
    overhear(world, QUESTION, 208)
    assert said_in(world, 208) == []


def test_the_tokens_of_an_answer_that_is_not_sent_are_counted(world):
    world.service.rows("DELETE FROM token_usage")
    world.model.will(finishes(reply=ANSWER, supported=False))
    overhear(world, QUESTION, 218)
    assert said_in(world, 218) == []
    assert world.service.rows("SELECT prompt, completion FROM token_usage") == [(100, 10)]


def test_a_spent_token_budget_stops_the_model(world):
    world.service.rows("INSERT INTO counters VALUES ('unprompted tokens', 199900, ?)", time.time() + 600)
    overhear(world, QUESTION, 209)
    time.sleep(WAIT + 1.5)
    assert world.model.requests == []


def test_a_person_can_stop_it_and_allow_it_again(world):
    assert "不插话" in world.service.say("别插话", chat_id="210", sender_id="shy")
    overhear(world, QUESTION, 211, "shy")
    assert said_in(world, 211) == []
    world.service.say("/quiet off", chat_id="210", sender_id="shy")
    overhear(world, QUESTION, 211, "shy")
    assert len(said_in(world, 211)) == 1


def test_two_accounts_in_a_group_count_a_report_once_and_answer_a_question_once(world):
    for chat, sender, words in (100, "1", REPORT), (212, "2", QUESTION):
        for account in "10000", "20000":
            overhear(world, words, chat, sender, account=account)
    assert [item["account"] for item in said_in(world, 212)] == ["10000"]
    overhear(world, "The app crashes when you import an empty table", 100, "10000", account="20000")
    assert counted(world) == [("qq:1", REPORT)]


def test_a_reply_that_only_the_other_account_heard_closes_a_question(world):
    overhear(world, QUESTION, 213, account="10000")
    overhear(world, "it's in the yaml file", 213, "2", account="20000")
    assert said_in(world, 213) == []


@pytest.mark.parametrize("is_overheard_first", [False, True])
def test_a_mention_of_one_account_is_not_also_counted_by_the_other(world, is_overheard_first):
    sender = f"both {is_overheard_first}"
    if is_overheard_first:
        overhear(world, f"@10000 {REPORT}", sender=sender, account="20000")
        assert counted(world)
    world.service.say(REPORT, sender_id=sender, account="10000")
    overhear(world, f"@10000 {REPORT}", sender=sender, account="20000")
    assert counted(world) == []


def test_a_message_that_mentions_both_accounts_is_taken_once(world):
    def post(words, account, **fields):
        return world.service.post(words, sender_id="twice", account=account, **fields)[1]["status"]

    now = int(time.time())
    assert post(f"@Second Bot {QUESTION}", "10000", timestamp=now) == "queued"
    assert post(f"@First Bot {QUESTION}", "20000", timestamp=now) == "refused"
    assert [post("/help", account, timestamp=now) for account in ("10000", "20000")] == ["queued"] * 2
    eventually(lambda: not world.service.rows("SELECT 1 FROM messages WHERE state = 'waiting'"))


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
    world.model.default = finishes("bug", security=True)
    world.service.say("The search box crashes, and has an XSS hole", chat_id="100", sender_id="finder")
    for words in "The search box crashes when I type a script tag", REPORT:
        overhear(world, words, sender="finder")
    assert counted(world) == [("qq:finder", REPORT)]
