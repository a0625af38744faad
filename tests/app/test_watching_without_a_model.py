"""With no model, an overheard report counts only if it is close to what Chaos knows of the product."""

import time
import uuid

import pytest

from chaos.app.watching import watching
from chaos.domain.evidence import Issue
from chaos.domain.messages import Chat, Message
from chaos.knowledge.memory.entries import Entry
from chaos.workflows.triage.overheard_reader import OverheardReader

SYNC = "## Syncing notes\nNotes sync between the phone and the desktop through your account."
CLOSE = {
    "its name": "Quillo shows a blank window after the last update",
    "its manual": "Notes don't sync between my phone and the desktop",
    "its issues": "The reminder dialog pops up twice when I open the app",
    "its code": "The app crashes every time I export an empty table to CSV",
}
BY_MEANING = "手机和电脑之间的笔记同步不了了"
DROPPED = [
    "My graphics driver crashes whenever I plug in a second monitor",
    "I wish Photoshop would add a batch rename option for layers",
    "显卡驱动更新之后一开游戏就蓝屏",
    "How do I sync notes between the phone and a tablet in Quillo?",
    "Quillo lets me open the export page without logging in",
]


def overheard(text):
    return Message(Chat("qq", "10000", "group", "100"), uuid.uuid4().hex, "1", "", text, time.time(), mentioned=False)


@pytest.mark.parametrize("settings", [{}, {"EMBEDDING_MODEL": "off"}], ids=["meaning", "words"])
async def test_only_a_report_that_is_close_to_the_product_is_counted(chaos, settings):
    app = chaos.app(WATCHED_CHATS="qq:100", PRODUCT_NAME="Quillo", **settings)
    app.memory.put("sync", Entry("Manual", SYNC, "sync.md", "", "trusted"))
    app.issues.put([Issue("1", "The reminder dialog pops up twice")])
    async with app.triage(app.repo_path) as triage:
        app.search.index_all()
        watcher = watching(app, triage)
        for text in *CLOSE.values(), *DROPPED, BY_MEANING:
            assert await watcher.overhear(overheard(text))
    counted = [text for (text,) in app.database.rows("SELECT text FROM reports ORDER BY id")]
    assert counted == [*CLOSE.values(), *([] if settings else [BY_MEANING])]


async def test_a_report_that_might_be_a_vulnerability_is_not_counted(chaos):
    app = chaos.app(PRODUCT_NAME="Quillo")
    async with app.triage(None) as triage:
        counts = OverheardReader(triage).counts_without_a_model
        assert counts(overheard("Quillo shows an error page when I rotate the screen"))
        assert not counts(overheard("Quillo shows an error page when I change the id in the url"))
