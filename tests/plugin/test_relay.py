"""The plugin without AstrBot: against a real `listen`, with a list standing in for the chat."""

import asyncio
import json
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import pytest

from astrbot_plugin_chaos import ledger as ledger_module
from astrbot_plugin_chaos.courier import Courier
from astrbot_plugin_chaos.events import take_notice
from astrbot_plugin_chaos.ledger import Ledger, Progress
from astrbot_plugin_chaos.messages import Chat, Mention, Reply
from astrbot_plugin_chaos.options import Options
from astrbot_plugin_chaos.wording import notice
from tests.support.installation import Installation
from tests.support.plugin import Group, log, plugin, until
from tests.support.service import Service, free_port
from tests.support.standins.server import StandIn

CHAT = Chat("qq", "10000", "group", "100")
THREE_PARTS = Reply("r1", CHAT, "m1", "\n\n".join(letter * 80 for letter in "abc"), ("7",))


async def deliver(folder, group, reply=THREE_PARTS, limit=100):
    """One delivery by a newly started plugin."""
    ledger = Ledger(folder / "ledger.db")
    try:
        options = Options("", "", max_characters=limit, pause_seconds=0)
        return await Courier(ledger, group.send, options, log).deliver(reply)
    finally:
        ledger.close()


def mention(message_id, text="thanks", age=0, **fields):
    return Mention(CHAT, message_id, message_id, "Ann", text, int(time.time()) - age, **fields)


@pytest.fixture(autouse=True)
def _quick_retries(monkeypatch):
    monkeypatch.setattr("astrbot_plugin_chaos.relay.RETRY_SECONDS", 0.02)
    monkeypatch.setattr("astrbot_plugin_chaos.relay.NOTICE_RETRY_SECONDS", 0.02)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(Installation(tmp_path_factory.mktemp("chaos"))) as running:
        yield running


@pytest.fixture
def nowhere():
    return f"http://127.0.0.1:{free_port()}"


async def test_only_the_first_part_quotes_and_mentions_and_a_repeat_sends_nothing(tmp_path):
    group = Group()
    assert [await deliver(tmp_path, group) for _ in range(2)] == ["sent", "sent"]
    assert [(part.quoted, part.mentions) for part in group.seen] == [("m1", ("7",)), ("", ()), ("", ())]
    assert {part.reply_to for part in group.seen} == {"m1"}


async def test_a_reply_that_failed_half_way_resumes_even_with_another_part_size(tmp_path):
    group = Group("sent", "offline")
    assert await deliver(tmp_path, group) == "failed"
    assert await deliver(tmp_path, group, limit=1000) == "sent"
    assert group.texts == ["a" * 80, "b" * 80 + "\n\n" + "c" * 80]


@pytest.mark.parametrize("outcome", ["unknown", ConnectionResetError()])
async def test_a_part_in_doubt_is_never_repeated(tmp_path, outcome):
    group = Group(outcome, "refused")
    assert [await deliver(tmp_path, group) for _ in range(3)] == ["failed", "unknown", "unknown"]
    assert group.texts == [letter * 80 for letter in "abc"]


@pytest.mark.parametrize("cut", range(3))
async def test_a_part_cut_short_by_a_crash_is_unknown_and_the_rest_follows(tmp_path, cut):
    group = Group(*["sent"] * cut, asyncio.CancelledError())
    with pytest.raises(asyncio.CancelledError):
        await deliver(tmp_path, group)
    assert await deliver(tmp_path, group) == "unknown"
    assert group.texts == [letter * 80 for letter in "abc"]


@pytest.mark.parametrize(("outcome", "quoted"), [("refused", ""), ("offline", "m1")])
async def test_a_reply_refused_twice_goes_without_its_quote(tmp_path, outcome, quoted):
    group = Group(outcome, outcome)
    assert [await deliver(tmp_path, group) for _ in range(3)] == ["failed", "failed", "sent"]
    assert (group.seen[0].quoted, group.seen[0].reply_to) == (quoted, "m1")


