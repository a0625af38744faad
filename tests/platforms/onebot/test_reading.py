"""What people write in QQ, in each of OneBot's forms, and what of it reaches the model."""

import json
import time

import pytest

from chaos.domain.attachments import MAX_ATTACHMENT_BYTES
from tests.support.console import REPORT
from tests.support.onebot import PNG, asked_and_answered, question, settled
from tests.support.service import eventually
from tests.support.standins.chats import BOT, at, quoted_by, segment, text, words_of
from tests.support.standins.model import finishes, message_of


def seen_for(live, message_id):
    live.chats.answer_to(message_id)
    return json.dumps(live.model.requests[-1], ensure_ascii=False)


@pytest.mark.parametrize("group", [200, 201], ids=["array", "string"])
def test_only_a_real_mention_by_a_person_is_answered(live, group):
    chats, words = live.chats, " How do I export a table?"
    chats.account.writes_cq_strings = group == 201
    chats.robots.add(66)
    own = chats.say(group, BOT, text("An earlier answer"))
    chats.say(group, 1, text(f"[CQ:at,qq={BOT}] @user{BOT}{words}"))
    chats.say(group, 2, at("all"), at(f"{BOT}0"), text(words))
    chats.say(group, 3, segment("reply", id=str(own)), text(words))
    chats.ask(group, 66, words)
    chats.ask(group, BOT, words)
    chats.ask(group, BOT, words, post_type="message_sent")
    asked = [asked_and_answered(chats, group, user) for user in (8, 9)]
    assert [quoted_by(send) for send in chats.seen_in(group)] == asked


def test_a_robot_is_known_once_a_look_up_succeeds(live):
    chats = live.chats
    chats.robots.add(67)
    chats.lookups_fail = True
    asked = [asked_and_answered(chats, 204, 67)]
    chats.lookups_fail = False
    chats.ask(204, 67, question(2))
    asked += [asked_and_answered(chats, 204, user) for user in (8, 9)]
    assert [quoted_by(send) for send in chats.seen_in(204)] == asked


def test_private_messages_are_left_alone(live):
    chats = live.chats
    private = [chats.ask(None, 77, question(1)), chats.say(None, 77, text(question(2)))]
    private.append(chats.ask(None, 78, question(3), sub_type="group", group_id=202))
    asked_and_answered(chats, 202, 1)
    asked_and_answered(chats, 202, 2)
    assert [chats.replies_to(message_id) for message_id in private] == [[]] * 3


def test_a_cq_string_is_unescaped_once_in_its_text_its_quote_and_its_addresses(live):
    chats, words = live.chats, "Why is rows[0] &amp; a,b &#91; wrong in [CQ:face,id=1]?"
    chats.account.writes_cq_strings = True
    chats.files["a,b&c=d"] = PNG
    quoted = chats.say(203, 2, text("table[7] & more"))
    image = segment("image", file="shot.png", url=f"{chats.url}/files/a,b&c=d")
    seen = seen_for(live, chats.say(203, 1, segment("reply", id=str(quoted)), at(BOT), text(words), image))
    assert message_of(live.model.requests[-1]).startswith(words)
    assert "table[7] & more" in seen
    assert "data:image/png;base64,iVBOR" in seen


LI = {"user_id": 5, "nickname": "Li"}
INNER = segment("forward", id="inner", content=[{"sender": LI, "message": [text("forwarded-words")]}])
FORWARDS = {
    "NapCat": {"messages": [{"sender": {"nickname": "Wu"}, "message": [INNER]}]},
    "LLOneBot": {"messages": [{"sender": LI, "content": [text("forwarded-words")]}]},
    "Lagrange": {"message": [segment("node", **LI, content=[text("forwarded-words")])]},
    "string": {"messages": [{"sender": LI, "content": "forwarded[CQ:face,id=1]-words"}]},
}


@pytest.mark.parametrize("shape", FORWARDS)
def test_a_forwarded_chat_is_read_in_each_implementations_shape(live, shape):
    group = 210 + list(FORWARDS).index(shape)
    live.chats.forwards[shape] = FORWARDS[shape]
    asked = live.chats.ask(group, 1, question(1), segment("forward", id=shape))
    assert "Li: forwarded-words" in seen_for(live, asked)


def test_a_forward_that_holds_itself_is_read_a_few_times_only(live):
    again = segment("forward", id="loop")
    live.chats.forwards["loop"] = {"messages": [{"sender": LI, "message": [text("round"), again, again]}]}
    live.chats.account.calls.clear()
    assert "Li: round" in seen_for(live, live.chats.ask(215, 1, question(1), again))
    assert live.chats.account.calls.count("get_forward_msg") <= 5


