"""Logs as people really attach them: packed, several at once, or with a run of NULs."""

import array
import gzip
import random
import sqlite3
import struct
import tarfile
import tracemalloc
import zipfile
from contextlib import closing
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chaos.domain.attachments import read_attachment
from chaos.domain.messages import MAX_MESSAGE_CHARACTERS
from chaos.domain.packed_logs import MAX_MEMBERS, MAX_UNPACKED_BYTES, MAX_UNPACKED_LINES
from chaos.domain.redaction.masking import Masker
from tests.support.archives import tarred, zipped
from tests.support.onebot import PNG

LOG = "10:00:01 ERROR exporter: codec failed at row 7741"
CHINESE = "10:00:02 连接失败：端口已被占用，请稍后重试。一切照旧"
NOISE = random.Random(1).randbytes(2000)
PACKERS = {
    "zip": zipped,
    "stored zip": partial(zipped, method=zipfile.ZIP_STORED),
    "tar.gz": tarred,
    "GNU tar": partial(tarred, mode="w", format=tarfile.GNU_FORMAT),
}
each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


def read(data, name="debug"):
    attachment = read_attachment(name, data)
    assert attachment.kind in ("text", "unreadable")
    left_out = attachment.left_out and f"\n\n[…] {attachment.left_out}"
    return attachment.content + left_out if attachment.kind == "text" else None


@each_packer
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
def test_a_packed_log_reads_as_it_would_by_itself(pack, encoding):
    data = f"{LOG}\r\n{CHINESE}".encode(encoding)
    assert read(pack({"debug/": "", "debug/app.log": data})) == read(gzip.compress(data)) == f"{LOG}\n{CHINESE}"


def test_a_gzip_that_was_appended_to_is_read_whole():
    assert read(gzip.compress(b"one\n") + gzip.compress(b"two\n")) == "one\ntwo"


@each_packer
def test_members_stand_under_their_names_with_logs_first_and_the_rest_are_named(pack):
    long_name = "日志/" * 20 + "app.txt"
    files = {"notes.txt": "hi", "d/": "", long_name: LOG, "core": NOISE, "shot.png": PNG, "a.pdf": "%PDF-1.4"}
    files |= {"empty.log": "", "__MACOSX/d/._app.log": NOISE, "d/._app.log": NOISE, "d/.DS_Store": NOISE}
    assert read(pack(files)) == f"==> {long_name} <==\n{LOG}\n\n==> notes.txt <==\nhi\n\n[…] a.pdf, shot.png, core"


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_names_are_read_in_the_encoding_of_the_system_that_packed_them(encoding):
    name = "日志\\運行診斷.log".encode(encoding)  # In GBK, the second byte of 運 is a backslash.
    unflagged = zipped({"x" * len(name): LOG, "b.txt": "hi"}).replace(b"x" * len(name), name)
    tar = tarred({"日志/運行診斷.log": LOG, "b.txt": "hi"}, format=tarfile.GNU_FORMAT, encoding=encoding)
    assert read(unflagged) == read(tar) == f"==> 日志/運行診斷.log <==\n{LOG}\n\n==> b.txt <==\nhi"


@each_packer
@pytest.mark.parametrize(
    "name", [".env", "app/.ENV.local", "app\\.env", "id_rsa", "tls/server.key", ".ssh/config", "d" * 120 + "/.env"]
)
def test_a_file_of_keys_is_never_read(pack, name):
    assert read(pack({"app.log": LOG, name: "marmalade"})) == f"{LOG}\n\n[…] {name.replace(chr(92), '/')}"
    assert read(gzip.compress(b"marmalade"), ".env.gz") is None


def test_long_logs_share_the_room_and_no_cut_parts_a_key_from_its_name():
    long = "".join(f"INFO step {number} password=hunter2-a1B2c3\n" for number in range(20_000))
    text = read(zipped({"a.log": f"{long}{LOG}\n{long}", "b.log": long, "notes.txt": CHINESE, "core": NOISE}))
    assert len(text) <= MAX_MESSAGE_CHARACTERS
    assert all(part in text for part in ("==> a.log", LOG, "==> b.log", f"==> notes.txt <==\n{CHINESE}", "[…] core"))
    assert "a1B2" not in Masker()(text)


@each_packer
@pytest.mark.parametrize("inner", PACKERS.values(), ids=PACKERS)
def test_an_archive_inside_another_is_not_opened(pack, inner):
    nested = inner({".env": "marmalade\n" * 100})
    assert read(pack({"app.log": LOG, "old": nested})) == f"{LOG}\n\n[…] old"
    assert read(gzip.compress(gzip.compress(nested))) is None


@pytest.mark.parametrize("mark", ["[Content_Types].xml", "mimetype", "META-INF/MANIFEST.MF", "AndroidManifest.xml"])
def test_a_document_or_a_program_is_no_log(mark):
    assert read(zipped({mark: "<x/>", "content.xml": LOG}), "debug.zip") is None


