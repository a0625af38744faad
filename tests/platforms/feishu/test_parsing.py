"""Feishu's events and message contents, read without a connection."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.choices import Click
from chaos.domain.messages import Chat
from chaos.domain.requests import Event
from chaos.platforms.feishu.content import File, Mention, read_content
from chaos.platforms.feishu.events import References, StrangeClick, Unknown, parse_event
from chaos.platforms.feishu.threads import Threads

BOT = "ou_bot"
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["", "at", "md", "img", "a", "code_block", "file", "@_user_1"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["tag", "text", "content", "title", "user_id", "files", "href"]), inner)
    ),
    max_leaves=12,
)


def envelope(kind, event):
    return json.dumps({"schema": "2.0", "header": {"event_type": kind}, "event": event})


def payload(content, kind="text", people=((BOT, "Chaos"),), sender_type="user", **fields):
    mentions = [{"key": f"@_user_{n}", "id": {"open_id": who}, "name": name} for n, (who, name) in enumerate(people, 1)]
    message = {"message_id": "om_1", "chat_id": "oc_1", "chat_type": "group", "create_time": "1700000000500"}
    message |= {"message_type": kind, "content": json.dumps(content), "mentions": mentions, **fields}
    sender = {"sender_id": {"open_id": "ou_ann"}, "sender_type": sender_type}
    return envelope("im.message.receive_v1", {"sender": sender, "message": message})


def received(*arguments, **fields):
    return parse_event(payload(*arguments, **fields))


def heard(*arguments, **fields):
    return received(*arguments, **fields).for_bot("cli_app", BOT)


def references(message):
    return References.model_validate_json(message.references)


def test_a_mention_becomes_a_message_that_opens_its_own_thread():
    message = heard({"text": "@_user_1 it crashes"})
    assert message.chat == Chat("feishu", "cli_app", "group", "oc_1")
    assert (message.text, message.sender_id, message.thread) == ("it crashes", "ou_ann", "om_1")
    assert message.sent_at == 1700000000.5


def test_a_direct_message_needs_neither_a_mention_nor_the_bots_id():
    event = received({"text": "hello"}, people=(), chat_type="p2p", root_id="om_0")
    message = event.for_bot("cli_app", "")
    assert (event.needs_identity("cli_app"), message.chat.type, message.thread) == (False, "direct", "")


@pytest.mark.parametrize("people", [(), [("", "所有人")], [("ou_namesake", "Chaos")]])
@pytest.mark.parametrize("bot", [BOT, ""])
def test_no_other_mention_wakes_the_bot(people, bot):
    assert received({"text": "@_all @_user_1 hi"}, people=people).for_bot("cli_app", bot) is None


@pytest.mark.parametrize("given", ["cli_app", {"open_id": "cli_app"}, {"open_id": None, "app_id": "cli_app"}])
def test_a_mention_by_app_id_does_not_wait_for_the_open_id(given):
    event = received({"text": "@_user_1 hi"}, mentions=[{"key": "@_user_1", "id": given, "name": "Chaos"}])
    assert (event.needs_identity("cli_app"), event.for_bot("cli_app", "").text) == (False, "hi")


@pytest.mark.parametrize("sender_type", ["bot", "app"])
def test_a_bot_is_never_heard(sender_type):
    assert heard({"text": "@_user_1 hi"}, sender_type=sender_type) is None


def test_keys_are_replaced_once_and_whole():
    people = [(BOT, "Chaos"), ("ou_2", "_user_10"), *((f"ou_{n}", f"P{n}") for n in range(3, 11))]
    text = heard({"text": "@_user_1 @_user_10 @_user_2 @_user_11 @_all"}, people=people).text
    assert text == "@P10 @_user_10 @_user_11 @all"


def test_only_a_parent_that_the_sender_chose_is_a_quote():
    quoting = heard({"text": "@_user_1 why?"}, root_id="om_0", parent_id="om_0")
    in_thread = heard({"text": "@_user_1 why?"}, root_id="om_0", parent_id="om_0", thread_id="omt_1")
    assert references(quoting) == References(quoted="om_0")
    assert references(in_thread) == References(thread="omt_1")
    assert in_thread.thread == "om_0"


def test_a_files_name_stays_out_of_the_references_which_are_not_masked():
    message = heard({"file_key": "file_1", "file_name": "private.log"}, "file", chat_type="p2p")
    assert [(file.name, file.kind) for file in message.attachments] == [("private.log", "unreadable")]
    assert references(message).files == [("file", "file_1")]
    assert "private" not in message.references


def test_a_post_keeps_its_links_code_people_and_files():
    people = [(BOT, "Chaos"), ("ou_bo", "Bo")]
    rows = [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": "ask "}, {"tag": "at", "user_id": "ou_bo"}],
        [{"tag": "a", "text": "docs", "href": "https://example.org"}, {"tag": "img", "image_key": "img_1"}],
        [{"tag": "code_block", "language": "GO", "text": "  x := 1\n"}],
        [{"tag": "md", "text": f'<at user_id="{BOT}">Chaos</at>**see**![](img_2)'}],
    ]
    post = {"title": "Crash", "content": rows, "files": [{"file_key": "file_1", "file_name": "a.log"}]}
    message = heard({"en_us": post}, "post", people=people)
    assert message.text == "Crash\nask @Bo\ndocs (https://example.org)\n\n```go\n  x := 1\n```\n\n**see**"
    assert references(message).files == [("image", "img_1"), ("image", "img_2"), ("file", "file_1")]


def test_a_fetched_message_has_flat_ids():
    mentions = [Mention.model_validate({"key": "@_user_1", "id": BOT, "name": "Chaos"})]
    assert read_content("text", '{"text": "@_user_1 hi"}', mentions, {BOT}).text == "hi"


def test_a_quoted_card_gives_its_words_without_its_buttons():
    elements = [{"tag": "div", "text": {"content": "Draft"}}, {"tag": "button", "text": {"content": "Cancel"}}]
    card = {"header": {"title": {"content": "Report A2C3"}}, "body": {"elements": elements}}
    assert read_content("interactive", json.dumps(card), [], {BOT}).text == "Report A2C3\nDraft"


def test_a_video_is_named_and_not_fetched():
    video = '{"file_key": "file_1", "file_name": "crash.mp4"}'
    assert read_content("media", video, [], {BOT}).files == (File("crash.mp4", "file", "", "video"),)


@given(st.sampled_from(["text", "post", "image", "file", "interactive", "audio"]), JSON)
def test_any_content_is_read_as_text_or_called_malformed(kind, body):
    try:
        content = read_content(kind, json.dumps(body), [], {BOT})
    except ValueError as error:
        assert "does not fit" in str(error)
    else:
        assert isinstance(content.text, str)


@pytest.mark.parametrize("text", ["", "[]", "7", "{}", '{"header": []}', "[" * 100_000])
def test_an_event_without_a_type_is_malformed(text):
    with pytest.raises(ValueError):
        parse_event(text)


def test_an_id_that_would_change_a_route_is_malformed():
    with pytest.raises(ValueError):
        received({"text": "hi"}, message_id="../chats")


def test_an_unknown_event_is_named():
    assert parse_event(envelope("im.chat.disbanded_v1", {})) == Unknown("im.chat.disbanded_v1")


async def test_a_thread_joins_its_roots_conversation_after_a_restart_and_an_older_thread_keeps_its_own(chaos):
    database, text = chaos.app().database, {"text": "@_user_1 why?"}
    quoting = heard(text, message_id="om_b", root_id="om_a", parent_id="om_a")
    await Threads(database).remember(quoting)
    later, older = (heard(text, root_id=root, parent_id=root, thread_id="omt_1") for root in ("om_b", "om_old"))
    assert Threads(database).joined(later).conversation == quoting.conversation != later.conversation
    assert Threads(database).joined(older) == older


def click(value):
    event = {"operator": {"open_id": "ou_ann"}, "context": {"open_chat_id": "oc_1"}, "action": {"value": value}}
    return parse_event(envelope("card.action.trigger", event))


def test_only_a_button_of_chaos_makes_a_click():
    value = {"kind": "chaos_dev_handoff/v1", "action": "summon", "request_id": "abc", "revision": 2}
    assert click(value) == Click("abc", Event.SUMMON, 2, "feishu:oc_1", "ou_ann")
    for other in ("text", None, {**value, "kind": "other"}, {**value, "action": "explode"}, {**value, "revision": []}):
        assert click(other) == StrangeClick()
