"""What Chaos takes from Telegram, and when it confirms it."""

import sqlite3
import time
from contextlib import closing

import httpx
import pytest

from chaos.workflows.inbox import gates
from tests.support.installation import ROOT
from tests.support.standins.telegram import ANN, BO, TOKEN
from tests.support.telegram_world import World, basic_group, person, supergroup

PICTURE = (ROOT / "tests/data/export-error.png").read_bytes()


def is_healthy(world):
    return httpx.get(f"{world.service.console_url}/healthz", trust_env=False).is_success


def test_an_answer_goes_to_its_topic_and_the_address_is_the_chats(world, telegram):
    topic = telegram.open_topic()
    question = telegram.mention("nice weather in Oslo", topic=topic)
    answer = telegram.answer(question)
    assert (answer.text, answer.topic) == ("re: nice weather in Oslo", topic)
    assert telegram.called("sendChatAction")[-1].given["message_thread_id"] == topic.id
    telegram.until(lambda: f'"chat":"telegram:{telegram.chat}"' in world.service.log)


def test_a_direct_chat_needs_no_mention_and_starts_with_the_help(telegram):
    who = person()
    assert "/status" in telegram.answer(telegram.say("/start", chat=who, sender=who)).text
    assert (
        telegram.answer(telegram.say("nice weather in Oslo", chat=who, sender=who)).text == "re: nice weather in Oslo"
    )


def test_what_is_malformed_unknown_old_or_not_for_the_bot_blocks_nothing(world, telegram):
    telegram.push(message={"message_id": "soon", "text": "@Chaos_Bot hi"})
    telegram.push(poll={"id": "1"})
    telegram.push(callback_query={"id": "1"})
    old = telegram.write("@Chaos_Bot from yesterday")
    old.created = time.time() - 20 * 3600
    telegram.deliver(old, telegram.write("just chatting"), telegram.write("/issue"), telegram.write("", chat=ANN))
    question = telegram.mention("nice weather in Oslo")
    world.settle()
    assert [sent.answering for sent in telegram.sent(telegram.chat)] == [question]


def test_ids_that_start_again_lower_are_not_skipped(telegram):
    telegram.answer(telegram.mention("before the quiet week"))
    telegram.until(lambda: "offset" not in telegram.called("getUpdates")[-1].given)
    telegram.next_update = 7
    assert telegram.answer(telegram.mention("after it")).text == "re: after it"


def test_an_update_stays_with_telegram_while_the_store_cannot_write(world, telegram):
    question, logged = telegram.write("@Chaos_Bot nice weather in Oslo"), len(world.service.log)
    with closing(sqlite3.connect(world.chaos.home.database, isolation_level=None, timeout=30)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        update = telegram.push(message=question.as_json())
        telegram.until(lambda: "the store cannot write" in world.service.log[logged:])
        polls = len(telegram.called("getUpdates"))
        telegram.until(lambda: len(telegram.called("getUpdates")) > polls)
        assert update in telegram.updates
    assert world.endings(telegram.answer(question).answering) == ["sent"]


def test_an_update_stays_with_telegram_while_the_queue_is_full(world, telegram, monkeypatch):
    question, logged = telegram.write("@Chaos_Bot nice weather in Oslo"), len(world.service.log)
    with monkeypatch.context() as patch:
        patch.setattr(gates, "MAX_WAITING", 0)
        update = telegram.push(message=question.as_json())
        telegram.until(lambda: world.service.log[logged:].count('"gate":"full"') > 1)
        assert update in telegram.updates
    assert telegram.answer(question).text == "re: nice weather in Oslo"


def test_an_album_is_one_message_with_all_of_its_files(world, telegram):
    def part(name, caption=""):
        document = telegram.upload(f"ERROR in {name}".encode(), file_name=name)
        return telegram.write(caption, document=document, media_group_id="77")

    parts = part("first.log"), part("second.log", "@Chaos_Bot see these"), part("third.log")
    telegram.deliver(*parts)
    prompt = world.prompt(parts[1])
    assert all(f"ERROR in {name}.log" in prompt for name in ("first", "second", "third"))
    world.settle()
    assert len(telegram.sent(telegram.chat)) == 1


def test_a_picture_is_fetched_as_a_picture(world, telegram):
    question = telegram.mention("what is this", photo=[telegram.upload(PICTURE, width=800, height=600)])
    telegram.answer(question)
    world.settle()
    [(kind,)] = world.service.rows("SELECT json_extract(message, '$.attachments[0].kind') FROM messages")[-1:]
    assert kind == "image"


def test_a_file_that_cannot_be_fetched_is_told_in_the_answer(world, telegram):
    telegram.will("getFile", 500)
    question = telegram.mention("see my log", document=telegram.upload(b"ERROR", file_name="widget.log"))
    assert "could not download" in telegram.answer(question).text


@pytest.mark.parametrize(
    ("fault", "fix"), [(409, "Another program"), (401, "TELEGRAM_BOT_TOKEN"), (502, "HTTPS_PROXY")]
)
def test_a_failing_poll_is_explained_and_tried_again(world, telegram, fault, fix):
    logged = len(world.service.log)
    telegram.failing["getUpdates"] = fault
    telegram.until(lambda: fix in world.service.log[logged:])
    assert not is_healthy(world)
    telegram.heal()
    assert telegram.answer(telegram.mention("nice weather in Oslo")).text == "re: nice weather in Oslo"
    assert is_healthy(world)
    assert TOKEN.encode() not in world.chaos.stored_bytes()


def test_watched_shadow_and_new_groups(tmp_path):
    watched, shadow, small, large = supergroup(), supergroup(), basic_group(), supergroup()
    settings = {"WATCHED_CHATS": f"telegram:{watched}", "ALLOWED_CHATS": f"telegram:{large},telegram:{watched}"}
    with World(tmp_path, **settings) as world:
        assert world.chaos.run("chats", "shadow", f"telegram:{shadow}").returncode == 0
        telegram = world.start().telegram
        telegram.mention("nice weather in Oslo", chat=shadow)
        line = "The app shows an error and export_csv crashes with ValueError: cannot export an empty table"
        telegram.say(line, chat=watched, sender=BO)
        assert telegram.until(lambda: world.service.rows("SELECT person FROM reports")) == [(f"telegram:{BO}",)]
        world.settle()
        assert world.service.rows("SELECT count(*) FROM messages") == [(1,)]
        assert {call.method for call in telegram.calls} == {"getMe", "getUpdates"}
        # Making the bot an administrator upgrades a group, often before anyone has let it in.
        telegram.mention("nice weather in Oslo", chat=small)
        telegram.upgrade(small, large)
        assert telegram.answer(telegram.mention("still sunny in Oslo", chat=large)).text == "re: still sunny in Oslo"
