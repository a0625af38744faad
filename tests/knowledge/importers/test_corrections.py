import shutil

import pytest
from chaos.knowledge.importers.keeping.merging import merge
from chaos.knowledge.importers.keeping.parts import Outline
from hypothesis import given
from hypothesis import strategies as st

from chaos.knowledge.memory.curation import Curation
from tests.support.imports import conflicts, errors
from tests.support.installation import write

FAQ = "# FAQ\n\n## Port\n\nIt is 8080.\n\n## Logs\n\nIn /var/log.\n\n## Cache\n\nClear it."
TABLE = "## Codes\n\n| Code | Meaning |\n| --- | --- |\n" + "\n".join(f"| E{n} | Fault {n} |" for n in range(200))


@pytest.fixture
def docs(imports, tmp_path):
    write(tmp_path / "docs", {"faq.md": FAQ, "other.md": "Other."})
    imports.files(tmp_path / "docs")
    return tmp_path / "docs"


def test_an_edit_survives_the_import_of_an_unchanged_file(imports, docs):
    curation = Curation(imports.memory)
    [item] = [item for item in curation.entries() if "8080" in item.entry.text]
    edited = curation.edit(item.id, "Our FAQ", FAQ.replace("8080", "9090")).entry
    outcome, _ = imports.files(docs)
    assert imports.entries()["docs/faq.md"] == edited
    assert (outcome.change, outcome.conflicts, outcome.notes) == ("", (), ("The edits to its entry were kept.",))


def test_the_rest_of_an_edited_document_stays_current(imports, docs):
    imports.edit("8080", "9090")
    imports.edit("trust: trusted\n---\n\n# FAQ", "trust: unverified\n---\n\n# FAQ")
    write(docs, {"faq.md": FAQ.replace("/var/log", "the journal")})
    assert conflicts(imports.refresh()) == []
    entry = imports.entries()["docs/faq.md"]
    assert (entry.text, entry.trust) == (FAQ.replace("8080", "9090").replace("/var/log", "the journal"), "unverified")


@pytest.mark.parametrize("settled_as", ["7070", "9090, really"])
def test_a_conflict_keeps_the_edit_and_is_reported_until_it_is_settled(imports, docs, settled_as):
    imports.edit("8080", "9090")
    write(docs, {"faq.md": FAQ.replace("8080", "7070")})
    for _ in range(2):
        [conflict] = conflicts(imports.refresh())
        assert '"Port"' in conflict
        assert imports.file_with("9090").name in conflict
    imports.edit("9090", settled_as)
    assert conflicts(imports.refresh()) == []
    assert imports.texts()["docs/faq.md"] == FAQ.replace("8080", settled_as)


def test_an_editors_line_ends_are_no_edit(imports, docs):
    file = imports.file_with("8080")
    file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    write(docs, {"faq.md": FAQ.replace("8080", "7070")})
    assert conflicts(imports.refresh()) == []
    assert "7070" in imports.texts()["docs/faq.md"]


def test_an_edited_document_stays_when_its_file_goes(imports, docs):
    imports.edit("8080", "9090")
    (docs / "faq.md").unlink()
    assert "no longer has" in conflicts(imports.refresh())[0]
    imports.edit("9090", "9091")
    assert conflicts(imports.refresh()) == []
    assert "9091" in imports.texts()["docs/faq.md"]


def test_what_was_forgotten_returns_only_when_it_is_imported(imports, docs):
    imports.file_with("8080").unlink()
    write(docs, {"faq.md": FAQ.replace("8080", "7070")})
    imports.refresh()
    assert list(imports.texts()) == ["docs/other.md"]
    assert "is back" in imports.files(docs)[0].notes[0]
    assert "7070" in imports.texts()["docs/faq.md"]


def test_an_entry_that_an_edit_broke_is_left_for_repair(imports, docs):
    imports.edit("source: docs/faq.md", "source: a: b")
    write(docs, {"faq.md": "New."})
    assert "must be repaired" in errors(imports.refresh())[0]
    assert imports.file_with("8080")


