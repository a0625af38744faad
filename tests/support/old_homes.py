"""Homes as earlier releases left them."""

import shutil
import sqlite3
import tarfile
from contextlib import closing

from tests.support.installation import ROOT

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
