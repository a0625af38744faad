"""Answers as releases 2484bf3 and ff37052 stored them, with the asker's sentence in the entry."""

from unittest.mock import Mock

import pytest

from chaos.knowledge.memory import journal, mending
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.entries import GROUP, Entry, render
from chaos.knowledge.memory.phrasings import phrasings
from chaos.store.activity import ANSWERED
from chaos.store.bookmarks import Bookmarks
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
    Bookmarks(app.database, ANSWERED).put(str(answer(app, message(text, ASKER))), "1")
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
    assert (item.entry.title, phrasings(chaos.app().memory, curation.open(item.id))) == (
        "Reinstall the driver",
        ["On Windows only"],
    )
    curation.edit(item.id, "On Windows only", None)
    assert Curation(chaos.app().memory).get(item.id).entry.title == "On Windows only"


LEARNED = Entry(
    "Blank preview", "Turn off acceleration.", "qq group chat", "2026-03-01", "unverified", GROUP, restated=True
)


def shared(chaos):
    return [path.stem for path in chaos.home.memory.glob("shared/learned-*")]


def test_a_second_start_reads_no_entry_and_waits_for_no_lock(chaos, monkeypatch):
    store(chaos, "a", TITLE, ANSWER)
    assert chaos.app().memory and "Zanzibar" not in readable(chaos)
    monkeypatch.setattr(mending, "read_regular_file", reads := Mock())
    monkeypatch.setattr(journal.Journal, "locked", locks := Mock())
    assert chaos.app().memory and not reads.called and not locks.called


@pytest.mark.parametrize("writes", range(1, 6))
def test_a_start_that_is_cut_short_at_any_write_is_finished_by_the_next(chaos, monkeypatch, writes):
    """The writes are the first task's record, and the second's journal, question, entry and record."""
    answered(chaos)
    store(chaos, "a", TITLE, ANSWER)
    left, write_atomically = iter(range(writes - 1)), journal.write_atomically

    def write_or_fail(path, data):
        if next(left, None) is None:
            raise OSError("the disk is full")
        write_atomically(path, data)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(journal, "write_atomically", write_or_fail)
        assert chaos.app().memory
    curation = Curation(chaos.app().memory)
    [item] = curation.entries()
    assert ("Zanzibar" in readable(chaos), phrasings(chaos.app().memory, curation.open(item.id))) == (False, [TITLE])


def test_an_older_backup_is_mended_in_a_home_that_had_been_mended(chaos, tmp_path):
    answered(chaos)
    store(chaos, "a", TITLE, ANSWER)
    write(chaos.home.memory, {"shared/learned-a.md": render(LEARNED)})
    assert chaos.run("backup", tmp_path / "old.tar.gz").returncode == 0
    assert chaos.app().memory
    for path in chaos.home.memory, chaos.home.archive, *chaos.home.state.glob("chaos.db*"):
        path.rename(tmp_path / f"moved-{path.name}")
    assert chaos.run("restore", tmp_path / "old.tar.gz").returncode == 0
    assert ("Zanzibar" in readable(chaos), shared(chaos)) == (True, ["learned-a"])
    assert chaos.app().memory and ("Zanzibar" in readable(chaos), shared(chaos)) == (False, [])


def test_what_an_undo_brings_back_is_mended(chaos):
    store(chaos, "a", TITLE, ANSWER)
    journal.Journal(chaos.home).apply({chaos.home.memory / "shared/remembered-a.md": None}, undoable=True)
    assert chaos.app().memory
    assert chaos.run("consolidate", "--undo").returncode == 0
    assert "Automation" in readable(chaos) and "Zanzibar" not in readable(chaos)


def test_a_broken_entry_is_mended_once_it_is_repaired(chaos):
    write(chaos.home.memory, {"shared/remembered-a.md": "---\norigin: remembered\ntitle: [\n---\nText"})
    assert chaos.app().memory
    store(chaos, "a", TITLE, ANSWER)
    assert chaos.app().memory and "Zanzibar" not in readable(chaos)


def test_what_a_service_shares_after_the_setting_has_changed_is_recalled_at_the_next_start(chaos):
    running = chaos.app(MEMORY_SHARING="groups").memory
    assert chaos.app().memory
    running.put("learned-a", LEARNED)
    assert chaos.app(MEMORY_SHARING="groups").memory and shared(chaos) == ["learned-a"]
    assert chaos.app().memory and shared(chaos) == []
