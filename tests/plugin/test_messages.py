"""How the plugin reads OneBot's messages, writes its own, and takes its settings."""

import json
import logging
import tomllib

import aiohttp
import pytest
from hypothesis import given
from hypothesis import strategies as st

from astrbot_plugin_chaos import onebot
from astrbot_plugin_chaos.messages import MAX_ATTACHMENT_BYTES, Attachment, Chat, Mention, Reply
from astrbot_plugin_chaos.options import Options
from astrbot_plugin_chaos.wording import first_part, forms_of_first_part, notice
from chaos.platforms.bridge.adapter import MAX_BODY_BYTES
from chaos.platforms.bridge.payloads import parse_message
from tests.support.installation import ROOT
from tests.support.plugin import log
from tests.support.standins.chats import BOT, at, segment, text
from tests.support.standins.onebot import FAILURES
from tests.support.standins.server import StandIn

CHAT = Chat("qq", str(BOT), "group", "100")


class Files(StandIn):
    def serve(self, exchange):
        sizes = {"/small": 5, "/large": MAX_ATTACHMENT_BYTES + 1}
        exchange.answer(200 if exchange.path in sizes else 404, b"x" * sizes.get(exchange.path, 1))


async def read(*message, message_type="group", **answers):
    async def call(action, **_):
        return answers[action]

    event = {
        "message_type": message_type,
        "group_id": 100,
        "self_id": BOT,
        "user_id": 1,
        "message_id": -5,
        "time": 1234,
    }
    async with aiohttp.ClientSession() as http:
        event |= {"sender": {"card": "", "nickname": "Ann"}, "message": list(message)}
        return await onebot.Reader(event, call, http, log).mention()


async def test_a_mention_keeps_its_slash_its_spaces_and_its_send_time():
    mention = await read(text("/export"), at(BOT), text("fails for "), at(2))
    assert mention == Mention(CHAT, "-5", "1", "Ann", "/export fails for @2", 1234)


async def test_a_sender_that_qq_calls_a_robot_is_marked():
    assert (await read(at(BOT), get_group_member_info={"is_robot": True})).sender_is_bot


@pytest.mark.parametrize(
    "forward",
    [
        {"message": [segment("node", nickname="Li", content=[text("it broke")])]},
        {"messages": [{"sender": {"nickname": "Li"}, "message": [text("it broke")]}]},
        {"messages": [{"sender": {"nickname": "Li"}, "content": "it broke"}]},
    ],
)
async def test_a_forward_is_read_in_each_dialect(forward):
    assert (await read(segment("forward", id="f"), get_forward_msg=forward)).quote == "Li: it broke"


@pytest.mark.parametrize(
    ("author", "forwarded", "is_own"), [(1, 1, True), (2, 1, False), (1, 2, False), (None, 1, False)]
)
async def test_a_quote_is_the_senders_own_only_if_they_wrote_all_of_it(author, forwarded, is_own):
    quoted = {"sender": {"user_id": author}, "message": [text("look"), segment("forward", id="f")]}
    forward = {"messages": [{"sender": {"user_id": forwarded}, "message": [text("it broke")]}]}
    mention = await read(segment("reply", id="9"), get_msg=quoted, get_forward_msg=forward)
    assert parse_message(mention.body()).quote_is_own == is_own


@pytest.mark.parametrize(
    ("author", "forwarded", "expected"),
    [(1, 1, [True, True]), (1, 2, [True, False]), (2, 1, [False, False]), (None, None, [False, False])],
)
async def test_each_file_says_whether_the_sender_posted_it(author, forwarded, expected):
    picture = segment("image", file="base64://eA==")
    quoted = {"sender": {"user_id": author}, "message": [picture, segment("forward", id="f")]}
    forward = {"messages": [{"sender": {"user_id": forwarded}, "message": [picture]}]}
    mention = await read(segment("reply", id="9"), picture, get_msg=quoted, get_forward_msg=forward)
    assert [file.get("is_own") for file in json.loads(mention.body())["attachments"]] == [True, *expected]
    assert [file.is_own for file in parse_message(mention.body()).attachments] == [True, *expected]


@pytest.mark.parametrize(
    ("asked_in", "origin", "is_read"),
    [
        ("group", {"message_type": "group", "group_id": 100}, True),
        ("group", {"message_type": "group"}, True),
        ("group", {"message_type": "group", "group_id": 200}, False),
        ("group", {"group_id": "200"}, False),
        ("group", {"message_type": "private", "group_id": 100}, False),
        ("private", {"message_type": "private"}, True),
        ("private", {"message_type": "private", "user_id": 2}, False),
        ("private", {"message_type": "group", "group_id": 100}, False),
    ],
)
async def test_a_quote_from_another_chat_is_ignored(asked_in, origin, is_read):
    quoted = {"user_id": 1, "message": [text("our plan"), segment("image", file="base64://eA==")], **origin}
    mention = await read(segment("reply", id="9"), message_type=asked_in, get_msg=quoted)
    assert ("our plan" in mention.quote, mention.quote_is_own) == (is_read,) * 2
    assert [(file.data, file.unread) for file in mention.attachments] == [(b"x", "") if is_read else (None, "quote")]


