"""Nobody's words act, and nothing exceeds Telegram's limits."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from telegram import User

from chaos.platforms.telegram import rendering
from tests.support.standins.telegram import ANN, BO, FakeTelegram
from tests.support.standins.telegram.api import on_the_wire
from tests.support.standins.telegram.messages import units


def shown(body):
    telegram = FakeTelegram()
    telegram._sendMessage(telegram.chat, **on_the_wire(body))
    return telegram.sent()[0]


@pytest.mark.parametrize("text", ["ask @bo_lee", "😀@bo_lee 找@kim_ho", "<b>@admin</b> *x*", "@bo_lee " * 300 + "."])
def test_a_name_in_a_text_is_shown_as_it_is_and_pings_nobody(text):
    message = shown(rendering.body(text, [User(ANN, "😀 Ann", False)]))
    assert (message.text, message.pinged) == (f"😀 Ann {text}", [ANN])


def test_the_most_mentions_with_the_longest_names_still_fit():
    people = [User(BO + number, "@kim_ho" + "😀" * 60, False) for number in range(rendering.MOST_MENTIONS)]
    part = rendering.fitting("@bo_lee " * 50 + "x" * 5000, rendering.room(len(people)))
    assert shown(rendering.body(part, people)).pinged == [each.id for each in people]


@given(st.text("😀a 。\n", min_size=1), st.integers(2, 30))
def test_a_part_is_never_empty_and_never_too_long(text, limit):
    part = rendering.fitting(text, limit)
    assert text.startswith(part)
    assert 0 < units(part) <= limit
