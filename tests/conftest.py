import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from hypothesis import settings
from tenacity import wait_none

from chaos.app import App
from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.platforms.terminal import typed
from tests.standins.github import FakeGitHub
from tests.standins.model import FakeModel

ROOT = Path(__file__).resolve().parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

EXPORT_SOURCE = '''\
"""Write reports to disk."""


def export_csv(rows, path):
    if not rows:
        raise ValueError("cannot export an empty table")
    path.write_text("\\n".join(",".join(row) for row in rows))
'''


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True, text=True)
    return done.stdout.strip()


class Installation:
    """A home and a small product, with ways to run Chaos on them: as a process, or inside the test."""

    def __init__(self, folder):
        self.home = Home(folder / "home")
        self.repo = folder / "product"
        (self.repo / "src").mkdir(parents=True)
        (self.repo / "src/export.py").write_text(EXPORT_SOURCE)
        (self.repo / "src/login.py").write_text("def sign_in(user):\n    return user.session()\n")
        git(self.repo, "init", "-q")
        self.commit()
        self.home.root.mkdir()
        self.settings = {"REPO_PATH": str(self.repo)}

    def commit(self):
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "change")

    def environment(self, **extra):
        inherited = {name: os.environ[name] for name in ("PATH", "HOME") if name in os.environ}
        return {**inherited, "CHAOS_HOME": str(self.home.root), **self.settings, **extra}

    def run(self, *arguments, input="", **extra):
        command = [sys.executable, ROOT / "bot.py", *arguments]
        return subprocess.run(command, env=self.environment(**extra), input=input, capture_output=True, text=True)

    def once(self, text, *arguments, **extra):
        done = self.run("once", text, "--json", *arguments, **extra)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def app(self, **extra):
        return App(self.home, Settings.model_validate({**self.settings, **extra}))

    @asynccontextmanager
    async def talking(self, **extra):
        async with self.app(**extra).conversations() as conversations:
            yield conversations

    async def ask(self, text, chat="local", **extra):
        async with self.talking(**extra) as conversations:
            return await conversations.answer(typed(text, chat))

    def stored_bytes(self):
        """Every byte that Chaos keeps, but for the settings."""
        files = [path for path in self.home.root.rglob("*") if path.is_file() and path != self.home.env_file]
        return b"".join(path.read_bytes() for path in files)


@pytest.fixture
def chaos(tmp_path):
    return Installation(tmp_path)


@pytest.fixture
def model(chaos, monkeypatch):
    monkeypatch.setattr("chaos.services.model._BACKOFF", wait_none())
    with FakeModel() as server:
        chaos.settings.update(server.settings)
        yield server


@pytest.fixture
def github(chaos):
    with FakeGitHub() as server:
        chaos.settings.update(server.settings)
        yield server
