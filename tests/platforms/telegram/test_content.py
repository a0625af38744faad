"""From Telegram's message to Chaos's."""

import pytest
from telegram import Message, User

from chaos.domain.attachments import MAX_ATTACHMENT_BYTES
from chaos.domain.messages import Chat
from chaos.platforms.telegram.content import message_of
from tests.support.standins.telegram import ANN, BO, BOT, FakeTelegram
from tests.support.standins.telegram.messages import ANONYMOUS_ADMIN, CHANNEL, entity, user

FORWARDED = {"type": "hidden_user", "sender_user_name": "Someone", "date": 1}
MEDIA = {"file_id": "1", "file_unique_id": "1", "duration": 1, "length": 1, "width": 1, "height": 1}
OTHERS = {"location": {"latitude": 1, "longitude": 1}, "external_reply": {"origin": FORWARDED}}


@pytest.fixture
def telegram():
    return FakeTelegram()


def read(written):
    chat = Chat("telegram", f"bot:{BOT}", "direct" if written.chat > 0 else "group", str(written.chat))
    return message_of(Message.de_json(written.as_json()), [], chat, User.de_json(user(BOT)))


@pytest.mark.parametrize(
    ("text", "words", "is_mentioned"),
    [
        ("@Chaos_Bot it crashes", "it crashes", True),
        ("😀😀 崩溃了 @CHAOS_BOT", "😀😀 崩溃了", True),
        ("@chaos_bot ask @bo_lee", "ask @bo_lee", True),
        ("@Chaos_Bot", "", True),
        ("@Chaos_Bot2 it crashes", "@Chaos_Bot2 it crashes", False),
        ("write to me@Chaos_Bot", "write to me@Chaos_Bot", False),
        ("/cancel@chaos_bot A2C3", "/cancel A2C3", True),
        ("/cancel@other_bot", "/cancel@other_bot", False),
        ("/ban@other_bot @Chaos_Bot", "/ban@other_bot", False),
        ("/help", "/help", False),
        ("/start@Chaos_Bot from-a-link", "/help", True),
    ],
)
def test_only_the_bots_own_name_calls_it_in_a_group(telegram, text, words, is_mentioned):
    message = read(telegram.write(text))
    assert (message.text, message.mentioned) == (words, is_mentioned)


def test_start_brings_the_help_in_the_language_of_the_app(telegram):
    assert (
        read(telegram.write("/start", chat=ANN, **{"from": user(ANN) | {"language_code": "zh-hans"}})).text == "/帮助"
    )


def test_mentions_by_id_and_hidden_links_are_read_at_their_utf16_offsets(telegram):
    text = "🐛 Chaos see this, from Bo Lee"
    entities = [
        entity("text_mention", text, "Chaos", user=user(BOT)),
        entity("text_link", text, "this", url="https://example.org/log"),
        entity("bold", text, "see this, from"),
        entity("text_mention", text, "Bo Lee", user=user(BO)),
    ]
    message = read(telegram.write(text, entities=entities))
    assert (message.text, message.mentioned) == ("🐛  see this (https://example.org/log), from @Bo\xa0Lee", True)


def test_the_bots_name_inside_code_calls_nobody(telegram):
    text = "my config has @Chaos_Bot"
    assert not read(telegram.write(text, entities=[entity("code", text, "@Chaos_Bot")])).mentioned


def test_a_reply_to_the_bot_calls_it_unless_it_is_a_command_for_another(telegram):
    answer = telegram.write("Restart it.", sender=BOT)
    message = read(telegram.write("no luck", quote=answer))
    assert (message.mentioned, message.quote, message.quote_is_own) == (True, "Restart it.", False)
    assert not read(telegram.write("/pin@other_bot", quote=answer)).mentioned


def test_a_topic_that_the_bot_opened_is_neither_a_call_nor_a_quote(telegram):
    message = read(telegram.write("morning", topic=telegram.open_topic(sender=BOT)))
    assert (message.mentioned, message.quote) == (False, "")


@pytest.mark.parametrize(
    ("fields", "is_own"), [({}, True), ({"sender": BO}, False), ({"forward_origin": FORWARDED}, False)]
)
def test_a_quote_and_its_file_are_the_senders_own_only_if_they_wrote_it(telegram, fields, is_own):
    quoted = telegram.write("my log", document=telegram.upload(b"ERROR", file_name="a.log"), **fields)
    message = read(telegram.write("@Chaos_Bot look", quote=quoted))
    assert (message.quote, message.quote_is_own) == ("my log", is_own)
    assert [(file.name, file.is_own) for file in message.attachments] == [("a.log", is_own)]


def test_an_excerpt_from_another_chat_is_someone_elses(telegram):
    written = telegram.write("@Chaos_Bot this", external_reply={"origin": FORWARDED})
    written.extra["quote"] = {"text": "it broke", "position": 0}
    assert (read(written).quote, read(written).quote_is_own) == ("it broke", False)


def test_a_forward_is_never_the_senders_words_or_a_call(telegram):
    assert not read(telegram.write("@Chaos_Bot /issue", forward_origin=FORWARDED)).mentioned
    direct = read(telegram.write("/issue", chat=ANN, forward_origin=FORWARDED))
    assert (direct.mentioned, direct.text, direct.others_quote) == (True, "", "/issue")


def test_a_caption_calls_the_bot_and_the_largest_size_that_fits_is_taken(telegram):
    sizes = [telegram.upload(b"x", width=width, height=width) for width in (90, 1280, 320, 2560)]
    sizes[-1]["file_size"] = MAX_ATTACHMENT_BYTES + 1
    message = read(telegram.write("@Chaos_Bot see", photo=sizes))
    assert (message.mentioned, message.text, message.references) == (True, "see", f'["{sizes[1]["file_id"]}"]')


@pytest.mark.parametrize(
    ("kinds", "why"),
    [
        (["voice"], "voice"),
        (["video_note"], "video"),
        (["animation", "document"], "video"),
        (["location"], "unsupported"),
        (["external_reply"], "quote"),
    ],
)
def test_what_cannot_be_read_is_noted_and_not_fetched(telegram, kinds, why):
    message = read(telegram.write("", chat=ANN, **{kind: OTHERS.get(kind, MEDIA) for kind in kinds}))
    assert [(file.kind, file.unfetched) for file in message.attachments] == [("unreadable", why)]
    assert message.references == ""


def test_a_message_without_words_has_the_language_of_the_app(telegram):
    english = {"from": user(ANN) | {"language_code": "en-GB"}}
    assert read(telegram.write("", chat=ANN, voice=MEDIA, **english)).language == "en"
    assert read(telegram.write("导出闪退", chat=ANN, **english)).language == "zh"


def test_a_sticker_is_its_emoji(telegram):
    sticker = {**MEDIA, "type": "regular", "is_animated": False, "is_video": False, "emoji": "👍"}
    message = read(telegram.write("", chat=ANN, sticker=sticker))
    assert (message.text, message.attachments) == ("👍", ())


def test_other_bots_are_marked_but_anonymous_people_are_not(telegram):
    other = telegram.write("@Chaos_Bot hi", **{"from": {"id": 99, "is_bot": True, "first_name": "Other"}})
    assert read(other).from_bot
    for placeholder, chat in ((ANONYMOUS_ADMIN, telegram.chat), (CHANNEL, -1_002_000_000_000)):
        message = read(telegram.write("@Chaos_Bot hi", sender=placeholder, sender_chat={"id": chat, "type": "channel"}))
        assert (message.from_bot, message.sender_id) == (False, str(chat))
