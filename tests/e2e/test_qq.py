"""From a OneBot client to a real `listen` and back: directly, and through the real AstrBot and the plugin."""

import json
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from astrbot_plugin_chaos.wording import notice
from tests.support.astrbot import LATE_SECONDS
from tests.support.console import Client, tiles
from tests.support.onebot import PNG, answers, hold_model, question, settled, states
from tests.support.qq_content import CARDS, GESTURES, SHARED, UNREAD
from tests.support.service import eventually
from tests.support.standins.chats import BOT, at, quoted_by, segment, text, words_of
from tests.support.standins.model import finishes, message_of

pytestmark = pytest.mark.timeout(600)
only_astrbot = pytest.mark.parametrize("live", ["astrbot"], indirect=True)


def test_concurrent_mentions_in_one_group_each_get_their_own_answer(live):
    release, held = hold_model(live.model)
    asked = {live.chats.ask(101, user, question(user)): user for user in range(1, 6)}
    eventually(lambda: len(held) == 5)
    release.set()
    assert settled(live.service, 101, 5) == ["sent"] * 5
    for message_id, user in asked.items():
        assert answers(live.chats, message_id) == [f"About: {question(user)}"]


def test_only_a_real_mention_is_answered(live):
    chats = live.chats
    own = chats.say(102, BOT, text("An earlier answer"))
    chats.say(102, 1, text("How do I export a table?"))
    chats.say(102, 2, at("all"), text(" How do I export a table?"))
    chats.say(102, 3, at(4), text(" How do I export a table?"))
    chats.say(102, 4, text(f"[CQ:at,qq={BOT}] @user{BOT} How do I export a table?"))
    chats.say(102, 5, segment("reply", id=str(own)), text("How do I export a table?"))
    chats.say(102, 6, text("/export a table"))
    chats.say(102, 7, text("/"))
    chats.ask(102, BOT, "How do I export a table?")
    asked = []
    # Two whole round trips, so that a wrong answer to the lines above has had time to come.
    for user in (8, 9):
        asked.append(chats.ask(102, user, question(user)))
        chats.answer_to(asked[-1])
    assert [quoted_by(send) for send in chats.seen_in(102)] == asked
    assert settled(live.service, 102, 2) == ["sent"] * 2


def test_a_bare_mention_goes_to_chaos_and_does_not_claim_the_next_message(live):
    bare = live.chats.say(103, 1, at(BOT))
    live.chats.answer_to(bare)
    live.chats.say(103, 2, text("Lunch, anyone?"))
    asked = live.chats.ask(103, 3, question(3))
    live.chats.answer_to(asked)
    assert [quoted_by(send) for send in live.chats.seen_in(103)] == [bare, asked]


@pytest.mark.parametrize("group", [190, None], ids=["mention", "direct"])
def test_words_that_astrbot_takes_for_its_own_commands_reach_chaos(live, group):
    def heard(words):
        before = len(live.chats.sends)
        live.chats.say(group, 190, *[at(BOT)] * bool(group), text(f" {words}"))
        return words_of(eventually(lambda: live.chats.sends[before:])[0])

    for words in ("new tables: how are they exported?", "provider settings: where are they?"):
        assert heard(words).startswith(f"About: {words}")
    assert "starting over" in heard("/new")


@only_astrbot
def test_astrbots_commands_work_without_a_mention(live):
    live.chats.say(191, 1, text("/sid"))
    assert "191" in words_of(eventually(lambda: live.chats.seen_in(191))[0])


