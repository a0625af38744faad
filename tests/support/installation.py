"""A home and a small product for Chaos to run on."""

import atexit
import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import asynccontextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

from tenacity import retry, stop_after_delay

from chaos.app import App
from chaos.config.home import Home
from chaos.config.settings import Settings
from chaos.platforms.terminal import typed
from tests.support.embedding import SharedEmbedder
from tests.support.fork_server import ROOT, Forked

COVERAGE = "COVERAGE_PROCESS_CONFIG"
"""Set by `scripts/test --coverage`. A process that inherits it measures itself."""
QUICK_START = {"SSL_CERT_FILE": "", "SSL_CERT_DIR": os.devnull, "OPENBLAS_NUM_THREADS": "1"}
"""No stand-in speaks TLS, so no process need parse the system's certificates. NumPy's idle threads would spin."""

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


@cache
def _product():
    """The repository that each installation gets a copy of. It is removed when the process ends."""
    folder = TemporaryDirectory()
    atexit.register(folder.cleanup)
    login = "def sign_in(user):\n    return user.session()\n"
    write(Path(folder.name), {"src/export.py": EXPORT_SOURCE, "src/login.py": login})
    git(folder.name, "init", "-q", "--template=")
    git(folder.name, "add", "-A")
    git(folder.name, "commit", "-qm", "change")
    return folder


@cache
def refusing_address():
    """An address on loopback that refuses every connection. Its port stays taken until the process ends."""
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    atexit.register(holder.close)
    return f"http://127.0.0.1:{holder.getsockname()[1]}"


def _inherited(*names):
    return {name: os.environ[name] for name in names if name in os.environ}


class Installation:
    """A home and a small product, with ways to run Chaos on them: as a process, or inside the test.

    Unless `EMBEDDING_MODEL` is given, Chaos inside the test has the real embedding model, as users have it, and a
    process has none, since each would load its own.
    """

    def __init__(self, folder, forks=True):
        self.forks = forks
        self.home = Home(folder / "home")
        self.repo = folder / "product"
        shutil.copytree(_product().name, self.repo)
        self.home.root.mkdir()
        self.settings = {"REPO_PATH": str(self.repo), "ALLOWED_CHATS": "*"}

    def commit(self):
        git(self.repo, "add", "-A")
        git(self.repo, "commit", "-qm", "change")

    def environment(self, **extra):
        own = {"CHAOS_HOME": str(self.home.root), "EMBEDDING_MODEL": "off", **self.settings, **extra}
        locating_the_model = "HOME", "HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"
        # No stand-in speaks TLS. With this proxy, a made-up `https://` address is neither resolved nor asked.
        offline = {"HTTPS_PROXY": refusing_address()}
        return {**_inherited("PATH", *locating_the_model, COVERAGE, *QUICK_START), **offline, **own}

    def start(self, arguments, stdin, stdout, stderr, **extra):
        """`bot.py` as a process. It is a new interpreter where a test sets something that only a new one reads."""
        environment = self.environment(**extra)
        if not self.forks or any(name.startswith(("PYTHON", "LANG", "LC_", "TZ")) for name in environment):
            command = [sys.executable, ROOT / "bot.py", *arguments]
            return subprocess.Popen(command, env=environment, stdin=stdin, stdout=stdout, stderr=stderr)
        return Forked(arguments, environment, (stdin, stdout, stderr), _inherited(COVERAGE) | QUICK_START)

    def run(self, *arguments, input="", **extra):
        with TemporaryFile("w+") as stdin, TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
            stdin.write(input)
            stdin.seek(0)
            process = self.start(arguments, stdin, stdout, stderr, **extra)
            try:
                process.wait()
            finally:
                process.kill()
            stdout.seek(0)
            stderr.seek(0)
            return subprocess.CompletedProcess(process.args, process.returncode, stdout.read(), stderr.read())

    def once(self, text, *arguments, **extra):
        done = self.run("once", text, "--json", *arguments, **extra)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def app(self, **extra):
        """As in the environment, an empty value unsets a setting: `EMBEDDING_MODEL=""` is the built-in model."""
        given = {**self.settings, **extra}
        app = App(self.home, Settings.model_validate({name: value for name, value in given.items() if value != ""}))
        if "EMBEDDING_MODEL" not in given:
            app.embedder = SharedEmbedder()
        return app

    @asynccontextmanager
    async def talking(self, **extra):
        async with self.app(**extra).conversations() as conversations:
            yield conversations

    async def ask(self, text, chat="local", **extra):
        async with self.talking(**extra) as conversations:
            return await conversations.answer(typed(text, chat))

    @retry(stop=stop_after_delay(10), reraise=True)
    def stored_bytes(self):
        """Every byte that Chaos keeps, but for the settings.

        Another process reads them: closing a database's file here would drop the locks that SQLite holds on it.
        While Chaos runs, a file such as a journal may be gone before it is read. Then all are listed and read again.
        """
        files = [path for path in self.home.root.rglob("*") if path.is_file() and path != self.home.env_file]
        return subprocess.run(["cat", os.devnull, *files], check=True, capture_output=True).stdout


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
