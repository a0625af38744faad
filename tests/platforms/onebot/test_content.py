"""What a QQ message brings. Chaos and the plugin each have a parser, and both must read it alike."""

import aiohttp
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from astrbot_plugin_chaos.onebot import Reader, overheard
from chaos.domain.messages import WORDLESS_QUOTE
from chaos.platforms.bridge.payloads import parse_message
from chaos.platforms.onebot import content
from chaos.platforms.onebot.reading import Reading
from chaos.platforms.onebot.segments import MessageEvent
from tests.support.groups import groups_of
from tests.support.plugin import log
from tests.support.qq_content import CARDS, GESTURES, LINK, SHARED, UNREAD, ark
from tests.support.standins.chats import BOT, at, segment, text
from tests.support.standins.model import finishes

QUOTE = segment("reply", id="9")
LOG = segment("file", name="app.log", url="base64://RVJST1IgaW4tdGhlLWxvZw==")


class Client:
    def __init__(self, answers):
        self._answers = answers

    async def look_up(self, action, **_):
        return self._answers.get(action)


def event_of(message):
    where = {"message_type": "group", "group_id": 100, "self_id": BOT}
    return {**where, "user_id": 1, "message_id": 5, "time": 1234, "message": list(message)}


@pytest.fixture(params=["onebot", "plugin"])
def read(request):
    async def read(*message, **answers):
        event, client = event_of(message), Client(answers)
        async with aiohttp.ClientSession() as http:
            if request.param == "plugin":
                return parse_message((await Reader(event, client.look_up, http, log).mention()).body())
            taken = content.mention(MessageEvent.model_validate(event))
            return await Reading(taken, client, http).whole() if taken.references else taken

    return read


def post(*message, author=2):
    return {"sender": {"user_id": author, "nickname": "Li"}, "message": list(message)}


def reasons(message):
    return [file.unfetched for file in message.attachments]


@pytest.mark.parametrize("name", CARDS)
async def test_a_shared_card_gives_its_title_description_and_link_and_belongs_to_its_poster(read, name):
    card, shown = CARDS[name]
    for message, is_own in ((await read(card), True), (await read(QUOTE, get_msg=post(card)), False)):
        assert (message.text, message.quote, message.quote_is_own, message.attachments) == ("", shown, is_own, ())


def test_a_card_is_not_overheard_as_its_senders_words():
    event = event_of([CARDS["page"][0], UNREAD["voice"][0]])
    assert overheard(event).text == content.overheard(MessageEvent.model_validate(event)).text == ""


@pytest.mark.parametrize("name", GESTURES)
async def test_a_sticker_or_a_face_is_no_attachment(read, name):
    message = await read(at(BOT), text("谢谢"), GESTURES[name])
    assert (message.text, message.quote, message.attachments) == ("谢谢", "", ())


@pytest.mark.parametrize("fields", [{"sub_type": 0}, {"subType": "0"}, {"sub_type": 5}, {"summary": "[图片]"}])
async def test_any_other_picture_may_be_a_screenshot(read, fields):
    assert (await read(segment("image", file="base64://R0lGODlhAQABAAAAACw=", **fields))).has_pictures


@pytest.mark.parametrize("name", UNREAD)
async def test_what_cannot_be_read_is_an_attachment_with_a_reason_and_costs_only_itself(read, name):
    part, reason = UNREAD[name]
    own = await read(at(BOT), part, text("怎么办"))
    assert (own.material, reasons(own), own.others_quote) == ("怎么办", [reason], "")
    quoted = await read(QUOTE, at(BOT), get_msg=post(part))
    assert (quoted.material, reasons(quoted), quoted.language) == (WORDLESS_QUOTE, [reason], "zh")


@pytest.mark.parametrize("pointer", [QUOTE, segment("forward", id="gone")])
async def test_a_quote_or_a_forward_that_is_gone_is_announced_and_sets_no_language(read, pointer):
    message = await read(pointer, at(BOT))
    assert (reasons(message), message.language, message.quote_is_own) == (["quote"], "zh", False)


@pytest.mark.parametrize("node", [None, 7, {"type": "node", "data": 7}, {"message": 7}])
async def test_a_malformed_node_costs_only_itself(read, node):
    nodes = [post(text("before")), node, post(CARDS["page"][0])]
    whole = await read(segment("forward", id="f", content=nodes))
    fetched = await read(segment("forward", id="f"), get_forward_msg={"messages": nodes})
    for message in (whole, fetched):
        assert (message.quote, reasons(message)) == (f"Li: before\nLi: {SHARED}", ["unsupported"])