@only_astrbot
def test_a_watched_group_is_heard_in_silence_and_astrbot_goes_on_as_before(live):
    chats, report = live.chats, "The app crashes every time I export an empty table to CSV"

    def counted():
        return live.service.rows("SELECT person, text FROM reports WHERE origin IS NULL")

    # An answer comes by the same poll that names the watched groups.
    chats.answer_to(chats.ask(121, 1, question(1)))
    live.model.will(finishes("bug"))
    chats.say(121, 1201, text(report))
    chats.say(120, 1202, text("Anyone up for dumplings tonight?"))
    chats.say(120, 1203, text(report))
    # They are forwarded in order, so the two before it have been dealt with.
    assert eventually(counted) == [("qq:1203", report)]
    chats.say(120, 1204, text("/sid"))
    assert "120" in words_of(eventually(lambda: chats.seen_in(120))[0])
    asked = chats.ask(120, 1205, question(5))
    assert chats.answer_to(asked) == f"About: {question(5)}"
    assert len(chats.seen_in(120)) == 2
    spool = list((live.astrbot.folder / "data/plugin_data/astrbot_plugin_chaos").glob("ledger.db*"))
    assert spool
    assert not any(b"dumplings" in file.read_bytes() for file in spool)
    assert b"dumplings" not in live.service.chaos.stored_bytes()


def test_a_mention_survives_a_failed_member_lookup(live):
    live.chats.lookups_fail = True
    assert live.chats.answer_to(live.chats.ask(104, 1, question(1))) == f"About: {question(1)}"


def test_a_redelivered_message_is_answered_once_and_a_stale_one_is_asked_for_again(live):
    chats = live.chats
    asked = chats.ask(105, 1, question(1))
    chats.answer_to(asked)
    chats.ask(105, 1, question(1), message_id=asked)
    old = chats.ask(105, 2, "怎么导出表格？", time=int(time.time()) - 3600)
    assert chats.answer_to(old) == notice("stale", "zh")
    assert [quoted_by(send) for send in chats.seen_in(105)] == [asked, old]
    assert question(1) in message_of(live.model.requests[-1])


def test_quotes_forwards_files_and_images_reach_chaos(live):
    chats = live.chats
    chats.files.update({"log": "导出失败 in-the-log\n".encode("gbk") * 5, "shot": PNG})
    chats.forwards["f1"] = {"messages": [{"sender": {"nickname": "Li"}, "message": [text("in-the-forward")]}]}
    log = segment("file", file="app.log", file_id="log")
    quoted = chats.say(106, 2, text("in-the-quote"), segment("forward", id="f1"), log)
    image = segment("image", file="shot.png", url=f"{chats.url}/files/shot")
    gone = segment("file", file="gone.log", file_id="gone")
    asked = chats.say(106, 1, segment("reply", id=str(quoted)), at(BOT), text(" Why does export fail?"), image, gone)
    settled(live.service, 106, 1)
    seen = json.dumps(live.model.requests[-1], ensure_ascii=False)
    for expected in ("in-the-quote", "Li: in-the-forward", "导出失败 in-the-log"):
        assert expected in seen
    told = " ".join(chats.replies_to(asked))
    assert "gone.log" in told
    assert "data:image/png;base64,iVBOR" in seen


def test_a_card_is_read_a_sticker_is_not_and_voice_is_answered_in_chinese(live):
    chats = live.chats
    card = chats.say(130, 2, CARDS["page"][0])
    asked = chats.say(130, 1, segment("reply", id=str(card)), at(BOT), text(question(1)), GESTURES["mface"])
    assert chats.answer_to(asked) == f"About: {question(1)}"
    assert SHARED in live.model.requests[-1]["messages"][1]["content"]
    voice = chats.say(131, 2, UNREAD["voice"][0])
    assert chats.answer_to(chats.say(131, 1, segment("reply", id=str(voice)), at(BOT))).startswith("我听不了语音")


def test_a_malformed_or_unknown_segment_is_announced_and_the_rest_is_answered(live):
    names = ("null", "no type", "data that is no object", "flashtransfer")
    asked = live.chats.ask(132, 1, question(1), *(UNREAD[name][0] for name in names))
    first, second = live.chats.answer_to(asked).splitlines()
    assert (first, "cannot open" in second) == (f"About: {question(1)}", True)


def notify(live, kind, **fields):
    live.chats.deliver({"post_type": "notice", "notice_type": kind, "self_id": BOT, "time": int(time.time()), **fields})