def test_files_within_the_limits_are_read_and_the_person_is_told_of_the_others(live, tmp_path):
    chats = live.chats
    (secret := tmp_path / "secret.log").write_text("on-this-machine")
    chats.files.update({"small": b"ERROR in-the-log\n" * 5, "huge": b"too-large\n" * (MAX_ATTACHMENT_BYTES // 10 + 1)})
    files = [segment("file", file=f"{name}.log", file_id=name) for name in ("small", "huge", "gone")]
    local = segment("file", file="secret.log", file_id="none", url=secret.as_uri(), path=str(secret))
    asked = chats.ask(216, 1, question(1), *files, local)
    seen = seen_for(live, asked)
    assert [part in seen for part in ("in-the-log", "too-large", "on-this-machine")] == [True, False, False]
    settled(live.service, 216, 1)
    told = " ".join(chats.replies_to(asked))
    assert [f"{name}.log" in told for name in ("small", "huge", "gone", "secret")] == [False, True, True, True]


def test_no_more_than_ten_files_are_read(live):
    chats = live.chats
    chats.files.update({f"n{number}": f"ERROR line-of-{number}.\n".encode() * 5 for number in range(12)})
    asked = chats.ask(217, 1, question(1), *(segment("file", file=f"n{n}.log", file_id=f"n{n}") for n in range(12)))
    seen = seen_for(live, asked)
    assert ("line-of-0." in seen, "line-of-10." in seen) == (True, False)
    settled(live.service, 217, 1)
    assert "n10.log" in " ".join(chats.replies_to(asked))


def test_half_an_emoji_and_a_time_in_milliseconds_do_not_lose_a_message(live):
    asked = live.chats.ask(218, 1, f"{question(1)} \ud83d", time=int(time.time() * 1000))
    assert live.chats.answer_to(asked).startswith(f"About: {question(1)}")
    assert live.service.rows("SELECT 1 FROM messages WHERE json_extract(message, '$.timestamp') > 1e11") == []


def test_a_message_that_is_too_long_is_refused_in_the_chat(live):
    asked = live.chats.ask(219, 1, "Why does export fail? " * 20_000)
    assert "200,000 at most" in live.chats.answer_to(asked)


def test_a_watched_group_is_heard_in_silence_and_nothing_is_fetched_for_it(live):
    chats, report = live.chats, "The app crashes every time I export an empty table to CSV"
    chats.account.calls.clear()
    live.model.will(finishes("bug"))
    chats.say(121, 1201, text(report))
    lunch = chats.say(120, 1202, text("Anyone up for dumplings tonight?"), segment("file", file="a.log", file_id="a"))
    chats.say(120, 1203, segment("reply", id=str(lunch)), text(report))
    counted = eventually(lambda: live.service.rows("SELECT person, text FROM reports WHERE origin IS NULL"))
    assert counted == [("qq:1203", report)]
    assert not {"get_msg", "get_group_file_url", "get_group_member_info"} & set(chats.account.calls)
    asked = asked_and_answered(chats, 120, 1205)
    assert [quoted_by(send) for send in chats.seen_in(120)] == [asked]
    assert b"dumplings" not in live.service.chaos.stored_bytes()


def test_a_draft_is_shown_and_filed_once_with_the_issue_command(live):
    chats = live.chats
    live.model.will(finishes("bug", "That is a bug.", title="Export of an empty table crashes"))
    chats.ask(220, 1, REPORT)
    # A choice counts only if it arrives after Chaos has recorded the draft as sent. No person is that quick.
    assert settled(live.service, 220, 2) == ["sent"] * 2
    assert "/issue" in words_of(chats.seen_in(220)[-1])
    assert live.github.posts == 0
    command = chats.ask(220, 1, "/issue")
    chats.deliver(chats.history[command])
    eventually(lambda: any("Filed as #1" in words_of(send) for send in chats.seen_in(220)))
    assert [issue["title"] for issue in live.github.issues] == ["Export of an empty table crashes"]


def preview_in(chats, group):
    return eventually(lambda: [words for words in map(words_of, chats.seen_in(group)) if "/issue" in words])[0]


@pytest.mark.parametrize("is_forwarded", [False, True], ids=["quoted", "forwarded"])
@pytest.mark.parametrize(("poster", "is_published"), [(1, True), (2, False)], ids=["own", "anothers"])
def test_a_log_informs_the_answer_and_enters_only_its_posters_draft(live, poster, is_published, is_forwarded):
    chats, group = live.chats, 230 + 2 * poster + is_forwarded
    chats.files["theirs"] = b"ERROR cannot sync the Norvik ledger\n" * 3
    log = segment("file", file="sync.log", file_id="theirs")
    chats.forwards["logs"] = {"messages": [{"sender": {"user_id": poster}, "message": [log]}]}
    brought = segment("forward", id="logs") if is_forwarded else segment("reply", id=str(chats.say(group, poster, log)))
    live.model.will(finishes("bug", "That is a bug.", title="The printer dialog freezes"))
    assert "Norvik" in seen_for(live, chats.ask(group, 1, "The printer dialog freezes on every page", brought))
    assert ("Norvik" in preview_in(chats, group)) == is_published


@pytest.mark.parametrize(("group", "elsewhere"), [(240, 241), (242, None)], ids=["group", "private"])
def test_a_quote_from_another_chat_is_ignored(live, group, elsewhere):
    chats = live.chats
    chats.files["far"] = b"ERROR far-away-log\n" * 3
    far = chats.say(elsewhere, 1, text("far-away-words"), segment("file", file="far.log", url=f"{chats.url}/files/far"))
    assert "far-away" not in seen_for(live, chats.ask(group, 1, question(1), segment("reply", id=str(far))))
