"""What wakes Chaos on Feishu, what it reads and how it answers, through a real `listen` and the real SDK."""

import base64
import json
import time

import pytest

from tests.support.feishu_world import REPORT, TITLE, World
from tests.support.standins.feishu import BOT, envelope
from tests.support.standins.feishu.messages import APP_ID
from tests.support.standins.model import calls, finishes, message_of

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)
AT_BOT = {"tag": "at", "user_id": "@_user_1", "user_name": "Chaos"}
CHAOS = [(BOT, "Chaos")]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with World(tmp_path_factory.mktemp("feishu"), MAINTAINERS="feishu:ou_maintainer") as world:
        yield world.start()


@pytest.fixture
def world(running):
    with running.case():
        yield running


@pytest.fixture
def feishu(world):
    return world.feishu


def test_a_mention_gets_a_reaction_at_once_then_one_answer_in_its_thread(world, feishu):
    question = feishu.mention("slow: how do I export?")
    feishu.until(lambda: question.reactions)
    assert not feishu.replies(question)
    world.released.set()
    feishu.until(lambda: not question.reactions)
    [answer] = feishu.replies(question)
    assert answer.text == "re: slow: how do I export?"
    assert answer.thread == question.thread != ""
    assert feishu.link.pings > 0


def test_a_message_that_waits_its_turn_has_its_reaction_meanwhile(world, feishu):
    first = feishu.mention("slow: how do I export?")
    second = feishu.mention("and how do I import?", thread=first)
    feishu.until(lambda: second.reactions)
    assert not feishu.replies(first)
    world.released.set()
    world.settle()
    assert (bool(second.reactions), len(feishu.called("react", second))) == (False, 1)


def test_only_a_person_who_mentions_the_bots_own_id_wakes_it(world, feishu):
    ignored = [
        feishu.say("unheard: how do I export?"),
        feishu.say("@_all unheard: how do I export?"),
        feishu.say("@_user_1 unheard: how do I export?", mentions=[("", "所有人")]),
        feishu.say("@_user_1 unheard: how do I export?", mentions=[("ou_other_bot", "Helper")]),
        feishu.say("@_user_1 unheard: how do I export?", mentions=[("ou_namesake", "Chaos")]),
        feishu.say(f'@Chaos <at user_id="{BOT}">Chaos</at> unheard: how do I export?'),
        feishu.mention("unheard: how do I export?", sender="ou_other_bot", sender_type="bot"),
        feishu.mention("unheard: how do I export?", sender="ou_other_bot", sender_type="app"),
        feishu.mention("unheard: how do I export?", created=time.time() - 3600),
    ]
    answer = feishu.answer(feishu.mention("heard: how do I export?"))
    world.settle()
    assert feishu.sent(feishu.chat) == [answer]
    assert not any(feishu.called("react", message) for message in ignored)
    assert not world.service.rows("SELECT 1 FROM messages WHERE message LIKE '%unheard%'")


def test_a_direct_message_needs_no_mention(feishu):
    assert feishu.answer(feishu.say("how do I export?", chat="oc_direct_ann")).text == "re: how do I export?"


def test_a_redelivery_under_a_new_event_id_is_answered_once(world, feishu):
    question = feishu.mention("how do I export twice?")
    assert feishu.deliver(question).code == 200
    feishu.answer(question)
    assert feishu.deliver(question).code == 200
    world.settle()
    assert len(feishu.replies(question)) == 1
    feishu.until(lambda: not question.reactions)


def test_fragments_that_split_characters_and_arrive_backwards_are_joined_and_acknowledged_once(world, feishu):
    text = "怎么导出表格？" * 100
    assert text in world.prompt(feishu.mention(text, fragments=23))
    assert feishu.link.stray_frames == []


