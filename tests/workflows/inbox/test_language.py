"""Language belongs to the conversation, and then to the group."""

import pytest

from chaos.domain.language import language_shown
from tests.support.groups import groups_of

LOG = "2026-03-01 10:00:01 ERROR I could not write to the disk\nTraceback (most recent call last):"
NEUTRAL = [
    "+1",
    "v2.1.0",
    LOG,
    "login to server failed: dial tcp 10.0.0.1:7000: i/o timeout",
    "```\nwhy is it not my fault\n```",
    "https://example.com/how/do/i/fix/it",
    "/status",
    "",
]


@pytest.mark.parametrize("text", NEUTRAL)
def test_what_anyone_might_paste_shows_no_language(text):
    assert language_shown(text, is_first=True) is None


@pytest.mark.parametrize(
    ("text", "later", "first"),
    [
        ("thanks", None, "en"),
        ("The connection was reset by the peer", None, "en"),
        ('relation "users" does not exist in this database', None, "en"),
        ("The process cannot access the file because it is being used by another process.", None, "en"),
        ("Sorry, how do I change the port?", "en", "en"),
        (f"报错了\n{LOG}", "zh", "zh"),
        ("Why does it say “端口被占用”?", "en", "en"),
    ],
)
def test_only_a_sentence_of_ones_own_changes_it(text, later, first):
    assert (language_shown(text, is_first=False), language_shown(text, is_first=True)) == (later, first)


async def test_it_lasts_through_any_number_of_neutral_messages_and_serves_a_newcomer(chaos, github):
    async with groups_of(chaos) as groups:
        await groups.say("导出表格时程序崩溃")
        for text in [*NEUTRAL[:4], "thanks"]:
            assert not (await groups.say(text)).split("\n")[0].isascii(), text
        assert "未用模型" in await groups.say("+1", "bo")
        assert "未用模型" in await groups.say(LOG, "li")
        assert "no model" in await groups.say("How do I change the theme?", "sam")
        assert "no model" in await groups.say("v2.1.0", "sam")


async def test_the_model_is_told_the_conversations_language(chaos, model):
    await chaos.ask("怎么修改端口？")
    await chaos.ask(LOG)
    assert model.requests[-1]["messages"][1]["content"].endswith("请用中文回复。")