async def test_many_voice_messages_leave_room_for_a_log_and_many_files_do_not_hide_a_video(read):
    voices = await read(segment("forward", id="f", content=[*[post(UNREAD["voice"][0])] * 20, post(LOG)]))
    assert "in-the-log" in voices.material
    assert reasons(voices).count("voice") == 1
    assert "video" in reasons(await read(*[LOG] * 12, UNREAD["video"][0]))


_NAMES = st.sampled_from(["type", "data", "text", "content", "message", "sender", "id", "file", "name", "group_id"])
_TYPES = st.sampled_from(["text", "markdown", "at", "reply", "image", "file", "forward", "json", "xml", "share"])
_ANY = st.recursive(
    st.none() | st.integers() | _TYPES | st.sampled_from(["", "\ud83d", "base64://é"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(_NAMES, inner, max_size=4),
    max_leaves=8,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(part=_ANY | st.fixed_dictionaries({"type": _TYPES, "data": st.dictionaries(_NAMES, _ANY)}))
async def test_no_segment_loses_the_words_beside_it(read, part):
    assert (await read(at(BOT), text("导出失败"), part)).text.startswith("导出失败")


async def told(groups, message, chat):
    brought = {name: getattr(message, name) for name in ("quote", "quote_is_own", "attachments")}
    return await groups.say(message.text, chat=chat, **brought)


async def test_what_a_group_is_told_without_a_model(read, chaos, github, tmp_path):
    (manual := tmp_path / "manual.md").write_text("## 同步失败 E2041 证书已过期\n\n运行 acme cert renew 后重试。\n")
    assert chaos.run("import", manual).returncode == 0
    card = ark(
        "com.tencent.structmsg", news={"title": "同步失败 E2041 证书已过期", "desc": "论坛求助", "jumpUrl": LINK}
    )
    report = text(" 打印的时候程序崩溃了，版本 2.3.1")
    async with groups_of(chaos) as groups:
        draft = await told(groups, await read(at(2837465910), text(" "), at(BOT), report), "a")
        assert ("草稿" in draft, "2837465910" in draft) == (True, False)
        draft = await told(groups, await read(at(BOT), report, UNREAD["contact card"][0]), "b")
        assert [each in draft for each in ("草稿", "打不开", "2837465910", "王小明")] == [True, True, False, False]
        asked = await read(QUOTE, at(BOT), text(" 这个怎么解决"), get_msg=post(card))
        assert "acme cert renew" in await told(groups, asked, "c")
        assert await told(groups, await read(text(" 谢谢"), GESTURES["NapCat's shop sticker"]), "d") == "不客气！"
        voice = await read(QUOTE, at(BOT), get_msg=post(UNREAD["voice"][0], author=1))
        assert await told(groups, voice, "e") == "我听不了语音，麻烦打字告诉我。"
        # Words confirm only the draft that they answer.
        agreed = await read(QUOTE, text("提交"), get_msg=post(UNREAD["voice"][0]))
        assert "先看一下内容" in await told(groups, agreed, "a")


async def test_what_is_unread_is_named_in_the_chats_language_and_costs_no_model_call(read, chaos, model, github):
    video = await read(QUOTE, at(BOT), get_msg=post(UNREAD["video"][0]))
    async with groups_of(chaos) as groups:
        assert (await told(groups, await read(at(BOT)), "a")).startswith("你好")
        assert (await told(groups, await read(text("?"), UNREAD["voice"][0]), "b")).startswith("我听不了语音")
        assert (await told(groups, video, "c")).startswith("我看不了视频")
        await groups.say("Hello", "bo", "d")
        assert (await told(groups, video, "d")).startswith("I cannot watch videos")
        assert model.requests == []
        model.will(finishes(reply="Open the File menu."))
        asked = await read(text("How do I export a table?"), UNREAD["voice"][0])
        said = await told(groups, asked, "d")
        assert (said.startswith("Open the File menu."), "cannot listen to voice" in said) == (True, True)
        assert "could not be opened" in model.requests[-1]["messages"][1]["content"]