def broken(**changes):
    message = {"message_id": "om_broken", "chat_id": "oc_broken", "chat_type": "p2p", "message_type": "text"}
    message.update({"create_time": str(int(time.time() * 1000)), "content": '{"text": "hello?"}', **changes})
    sender = {"sender_id": {"open_id": "ou_ann"}, "sender_type": "user"}
    return envelope("im.message.receive_v1", {"sender": sender, "message": message})


@pytest.mark.parametrize(
    "event",
    [
        pytest.param(b"not JSON", id="not JSON"),
        pytest.param([], id="a list"),
        pytest.param({}, id="no header"),
        pytest.param(envelope("im.chat.disbanded_v1", {"chat_id": "oc_gone"}), id="unknown type"),
        pytest.param(envelope("im.message.receive_v1", {}), id="no message"),
        pytest.param(envelope("im.message.receive_v1", None), id="null event"),
        pytest.param(broken(message_id=None), id="no id"),
        pytest.param(broken(create_time="yesterday"), id="bad time"),
        pytest.param(envelope("card.action.trigger", {"action": {"value": "a string"}}), id="bad click"),
    ],
)
def test_a_malformed_or_unknown_event_is_acknowledged_and_logged(world, feishu, event):
    world.settle()
    logged, connected = len(world.service.log), feishu.link.connected
    assert feishu.push(event).code == 200
    feishu.until(lambda: world.service.log[logged:])
    assert "still" in feishu.answer(feishu.mention("are you still there?")).text
    assert feishu.link.connected == connected


@pytest.mark.parametrize(
    ("kind", "content"),
    [("sticker", {"file_key": "x"}), ("future_kind", {}), ("text", {"text": 7}), ("post", {"content": [7, [None]]})],
)
def test_content_that_cannot_be_read_harms_nothing(world, feishu, kind, content):
    feishu.say(content, kind, mentions=CHAOS)
    assert "still" in feishu.answer(feishu.mention("are you still there?")).text
    world.settle()
    assert "set aside" not in world.service.log


def test_other_mentions_become_names_and_the_bots_own_is_dropped(world, feishu):
    others = [(f"ou_{n}", f"Person{chr(64 + n)}") for n in range(2, 11)]
    feishu.answer(feishu.mention("can @_user_10 and @_user_2 export?", mentions=others))
    assert message_of(world.model.requests[-1]).replace("@", "") == "can PersonJ and PersonB export?"


@pytest.mark.parametrize("wrapper", [None, "zh_cn"])
def test_a_rich_post_is_read_with_its_link_code_and_image(world, feishu, wrapper):
    rows = [
        [AT_BOT, {"tag": "text", "text": " why is "}, {"tag": "a", "text": "this", "href": "https://example.org/faq"}],
        [{"tag": "code_block", "language": "PYTHON", "text": "if rows:\n    save(rows)"}],
        [{"tag": "img", "image_key": "img_1"}, {"tag": "emotion", "emoji_type": "SMILE"}, {"tag": "hr"}],
    ]
    post = {"title": "Saving rows", "content": rows}
    seen = world.prompt(feishu.say({wrapper: post} if wrapper else post, "post", mentions=CHAOS, files={"img_1": PNG}))
    parts = "Saving rows", "why is", "https://example.org/faq", "if rows:\\n    save(rows)"
    assert [part for part in (*parts, "data:image/png;base64,iVBOR") if part not in seen] == []


def test_a_posts_newer_content_is_read_first(world, feishu):
    old, new = [[AT_BOT, {"tag": "text", "text": "old form?"}]], [[AT_BOT, {"tag": "md", "text": "**new** form?"}]]
    seen = world.prompt(feishu.say({"title": "", "content": old, "content_v2": new}, "post", mentions=CHAOS))
    assert ("**new** form?" in seen, "old form" in seen) == (True, False)


