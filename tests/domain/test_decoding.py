import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.attachments import read_attachment
from chaos.domain.errors import ChaosError
from chaos.domain.text import decode

ASCII_LOG = "12:00:01 INFO the worker has started\n" * 6000
FAILURE = "连接失败：端口已被占用，请稍后重试。\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")))
def test_valid_utf_8_is_read_as_it_is(text):
    assert decode(text.encode(), "It") == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("€5", "utf-8"),
        ('<meta charset="gbk"><title>安装</title>', "utf-8"),
        (ASCII_LOG + "€5", "utf-8"),
        ("\ufffd" * 20, "utf-8"),
        ("## 安装 Acme\n\n```bash\ncurl -fsSL https://get.acme.example | sudo bash\n```\n", "gbk"),
        (ASCII_LOG + FAILURE, "gbk"),
        (f"\x1b[31mERROR\x1b[0m {FAILURE}", "gbk"),
        ("問題,答案\n如何修改連接埠？,編輯設定檔。", "big5"),
        ("# By José. A seat costs €5.", "cp1252"),
        ("25°C", "cp1252"),
        ("Présentation\n————————————\n«\xa0Été\xa0», ação, päivää", "cp1252"),
        ("安装", "gbk"),
        ("安裝", "big5"),
        (FAILURE * 2, "utf-16"),
    ],
    ids=lambda value: ascii(value[-12:]),
)
def test_text_is_read_in_the_encoding_it_was_saved_in(text, encoding):
    assert decode(text.encode(encoding), "It") == text


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (FAILURE.encode()[:-2], FAILURE[:-2] + "\ufffd"),
        (FAILURE.encode()[:-2] + b"\n" + FAILURE.encode(), f"{FAILURE[:-2]}\ufffd\n{FAILURE}"),
        ((FAILURE * 5).encode()[2:], "\ufffd" + (FAILURE * 5)[1:]),
        (FAILURE.encode() + bytes(512), FAILURE),
        (b"INFO started\nERROR \x81 failed\n", "INFO started\nERROR \ufffd failed\n"),
    ],
    ids=["cut at the end", "cut in the middle", "cut at the start", "padded by a crash", "otherwise ASCII"],
)
def test_a_bad_byte_costs_an_attached_log_one_character(data, text):
    assert read_attachment("app.log", data).content == text


@pytest.mark.parametrize("lines", [1, 3, 40, 8000])
@pytest.mark.parametrize("place", [0, 0.5, 0.9, 1])
@pytest.mark.parametrize("encoding", ["gbk", "utf-16"])
def test_a_file_that_lost_a_byte_is_refused_by_name(encoding, place, lines):
    data = (FAILURE * lines).strip().encode(encoding)
    at = int(place * (len(data) - 1))
    at += data[at] == ord("\n")
    with pytest.raises(ChaosError, match=r"^faq\.csv is not readable"):
        decode(data[:at] + data[at + 1 :], "faq.csv")


@pytest.mark.parametrize(("before", "after"), [(0, 0), (0, 60), (30, 30), (60, 0)])
def test_a_big5_file_that_lost_a_byte_is_refused_unless_it_is_still_valid(before, after):
    """Half of Big5's characters end in an ASCII letter. The shift stops at one of them, and leaves valid Big5."""
    line = "問題,如何修改連接埠？,編輯設定檔，然後重新啟動\n"
    whole = line.encode("big5")
    refused = 0
    for at in range(len(whole) - 1):
        data = whole * before + whole[:at] + whole[at + 1 :] + whole * after
        if "\ufffd" in (text := data.decode("big5hkscs", errors="replace")):
            refused += 1
            with pytest.raises(ChaosError):
                decode(data, "It")
        else:
            assert text.count(line) == decode(data, "It").count(line) == before + after
    assert refused


def test_any_byte_that_a_gbk_table_loses_from_its_chinese_is_noticed():
    data = "问题,答案\n如何修改端口？,编辑 config.yaml 后重启。\n日志在哪里？,在 logs 目录。\n".encode("gbk")
    for at in (at for at, byte in enumerate(data) if byte > 127):
        with pytest.raises(ChaosError):
            decode(data[:at] + data[at + 1 :], "It")


@pytest.mark.parametrize("data", [random.Random(1).randbytes(2000), bytes(100), b"\x81\xff" * 50], ids=len)
def test_binary_data_is_not_taken_for_text(data):
    assert read_attachment("app.log", data).kind == "unreadable"