@pytest.mark.parametrize(
    ("text", "refusals", "seen"),
    [
        ("See https://x.test/a.", 0, "See https://x.test/a."),
        ("See https://x.test/a.", 1, "See https[:]//x[.]test/a.\n" + notice("link_broken", "en")),
        ("见 https://x.test/a", 1, "见 https[:]//x[.]test/a\n" + notice("link_broken", "zh")),
        ("Fixed in 2.1. See crawler.py.", 1, "Fixed in 2.1. See crawler[.]py."),
        ("Run a.sh on 10.0.0.1", 2, "Run a[.]sh on 10[.]0[.]0[.]1"),
        ("Try 10.0.0.1", 1, "Try 10[.]0[.]0[.]1"),
    ],
)
async def test_a_refused_link_is_broken_and_only_an_address_is_explained(tmp_path, text, refusals, seen):
    group = Group(*["link_refused"] * refusals)
    assert await deliver(tmp_path, group, Reply("r1", CHAT, "m1", text)) == "sent"
    assert [(part.quoted, part.text) for part in group.seen] == [("m1", seen)]


async def test_a_part_refused_in_every_form_has_failed_and_is_sent_whole_later(tmp_path):
    group, reply = Group(*["link_refused"] * 3), Reply("r1", CHAT, "m1", "See crawler.py in 2.1")
    assert [await deliver(tmp_path, group, reply) for _ in range(2)] == ["failed", "sent"]
    assert group.texts == [reply.text]


async def test_a_chat_takes_turns_in_order_and_holds_up_no_other(tmp_path):
    courier = Courier(Ledger(tmp_path / "ledger.db"), Group().send, Options("", "", pause_seconds=0), log)
    order = []

    async def take(chat, name):
        async with courier.turn(chat):
            order.append(name)

    async with courier.turn(CHAT):
        queued = [asyncio.create_task(take(CHAT, name)) for name in ("first", "second")]
        await asyncio.create_task(take(Chat("qq", "10000", "group", "200"), "elsewhere"))
    await asyncio.gather(*queued)
    assert order == ["elsewhere", "first", "second"]


async def test_a_mention_outlives_a_wrong_token_and_a_restart(tmp_path, service, caplog):
    group = Group()
    async with plugin(tmp_path, group, service.url, token="wrong") as relay:
        await relay.accept(mention("kept", "thanks \ud83d private-words"))
        await until(lambda: "token was refused" in caplog.text)
    assert not group.seen
    async with plugin(tmp_path, group, service.url):
        await until(lambda: service.rows("SELECT 1 FROM outbox WHERE state = 'sent' AND item LIKE '%\"kept\"%'"))
    assert group.seen[0].reply_to == "kept"
    assert b"private-words" not in b"".join(path.read_bytes() for path in tmp_path.glob("ledger.db*"))


async def test_what_chaos_turns_down_is_explained_once_and_a_bot_hears_nothing(tmp_path, service):
    group = Group("offline")
    async with plugin(tmp_path, group, service.url) as relay:
        await relay.accept(mention("bot", "x" * 200_001, sender_is_bot=True))
        await relay.accept(mention("old", "还在吗", age=3600))
        await relay.accept(mention("huge", "word " * 50_000))
        await relay.accept(mention("bad\0id"))
        await until(lambda: len(group.seen) >= 3)
    assert sorted((part.reply_to, part.text) for part in group.seen) == [
        ("bad\0id", notice("rejected", "en")),
        ("huge", notice("too_large", "en")),
        ("old", notice("stale", "zh")),
    ]


async def test_nothing_is_kept_or_said_of_a_chat_that_is_not_served(chaos, tmp_path, caplog):
    group, folder = Group(), tmp_path / "plugin"
    folder.mkdir()
    with Service(chaos, ALLOWED_CHATS="") as service:
        async with plugin(folder, group, service.url) as relay:
            await relay.accept(mention("new", "How do I export private-words?", quote="private-words"))
            await relay.accept(mention("old", "private-words", age=3600))
            with closing(sqlite3.connect(folder / "ledger.db")) as ledger:
                await until(lambda: group.seen and not ledger.execute("SELECT 1 FROM mentions").fetchall())
    [told] = group.seen
    assert (told.reply_to, "qq:100" in told.text) == ("new", True)
    assert b"private-words" not in b"".join(path.read_bytes() for path in folder.iterdir())
    assert "private-words" not in caplog.text