def test_an_image_and_a_file_sent_directly_are_read(world, feishu):
    image = feishu.say({"image_key": "img_1"}, "image", chat="oc_direct_bo", files={"img_1": PNG})
    assert "data:image/png;base64,iVBOR" in world.prompt(image)
    files = {"file_1": "错误: the disk is full".encode()}
    seen = world.prompt(feishu.say({"file_key": "file_1", "file_name": "a.log"}, "file", chat=image.chat, files=files))
    assert "a.log" in seen
    assert "错误: the disk is full" in seen


def test_a_quoted_message_or_file_is_read_and_masked(world, feishu):
    key = "ghp_" + "a1B2c3" * 6
    seen = world.prompt(feishu.mention("what is this?", quote=feishu.write(f"error 4711 with {key}", sender="ou_bo")))
    assert ("error 4711" in seen, key in seen) == (True, False)
    log = feishu.write({"file_key": "file_1", "file_name": "app.log"}, "file", files={"file_1": b"error 4712"})
    assert "error 4712" in world.prompt(feishu.mention("what is this?", quote=log))


@pytest.mark.parametrize(("author", "is_others"), [("ou_ann", False), ("ou_bo", True)])
def test_the_author_of_a_quote_is_known(world, feishu, author, is_others):
    seen = world.prompt(feishu.mention("what is this?", quote=feishu.write("error 4714", sender=author)))
    assert ("Someone else may have written" in seen) == is_others


@pytest.mark.parametrize(("poster", "is_published"), [("ou_ann", True), ("ou_bo", False)])
def test_a_quoted_log_enters_only_its_posters_draft(world, feishu, poster, is_published):
    file = {"file_key": "file_1", "file_name": "app.log"}
    _, card = world.offer(quote=feishu.write(file, "file", poster, files={"file_1": b"ERROR in the Norvik ledger"}))
    assert ("Norvik" in card.text) == is_published


def test_a_quote_from_another_chat_is_ignored(world, feishu):
    message = feishu.write("@_user_1 what is this?", mentions=CHAOS)
    message.parent = feishu.write("far-away-words", chat="oc_elsewhere")
    feishu.deliver(message)
    assert "far-away-words" not in world.prompt(message)


def test_a_file_that_the_sender_put_in_the_thread_just_before_is_read(world, feishu):
    log = feishu.write({"file_key": "file_1", "file_name": "app.log"}, "file", files={"file_1": b"error 4713"})
    assert "error 4713" in world.prompt(feishu.mention("what is this?", thread=log))


def test_a_message_over_the_limit_is_refused_once(world, feishu):
    flood = feishu.mention("word " * 50_000, fragments=4)
    feishu.deliver(flood)
    world.settle()
    assert ["200,000" in reply.text for reply in feishu.replies(flood)] == [True]


def test_a_paused_chat_is_not_told_that_a_message_is_too_long(world, feishu):
    feishu.answer(feishu.mention("/pause", sender="ou_maintainer"))
    flood = feishu.mention("word " * 50_000, fragments=4)
    world.settle()
    assert feishu.replies(flood) == []


def test_a_file_over_the_limit_is_named_as_unread(feishu):
    big = feishu.write({"file_key": "file_1", "file_name": "big.log"}, "file", files={"file_1": b"x" * 11 * 2**20})
    assert "could not read big.log" in feishu.answer(feishu.mention("what is wrong here?", quote=big)).text


def test_a_merged_forward_is_unfolded(world, feishu):
    inner = feishu.write({}, "merge_forward", chat="oc_far", forwarded=[feishu.write("second clue", chat="oc_far")])
    forward = feishu.write({}, "merge_forward", forwarded=[feishu.write("first clue", chat="oc_far"), inner])
    seen = world.prompt(feishu.mention("what do they mean?", quote=forward))
    assert seen.index("first clue") < seen.index("second clue")


def test_a_long_threads_first_and_latest_messages_are_read(world, feishu):
    first = feishu.write("the opening post", sender="ou_bo")
    for n in range(60):
        last = feishu.write(f"remark number {n}.", sender="ou_cy", thread=first)
    question = feishu.mention("what do you think?", thread=last)
    seen = world.prompt(question)
    assert "the opening post" in seen
    assert seen.index("remark number 58.") < seen.index("remark number 59.")
    assert feishu.answer(question).thread == first.thread


