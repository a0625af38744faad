"""The command line, as real processes."""

import json
import shutil
import sqlite3
import stat
import subprocess
import sys
import zipfile
from contextlib import closing

import pytest

from scripts import reference
from tests.support.installation import ROOT


def refusal(done):
    assert (done.returncode, done.stdout) == (1, "")
    assert "Traceback" not in done.stderr
    assert done.stderr.count("error:") == 1
    return done.stderr


def test_a_first_run_needs_no_settings(chaos):
    done = chaos.run("once", "the archive loses a line after a crash", "--json", REPO_PATH="")
    result = json.loads(done.stdout)
    assert (result["intent"], result["mode"], result["sandboxed"]) == ("bug", "builtin", True)
    assert "knowledge/archive.py" in [hit["path"] for hit in result["code"]]
    assert "the archive loses a line" in result["draft"]["body"]
    assert "Chaos's own source" in done.stderr
    for path in chaos.home.root.rglob("*"):
        assert not stat.S_IMODE(path.stat().st_mode) & 0o077, path


def test_help_imports_no_sdk(chaos):
    done = chaos.run("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "once" in done.stdout
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"openai", "lark_oapi", "github", "aiohttp", "mcp", "numpy", "pydantic"}


def test_an_empty_message_is_refused_and_wrong_usage_exits_2(chaos):
    assert "empty" in refusal(chaos.run("once", " \n"))
    assert "200,000" in refusal(chaos.run("once", "-", input="x" * 200_001))
    assert chaos.run("once").returncode == 2


def test_an_unreadable_repository_is_named(chaos):
    assert "REPO_PATH" in refusal(chaos.run("once", "it crashes", REPO_PATH="missing"))
    (chaos.repo / ".git/index").write_bytes(b"broken" * 20)
    assert "REPO_PATH" in refusal(chaos.run("once", "it crashes"))


@pytest.mark.parametrize("harm", ["header", "page", "empty", "newer"])
def test_a_damaged_or_newer_database_stops_chaos_untouched(chaos, harm):
    chaos.app().database.close()
    path = chaos.home.database
    if harm == "newer":
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA user_version=99")
    elif harm == "empty":
        path.write_bytes(b"")
    else:
        with path.open("r+b") as file:
            file.seek(0 if harm == "header" else 8192)
            file.write(b"\xff" * 4096)
    before = path.read_bytes()
    assert str(path) in refusal(chaos.run("once", "it crashes"))
    assert path.read_bytes() == before


def test_init_keeps_what_is_there(chaos):
    assert chaos.run("init").returncode == 0
    assert "#REPO_PATH=" in chaos.home.env_file.read_text()
    chaos.home.env_file.write_text("LOG_LEVEL=info\n")
    assert "kept" in chaos.run("init").stdout
    assert chaos.home.env_file.read_text() == "LOG_LEVEL=info\n"


def test_doctor_reports_every_failure_with_its_fix(chaos):
    assert chaos.run("doctor").returncode == 0
    chaos.home.database.write_text("not a database" * 100)
    done = chaos.run("doctor", "--json", RCM_SANDBOX_BIN="bwrap")
    checks = json.loads(done.stdout)["checks"]
    failed = " ".join(check["detail"] + check["fix"] for check in checks if check["status"] == "fail")
    assert done.returncode == 1
    assert "RCM_SANDBOX_BIN" in failed
    assert "Restore a backup" in failed


def test_chat_keeps_the_conversation_and_shows_text_as_text(chaos, model):
    done = chaos.run("chat", input="export crashes [bold]now[/red]\n\nstill broken\n")
    assert done.returncode == 0
    assert done.stdout.count("The answer.") == 2
    assert "export crashes [bold]now[/red]" in model.requests[1]["messages"][1]["content"]


def test_replay_says_what_is_wrong_with_an_array(chaos, tmp_path):
    (cases := tmp_path / "cases.json").write_text(json.dumps([{"text": "Export crashes"}], indent=2))
    done = chaos.run("replay", str(cases))
    assert (done.returncode, "line 1" in done.stderr, "no array" in done.stderr) == (1, True, True)


def test_import_then_replay_scores_in_order_and_keeps_nothing(chaos, tmp_path):
    issues, cases, faq = tmp_path / "issues.json", tmp_path / "cases.jsonl", tmp_path / "faq.md"
    issues.write_text(json.dumps([{"number": 7, "title": "Export crashes on an empty table", "body": None}]))
    faq.write_text("# Changing the theme\nOpen Settings, then Appearance.\n")
    lines = [
        {"text": "export crashes on my empty table", "label": "bug", "relevant": [7], "files": ["src/export.py"]},
        {"text": "How do I change the theme, zebra?", "label": "feature"},
    ]
    cases.write_text("\r\n".join(map(json.dumps, lines)), encoding="utf-16")
    assert "1 issue" in chaos.run("import", "--issues", issues).stdout
    assert "1 entry" in chaos.run("import", faq).stdout
    done = chaos.run("replay", cases)
    first, second = map(json.loads, done.stdout.splitlines())
    assert (first["intent"], second["intent"]) == ("bug", "question")
    assert "Appearance" in second["reply"]
    assert "macro-F1 0.500" in done.stderr
    assert done.stderr.count("recall@1 1.000") == 2
    assert b"zebra" not in chaos.stored_bytes()
    cases.write_text('{"text": "fine"}\n{"txt": "typo"}\n')
    assert "line 2: `text`" in refusal(chaos.run("replay", cases))


def test_sync_needs_something_to_follow(chaos):
    assert "nothing to sync" in refusal(chaos.run("sync"))


def test_sync_mirrors_the_issues(chaos, github):
    github.add_issue("Printing hangs")
    done = chaos.run("sync")
    assert (done.returncode, "known issues: 1" in done.stdout) == (0, True)
    assert chaos.app().issues.get("1").title == "Printing hangs"


def test_a_wheel_holds_all_that_a_run_needs(chaos, tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    site = tmp_path / "site"
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site)
    shutil.rmtree(chaos.home.root)
    environment = chaos.environment(CHAOS_HOME="", XDG_DATA_HOME=str(tmp_path / "data"))
    for arguments in (["init"], ["once", "export crashes", "--json"]):
        command = [sys.executable, "-m", "chaos", *arguments]
        done = subprocess.run(command, cwd=site, env=environment, capture_output=True, check=True)
    assert json.loads(done.stdout)["sandboxed"] is True
    assert (tmp_path / "data/chaos/state/chaos.db").exists()


def test_generated_reference_is_current():
    for path, text in reference.files().items():
        assert (ROOT / path).read_text(encoding="utf-8") == text, "run python scripts/reference.py"
