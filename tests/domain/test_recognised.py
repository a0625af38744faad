import pytest

from chaos.domain.redaction.masking import Masker
from chaos.domain.redaction.recognised import excerpt, failure_in, lines_with_keys, without_keys


@pytest.mark.parametrize(
    ("read", "shown"),
    [
        ("bad key sk-4fT9xQ2mLp7Zr1Vb8\nNc3Kd6Wy5Hs was refused", "bad key [secret] was refused"),
        ("bad key 5k-4fT9xQ 2mLp7Zr 1Vb8Nc3K d6Wy5Hs was refused", "bad key 5k-[secret] was refused"),
        ("Bearer sk-dqmzwqhijnbwsddoftrkwhmu\nmaxioiuitvja", "Bearer [secret]"),
        ("sk-4fT9xQ2mLp7Zr1Vb8\nWpyIdRYpu7c\nValueError", "[secret]\nValueError"),
        ("bad key AKIAUUVIZMCO\n3YRBRGXE", "bad key [secret]"),
        ("ghp 4fT9xQ2mLp7ZrØVb8Nc3Kd6Wy5Hs", "ghp [secret]"),
        ("密钥 9f86d081884c7d65\n9a2feaa0c55ad015 无效", "密钥 [secret] 无效"),
        ("Password\nhunter22\nSign in", "Password\n[secret]\nSign in"),
        ("passw0rd : hunter 22", "passw0rd : [secret]"),
        ("open C0rrect-horse\nbattery stap1e now", "open [secret] now"),
    ],
)
def test_a_key_is_hidden_however_recognition_broke_it(read, shown):
    assert without_keys(read, Masker(["correct-horse-battery-staple"])) == shown


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-01T12:00:01.123Z ERROR net::ERR_CONNECTION_REFUSED 127.0.0.1:6185",
        'File "/usr/lib/python3.11/site-packages/urllib3/x86_64-linux-gnu/base64.py", line 1024, in b64decode',
        "at XMLHttpRequest.getUserById (main.js:10:2045)\nException 0xC0000005 at 0x00007ffe1c2d3a40",
        "at org.example.s3a.S3AFileSystem.s3GetFileStatus(S3AFileSystem.java:2255)",
        "Password incorrect\nToken expired\n密码错误\nv4.10.2 on Windows 11 23H2",
    ],
)
def test_what_a_developer_needs_is_kept(text):
    assert without_keys(text, Masker()) == text


def test_every_line_that_holds_a_part_of_a_key_is_named():
    text = "menu\nbad key sk-4fT9xQ2mLp7Zr1Vb8\nNc3Kd6Wy5Hs\n[secret] is a word\nPassword\nhunter22\nSign in"
    assert lines_with_keys(text, Masker()) == [1, 2, 5]


def test_an_excerpt_keeps_a_rare_error_among_repeated_ones():
    lines = ["menu"] * 9 + ["KeyError: 'id'"] + ["routine"] * 9 + [f"retry {n} failed" for n in range(20)]
    shown = excerpt("\n".join(lines)).splitlines()
    assert {"KeyError: 'id'", "retry 19 failed", "[…]"} <= set(shown) and len(shown) == 7


def test_the_failure_is_the_last_one_without_its_time():
    assert failure_in("保存失败\n2026-03-01 12:00:01 [Core] 导出失败：表格为空\n确定") == "导出失败：表格为空"
    assert failure_in("Settings") == ""
