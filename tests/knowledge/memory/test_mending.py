"""Answers as releases 2484bf3 and ff37052 stored them, with the asker's sentence in the entry."""

import pytest

from chaos.knowledge.memory.curation import Curation
from chaos.store.needs import Needs
from tests.support.installation import write
from tests.support.records import age, answer, message, retain

ASKED = "I am 13812345678. How can Zanzibar schedule a report for the weekend?"
TITLE = "I am [phone]. How can Zanzibar schedule a report for the weekend?"
ANSWER = "Open Automation.\n\nPick the days there."
ASKER = "7654321098"


def store(chaos, name, title, text, folder="shared"):
    head = f"title: {title}\nsource: a maintainer # by hand\ndate: '2026-12-25'\ntrust: trusted\norigin: remembered"
    write(chaos.home.memory, {f"{folder}/remembered-{name}.md": f"---\n{head}\n---\n\n{text}\n"})


def answered(chaos, text=ASKED, **settings):
    app = chaos.app(**settings)
    Needs(app.database).close_message(answer(app, message(text, ASKER)))
    app.archive.flush()
    return app


def readable(chaos):
    return "".join(path.read_text() for path in sorted(chaos.home.memory.rglob("*.md")))


@pytest.mark.parametrize("below", ["", f"\n\n(In answer to: {TITLE})", f"\n\n（原问题：{TITLE}）"])
@pytest.mark.parametrize("history", ["kept", "expired", "restored"])
async def test_the_question_leaves_the_entry_still_finds_it_and_is_erased(chaos, tmp_path, below, history):
    app = answered(chaos, RUN_RETENTION_DAYS="1")
    store(chaos, "a", TITLE, ANSWER + below)
    if history == "expired":
        age(app, 2)
        await retain(app)
    if history == "restored":
        assert chaos.run("backup", tmp_path / "old.tar.gz").returncode == 0
        chaos.home.root.rename(tmp_path / "before")
        assert chaos.run("restore", tmp_path / "old.tar.gz").returncode == 0
        assert "Zanzibar" in readable(chaos)
    [hit] = chaos.app().memory.search("How do I schedule weekend reports?", "other")
    assert (hit.text, "Zanzibar" in hit.title + (mended := readable(chaos)), "# by hand" in mended) == (ANSWER, 0, 1)
    assert chaos.run("erase", f"qq:{ASKER}").returncode == 0
    assert (b"zanzibar" in chaos.stored_bytes().lower(), readable(chaos)) == (False, mended)


def test_a_maintainers_title_stays_where_the_history_shows_that_nobody_asked_it(chaos):
    answered(chaos)
    store(chaos, "a", "On Windows only", "Reinstall the driver.")
    store(chaos, "b", "Exports need a row", "Exports need a row. Add one.", "chats/qq-direct-1")
    assert {item.entry.title for item in Curation(chaos.app().memory).entries()} == {
        "On Windows only",
        "Exports need a row",
    }


def test_a_title_in_doubt_is_kept_for_maintainers_who_can_put_it_back_for_good(chaos):
    answered(chaos).database.execute("DELETE FROM messages")
    store(chaos, "a", "On Windows only", "Reinstall the driver.")
    write(chaos.home.memory, {"shared/remembered-broken.md": "---\norigin: remembered\n"})
    assert chaos.run("erase", f"qq:{ASKER}").returncode == 0
    curation = Curation(chaos.app().memory)
    [item] = curation.entries()
    assert (item.entry.title, curation.questions(item.id)) == ("Reinstall the driver", ["On Windows only"])
    curation.edit(item.id, "On Windows only", None)
    assert Curation(chaos.app().memory).get(item.id).entry.title == "On Windows only"