def plugin_rows(live, sql):
    with closing(sqlite3.connect(live.astrbot.folder / "data/plugin_data/astrbot_plugin_chaos/ledger.db")) as ledger:
        return ledger.execute(sql).fetchall()


@only_astrbot
@pytest.mark.parametrize(("group", "muted", "seconds"), [(133, BOT, 600), (134, 0, -1)], ids=["account", "group"])
def test_a_muted_account_tries_no_send_and_each_reply_follows_once_the_mute_ends(live, group, muted, seconds):
    chats, tries = live.chats, []
    chats.on_send = lambda send: tries.append(send.get("group_id")) or "sent"
    notify(live, "group_ban", sub_type="ban", group_id=group, user_id=muted, duration=seconds)
    asked = [chats.ask(group, user, question(user)) for user in range(1, 6)]
    eventually(lambda: len(states(live.service, group)) == 5)
    # A whole round trip in another group, so that the plugin has been offered the first of them.
    chats.answer_to(chats.ask(group + 1000, 1, question(1)))
    assert group not in tries
    notify(live, "group_ban", sub_type="lift_ban", group_id=group, user_id=muted, duration=0)
    assert settled(live.service, group, 5) == ["sent"] * 5
    assert [len(answers(chats, message_id)) for message_id in asked] == [1] * 5


@only_astrbot
@pytest.mark.parametrize("group", [135, None], ids=["group", "direct"])
def test_a_message_recalled_while_the_model_works_is_not_posted_back(live, group):
    chats, before = live.chats, len(live.chats.sends)
    release, held = hold_model(live.model)
    asked = chats.say(group, 135, *[at(BOT)] * bool(group), text("How do I export the quotes of Globex?"))
    eventually(lambda: held)
    where = {"group_id": group, "operator_id": 135} if group else {}
    notify(live, "group_recall" if group else "friend_recall", user_id=135, message_id=asked, **where)
    eventually(lambda: plugin_rows(live, f"SELECT 1 FROM recalls WHERE passed_on AND key LIKE '%\"{asked}\"]'"))
    release.set()
    after = chats.say(group, 135, *[at(BOT)] * bool(group), text(question(2)))
    chats.answer_to(after)
    # AstrBot's own model would have posted an error, had the notice woken it.
    there = (send for send in chats.sends[before:] if int(send.get("group_id") or send["user_id"]) == 135)
    assert set(map(quoted_by, there)) == {after}


@only_astrbot
def test_a_notice_still_reaches_astrbots_other_plugins(live):
    notify(live, "group_recall", group_id=136, user_id=1, operator_id=1, message_id=136136)
    notify(live, "group_ban", sub_type="lift_ban", group_id=136, user_id=BOT, duration=0)
    notify(live, "group_ban", sub_type="ban", group_id=136, user_id=BOT, duration="unheard of")
    eventually(lambda: live.astrbot.log.count("another plugin heard a notice in 136") == 3)


def test_a_long_reply_goes_out_in_order_as_plain_text(live):
    lines = [f"Step {number}: type [CQ:at,qq=all] and @everyone, then wait." for number in range(40)]
    live.model.will(finishes(reply="\n".join(lines)))
    asked = live.chats.ask(107, 1, question(1))
    assert settled(live.service, 107, 1) == ["sent"]
    sends = live.chats.seen_in(107)
    assert [[part["type"] for part in send["message"]] for send in sends] == [["reply", "text"], ["text"]]
    assert quoted_by(sends[0]) == asked
    assert "\n".join(map(words_of, sends)).splitlines() == lines


def test_a_refused_send_is_tried_again_and_one_that_timed_out_is_not(live):
    results = iter(["refused", "sent", "timeout"])
    live.chats.on_send = lambda _: next(results)
    first = live.chats.ask(108, 1, question(1))
    assert settled(live.service, 108, 1) == ["sent"]
    second = live.chats.ask(108, 2, question(2))
    has_history = live.service.settings["PLATFORMS"] == "onebot"
    assert settled(live.service, 108, 2) == ["sent", "sent" if has_history else "unknown"]
    assert [quoted_by(send) for send in live.chats.seen_in(108)] == [first, second]


