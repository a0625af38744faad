"""What a maintainer answered or corrected comes before the manual, on its own subject only."""

import pytest

from chaos.knowledge.importers.documents import import_documents
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.finding import find
from tests.support.installation import write

MANUAL = {
    "proxy.md": "# Network\n\n## How do I change the proxy port?\n\nSet the proxy port to 8080 in Settings.",
    "web.md": "# Server\n\n## How do I change the web port?\n\nSet the web port to 3000 in config.yaml.",
    "zh.md": "## 如何修改同步端口\n\n把同步端口改为 5000。\n\n## 如何修改异步端口\n\n把异步端口改为 6000。",
    "logs.md": "# Logs\n\n## Where are the logs?\n\nThe logs are in the data folder.",
    "faq.md": "# FAQ\n\n## Where are the log files?\n\nThe log files are in the data folder.",
}


@pytest.fixture(params=["by meaning", "by words"])
def curation(chaos, tmp_path, request):
    if request.param == "by words":
        request.getfixturevalue("words_only")
    write(tmp_path / "docs", MANUAL)
    list(import_documents([tmp_path / "docs"], chaos.app().memory))
    return Curation(chaos.app().memory)


@pytest.mark.parametrize(
    ("question", "given", "not_given"),
    [
        ("How do I change the proxy port?", "47113", "8080"),
        ("How can the proxy port be changed?", "47113", "8080"),
        ("How do I change the web port?", "3000", "47113"),
        ("如何修改同步端口", "5001", "5000"),
        ("异步端口怎么改", "6000", "5001"),
    ],
)
async def test_an_answer_outranks_the_manual_on_its_own_question(chaos, curation, question, given, not_given):
    curation.remember_answer("Since 2.0 it is fixed at 47113.", "How to change the proxy port", "asker", None)
    curation.remember_answer("新版本固定为 5001。", "同步端口怎么改", "asker", None)
    reply = (await chaos.ask(question)).reply
    assert (given in reply, not_given in reply) == (True, False), reply


async def test_a_correction_outranks_another_page_that_still_says_the_old_thing(chaos, curation):
    [item] = [item for item in find(chaos.app().memory, "log files") if "log files" in item.entry.text]
    curation.edit(item.id, None, item.entry.text.replace("data folder", "journal"))
    reply = (await chaos.ask("Where are the logs?")).reply
    assert ("journal" in reply, "data folder" in reply) == (True, False), reply


def test_the_number_of_a_section_is_not_taken_for_another_version(chaos, curation):
    memory = chaos.app().memory
    memory.path("numbered").write_text("## 2.4 Rotate the certificates\n\nRun acme rotate certificates.")
    memory.reindex(None)
    assert memory.search("How do I rotate the certificates in 1.2?", "chat")[0].strength > 0.4
