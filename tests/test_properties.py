"""Chaos's own parsers: what is well formed comes through whole, and anything else gets the parser's own refusal."""

import base64
import io
import json
import re
from contextlib import suppress
from functools import reduce
from operator import getitem

import orjson
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from chaos.agent.pipe import Host, encode
from chaos.domain.choices import CODE_ALPHABET, Click, TypedChoice, typed_choice
from chaos.domain.commands import Command, typed_command
from chaos.domain.errors import ChaosError
from chaos.domain.requests import Event
from chaos.domain.text import mention_of
from chaos.knowledge.memory import entries
from chaos.platforms.bridge.payloads import RefusalError, parse_ack, parse_message
from chaos.platforms.feishu.content import Mention, read_content
from chaos.platforms.feishu.events import BUTTON_KIND, Received, StrangeClick, parse_event
from chaos.sandbox.pipe import SandboxError, _parse
from chaos.services.completions import ModelError, Response
from tests.support.citations import false_in
from tests.support.standins.feishu import BOT, envelope
from tests.support.standins.feishu.messages import Message
from tests.support.standins.model import calls, finishes, says

TEXT = st.text(max_size=30)
ROUGH = st.text(st.characters() | st.sampled_from("\ud83d\x00\x1b\r\u2028"), max_size=12)
"""With what a platform leaves when it cuts an emoji in two."""
WORDS = st.text("abc 导出1", min_size=1, max_size=20).map(str.strip).filter(bool)


def json_of(*leaves):
    return st.recursive(
        st.one_of(st.none(), st.booleans(), *leaves),
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
        max_leaves=4,
    )


ANY_JSON = json_of(ROUGH, st.integers(), st.floats())
OBJECTS = st.dictionaries(TEXT, json_of(TEXT, st.integers(-(2**53), 2**53)), max_size=3)


def pieced(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=10).map("".join)


def paths(value):
    yield ()
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield from ((key, *rest) for rest in paths(value[key]))


@st.composite
def spoiled(draw, sound):
    """A sound payload with one part, at any depth, dropped or replaced. Random JSON would never get so far."""
    holder = [json.loads(json.dumps(sound))]
    *way, last = (0, *draw(st.sampled_from(list(paths(sound)))))
    if way and draw(st.integers(0, 4)) == 4:
        del reduce(getitem, way, holder)[last]
    else:
        reduce(getitem, way, holder)[last] = draw(ROUGH | ANY_JSON)
    return json.dumps(holder[0])


def assert_storable(message):
    """Masking comes first for every message, and SQLite takes nothing but UTF-8."""
    message = message.masked(lambda text: text)
    assert orjson.loads(orjson.dumps(message))["id"] == message.id
    assert message.chat.key


POSTED = {
    **{"message_id": "7", "chat_id": "100", "sender_id": "1", "sender_name": "Ann", "text": "hi", "timestamp": 1.5},
    **{"platform": "qq", "account": "9", "chat_type": "group", "quote": "before"},
    "attachments": [{"name": "a.log", "data": "aGk="}],
}


@given(WORDS, st.text("abc 123", min_size=1), st.integers(1, 10**12))
def test_the_bridge_passes_on_text_files_and_numeric_ids(text, log, sender):
    files = [{"name": "a.log", "data": base64.encodebytes(log.encode()).decode()}]
    message = parse_message(json.dumps({**POSTED, "text": text, "sender_id": sender, "attachments": files}).encode())
    assert (message.text, message.sender_id, message.attachments[0].content) == (text, str(sender), log)


@given(spoiled(POSTED).map(str.encode) | st.binary(max_size=20))
@example(json.dumps({**POSTED, "platform": "feishu"}).encode())
@example(json.dumps({**POSTED, "account": "\ud83d"}).encode())
@example(json.dumps({**POSTED, "timestamp": -(10**400)}).encode())
def test_a_bridge_body_is_refused_or_is_a_storable_message_that_is_not_feishus(body):
    with suppress(RefusalError):
        message = parse_message(body)
        assert message.chat.channel == "qq"
        assert_storable(message)


@given(spoiled({"status": "sent"}))
def test_an_acknowledgement_is_refused_or_is_one_of_three(body):
    with suppress(RefusalError):
        assert parse_ack(body.encode()) in ("sent", "failed", "unknown")


