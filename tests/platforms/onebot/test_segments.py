"""OneBot's two message formats, and the cutting of a reply, for any text."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.platforms.onebot.segments import Said, parse_frame
from chaos.platforms.parts import first_part
from tests.support.standins.chats import segment, text
from tests.support.standins.onebot import cq_string

TRICKY = st.lists(st.sampled_from([*"[],=&\n表", "CQ:at", "&amp;", "&#91;", "#44;", "qq"]), min_size=1).map("".join)


@given(TRICKY, TRICKY, TRICKY)
def test_a_cq_string_reads_as_the_array_that_it_was_made_from(before, url, after):
    array = [text(before), segment("image", url=url), text(after)]
    assert [part.model_dump() for part in Said.model_validate({"message": cq_string(array)}).segments] == array


@given(st.text("ab 。.\n", min_size=1), st.integers(1, 30))
def test_a_part_is_the_start_of_the_text_and_neither_too_long_nor_a_scrap(whole, limit):
    part = first_part(whole, limit)
    assert whole.startswith(part)
    assert part == whole if len(whole) <= limit else limit // 3 < len(part) <= limit


def test_a_part_ends_at_the_strongest_break():
    assert first_part("One sentence.\n\nTwo. Three\nfour five", 30) == "One sentence.\n\n"
    assert first_part("先打开菜单。再选择表格，然后导出", 14) == "先打开菜单。"


def test_a_message_that_was_looked_up_says_where_it_was_said():
    in_group = Said.model_validate({"message": "a", "message_type": "group", "group_id": 100})
    assert (in_group.message_type, in_group.group_id) == ("group", "100")
    for nowhere in ({}, {"group_id": 0}, {"group_id": "", "message_type": None}):
        said = Said.model_validate({"message": "a", **nowhere})
        assert (said.message_type, said.group_id) == ("", None)


@pytest.mark.parametrize(
    "message",
    [[1] * 250_000, "[CQ:face]" * 40_000, "[CQ:face" + "," * 250_000 + "]", [{"content": "[CQ:face]" * 200}] * 200],
    ids=["segments", "codes", "fields", "forwarded codes"],
)
def test_a_frame_is_bounded_however_its_lists_are_written(message):
    frame = json.dumps({"data": {"message": message}})
    for written in (frame, frame.replace("CQ", r"\u0043Q")):
        with pytest.raises(ValueError, match="250,000"):
            parse_frame(written)


def test_a_history_full_of_forwards_and_commas_is_read():
    said = {f"field{n}": n for n in range(20)} | {"message": [text("a"), segment("image", url="b", file="c")]}
    forward = {**said, "message": [segment("forward", id="f", content=[said] * 100)]}
    history = {"messages": [forward] * 50 + [{**said, "message": "[CQ:at,qq=1]" + "," * 4000}] * 150}
    assert parse_frame(json.dumps(history)) == history
