"""Corrections and forgettings in imported documents, while their sources change."""

import os
import shutil
import sys
from contextlib import contextmanager

import pytest

from chaos.domain.errors import Refusal
from chaos.knowledge.memory.copies import all_corrections
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.decisions import settle
from chaos.knowledge.memory.finding import find
from chaos.knowledge.memory.phrasings import phrasings, set_phrasings
from tests.support.imports import changed, conflicts, errors
from tests.support.installation import write

FAQ = "# FAQ\n\n## Port\n\nIt is 8080.\n\n## Logs\n\nIn /var/log.\n\n## Cache\n\nClear it."
TABLE = "## Codes\n\n| Code | Meaning |\n| --- | --- |\n" + "\n".join(f"| E{n} | Fault {n} |" for n in range(4))
TWICE = "## Restart\n\nOn Linux:\n\n```\nacme stop\n```\n\nOn Windows:\n\n```\nacme stop\n```"
OTHER = "The other page says enough that a change to one line of the first is never most of the folder's text."


@pytest.fixture
def docs(imports, tmp_path):
    write(tmp_path / "docs", {"faq.md": FAQ, "other.md": OTHER})
    imports.files(tmp_path / "docs")
    return tmp_path / "docs"


def waiting(imports):
    found = all_corrections(imports.memory.home.memory)
    return {key: each for key, (_, each) in found.items() if each.state == "waits"}


@contextmanager
def cut_short(monkeypatch, writes):
    left, fsync = iter(range(writes)), os.fsync
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(os, "fsync", lambda file: sys.exit() if next(left, None) is None else fsync(file))
        yield


def found(imports, words):
    return Curation(imports.memory).open(next(find(imports.memory, words)).id)