async def test_a_person_kept_waiting_is_told_once_across_restarts(tmp_path, nowhere):
    group = Group()
    for count, message_id in enumerate(("first", "second"), 1):
        async with plugin(tmp_path, group, nowhere, late_seconds=0) as relay:
            await relay.accept(mention(message_id))
            await until(lambda count=count: len(group.seen) >= count)
    assert [(part.reply_to, part.text) for part in group.seen] == [
        (message_id, notice("unreachable", "en")) for message_id in ("first", "second")
    ]


@pytest.mark.parametrize("limit", ["MAX_MENTIONS", "MAX_SPOOL_BYTES", "disk"])
async def test_with_no_room_a_chat_is_told_once(tmp_path, nowhere, monkeypatch, limit):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(*((Ledger, "spool", full) if limit == "disk" else (ledger_module, limit, 0)))
    group = Group()
    async with plugin(tmp_path, group, nowhere) as relay:
        await relay.accept(mention("1"))
        await relay.accept(mention("2"))
    assert group.texts == [notice("busy", "en")]


def test_the_ledger_forgets_old_mentions_and_old_sends(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger_module, "MAX_SENDS", 2)
    monkeypatch.setattr(ledger_module, "KEEP_SECONDS", -1)
    ledger = Ledger(tmp_path / "ledger.db")
    ledger.spool(CHAT.key("1"), "en", b"{}")
    for name in "abc":
        ledger.record(name, Progress(5))
    ledger.trim()
    assert [ledger.progress(name).position for name in "abc"] == [0, 5, 5]
    assert ledger.notices(0) == ledger.spooled() == []


async def tell(relay, kind, role="member", **fields):
    async def call(*_, **__):
        return {"role": role} if role else None

    await take_notice({"notice_type": kind, "self_id": 10000, "group_id": 100, **fields}, relay, call)


OWN_BAN = {"sub_type": "ban", "user_id": 10000, "duration": 600}
WHOLE_BAN = {"sub_type": "ban", "user_id": 0, "duration": -1}


@pytest.mark.parametrize(
    ("notices", "is_muted"),
    [
        ([OWN_BAN], True),
        ([OWN_BAN | {"role": "admin"}], True),
        ([OWN_BAN | {"duration": 1e-9}], False),
        ([OWN_BAN | {"user_id": 7}], False),
        ([OWN_BAN | {"group_id": 200}], False),
        ([OWN_BAN | {"self_id": 7, "user_id": 7}], False),
        ([OWN_BAN, OWN_BAN | {"sub_type": "lift_ban", "duration": 0}], False),
        ([WHOLE_BAN], True),
        ([WHOLE_BAN | {"duration": 0}], True),
        ([WHOLE_BAN | {"role": None}], True),
        ([WHOLE_BAN | {"role": "admin"}], False),
        ([WHOLE_BAN | {"role": "owner"}], False),
        ([WHOLE_BAN, WHOLE_BAN | {"sub_type": "lift_ban"}], False),
        ([OWN_BAN, WHOLE_BAN, WHOLE_BAN | {"sub_type": "lift_ban"}], True),
    ],
)
async def test_nothing_is_sent_into_a_mute_even_after_a_restart(tmp_path, nowhere, notices, is_muted):
    group = Group()
    async with plugin(tmp_path, group, nowhere) as relay:
        for fields in notices:
            await tell(relay, "group_ban", **fields)
    assert (await deliver(tmp_path, group), len(group.seen)) == (("later", 0) if is_muted else ("sent", 3))