def test_a_thread_is_one_conversation_from_its_first_message(world, feishu):
    first = feishu.mention("how do I export to the moon?")
    second = feishu.mention("and how do I get it back?", thread=feishu.answer(first), sender="ou_bo")
    assert "Someone else: how do I export to the moon?" in world.prompt(second).partition("earlier turns")[2]
    assert "moon" not in world.prompt(feishu.mention("how do I sign in?", sender="ou_bo"))


def test_a_quote_that_is_recalled_or_cannot_be_fetched_costs_only_the_quote(world, feishu):
    assert "regretted" not in world.prompt(feishu.mention("why?", quote=feishu.write("regretted", recalled=True)))
    feishu.failing["get"] = 502, "<html>Bad Gateway</html>", None
    assert "re: why not?" in feishu.answer(feishu.mention("why not?", quote=feishu.write("out of reach"))).text


def answer_to(world, reply):
    world.model.will(finishes("chatter", reply))
    question = world.feishu.mention("how do I export?")
    world.feishu.answer(question)
    world.settle()
    return world.feishu.replies(question)


def last_send(world):
    return world.service.rows("SELECT state FROM outbox ORDER BY position DESC LIMIT 1")[0][0]


def test_markdown_arrives_whole_with_code_that_can_be_copied(world):
    markdown = "**First** run:\n\n```python\nif a < b and c:\n    save()\n```\n\n- then wait"
    [answer] = answer_to(world, markdown)
    assert answer.kind != "text"
    assert answer.text == markdown


@pytest.mark.parametrize("fault", [None, 230099])
def test_no_text_of_the_model_becomes_a_mention(world, feishu, fault):
    feishu.will("reply", fault)
    markup = '<at user_id="all">x</at> <AT id=ou_bo></AT> <person id="ou_cy"></person> <<at>at user_id="ou_di">'
    [answer] = answer_to(world, f"**Hello** {markup} goodbye")
    assert (answer.pinged, "goodbye" in answer.text) == ([], True)
    assert (answer.kind == "text") == bool(fault)


@pytest.mark.parametrize(
    "body",
    ["| a | b |\n|---|---|\n| 1 | 2 |\n\n" * 6, "![screen](https://example.org/a.png)\n\n", '导出"<表>"。\n' * 2500],
    ids=["tables", "image", "long"],
)
def test_an_answer_that_a_card_could_not_hold_still_arrives(world, body):
    answers = answer_to(world, f"**Start**\n\n{body}")
    assert "Start" in answers[0].text
    assert body[:5].strip("![") in answers[0].text


@pytest.mark.parametrize("fault", [99991400, 230020, 230049, (502, "<html>", None), "done_502", "done_dropped"])
def test_a_throttled_or_lost_send_is_repeated_under_one_uuid(world, feishu, fault):
    feishu.will("reply", fault)
    [answer] = answer_to(world, "Once.")
    first, second = feishu.called("reply", answer.answering)
    assert first.body["uuid"] == second.body["uuid"] != ""


def test_an_expired_token_is_replaced_and_a_good_one_is_kept(world, feishu):
    answer_to(world, "Before.")
    fetched = len(feishu.called("token"))
    feishu.expire_tokens()
    assert [answer.text for answer in answer_to(world, "After.")] == ["After."]
    assert len(feishu.called("token")) == fetched + 1
    feishu.will("reply", (200, {"code": 99991663, "msg": "Invalid access token"}, None))
    assert [answer.text for answer in answer_to(world, "Again.")] == ["Again."]


