"""Random changes to a source, corrections and forgettings, against a model that knows which row is which."""

import itertools
import random
import re

import pytest

from chaos.knowledge.memory.copies import all_corrections
from chaos.knowledge.memory.curation import Curation
from chaos.knowledge.memory.decisions import settle
from chaos.knowledge.memory.parts import rows_of
from tests.support.imports import errors
from tests.support.installation import write

# A long page that never changes, so that no refresh is held back.
BALLAST = "\n\n".join(f"Paragraph {n} stays." for n in range(200))
LAYOUTS = {
    "table.md": ("## Faults\n\n| Fault | Remedy |\n|---|---|\n", "| {key} | {value} |\n"),
    "numbered.md": ("| No. | Fault | Remedy |\n|---|---|---|\n", "| {n} | {key} | {value} |\n"),
    "sections.md": ("# Faults\n", "\n## {key}\n\nFirst restart it.\n\nThen use {value}.\n"),
    "questions.txt": ("", "Q: What about {key}?\nA: Use {value}.\n\n"),
    "table.csv": ("Fault,Remedy,Status\n", "{key},{value},open\n"),
    "numbered.csv": ("No.,Fault,Remedy\n", "{n},{key},{value}\n"),
    "faq.csv": ("序号,问题,答案\n", "{n},{key} 怎么办？,使用 {value}。\n"),
}


class World:
    def __init__(self, imports, folder, name, seed):
        self.imports, self.folder, self.name, self.random = imports, folder, name, random.Random(seed)
        self.words = ("".join(letters) for letters in itertools.product("abcdefgh", repeat=4))
        self.rows = [self.new_row() for _ in range(8)]
        self.ours = {}
        """By a source's row: the corrected value, or None once it is forgotten."""
        self.publish()
        imports.files(folder)

    def new_row(self):
        return f"key{next(self.words)}", f"val{next(self.words)}"

    def publish(self):
        head, row = LAYOUTS[self.name]
        rows = (row.format(n=n, key=key, value=value) for n, (key, value) in enumerate(self.rows, 1))
        write(self.folder, {self.name: head + "".join(rows), "other.md": BALLAST})

    def expected(self):
        rows = ((key, self.ours.get((key, value), value)) for key, value in self.rows)
        return [(key, value) for key, value in rows if value]

    def served(self):
        words = re.findall(r"(?:key|val)[a-h]{4}", self.imports.texts()[f"docs/{self.name}"])
        return list(itertools.zip_longest(words[::2], words[1::2]))

    def change_the_source(self):
        for _ in range(self.random.randint(1, 3)):
            at, how = (
                self.random.randrange(len(self.rows)),
                self.random.choice(["add", "add", "drop", "value", "row", "move"]),
            )
            if how == "add" or len(self.expected()) < 4:
                self.rows.insert(at, self.new_row())
            elif how == "move":
                self.rows.insert(self.random.randrange(len(self.rows)), self.rows.pop(at))
            else:
                key, value = self.new_row()
                self.rows[at : at + 1] = {"drop": [], "value": [(self.rows[at][0], value)], "row": [(key, value)]}[how]
        self.publish()
        assert errors(self.imports.refresh()) == []

    def part_with(self, value):
        curation = Curation(self.imports.memory)
        [entry_id] = [item.id for item in curation.entries() if item.entry.source.endswith(self.name)]
        document = curation.open(entry_id).document
        part = next(each for part in document.parts for each in (*rows_of(part), part) if value in each.text)
        return curation, document.item_of(part).id, part.text

    def correct(self, how):
        if len(self.expected()) < 4:
            return
        key, value = self.random.choice(self.expected())
        new = self.ours[key, dict(self.rows)[key]] = None if how == "forget" else self.new_row()[1]
        curation, part_id, text = self.part_with(value)
        if how == "forget":
            curation.forget(part_id)
        elif how == "edit":
            curation.edit(part_id, None, text.replace(value, new))
        else:
            self.imports.edit(value, new)

    def follow_the_source(self):
        found = all_corrections(self.imports.memory.home.memory)
        for key in [key for key, (_, each) in found.items() if each.state == "waits"][:1]:
            settle(self.imports.memory, key, keeps=False)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", LAYOUTS)
def test_no_source_row_is_lost_and_no_corrected_value_is_served(imports, tmp_path, words_only, name, seed):
    world = World(imports, tmp_path / "docs", name, seed)
    for step in world.random.choices(["source", "edit", "by hand", "forget", "decide"], [4, 2, 2, 2, 1], k=40):
        if step == "source":
            world.change_the_source()
        elif step == "decide":
            world.follow_the_source()
        else:
            world.correct(step)
        assert world.served() == world.expected(), step