POST = {
    "title": "Export",
    "content": [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "a", "text": "log", "href": "https://example.org"}],
        [{"tag": "code_block", "language": "PYTHON", "text": "pass"}, {"tag": "img", "image_key": "img_1"}],
        [{"tag": "md", "text": "![a](img_2)"}, {"tag": "file", "file_key": "file_1", "file_name": "a.log"}],
    ],
}
BUTTON = {"kind": BUTTON_KIND, "action": "create_issue", "request_id": "abc", "revision": 2}
CLICK = {"operator": {"open_id": "ou_ann"}, "action": {"value": BUTTON}, "context": {"open_chat_id": "oc_1"}}


def received(kind, content):
    mentions = [(BOT, "Chaos"), ("ou_bo", "Bo")]
    return Message("oc_1", "ou_ann", kind, content, mentions, created=1, id="om_1").as_event()


def take(event):
    """As reception does: a ValueError means that the event is logged and ignored."""
    try:
        parsed = parse_event(f'{{"header": {{"event_type": "im.message.receive_v1"}}, "event": {event}}}')
        assert isinstance(parsed, Received)
        message = parsed.for_bot("cli_chaos", BOT)
    except ValueError:
        return
    if message:
        assert_storable(message)


@given(spoiled(received("text", {"text": "@_user_1 ask @_user_2"})))
def test_a_feishu_event_is_ignored_or_is_a_storable_message(event):
    take(event)


@given(spoiled(POST))
@example(json.dumps({"content": [[{"tag": "img", "image_key": "\ud83d"}]]}))
def test_a_feishu_post_is_ignored_or_is_a_storable_message(content):
    event = received("post", {})
    event["message"]["content"] = content
    take(json.dumps(event))


@given(st.lists(WORDS | st.just("@_user_1"), min_size=1, max_size=12))
def test_each_mention_becomes_its_own_name(names):
    mentions = [Mention(key=f"@_user_{n}", name=name, id=f"ou_{n}") for n, name in enumerate(names, 1)]
    content = json.dumps({"text": ",".join(mention.key for mention in mentions)})
    written = read_content("text", content, mentions, {BOT}).text
    assert written == " ,".join(map(mention_of, names)).strip()


@given(spoiled(CLICK))
def test_a_click_is_strange_or_says_what_its_button_said(event):
    click = parse_event(json.dumps(envelope("card.action.trigger", event := json.loads(event))))
    if click != StrangeClick():
        value, chat, sender = event["action"]["value"], event["context"]["open_chat_id"], event["operator"]["open_id"]
        assert click == Click(
            value["request_id"], Event(value["action"]), int(value["revision"]), f"feishu:{chat}", sender
        )


MARKUP = pieced(
    "<think>", "</think>", "<tool_call>", "</tool_call>", '{"reply": "a"}', "{", "`", "hi", "\n", "<｜DSML｜"
)


@given(spoiled(finishes()) | spoiled(says([{"text": "hi"}])) | MARKUP.map(says).map(json.dumps))
def test_a_completion_is_a_model_error_or_can_be_sent_back(body):
    with suppress(ModelError):
        completion = Response.parse(body).completion()
        assert completion.text or completion.calls
        assert orjson.loads(orjson.dumps(completion.as_message()))["content"] == completion.text


@given(OBJECTS, st.booleans(), st.sampled_from([None, "", "same", "call_1"]))
def test_calls_keep_their_arguments_and_get_ids_of_their_own(arguments, is_encoded_twice, id_):
    written = json.dumps(json.dumps(arguments)) if is_encoded_twice else arguments
    body = calls(("grep", written), ("search", written))
    for call in body["choices"][0]["message"]["tool_calls"]:
        call["id"] = id_
    first, second = Response.parse(json.dumps(body)).completion().calls
    assert first.arguments == second.arguments == arguments
    assert first.id != second.id


@given(WORDS, WORDS, st.sampled_from(["<think>{}</think>", "{}</think>", "<thinking>{}</thinking>\n"]))
def test_thinking_never_reaches_the_answer(thought, answer, layout):
    assert Response.parse(json.dumps(says(layout.format(thought) + answer))).completion().text == answer


CHOICES = {"issue": Event.CREATE_ISSUE, "提交": Event.CREATE_ISSUE, "same": Event.SAME, "取消": Event.CANCEL}
CODES = st.just("") | st.tuples(*[st.sampled_from(CODE_ALPHABET), st.sampled_from("23456789")] * 2).map("".join)
SPACE = st.text(" \n\u3000\xa0", max_size=2)
WIDE = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
KEYBOARDS = st.sampled_from([str, str.upper, str.lower, lambda text: text.translate(WIDE)])