FIX, PORT, LOGS = ("8080", "9090"), "\n\n## Port\n\nIt is 8080.", "\n\n## Logs\n\nIn /var/log."
NOTE, NEW = ("\n\n## Logs", "\n\n## Note\n\nOurs.\n\n## Logs"), ("\n\n## Cache", "\n\n## New\n\nNew.\n\n## Cache")
MOVE, MORE = [(PORT, ""), ("Clear it.", f"Clear it.{PORT}")], ("8080.", "8080.\n\nOr 80.")
ROW, OURS, FORGET = ("Fault 3 |", "Fault 3 |\n| E4 | New |"), ("Fault 1", "Ours"), ("| E2 | Fault 2 |\n", "")
SECOND = ("Windows:\n\n```\nacme stop", "Windows:\n\n```\nacme.exe stop")
CODE, CLIENT = "# Setup\n\n```\n[server]\nport = 7000\n```", ("# Setup", "# Setup\n\n```\n[client]\nport = 7000\n```")
SYSTEMS = (
    "## Linux\n\n| a | b |\n| --- | --- |\n| path | none |\n\n## Windows\n\n| a | b |\n| --- | --- |\n| user | me |"
)
ELSEWHERE = [("none", "/opt"), ("me |", "me |\n| path | none |")]
CODES = "| Code | Meaning |\n| --- | --- |\n| 0 | OK |\n| 1 | Reserved |\n| 2 | Full |\n| 3 | Late |"
NEW_CODES = [("Reserved", "Expired"), ("Late |", "Late |\n| 4 | Reserved |")]
AMONG = [("## Port\n\nIt is 8080.", "## Network\n\nLook it up.\nIt is 8080.\nAsk us.")]
LONGER = [("8080.", "7070.\n\nBeware of firewalls.")]
CASES = {
    "elsewhere": (FAQ, [FIX], [("/var", "/srv"), (LOGS[:9], "\n\n## Log")], None, []),
    "a section is added": (FAQ, [NOTE], [NEW, ("8080", "7070")], None, []),
    "both add the same": (FAQ, [NOTE], [NOTE], [NOTE], []),
    "a line is added after one that changes": (FAQ, [("/log.", "/log.\n\nOurs.")], [("/var", "/srv")], None, []),
    "forgotten": (FAQ, [(PORT, "")], [("/var", "/srv")], None, []),
    "forgotten and changed": (FAQ, [(PORT, "")], [("8080", "7070")], [("8080", "7070")], ["It is 7070."]),
    "forgotten and longer": (FAQ, [(PORT, "")], [MORE], [MORE], ["It is 8080.\nOr 80."]),
    "forgotten and dropped": (FAQ, [(PORT, "")], [(PORT, "")], [(PORT, "")], []),
    "corrected and changed": (FAQ, [FIX], [("8080", "7070")], [("8080", "7070")], ["It is 7070."]),
    "corrected and dropped": (FAQ, [FIX], [(PORT, "")], [(PORT, "")], [None]),
    "corrected and longer": (FAQ, [FIX], [MORE], [MORE, FIX], []),
    "moved": (FAQ, [FIX], MOVE, [*MOVE, FIX], []),
    "the page is renamed": (FAQ, [FIX], [("FAQ", "Help")], None, []),
    "the question changes": (FAQ, [FIX], [("Port", "Proxy")], [("Port", "Proxy")], ["It is 8080."]),
    "taken up": (FAQ, [FIX], [FIX], [FIX], []),
    "a heading is corrected": (FAQ, [("Port", "Ports"), FIX], [NEW], None, []),
    "a heading is taken out": (FAQ, [("## Logs\n\n", "")], [("FAQ", "FAQ\n\nHello.")], None, []),
    "neighbouring rows": (TABLE, [OURS, FORGET], [("Fault 0", "B"), ROW, ("Codes", "Errors")], None, []),
    "one of two rows": (
        TABLE,
        [OURS, FORGET],
        [("Fault 2", "Fault 22")],
        [OURS, ("t 2", "t 22")],
        ["| E2 | Fault 22 |"],
    ),
    "a row in a forgotten one's place": (
        TABLE,
        [FORGET],
        [("E2 | Fault 2", "X | Y")],
        [("E2 | Fault 2", "X | Y")],
        None,
    ),
    "a row is added": (TABLE, [ROW], [("Fault 3", "B")], [ROW, ("Fault 3", "B")], []),
    "the source adds an equal line": (CODE, [("7000", "7100")], [CLIENT], [("7000", "7100"), CLIENT], []),
    "another table gains the row": (SYSTEMS, [("none", "/etc")], ELSEWHERE, ELSEWHERE, ["| path | /opt |"]),
    "a column is renamed": (TABLE, [OURS, FORGET], [("Meaning", "Cause")], None, []),
    "a code is no row number": (CODES, [("Reserved", "Bad")], NEW_CODES, NEW_CODES, None),
    "forgotten words come back among others": (FAQ, [(PORT, "")], AMONG, AMONG, ["Look it up.\nIt is 8080.\nAsk us."]),
    "only the changed paragraph is offered": (FAQ, [FIX], LONGER, LONGER, ["It is 7070."]),
    "a line added to code that changes": (CODE, [("7000", "7000\ntls")], [("7000", "1")], [("7000", "1")], [None]),
    "the source adds the same elsewhere": (FAQ, [("/log.", "/log.\n\nOk.")], [("it.", "it.\n\nOk.")], None, []),
    "one of two equal lines": (TWICE, [SECOND], [("On Linux", "On macOS")], None, []),
}


@pytest.mark.parametrize("case", CASES)
def test_an_edit_by_hand_holds_while_the_words_that_it_replaced_are_there(imports, tmp_path, case):
    """Where no result is given, it has both the edits and the source's changes."""
    base, edits, changes, result, successors = CASES[case]
    write(tmp_path / "docs", {"faq.md": base, "other.md": OTHER})
    imports.files(tmp_path / "docs")
    imports.edit(base, changed(base, *edits))
    write(tmp_path / "docs", {"faq.md": changed(base, *changes)})
    for _ in range(2):
        told = conflicts(imports.refresh())
        assert imports.texts()["docs/faq.md"] == changed(base, *(result or edits + changes))
        offered = [each.successor and each.successor.text for each in waiting(imports).values()]
        assert len(told) == len(offered) and successors in (None, offered)