def test_an_entry_of_the_first_release_is_not_followed_and_is_copied_before_it_is_replaced(imports, docs):
    shutil.rmtree(imports.memory.home.memory / "imports")
    imports.edit("8080", "9090")
    assert imports.refresh() == []
    outcome, same = imports.files(docs)
    assert "9090" in (imports.memory.home.root / outcome.notes[0].split()[-1].rstrip(".")).read_text()
    assert (imports.texts()["docs/faq.md"], same.notes) == (FAQ, ())


def changed(text, *pairs):
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return text


PORT, LOGS = "\n\n## Port\n\nIt is 8080.", "\n\n## Logs\n\nIn /var/log."
NOTE, NEW = ("\n\n## Logs", "\n\n## Note\n\nOurs.\n\n## Logs"), ("\n\n## Cache", "\n\n## New\n\nNew.\n\n## Cache")
MOVE, ROW = [(PORT, ""), ("Clear it.", f"Clear it.{PORT}")], ("Fault 199 |", "Fault 199 |\n| E200 | New |")


@pytest.mark.parametrize(
    ("base", "edits", "changes", "result", "in_conflict"),
    [
        (FAQ, [NOTE], [NEW], [NOTE, NEW], []),
        (FAQ, [NOTE], [NOTE], [NOTE], []),
        (FAQ, [NOTE], [NOTE, ("Ours", "Theirs")], [NOTE], ["Note"]),
        (FAQ, [(PORT, "")], [("/var", "/srv")], [(PORT, ""), ("/var", "/srv")], []),
        (FAQ, [(PORT, "")], [("8080", "7070")], [(PORT, "")], ["Port"]),
        (FAQ, [("8080", "9090")], [(PORT, "")], [("8080", "9090")], ["Port"]),
        (FAQ, [("8080", "9090")], [(LOGS, "")], [("8080", "9090"), (LOGS, "")], []),
        (FAQ, [("8080", "9090")], MOVE, [*MOVE, ("8080", "9090")], []),
        (FAQ, [("8080", "9090")], [("Port", "Ports")], [("8080", "9090")], ["Port"]),
        (FAQ, [("8080", "9090")], [("8080", "8080" + "\nMore." * 400)], [("8080", "9090")], ["Port"]),
        (FAQ, [("8080", "9090")], [("FAQ", "Help"), ("8080", "9090")], [("FAQ", "Help"), ("8080", "9090")], []),
        (
            TABLE,
            [("Fault 7 ", "Ours ")],
            [("Fault 8 ", "B "), ROW],
            [("Fault 7 ", "Ours "), ("Fault 8 ", "B "), ROW],
            [],
        ),
        (TABLE, [("Fault 7 ", "Ours ")], [("Fault 7 ", "B "), ROW], [("Fault 7 ", "Ours "), ROW], ["Codes"]),
    ],
    ids=lambda value: value[:5] if isinstance(value, str) else None,
)
def test_edits_and_changes_are_merged(base, edits, changes, result, in_conflict):
    merged = merge(Outline.of(base), changed(base, *edits), changed(base, *changes))
    assert (merged.text, [part.section for part in merged.conflicts]) == (changed(base, *result), in_conflict)


documents = st.lists(st.tuples(st.sampled_from("ABCD"), st.integers(0, 2)), max_size=6).map(
    lambda sections: [f"## {title}\n\nText {text}." for title, text in sections]
)


@given(documents, documents, documents)
def test_no_edit_is_lost_and_an_unedited_text_follows_its_source(base, edited, source):
    outline, source_text = Outline.of("\n\n".join(base)), "\n\n".join(source)
    merged = merge(outline, "\n\n".join(edited), source_text)
    assert all(section in merged.text for section in set(edited) - set(base))
    assert merge(outline, "\n\n".join(base), source_text).text == source_text


def test_removing_an_import_spares_what_was_edited(imports, docs):
    imports.edit("8080", "9090")
    edited, other = imports.following.remove(str(docs))
    assert (other.change, list(imports.texts())) == ("removed", ["docs/faq.md"])
    Curation(imports.memory).forget(edited.notes[0].split("forget ")[1][:8])
    assert imports.texts() == {}