def test_a_recall_that_feishu_tells_of_only_by_refusing_the_reply_withdraws_the_report(world, feishu):
    question = feishu.mention(f"slow: {REPORT}")
    question.recalled = True
    world.released.set()
    world.settle()
    assert [call.code for call in feishu.called("reply", question)] == [230011]
    assert feishu.sent(feishu.chat) == []
    assert world.service.rows("SELECT state FROM requests WHERE instr(record, ?)", question.id) == [("cancelled",)]
    assert world.service.rows("SELECT 1 FROM messages WHERE instr(message, ?)", question.id) == []


@pytest.mark.parametrize("code", [230053, 232009, 230075])
def test_a_refusal_about_the_chat_or_the_message_is_final(world, feishu, code):
    feishu.failing["reply"] = code
    question = feishu.mention("Anyone there?")
    world.settle()
    assert (feishu.replies(question), last_send(world)) == ([], "abandoned")


def test_a_recall_takes_the_words_and_the_buttons_off_its_card(world, feishu):
    report, card = world.offer()
    world.settle()
    feishu.recall(report)
    feishu.until(lambda: "withdrawn" in card.text)
    assert (card.buttons, TITLE in card.text) == ({}, False)


@pytest.mark.parametrize("code", [230006, 11232])
def test_a_refusal_about_the_app_is_tried_again(world, feishu, code):
    feishu.will("reply", code, code)  # The post, and then the plain text.
    assert (len(answer_to(world, "Mended.")), last_send(world)) == (1, "sent")


@pytest.mark.parametrize("lost_answers", [1, 4], ids=["in one delivery", "in the next"])
def test_a_recall_after_a_send_in_doubt_leaves_it_unknown(world, feishu, lost_answers):
    feishu.will("reply", *["done_502"] * lost_answers)
    feishu.failing["reply"] = 230011
    assert (len(answer_to(world, "Once.")), last_send(world)) == (1, "unknown")


def test_an_answer_whose_words_feishu_refuses_is_replaced_by_a_notice(world, feishu):
    feishu.failing["reply"] = lambda: 230028 if "forbidden" in feishu.called("reply")[-1].body["content"] else None
    assert len(answer_to(world, "A forbidden word.")) == 1
    assert last_send(world) == "abandoned"


def test_a_group_without_threads_gets_a_plain_reply(world, feishu):
    feishu.chats_without_threads.add(feishu.chat)
    [answer] = answer_to(world, "No thread.")
    assert (answer.text, answer.thread) == ("No thread.", "")


def test_feishu_and_qq_share_memory_and_issues_but_no_archive(world, feishu, tmp_path):
    chaos, service, model = world.chaos, world.service, world.model
    (notes := tmp_path / "proxy.md").write_text("# Proxy settings\n\nSet the proxy port to 7788 in the network tab.")
    (issues := tmp_path / "issues.json").write_text(json.dumps([{"id": 412, "title": "Proxy port resets", "body": ""}]))
    assert chaos.run("import", notes).returncode == chaos.run("import", "--issues", issues).returncode == 0
    ask = {
        "feishu": lambda text: feishu.answer(feishu.mention(text)),
        "qq": lambda text: service.say(text, chat_id=feishu.chat, sender_id="ou_ann"),
    }
    for name, say in ask.items():
        say(f"how do I set the proxy port? codeword-{name}")
        assert all(part in json.dumps(model.requests[-1]) for part in ("7788", "Proxy port resets"))
    feishu.until(lambda: not service.rows("SELECT 1 FROM archive_queue"))
    for name, say in ask.items():
        model.will(calls(("grep", {"pattern": "codeword-", "path": "archive"})))
        say("what was said here before?")
        assert [other for other in ask if f"codeword-{other}" in model.tool_results()[0]] == [name]


def test_a_mention_by_app_id_wakes_it_and_another_apps_does_not(world, feishu):
    other = feishu.say("@_user_1 how do I export?", mentions=[("cli_other", "Chaos")])
    question = feishu.say("@_user_1 how do I export?", mentions=[(APP_ID, "Chaos")])
    assert feishu.answer(question).text == "re: how do I export?"
    world.settle()
    assert feishu.replies(other) == []