async def test_a_mentioned_name_is_one_word():
    mention = await read(segment("at", qq="2", name="@Mary Ann\u3000Li"), text("saw it too"))
    assert mention.text == "@Mary\u00a0Ann\u00a0Li saw it too"


async def test_a_forward_that_holds_itself_ends_and_a_lost_quote_is_admitted():
    endless = {"messages": [{"message": [segment("forward", id="f")]}]}
    mention = await read(segment("reply", id="9"), segment("forward", id="f"), get_forward_msg=endless)
    assert [file.unread for file in mention.attachments] == ["quote"] * 2


async def test_what_is_too_large_missing_or_a_local_path_goes_by_name_alone(tmp_path):
    (local := tmp_path / "local.txt").write_text("private")
    with Files() as files:
        urls = [f"{files.url}/small", f"{files.url}/large", f"{files.url}/gone", str(local), local.as_uri()]
        mention = await read(*(segment("image", url=url) for url in urls))
    assert [attachment.data for attachment in mention.attachments] == [b"xxxxx", None, None, None, None]


async def test_a_failed_download_is_logged_without_its_address(caplog):
    with Files() as files:
        await read(segment("image", url=f"{files.url}/gone?rkey=signature"), segment("image", file="signature.png"))
    assert sorted(message.split("downloaded ")[1] for message in caplog.messages) == [
        "(ClientResponseError, HTTP 404)",
        "(InvalidURL)",
    ]
    assert "signature" not in caplog.text


def test_too_many_and_too_large_attachments_still_make_a_body_that_chaos_takes():
    attachments = [Attachment(f"{number}.bin", b"\0" * MAX_ATTACHMENT_BYTES) for number in range(12)]
    body = Mention(CHAT, "1", "1", "Ann", "错" * 200_000, 1, "误" * 300_000, attachments=attachments).body()
    assert len(body) < MAX_BODY_BYTES
    assert len(parse_message(body).attachments) == 10
    assert json.loads(body)["attachments"][-1] == {"name": "9.bin, 10.bin, 11.bin", "is_own": False}


def test_only_listed_users_are_mentioned_and_never_everyone():
    action, parameters = onebot.sending(Reply("r", CHAT, "-5", "[CQ:at,qq=all] @all", ("7", "all")))
    assert (action, parameters["group_id"]) == ("send_group_msg", 100)
    assert parameters["message"] == [segment("reply", id="-5"), at(7), text(" "), text("[CQ:at,qq=all] @all")]


@given(st.text("ab 。\n", min_size=1), st.integers(1, 30))
def test_a_part_is_a_start_of_the_text_within_the_limit(words, limit):
    part = first_part(words, limit)
    assert words.startswith(part)
    assert 0 < len(part) <= limit


@given(st.lists(st.sampled_from(["https://", "ab", ".", "1", " ", "\n", "a.py" * 20]), min_size=1).map("".join))
def test_broken_links_keep_every_character_and_the_limit(words):
    for used, form in forms_of_first_part(words, 100, "en"):
        assert used > 0
        assert len(form) <= 100
        restored = form.removesuffix(notice("link_broken", "en")).replace("[", "").replace("]", "")
        assert restored.rstrip() == words[:used].rstrip()


def test_a_part_ends_at_a_sentence_rather_than_inside_a_link():
    assert first_part("请先升级到最新版本再试。https://x.test/issues/412", 30) == "请先升级到最新版本再试。"


@pytest.mark.parametrize(("value", "seconds"), [("30", 30), (" 2.5 ", 2.5), ("", 480), ("8m", 480), ("nan", 480)])
def test_the_wait_comes_from_the_environment_and_a_bad_one_is_named(value, seconds, caplog):
    config = {"url": " chaos:18080/ ", "token": "Bearer abc\n"}
    options = Options.read(config, {"CHAOS_POLL_TIMEOUT_SECONDS": value}, logging.getLogger("plugin"))
    assert options == Options("http://chaos:18080", "abc", late_seconds=seconds)
    assert ("CHAOS_POLL_TIMEOUT_SECONDS" in caplog.text) == (value in ("8m", "nan"))


def test_the_form_has_the_codes_defaults_and_both_languages_have_every_notice():
    folder = ROOT / "astrbot_plugin_chaos"
    schema = json.loads((folder / "_conf_schema.json").read_text())
    assert Options(**{name: field["default"] for name, field in schema.items()}) == Options.read({}, {}, None)
    notices = tomllib.loads((folder / "templates/notices.toml").read_text(encoding="utf-8"))
    assert notices["zh"].keys() == notices["en"].keys()


@pytest.mark.parametrize(
    ("fault", "outcome"), [("refused", "refused"), ("timeout", "unknown"), ("broken in Lagrange", "unknown")]
)
def test_a_failed_send_that_may_have_gone_out_is_unknown(fault, outcome):
    assert onebot.outcome_of_failure(FAILURES[fault]) == outcome


def test_a_lost_connection_to_qq_may_follow_a_send_that_went_out():
    assert (
        onebot.outcome_of_failure({"status": "failed", "retcode": 1200, "message": "Error: Disconnected"}) == "unknown"
    )
