"""A log that is uploaded to a QQ group and then quoted, answered by the built-in rules."""

import gzip

import pytest

from tests.support.archives import tarred, zipped
from tests.support.onebot import over_onebot
from tests.support.service import eventually
from tests.support.standins.chats import BOT, at, segment, text

LOG = b"2026-01-02 10:00:01 ERROR exporter: codec failed at row 7741\n"
KEY = "ghp_" + "a1B2c3D4e5" * 4
FILES = {
    "debug.zip": zipped({"debug/app.log": LOG}),
    "padded.log": LOG + bytes(64) + b"\n2026-01-02 10:05:00 INFO started\n",
    "app.log.gz": gzip.compress(LOG),
}


@pytest.fixture(scope="module")
def qq(tmp_path_factory):
    with over_onebot(tmp_path_factory.mktemp("chaos"), LLM_BASE_URL="", LLM_API_KEY="", LLM_MODEL="") as running:
        yield running


def told_about(qq, group, name, data):
    chats = qq.chats
    chats.files[name] = data
    upload = chats.say(group, group, segment("file", file=name, file_id="/a", url=f"{chats.url}/files/{name}"))
    words = text(" 导出就闪退，版本 2.3.1，日志在这里")
    asked = chats.say(group, group, segment("reply", id=str(upload)), at(BOT), words)
    eventually(lambda: chats.replies_to(asked))
    qq.service.wait_until_idle()
    return lambda: "\n".join(chats.replies_to(asked))


@pytest.mark.parametrize(("group", "name"), list(enumerate(FILES, 700)))
def test_the_logs_error_is_in_the_draft(qq, group, name):
    told = told_about(qq, group, name, FILES[name])
    eventually(lambda: "codec failed at row 7741" in told())


def test_no_key_of_an_archive_is_shown_or_stored(qq):
    private_key = "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n-----END PRIVATE KEY-----\n"
    files = {"app.log": LOG + f"using {KEY}\n".encode(), ".env": "DB=marmalade", "notes.txt": private_key}
    told = told_about(qq, 710, "debug.tar.gz", tarred(files))
    eventually(lambda: "debug.tar.gz 里的 .env 我没有读" in told() and "using" in told())
    everything = told().encode() + qq.service.chaos.stored_bytes()
    assert "using [secret]" in told()
    assert not any(secret.encode() in everything for secret in (KEY, "marmalade", "MIIEvQ"))


def test_the_sender_hears_of_an_archive_that_cannot_be_read(qq):
    told = told_about(qq, 711, "cut.zip", FILES["debug.zip"][:-30])
    eventually(lambda: "cut.zip 我没能读取" in told())
