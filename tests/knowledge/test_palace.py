import json
import sys

import pytest

from chaos.domain.errors import ChaosError
from chaos.domain.evidence import PLAUSIBLE
from chaos.knowledge.palace import Palace

# It takes its arguments and prints its hits as MemPalace 3.11 does, and finds everything that it has ever mined.
PROGRAM = """
import argparse, json, os, pathlib, sys, time
here = pathlib.Path(__file__).parent
parser = argparse.ArgumentParser()
parser.add_argument("--palace", type=pathlib.Path)
actions = parser.add_subparsers(dest="action")
for name in ("mine", "sync", "search"):
    action = actions.add_parser(name)
    action.add_argument("subject")
    action.add_argument("--wing", required=True)
    action.add_argument("--results")
    action.add_argument("--apply", action="store_true")
given = parser.parse_args()
with (here / "runs").open("a") as runs:
    print(json.dumps([given.action, given.subject, dict(os.environ)]), file=runs)
if (here / "broken").exists():
    sys.exit(1)
if given.subject == "slow":
    time.sleep(60)
if given.action == "mine":
    for note in pathlib.Path(given.subject).iterdir():
        (given.palace / note.name).write_text(note.read_text())
if given.action == "search":
    for n, note in enumerate(sorted(given.palace.iterdir())):
        print(f"  [{n}] wing / room\\n      Source: {note.name}")
        print("      Match:  cosine_sim=0.9  bm25=0.0\\n\\n      Its own words.")
"""


class World:
    def __init__(self, chaos, folder):
        self.folder = folder
        (folder / "mempalace").write_text(f"#!{sys.executable}\n{PROGRAM}")
        (folder / "mempalace").chmod(0o700)
        self.app = chaos.app(MEMPALACE_BIN=str(folder / "mempalace"), MEMPALACE_PALACE_PATH=str(folder / "palace"))
        self.palace = Palace(self.app.settings, self.app.home, self.app.mask)
        self.refunds = self.write("shared/billing/refunds.md", "# Refunds\nA payment is returned within 14 days.")

    def write(self, name, text):
        file = self.app.home.memory / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def search(self, query="money back"):
        return self.palace.search(query, self.app.memory)

    def runs(self):
        return [json.loads(line) for line in (self.folder / "runs").read_text().splitlines()]


@pytest.fixture
def world(chaos, tmp_path):
    return World(chaos, tmp_path)


def test_the_three_settings_decide_whether_it_is_on(chaos):
    def enabled(switch, program):
        app = chaos.app(MEMPALACE_ENABLED=switch, MEMPALACE_BIN=program)
        return Palace(app.settings, app.home, app.mask).enabled

    assert [enabled("auto", "true"), enabled("1", "true")] == [True, True]
    assert [enabled("0", "true"), enabled("auto", "./missing")] == [False, False]
    with pytest.raises(ChaosError, match="MEMPALACE_BIN"):
        enabled("1", "./missing")


def test_a_hit_has_the_text_and_trust_that_its_file_has_now(world):
    world.palace.refresh()
    world.refunds.write_text("---\ntrust: unverified\n---\n# Refunds\nA payment is returned within 30 days.")
    (hit,) = world.search()
    assert (hit.path, hit.trust) == ("shared/billing/refunds.md", "unverified")
    assert "30 days" in hit.text
    assert 0 < hit.strength < PLAUSIBLE


def test_a_forgotten_entry_is_gone_at_once_and_pruned_later(world):
    world.palace.refresh()
    world.palace.refresh()
    assert world.search()
    world.refunds.unlink()
    assert world.search() == []
    world.palace.refresh()
    assert [run[0] for run in world.runs()] == ["mine", "search", "search", "sync"]


def test_it_is_given_no_private_memory_and_no_key(world, monkeypatch):
    monkeypatch.setenv("MEMPALACE_EMBEDDING_API_KEY", "canary")
    private = world.write("chats/qq-direct-1/note.md", "A private canary.")
    (world.app.home.memory / "shared/link.md").symlink_to(private)
    world.write("shared/setup.md", "Sign in with password: canary2024")
    world.palace.refresh()
    world.search("--help\0 password: canary2024")
    mined = [note.read_text() for note in (world.folder / "palace").glob("*.md")]
    assert len(mined) == 2
    assert "canary" not in str([mined, world.runs()])


def test_it_is_told_to_download_from_the_mirror_and_without_xet(world, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", "http://127.0.0.1:9")
    world.palace.refresh()
    [(_, _, environment)] = world.runs()
    assert (environment["HF_ENDPOINT"], environment["HF_HUB_DISABLE_XET"]) == ("http://127.0.0.1:9", "1")


def test_a_query_cannot_become_an_option(world):
    world.palace.refresh()
    assert world.search("--help")
    assert world.runs()[-1][:2] == ["search", "--help"]


def test_a_failure_costs_a_log_line_and_mining_is_tried_again(world, caplog, monkeypatch):
    (world.folder / "broken").touch()
    world.palace.refresh()
    (world.folder / "broken").unlink()
    world.palace.refresh()
    assert world.search()
    monkeypatch.setattr("chaos.services.mempalace.SEARCH_SECONDS", 0.2)
    assert world.search("slow") == []
    assert [record.message for record in caplog.records] == [
        "MemPalace could not mine shared memory",
        "MemPalace could not search",
    ]