def with_pictures(feishu, text):
    row = [AT_BOT, {"tag": "text", "text": text}, *({"tag": "img", "image_key": key} for key in ("img_1", "img_2"))]
    return feishu.say({"content": [row]}, "post", mentions=CHAOS, files={"img_1": PNG, "img_2": PNG})


@pytest.mark.parametrize(("text", "why"), [("what is this?", "external group"), ("这是怎么回事？", "外部群")])
def test_an_external_groups_pictures_are_explained_once_to_the_person_and_to_the_operator(world, feishu, text, why):
    feishu.external_chats.add(feishu.chat)
    answer = feishu.answer(with_pictures(feishu, text)).text
    assert (answer.count(why), "10 MB" in answer) == (1, False)
    assert any(all(part in line for part in (feishu.chat, "external group")) for line in world.service.log.split("\n"))


@pytest.mark.parametrize(
    ("code", "why"), [(230027, "does not let me"), (234038, "does not let me"), (234003, "could not download")]
)
def test_a_failed_download_is_blamed_neither_on_the_file_nor_on_a_guess(world, feishu, code, why):
    feishu.failing["resource"] = code
    answer = feishu.answer(with_pictures(feishu, "what is this?")).text
    assert (why in answer, "10 MB" in answer, "external" in answer) == (True, False, False)
    assert any(feishu.chat in line and str(code) in line for line in world.service.log.split("\n"))
    assert "add it and publish" not in world.service.log


def test_a_quoted_voice_message_is_asked_for_in_writing(feishu):
    voice = feishu.write({"file_key": "file_1", "duration": 2000}, "audio")
    assert feishu.answer(feishu.mention("", quote=voice)).text == "我听不了语音，麻烦打字告诉我。"


def test_a_picture_inside_a_forward_is_asked_for_by_itself(feishu):
    forward = feishu.write({}, "merge_forward", forwarded=[feishu.write({"image_key": "img_1"}, "image")])
    assert "inside a merged forward" in feishu.answer(feishu.mention("what is this?", quote=forward)).text


@pytest.mark.parametrize(("code", "why"), [(230013, "availability"), (230018, "group's settings"), (230035, "muted")])
@pytest.mark.parametrize("text", ["how do I export?", REPORT], ids=["answer", "card"])
def test_a_lasting_refusal_costs_one_call_a_message_and_is_explained(world, feishu, text, code, why):
    feishu.refusing_chats[feishu.chat] = code
    question = feishu.mention(text)
    world.settle()
    sends = world.service.rows("SELECT state FROM outbox WHERE instr(item, ?)", question.id)
    assert {row[0] for row in sends} == {"abandoned"}
    assert len(feishu.called("reply", question)) == len(sends)
    assert len(feishu.called("react", question)) <= 2  # On arrival, and when its turn comes.
    assert any(feishu.chat in line and why in line for line in world.service.log.split("\n"))
    feishu.refusing_chats.clear()
    assert feishu.answer(feishu.mention("and now?", thread=question)).text == "re: and now?"


def test_a_send_that_an_external_group_does_not_allow_is_given_up(world, feishu):
    feishu.refusing_chats[feishu.chat] = 230027
    feishu.mention("how do I export?")
    world.settle()
    assert last_send(world) == "abandoned"


def test_a_chain_of_quotes_is_one_conversation_where_there_are_no_threads(world, feishu):
    feishu.chats_without_threads.add(feishu.chat)
    first = feishu.mention("how do I export to the moon?", quote=feishu.write("exports are out", sender="ou_bo"))
    second = feishu.mention("and how do I get it back?", quote=feishu.answer(first), sender="ou_cy")
    assert "Someone else: how do I export to the moon?" in world.prompt(second).partition("earlier turns")[2]