async def test_a_mute_whose_end_was_missed_gets_one_trial_now_and_then(tmp_path, nowhere, monkeypatch):
    group, clock = Group("refused", "refused"), [time.time()]
    async with plugin(tmp_path, group, nowhere) as relay:
        await tell(relay, "group_ban", **WHOLE_BAN)
    monkeypatch.setattr(ledger_module, "time", SimpleNamespace(time=lambda: clock[0]))
    for left in (["refused"], []):
        clock[0] += ledger_module.MUTE_TRIAL_SECONDS + 60
        assert [await deliver(tmp_path, group) for _ in range(3)] == ["later"] * 3
        assert (group.outcomes, group.seen) == (left, [])
    clock[0] += ledger_module.MUTE_TRIAL_SECONDS + 60
    assert await deliver(tmp_path, group) == "sent"
    assert [part.quoted for part in group.seen] == ["m1", "", ""]


async def test_in_a_mute_a_refusal_waits_and_a_word_about_a_delay_is_dropped(tmp_path, service):
    group = Group()
    async with plugin(tmp_path, group, service.url, token="wrong", late_seconds=0) as relay:
        await tell(relay, "group_ban", **OWN_BAN)
        await relay.accept(mention("muted-old", age=3600))
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as ledger:
            await until(lambda: ledger.execute("SELECT 1 FROM mentions WHERE overdue AND notice IS NULL").fetchall())
    async with plugin(tmp_path, group, service.url) as relay:
        with closing(sqlite3.connect(tmp_path / "ledger.db")) as ledger:
            await until(lambda: ledger.execute("SELECT 1 FROM mentions WHERE notice = 'stale'").fetchall())
        assert not group.seen
        await tell(relay, "group_ban", **OWN_BAN | {"sub_type": "lift_ban"})
        await until(lambda: group.seen)
    assert group.texts == [notice("stale", "en")]


class Recorder(StandIn):
    """A bridge that keeps what is posted to it. It answers each recall as the next of `statuses` says."""

    def __init__(self, *statuses):
        self.statuses, self.posted = list(statuses), []

    def serve(self, exchange):
        if exchange.command != "POST":
            return exchange.answer(503, {})
        self.posted.append((exchange.path, json.loads(exchange.body)))
        return exchange.answer(self.statuses.pop(0) if exchange.path == "/v1/recalls" else 202, {"status": "queued"})


@pytest.mark.parametrize("last", [202, 404], ids=["taken", "an earlier release"])
async def test_a_recall_drops_its_waiting_mention_and_outlives_an_outage_and_a_restart(tmp_path, nowhere, last):
    async with plugin(tmp_path, Group(), nowhere) as relay:
        await relay.accept(mention("1", "recalled-words"))
        await tell(relay, "group_recall", message_id=1, user_id=1)
        await tell(relay, "friend_recall", message_id=2, user_id=7)
        await tell(relay, "group_recall", message_id=3, user_id=3)
        await relay.accept(mention("3", "recalled-words that their recall overtook"))
        await relay.accept(mention("4"))
    assert b"recalled-words" not in b"".join(path.read_bytes() for path in tmp_path.glob("ledger.db*"))
    with Recorder(503, 202, 202, last) as bridge:
        async with plugin(tmp_path, Group(), bridge.url):
            await until(lambda: len(bridge.posted) >= 5)
    paths = [(path.removeprefix("/v1/"), body["message_id"]) for path, body in bridge.posted]
    assert paths == [*(("recalls", each) for each in "1123"), ("messages", "4")]
    direct = {"platform": "qq", "account": "10000", "chat_type": "direct", "chat_id": "7", "message_id": "2"}
    assert bridge.posted[2][1] == direct


async def test_a_reply_that_was_held_at_a_recall_goes_only_if_chaos_offers_it_again(tmp_path):
    group, held = Group(), replace(THREE_PARTS, received=1)
    with closing(Ledger(tmp_path / "ledger.db")) as ledger:
        ledger.recall(CHAT.key("m1"))
        assert await deliver(tmp_path, group, held) == "later"
        ledger.passed_on(*ledger.recalls())
    assert (await deliver(tmp_path, group, held), group.seen) == ("later", [])
    assert await deliver(tmp_path, group, replace(held, received=time.time())) == "sent"
