import subprocess
import sys

import pytest

from chaos.domain.errors import ChaosError
from chaos.knowledge.memory.entries import GROUP, REMEMBERED, Entry
from tests.support.installation import ROOT
from tests.support.standins.model import calls, fails

PORT = "The console port is 8080."


def note(text, trust="unverified", date="2026-03-01", origin=GROUP):
    return Entry("Console port", text, "chat", date, trust, origin)


def files(chaos):
    return {
        path.relative_to(chaos.home.memory).as_posix(): path.read_bytes() for path in chaos.home.memory.rglob("*.md")
    }


def fill(chaos, *entries):
    for name, entry in zip("abcdef", entries, strict=False):
        chaos.app().memory.put(name, entry)


async def tidy(chaos):
    async with (app := chaos.app()).triage(None) as triage:
        consolidating = app.consolidating(triage)
        consolidating.apply(plan := await consolidating.plan())
    return [(found.kind, found.note.path.stem) for found in (*plan.removals, *plan.contradictions)]


def judges(relation):
    return calls(("finish", {"pairs": [{"pair": 1, "relation": relation}, {"pair": 99, "relation": "same"}]}))


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (note(PORT), note(f"{PORT} Restart afterwards."), [("similar", "a")]),
        (note("Use the proxy."), note("Never use the proxy."), [("similar", "a")]),
        (note("Set the limit to 1."), note("Set the limit to -1."), [("similar", "a")]),
        (note(PORT, "trusted", origin=""), note(PORT.lower()), [("merged", "b")]),
        (note(PORT, "trusted", origin=""), note(PORT, "trusted", origin=""), []),
        (note(PORT), note("The console port is now 9090.", date="2026-04-01"), [("contradiction", "a")]),
        (note("控制台端口是 8080"), note("控制台端口改成了 9090"), [("contradiction", "a")]),
        (note(PORT, "trusted"), note("The console port is now 9090.", date="2026-04-01"), [("contradiction", "a")]),
        (note(PORT), note("The console port is 9090."), [("contradiction", "a")]),
        (note(PORT), note("The console port is not 8080."), [("similar", "a")]),
        (note("Restart the console."), note("Open the firewall."), []),
    ],
)
async def test_without_a_model_only_an_exact_repeat_is_removed(chaos, first, second, expected):
    fill(chaos, first, second)
    assert await tidy(chaos) == expected
    assert len(files(chaos)) == 2 - sum(kind == "merged" for kind, _ in expected)


async def test_scopes_are_tidied_apart(chaos):
    for chat in (None, "qq-group-1", "qq-direct-2"):
        chaos.app().memory.put("a", note(PORT), chat)
    assert await tidy(chaos) == []


@pytest.mark.parametrize(
    ("first", "relation", "expected"),
    [
        (note(PORT), "second_replaces_first", [("retired", "a")]),
        (note(PORT), "first_replaces_second", [("contradiction", "a")]),
        (note(PORT), "same", [("contradiction", "a")]),
        (note(PORT, "trusted", origin=REMEMBERED), "second_replaces_first", [("contradiction", "a")]),
        (note(PORT, origin=""), "second_replaces_first", [("contradiction", "a")]),
        (note(PORT), "distinct", []),
        (note("The console port is 9090."), "same", [("merged", "a")]),
        (note("The console port is not 9090."), "conflict", [("contradiction", "a")]),
    ],
)
async def test_a_model_only_proposes_and_is_asked_once(chaos, model, first, relation, expected):
    fill(chaos, first, note("The console listens on port 9090.", date="2026-04-01"))
    model.will(judges(relation), judges("second_replaces_first"))
    assert await tidy(chaos) == expected
    after = files(chaos)
    await tidy(chaos)
    assert (files(chaos), len(model.requests)) == (after, 1)


def test_the_command_lists_what_looks_alike_and_keeps_both(chaos):
    fill(chaos, note(PORT), note("The console port is not 8080."))
    assert "similar" in chaos.run("consolidate").stdout
    assert len(files(chaos)) == 2


def test_the_command_previews_tidies_once_and_undoes(chaos, model):
    model.default = calls(("finish", {"pairs": [{"pair": n, "relation": "second_replaces_first"} for n in (1, 2)]}))
    fill(chaos, note(PORT), note(PORT), note("The console port is now 9090.", date="2026-04-01"))
    before = files(chaos)
    assert "retired" in chaos.run("consolidate", "--dry-run").stdout
    assert files(chaos) == before
    assert "merged" in chaos.run("consolidate").stdout
    assert "Nothing to merge" in chaos.run("consolidate").stdout
    assert list(files(chaos)) == ["shared/c.md"]
    assert chaos.run("consolidate", "--undo").returncode == 0
    assert files(chaos) == before
    assert "no consolidation to undo" in chaos.run("consolidate", "--undo").stderr


def test_an_outage_is_reported_and_the_rules_still_tidy(chaos, model):
    fill(chaos, note(PORT), note(PORT), note("The console port is 9090."))
    model.default = fails(401)
    done = chaos.run("consolidate")
    assert (done.returncode, "by rule alone" in done.stderr, len(files(chaos))) == (1, True, 2)


KILLED_AT_THE_FIRST_REMOVAL = """
import os, pathlib, sys
from chaos.cli import main
unlink = pathlib.Path.unlink
def dying(path, **options):
    unlink(path, **options)
    if path.suffix == ".md":
        os.kill(os.getpid(), 9)
pathlib.Path.unlink = dying
sys.argv = ["chaos", "consolidate"]
main()
"""


def test_a_killed_run_is_finished_by_the_next_reader_and_can_be_undone(chaos):
    fill(chaos, *[note(PORT)] * 4)
    before = files(chaos)
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_THE_FIRST_REMOVAL], env=chaos.environment(), cwd=ROOT)
    assert (killed.returncode, len(files(chaos))) == (-9, 3)
    chaos.app().memory.search("port", "qq-group-1")
    assert len(files(chaos)) == 1
    chaos.app().memory.journal.undo()
    assert files(chaos) == before


async def test_an_edit_made_meanwhile_is_never_lost(chaos):
    fill(chaos, note(PORT), note(PORT))
    async with (app := chaos.app()).triage(None) as triage:
        plan = await app.consolidating(triage).plan()
        fill(chaos, note("Edited."))
        with pytest.raises(ChaosError, match="changed meanwhile"):
            app.consolidating(triage).apply(plan)
    fill(chaos, note(PORT))
    await tidy(chaos)
    fill(chaos, note("Written since."))
    with pytest.raises(ChaosError, match="written since"):
        chaos.app().memory.journal.undo()