def test_a_private_message_is_answered_when_that_is_switched_on(live):
    asked = live.chats.say(None, 77, text(question(77)))
    assert live.chats.answer_to(asked) == f"About: {question(77)}"
    assert [quoted_by(send) for send in live.chats.sends if send.get("user_id") == 77] == [asked]


@only_astrbot
def test_another_platform_is_served_by_its_parsed_mention(live):
    live.chats.say_on_satori("s1", '<at id="someone"/> How do I export a table?')
    live.chats.say_on_satori("s2", f'<at id="bot"/> {question(2)}')
    assert settled(live.service, "room", 1) == ["sent"]
    assert live.chats.satori_sends == [{"channel_id": "room", "content": f'<reply id="s2"/>About: {question(2)}'}]


@only_astrbot
def test_on_another_platform_a_quoted_picture_is_not_the_senders_own(live):
    live.chats.files["shot"] = PNG
    picture = f'<img src="{live.chats.url}/files/shot"/>'
    quote = {"id": "s3", "author": {"id": "bob"}, "content": picture}
    live.chats.say_on_satori("s4", f'<at id="bot"/> Why this?{picture}', quote=quote)
    [(stored,)] = eventually(lambda: live.service.rows("SELECT message FROM messages WHERE message LIKE '%Why this?%'"))
    assert [file.get("is_own", True) for file in json.loads(stored)["attachments"]] == [True, False]


@only_astrbot
def test_killing_chaos_with_ten_in_flight_loses_none_and_repeats_none(live):
    release, held = hold_model(live.model)
    asked = {live.chats.ask(110, user, question(user)): user for user in range(1, 11)}
    eventually(lambda: len(held) == 10)
    live.service.kill()
    release.set()
    began = time.monotonic()
    meanwhile = live.chats.ask(110, 11, question(11))
    assert live.chats.answer_to(meanwhile) == notice("unreachable", "en")
    assert time.monotonic() - began >= LATE_SECONDS
    live.service.start()
    assert settled(live.service, 110, 11) == ["sent"] * 11
    for message_id, user in asked.items():
        assert live.chats.replies_to(message_id) == [notice("late", "en"), f"About: {question(user)}"]
    assert answers(live.chats, meanwhile) == [f"About: {question(11)}"]


@only_astrbot
def test_killing_astrbot_mid_send_repeats_none_and_records_the_cut_one_as_unknown(live):
    chats = live.chats
    release, held = hold_model(live.model)
    asked = [chats.ask(111, user, question(user)) for user in range(1, 11)]
    eventually(lambda: len(held) == 10)
    chats.on_send = lambda _: "sent" if len(chats.seen_in(111)) < 3 else "unanswered"
    release.set()
    eventually(lambda: len(chats.seen_in(111)) == 4)
    live.astrbot.kill()
    chats.on_send = None
    live.astrbot.start()
    # What the dead process had leased is offered again only after a minute.
    assert Counter(settled(live.service, 111, 10, seconds=180)) == {"sent": 9, "unknown": 1}
    assert states(live.service, 111)[3] == "unknown"
    assert [len(answers(chats, message_id)) for message_id in asked] == [1] * 10
    assert live.service.token not in live.astrbot.log


def test_an_account_that_qq_has_signed_out_shows_in_the_console(live):
    console = Client(live.service.console_url)
    name = "QQ" if live.service.settings["PLATFORMS"] == "qq" else "QQ (OneBot)"
    live.chats.is_online = False
    try:
        eventually(lambda: tiles(console)[name].startswith("bad Account offline"))
        assert console.get("/healthz").status_code == 503
    finally:
        live.chats.is_online = True
    eventually(lambda: console.get("/healthz").status_code == 200)