@given(st.sampled_from(list(CHOICES)), CODES, SPACE, KEYBOARDS)
def test_a_choice_is_read_in_any_case_width_and_spacing(word, code, space, typed):
    assert typed_choice(typed(f"{space}/{word}{space}{code}{space}")) == TypedChoice(CHOICES[word], code)


@given(st.sampled_from([*CHOICES, "status", "help", "new"]), WORDS)
def test_a_choice_or_command_among_other_words_is_neither(word, words):
    for text in (f"{words} /{word}", f"/{word} is broken {words}"):
        assert (typed_choice(text), typed_command(text)) == (None, None)


@given(st.sampled_from(["/remember ", "/REMEMBER: ", "／记住：", "@Chaos /记住 "]), TEXT)
def test_a_commands_argument_stays_as_it_was_typed(start, note):
    assert typed_command(f"{start}X{note}") == Command("remember", f"X{note}".strip())


@given(pieced("/", "／", "ſtatus", "ıssue", "İssue", "new", "cancel", "取消", "answer", " ", "Q1", "#", "a2c3", "@a "))
def test_whatever_is_taken_for_a_choice_has_a_slash(text):
    typed_command(text)
    assert typed_choice(text) is None or {"/", "／"} & set(text)


CITED = st.one_of(
    st.builds("src/{}.py:{}".format, st.sampled_from(["app", "ghost"]), st.integers(1, 99)),
    st.builds(str.format, st.sampled_from(["#{}", "https://github.com/o/r/issues/{}"]), st.integers(10, 14)),
)
LAYOUTS = st.sampled_from(
    [
        "{}",
        "`{}`",
        "({})",
        "**{}**",
        "_{}_",
        "__see {}__",
        "~~{}~~",
        "见{}。",
        "[{0}]({0})",
        "Cause:{}.",
        '"{}"',
        "- {}\n",
    ]
)


@given(st.lists(st.tuples(LAYOUTS, CITED), max_size=4))
def test_exactly_the_real_citations_pass(cited):
    def is_real(one):
        number = int(re.search(r"\d+$", one)[0])
        return number <= 50 if one.startswith("src/app") else number == 12 and "ghost" not in one

    found = false_in("\n".join(layout.format(one) for layout, one in cited))
    assert sorted(found) == sorted({one for _, one in cited if not is_real(one)})


YAML = pieced(
    "---", "...", "\n", " ", ": ", "- ", "title", "trust", "people", "[", "]", "'", '"', "&a", "*a", "?", "No"
)
LINE = (TEXT | YAML).map(lambda text: " ".join(text.split()))


@given(LINE, (TEXT | YAML).map(lambda text: text.strip("\n")), st.lists(TEXT | YAML, max_size=2).map(tuple))
def test_a_memory_entry_reads_back_as_it_was_written(title, text, people):
    entry = entries.Entry(title, text, "a chat", "2026-01-02", "unverified", entries.GROUP, people)
    assert entries.parse(entries.render(entry), "a.md") == entry


@given(YAML | TEXT)
@example('title: "\\U99999999"')
def test_front_matter_is_read_or_its_fault_is_named(head):
    try:
        assert entries.parse(f"---\n{head}\n---\nThe text.", "a.md").text.endswith("The text.")
    except ChaosError as error:
        assert re.search("front matter|trust", str(error))


@given(TEXT, OBJECTS)
def test_a_call_and_its_answer_cross_the_pipe_whole_on_one_line(name, value):
    sent = io.BytesIO()
    assert Host(io.BytesIO(encode(value)), sent).call(name, given=value) == value
    assert sent.getvalue().count(b"\n") == 1
    assert _parse(sent.getvalue(), ("call",)) == {"type": "call", "name": name, "arguments": {"given": value}}


@given(spoiled({"type": "call", "name": "search", "arguments": {"query": "a"}}))
def test_a_frame_is_refused_or_has_exactly_its_fields(line):
    with suppress(SandboxError):
        frame = _parse(line.encode(), ("call",))
        assert {name: type(value) for name, value in frame.items()} == {"type": str, "name": str, "arguments": dict}


@given(OBJECTS, st.integers(1, 20))
def test_half_a_frame_ends_the_worker(value, missing):
    with pytest.raises(SystemExit):
        Host(io.BytesIO(encode(value)[:-missing]), io.BytesIO()).receive()