def changed(data, offset, layout, value):
    """With one field changed in the zip's directory, for its last member."""
    struct.pack_into(layout, data := bytearray(data), data.rindex(b"PK\x01\x02") + offset, value)
    return bytes(data)


@pytest.mark.parametrize(
    "change",
    [(8, "<H", 1), (10, "<H", 99), (16, "<I", 0), (24, "<I", 3), (24, "<I", MAX_UNPACKED_BYTES)],
    ids=["encrypted", "unknown method", "damaged", "larger than it says", "too large"],
)
def test_a_member_that_cannot_be_opened_costs_only_itself(change):
    assert read(changed(zipped({"app.log": LOG, "b.txt": CHINESE}), *change)) == f"{LOG}\n\n[…] b.txt"


@each_packer
def test_an_archive_that_was_cut_short_is_refused(pack):
    data = pack({"a.log": LOG, "b.log": NOISE.hex() * 5})
    assert {read(data[: len(data) * tenths // 10]) for tenths in range(1, 8)} == {None}


@each_packer
@given(changes=st.dictionaries(st.integers(0, 600), st.integers(0, 255), max_size=4))
def test_no_damage_raises(pack, changes):
    data = bytearray(pack({"日志/a.log": LOG, "b": "hi"}))
    for place, byte in changes.items():
        data[place % len(data)] = byte
    assert read_attachment("debug", bytes(data)).kind in ("text", "unreadable")


@each_packer
def test_the_limit_on_members(pack):
    files = {f"{number}.log": "up" for number in range(MAX_MEMBERS)}
    assert read(pack(files)).count("==>") == MAX_MEMBERS
    assert read(pack(files | {"more": "up"})) is None


def test_the_limits_on_size_and_lines_hold_for_all_members_together(monkeypatch):
    files = {"a.log": "up\n" * 10, "b.log": "up\n" * 11}
    for limit, value in ("MAX_UNPACKED_BYTES", 60), ("MAX_UNPACKED_LINES", 20):
        with monkeypatch.context() as patch:
            patch.setattr(f"chaos.domain.packed_logs.{limit}", value)
            assert read(zipped(files)) == files["a.log"] + "\n[…] b.log"


BOMBS = {
    "gzip": lambda: gzip.compress(b"a" * 2**24) * 100,
    "short lines": lambda: gzip.compress(b"ab\n" * 10 * MAX_UNPACKED_LINES),
    "a zip that lies": lambda: changed(zipped({"a.log": bytes(3 * MAX_UNPACKED_BYTES)}), 24, "<I", 10),
    "bzip2": lambda: changed(zipped({"a.log": bytes(3 * MAX_UNPACKED_BYTES)}, zipfile.ZIP_BZIP2), 24, "<I", 10),
    "a tar's header": lambda: tarred({"a.log": ""}, pax_headers={"comment": "1" * 5_000_000}),
}


@pytest.mark.parametrize("bomb", BOMBS.values(), ids=BOMBS)
def test_a_bomb_is_refused_in_bounded_memory(bomb):
    data = bomb()
    tracemalloc.start()
    try:
        assert read(data) is None
        assert tracemalloc.get_traced_memory()[1] < 2.5 * MAX_UNPACKED_BYTES
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("count", [1, 2, 4096])
@pytest.mark.parametrize("layout", ["~{0}\n{1}", "{0}\n~{1}", "{0}\n~\n{1}", "{0}~{1}\n", "{0}\n{1}~", "~{0}\r\n~{1}~"])
def test_a_run_of_nuls_costs_a_log_nothing(layout, count, encoding):
    text = "\ufeff" * encoding.startswith("utf-16") + layout.format(LOG, CHINESE).replace("~", "\0" * count)
    data = text.encode(encoding)
    assert read(data).strip() == read(zipped({"app.log": data})) == f"{LOG}\n{CHINESE}"


def test_padding_around_utf_16_may_have_any_length():
    assert read(bytes(33) + LOG.encode("utf-16") + bytes(101)) == LOG


def database():
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE TABLE logs AS SELECT ?", [f"{LOG}\n" * 50])
        return db.serialize()


BINARIES = {
    "a database": database(),
    "a program": b"\x7fELF\x02\x01\x01" + bytes(200) + f"{LOG}\n".encode() * 50,
    "numbers": array.array("i", range(32, 127)).tobytes(),
    "fixed fields": b"".join(word.encode().ljust(32, b"\0") for word in LOG.split()),
    "a record": b"\x08\x02\x0bB\nJ" + bytes(40),
    "UTF-16 without its mark": f"{LOG}\n".encode("utf-16-le") * 5,
    "UTF-32": f"{LOG}\n".encode("utf-32"),
    "noise": NOISE + bytes(4096) + NOISE,
}


@pytest.mark.parametrize("data", BINARIES.values(), ids=BINARIES)
def test_binary_data_does_not_become_text_by_losing_its_nuls(data):
    assert read(data) is read(gzip.compress(data)) is None