def numbered(suffix, faults):
    rows = [
        ("No.", "Fault", "Remedy"),
        *((str(n), f"The {each} jams", f"Oil the {each}") for n, each in enumerate(faults, 1)),
    ]
    if suffix == "csv":
        return "\n".join(map(",".join, rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (rows[0], ["---"] * 3, *rows[1:]))


@pytest.mark.parametrize("suffix", ["md", "csv"])
def test_a_row_is_known_again_when_its_table_is_numbered_anew(imports, tmp_path, suffix):
    faults, curation = [f"valve{a}{b}" for a in "abc" for b in "abcdefghij"], Curation(imports.memory)
    write(tmp_path / "docs", {f"faults.{suffix}": numbered(suffix, faults)})
    imports.files(tmp_path / "docs")
    curation.forget(found(imports, "valvecc").item.id)
    opened = found(imports, "valvecd")
    curation.edit(opened.item.id, None, opened.text.replace("Oil", "Replace"))
    write(tmp_path / "docs", {f"faults.{suffix}": numbered(suffix, ["pump", *faults])})
    assert conflicts(imports.refresh()) == []
    [text] = imports.texts().values()
    assert [each for each in ("pump", *faults) if f"Oil the {each}" not in text] == ["valvecc", "valvecd"]
    assert "valvecc" not in text
    assert all(words in found(imports, "valvecd").text for words in ("25", "Replace the valvecd"))


@pytest.mark.parametrize("typed", ["| E1 | a\nb |", "| E1 | a | b |", "E1 is gone"])
def test_a_row_that_would_drop_out_of_its_table_is_refused(imports, docs, typed):
    write(docs, {"faq.md": TABLE})
    imports.files(docs)
    with pytest.raises(Refusal, match="one line of 2 cells"):
        Curation(imports.memory).edit(found(imports, "E1").item.id, None, typed)


def test_the_front_matter_that_a_maintainer_set_stays(imports, docs):
    Curation(imports.memory).edit(found(imports, "8080").document.item.id, "Our FAQ", None)
    imports.edit("trust: trusted\n---\n\n# FAQ", "trust: unverified\n---\n\n# FAQ")
    write(docs, {"faq.md": changed(FAQ, NEW)})
    imports.refresh()
    entry = imports.entries()["docs/faq.md"]
    assert (entry.title, entry.trust, entry.text) == ("Our FAQ", "unverified", changed(FAQ, NEW))


@pytest.mark.parametrize(("keeps", "port"), [(True, "9090"), (False, "7070")])
def test_a_decision_ends_the_wait(imports, docs, keeps, port):
    imports.edit(*FIX)
    write(docs, {"faq.md": FAQ.replace("8080", "7070")})
    imports.refresh()
    [key] = waiting(imports)
    settle(imports.memory, key, keeps)
    assert (conflicts(imports.refresh()), imports.texts()["docs/faq.md"]) == ([], FAQ.replace("8080", port))
    with pytest.raises(Refusal):
        settle(imports.memory, key, keeps)


def test_correcting_again_or_back_leaves_nothing_to_decide(imports, docs):
    curation, counts = Curation(imports.memory), []
    for source, port in ("8080", "1"), ("8080", "2"), ("8080", "8080"), ("8080", "3"), ("7070", "3"):
        write(docs, {"faq.md": FAQ.replace("8080", source)})
        imports.refresh()
        curation.edit(found(imports, "port").item.id, None, f"It is {port}.")
        counts.append((len(all_corrections(imports.memory.home.memory)), len(waiting(imports))))
    assert counts == [(1, 0), (1, 0), (0, 0), (1, 0), (2, 0)]


@pytest.mark.parametrize("how", ["deleted", "removed"])
def test_a_correction_outlives_its_document_and_can_become_an_entry(imports, docs, how):
    imports.edit(*FIX)
    (docs / "faq.md").unlink()
    assert (
        len(conflicts(imports.refresh() if how == "deleted" else imports.following.remove(str(docs / "faq.md")))) == 1
    )
    assert list(imports.texts()) == ["docs/other.md"]
    settle(imports.memory, *waiting(imports), keeps=True)
    assert (found(imports, "port").item.entry.text, waiting(imports)) == ("It is 9090.", {})


@pytest.mark.parametrize("how", ["renamed", "moved to a page"])
def test_corrections_follow_their_words_to_another_page(imports, docs, how):
    imports.edit(FAQ, changed(FAQ, FIX, (LOGS, "")))
    write(
        docs, {"faq.md": "", "help.md": FAQ} if how == "renamed" else {"faq.md": "Moved.", "other.md": OTHER + FAQ[5:]}
    )
    assert conflicts(imports.refresh()) == []
    served = "".join(imports.texts().values())
    assert [words in served for words in ("9090", "8080", "/var/log", "Clear it")] == [True, False, False, True]


def test_a_correction_does_not_spread_to_a_page_that_had_the_same_words(imports, docs):
    write(docs, {"other.md": OTHER + PORT})
    imports.refresh()
    imports.edit(FAQ, changed(FAQ, FIX))
    write(docs, {"faq.md": changed(FAQ, (PORT, "")), "other.md": f"{OTHER} More.{PORT}"})
    assert len(conflicts(imports.refresh())) == 1
    assert "8080" in imports.texts()["docs/other.md"]


def test_an_editors_line_ends_are_no_edit(imports, docs):
    file = imports.file_with("8080")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    imports.refresh()
    assert all_corrections(imports.memory.home.memory) == {}


def test_a_document_that_was_forgotten_returns_only_when_it_is_imported(imports, docs):
    Curation(imports.memory).forget(found(imports, "8080").document.item.id)
    assert not any(b"8080" in file.read_bytes() for file in imports.memory.home.memory.rglob("*.*"))
    for text in FAQ, "---\ndraft: true\n---\n", FAQ:
        write(docs, {"faq.md": text})
        imports.refresh()
        assert list(imports.texts()) == ["docs/other.md"]
    assert "is back" in imports.files(docs)[0].notes[0]


@pytest.mark.parametrize("text", [FAQ, changed(FAQ, FIX)], ids=["as forgotten", "changed since"])
def test_a_forgotten_document_stays_away_when_its_file_is_renamed(imports, docs, text):
    Curation(imports.memory).forget(found(imports, "8080").document.item.id)
    write(docs, {"faq.md": text})
    imports.refresh()
    for old, new in ("faq.md", "help.md"), ("help.md", "answers.md"):
        (docs / old).rename(docs / new)
        assert errors(imports.refresh()) == []
        assert list(imports.texts()) == ["docs/other.md"]
    imports.files(docs)
    assert imports.texts()["docs/answers.md"] == text


def test_a_document_whose_duplicate_was_forgotten_is_still_served_when_it_is_renamed(imports, docs):
    duplicate = found(imports, "8080").document.item.id
    write(docs, {"copy.md": FAQ})
    imports.refresh()
    Curation(imports.memory).forget(duplicate)
    (docs / "copy.md").rename(docs / "help.md")
    imports.refresh()
    assert imports.texts() == {"docs/help.md": FAQ, "docs/other.md": OTHER}


def test_an_entry_that_an_edit_broke_is_left_for_repair(imports, docs):
    imports.edit("source: docs/faq.md", "source: a: b")
    write(docs, {"faq.md": changed(FAQ, FIX)})
    assert "must be repaired" in errors(imports.refresh())[0]
    assert imports.file_with("8080")


def test_an_entry_of_the_first_release_is_not_followed_and_is_copied_before_it_is_replaced(imports, docs):
    shutil.rmtree(imports.memory.home.memory / "imports")
    imports.edit(*FIX)
    assert imports.refresh() == []
    outcome, same = imports.files(docs)
    assert "9090" in (imports.memory.home.root / outcome.notes[0].split()[-1].rstrip(".")).read_text()
    assert (imports.texts()["docs/faq.md"], same.notes) == (FAQ, ())


@pytest.mark.parametrize("writes", range(5))
def test_a_refresh_that_is_cut_short_at_any_write_is_finished_by_the_next(imports, docs, monkeypatch, writes):
    imports.edit(*FIX)
    write(docs, {"faq.md": changed(FAQ, NEW, ("/var", "/srv"))})
    with cut_short(monkeypatch, writes):
        imports.refresh()
    assert conflicts(imports.refresh()) == []
    assert imports.texts()["docs/faq.md"] == changed(FAQ, NEW, ("/var", "/srv"), FIX)
    assert len(all_corrections(imports.memory.home.memory)) == 1


@pytest.mark.parametrize(("source", "words"), [(FAQ, "8080"), (TABLE, "E2")], ids=["section", "row"])
def test_a_passage_is_found_by_the_phrasings_that_it_was_given(imports, docs, source, words):
    write(docs, {"faq.md": source})
    imports.files(docs)
    set_phrasings(imports.memory, found(imports, words), " Why is the lamp blinking red? \r\n\n指示灯为什么闪红光")
    write(docs, {"faq.md": f"Welcome.\n\n{source}"})
    imports.refresh()
    for question in (asked := ["Why is the lamp blinking red?", "指示灯为什么闪红光"]):
        hit = imports.memory.search(question, "chat")[0]
        assert (words in hit.text, "E1" in hit.text, hit.strength > 0.5) == (True, False, True)
    assert phrasings(imports.memory, found(imports, words)) == asked
    set_phrasings(imports.memory, found(imports, words), "")
    assert all_corrections(imports.memory.home.memory) == {}


def test_phrasings_stay_with_their_row_and_never_hold_its_text_back(imports, docs):
    write(docs, {"codes.csv": "Code,Remedy\nE1,Restart it\nE10,Restart it\nE11,Restart it twice"})
    imports.files(docs)
    set_phrasings(imports.memory, found(imports, "E1"), "Why is the lamp red?")
    assert [phrasings(imports.memory, found(imports, code)) for code in ("E10", "E11")] == [[], []]
    write(docs, {"codes.csv": "Code,Remedy\nE1,Replace it\nE10,Restart it\nE11,Restart it twice"})
    assert conflicts(imports.refresh()) == []
    hits = imports.memory.search("Why is the lamp red?", "chat")
    assert [(hit.title, hit.text) for hit in hits if hit.is_maintainers] == [("Code: E1", "- Remedy: Replace it")]


def test_a_correction_does_not_follow_its_old_words_when_its_own_page_has_new_ones(imports, docs):
    imports.edit(*FIX)
    write(docs, {"faq.md": FAQ.replace("8080", "7070"), "mac.md": PORT})
    assert (len(conflicts(imports.refresh())), imports.texts()["docs/mac.md"]) == (1, PORT.strip())


@pytest.mark.parametrize("writes", range(1, 3))
def test_a_decision_that_is_cut_short_does_not_lose_the_correction(imports, docs, monkeypatch, writes):
    imports.edit(*FIX)
    write(docs, {"faq.md": FAQ.replace("8080", "7070")})
    imports.refresh()
    with cut_short(monkeypatch, writes):
        settle(imports.memory, *waiting(imports), keeps=True)
    assert (conflicts(imports.refresh()), imports.texts()["docs/faq.md"]) == ([], changed(FAQ, FIX))
