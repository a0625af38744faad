"""Edits that format 2 made in place. The sample holds a source, and the entry and record that ff37052 made of it."""

import json
import time

import pytest

from chaos.knowledge.importers.entries import ImportedEntries
from chaos.knowledge.importers.records import Followed
from chaos.knowledge.memory.copies import all_corrections
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.finding import find
from tests.support.imports import changed, conflicts, errors
from tests.support.installation import write
from tests.support.old_homes import SAMPLES

SAMPLE = json.loads((SAMPLES / "format-2/import.json").read_text())
SOURCE = SAMPLE["source"]
PORT, TEAM, LOGS = ("8080", "9090"), ("| Team | 29 |\n", ""), ("## Logs\n\nIn /var/log.\n\n", "")
E12, E13 = (
    ("number 12 has failed", "number 12 is ours"),
    ("| E13 | The check with the number 13 has failed once more |\n", ""),
)
NOTE = ("## Codes", "## Note\n\nOurs.\n\n## Codes")
EDITS = [PORT, TEAM, LOGS, E12, E13, NOTE]


@pytest.fixture
def upgraded(imports, tmp_path):
    def upgraded(edits, changes=()):
        file = tmp_path / "docs/faq.md"
        write(file.parent, {file.name: changed(SOURCE, *changes), "other.md": "Other."})
        name = ImportedEntries(imports.memory).name(file.stem, str(file))
        imports.memory.path(name).write_text(changed(SAMPLE["entry"], *edits))
        write(imports.records.folder, {f"documents/{name}.json": json.dumps(SAMPLE["record"] | {"origin": str(file)})})
        imports.records.follow(Followed(str(file.parent), time.time()))
        return file

    return upgraded


def corrections(imports):
    return [each for _, each in all_corrections(imports.memory.home.memory).values()]


def test_a_document_without_edits_follows_its_source(imports, upgraded):
    upgraded([], [PORT, LOGS, E12])
    imports.refresh()
    assert (imports.texts()["docs/faq.md"], corrections(imports)) == (changed(SOURCE, PORT, LOGS, E12), [])


def test_each_edit_becomes_a_correction_of_its_own(imports, upgraded):
    changes = [("| E10", "| E9 | New |\n| E10"), ("number 14", "number 41")]
    file = upgraded([*EDITS, ("title: ''", "title: Ours")], changes)
    assert conflicts(imports.refresh()) == []
    assert (imports.entries()["docs/faq.md"].title, len(corrections(imports))) == ("Ours", len(EDITS))
    changes += [("| Basic | 9 |", "| Free | 0 |\n| Basic | 8 |"), ("afterwards", "at once")]
    file.write_text(changed(SOURCE, *changes))
    assert conflicts(imports.refresh()) == []
    assert imports.texts()["docs/faq.md"] == changed(SOURCE, *changes, *EDITS)


def test_an_edit_to_a_part_that_the_source_has_changed_since_waits(imports, upgraded):
    changes = [("8080", "7070"), ("| 29", "| 39"), ("number 12", "number 21"), ("number 13", "number 31")]
    upgraded(EDITS, changes)
    assert len(conflicts(imports.refresh())) == 4
    assert imports.texts()["docs/faq.md"] == changed(SOURCE, *changes, LOGS, NOTE)
    both = [(each.text, each.successor.text) for each in corrections(imports) if each.state == "waits"]
    for ours, theirs in ("9090", "7070"), ("", "| 39"), ("is ours", "number 21"), ("", "number 31"):
        assert any(ours in text and theirs in successor for text, successor in both)


def test_the_edits_to_a_file_that_is_gone_wait(imports, upgraded):
    file = upgraded(EDITS)
    file.unlink()
    assert errors(imports.files(file.parent)) == []
    kept = "".join(each.text for each in corrections(imports) if each.state == "waits")
    assert all(words in kept for words in ("9090", "is ours", "Ours."))


def test_a_correction_before_the_first_refresh_joins_the_earlier_edits(imports, upgraded):
    upgraded(EDITS, [("number 14", "number 41")])
    Curation(imports.memory).edit(
        next(find(imports.memory, "port 9090")).id, None, "It is 9091.\n\nRestart afterwards."
    )
    assert conflicts(imports.refresh()) == []
    assert imports.texts()["docs/faq.md"] == changed(SOURCE, *EDITS, ("9090", "9091"), ("number 14", "number 41"))


def test_an_edit_stays_when_the_source_has_changed_other_lines_of_its_section(imports, upgraded):
    changes = [("afterwards", "at once"), ("| Basic", "| Free | 0 |\n| Basic")]
    upgraded(EDITS, changes)
    assert conflicts(imports.refresh()) == []
    assert imports.texts()["docs/faq.md"] == changed(SOURCE, *changes, *EDITS)


def test_a_row_is_known_again_when_the_source_has_numbered_its_table_anew(imports, upgraded):
    edits = [
        ("| 7 | Valve 107 is checked weekly by its keeper |\n", ""),
        ("Valve 109 is checked", "Valve 109 is oiled"),
    ]
    renumbered = [(f"| {n} | Valve", f"| {n + 1} | Valve") for n in range(40, 0, -1)]
    upgraded(edits, [*renumbered, ("| 2 | Valve", "| 1 | Pump |\n| 2 | Valve")])
    assert conflicts(imports.refresh()) == []
    text = imports.texts()["docs/faq.md"]
    assert [n for n in range(101, 141) if f"| {n - 99} | Valve {n} is checked" not in text] == [107, 109]
    assert ("Valve 107" in text, "| 10 | Valve 109 is oiled" in text, "Pump" in text) == (False, True, True)
