"""What the step to format 3 makes of a home of format 1 or 2."""

import base64
import json
import shutil
import sqlite3
import tarfile
from contextlib import closing

import pytest

from tests.support.installation import ROOT
from tests.support.service import Service

SAMPLES = ROOT / "tests/data"


def old_home(chaos, version):
    """The files as that release left them, which no restore has touched."""
    del chaos.settings["ALLOWED_CHATS"]
    chaos.home.prepare()
    if version == 2:
        with tarfile.open(SAMPLES / "format-2/backup.tar.gz") as backup:
            backup.extractall(chaos.home.root, filter="data")
        return
    for folder in "memory", "archive":
        shutil.copytree(SAMPLES / "format-1" / folder, chaos.home.root / folder, dirs_exist_ok=True)
    with closing(sqlite3.connect(chaos.home.database)) as connection:
        connection.executescript((SAMPLES / "format-1/chaos.sql").read_text("utf-8"))


def change(chaos, sql, *values):
    with closing(sqlite3.connect(chaos.home.database)) as connection, connection:
        connection.execute(sql, values)


def listed(chaos, **settings):
    return {row["address"]: row["state"] for row in json.loads(chaos.run("chats", "list", "--json", **settings).stdout)}


def status(service, **fields):
    return service.post("How do I export a table?", **fields)[1]["status"]


@pytest.mark.parametrize(
    ("version", "groups"), [(1, ["feishu:oc_users", "qq:100"]), (2, ["qq:100", "qq:200", "qq:900"])]
)
def test_the_groups_that_were_served_stay_served_and_no_other_chat_does(chaos, version, groups):
    old_home(chaos, version)
    with Service(chaos) as service:
        assert (status(service), status(service, chat_id="300")) == ("queued", "refused")
        assert status(service, chat_id="77", sender_id="77", chat_type="direct") == "refused"
    assert listed(chaos) == dict.fromkeys(groups, "allowed") | {"qq:300": "waiting"}


def test_a_group_that_had_been_taken_out_of_allowed_chats_stays_out(chaos):
    old_home(chaos, 2)
    with Service(chaos, ALLOWED_CHATS="qq:200") as service:
        assert (status(service, chat_id="100"), status(service, chat_id="200")) == ("refused", "queued")


def test_a_group_whose_messages_have_expired_is_known_by_its_subscriptions(chaos):
    old_home(chaos, 2)
    change(chaos, "DELETE FROM messages")
    assert listed(chaos) == {"qq:100": "allowed"}


def test_a_stored_file_is_whole_and_is_not_taken_for_its_senders_own(chaos):
    old_home(chaos, 2)
    log = {"name": "app.log", "kind": "text", "content": 'ERROR "Norvik" 同步失败\n', "recognised": None}
    picture = {"name": "image-2", "kind": "image", "content": base64.b64encode(b"picture").decode()}
    change(
        chaos, "UPDATE messages SET message = json_set(message, '$.attachments', json(?))", json.dumps([log, picture])
    )
    message, _ = chaos.app().messages.get(1)
    assert [file.content for file in message.attachments] == [log["content"], picture["content"]]
    assert ("Norvik" in message.material, "Norvik" in message.own.material) == (True, False)
