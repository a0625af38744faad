"""A short conversation about an invented product, in a home of its own."""

import asyncio
import logging
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from chaos.domain.errors import ChaosError

if TYPE_CHECKING:
    from chaos.app import App
    from chaos.config.home import Home

_MANUAL_URL = "https://example.com/manual/"
_HONOURED = ("RCM_SANDBOX_BIN", "RCM_RUNTIME_ROOTS", "RCM_RUNTIME_PATH", "ALLOW_UNSANDBOXED_RCM")
_OWN = {
    "PRODUCT_NAME": "Acme Notes",
    "TARGET_REPO": "acme/notes",
    "GITHUB_API_URL": "https://example.com",
    "MEMPALACE_ENABLED": "0",
}


def demo() -> None:
    """Watch Chaos answer three messages about an invented product. It needs no key or network, and keeps nothing."""
    from chaos.cli.output import console
    from chaos.config.home import Home

    with TemporaryDirectory(prefix="chaos-demo-") as folder:
        with console(stderr=True).status("Reading the manual, the issues and the source…"):
            app = _open(Home(Path(folder).resolve()))
            _import_product(app)
        asyncio.run(_converse(app))


def _open(home: "Home") -> "App":
    """Of the user's settings, keep only those in the environment that say how to run on this machine."""
    from chaos.app import App
    from chaos.config.home import SHIPPED, Home
    from chaos.config.settings import Settings

    embedding = "" if os.environ.get("EMBEDDING_BASE_URL") else os.environ.get("EMBEDDING_MODEL", "").strip()
    if embedding.lower() not in ("", "off") and not embedding.startswith("~"):
        embedding = str(Home.locate().root / embedding)
    for name in {*map(str.upper, Settings.model_fields)} - {*_HONOURED}:
        os.environ.pop(name, None)
    os.environ.update(_OWN, CHAOS_HOME=str(home.root), EMBEDDING_MODEL=embedding)
    shutil.copytree(SHIPPED / "demo/source", home.root / "repo", copy_function=shutil.copyfile)
    app = App.load()
    logging.getLogger("chaos.services.embedding.embedder").disabled = True  # The demo says it in its own line.
    return app


def _import_product(app: "App") -> None:
    from chaos.config.home import SHIPPED
    from chaos.knowledge.importers.documents import import_documents
    from chaos.knowledge.importers.issues import import_issues

    if app.embedder:
        app.embedder.start()
    manual = import_documents([SHIPPED / "demo/manual"], app.memory, _MANUAL_URL, "plain")
    for outcome in (*manual, *import_issues([SHIPPED / "demo/issues.jsonl"], app.issues, app.mask)):
        if outcome.error:
            raise ChaosError(f"{outcome.path}: {outcome.error}")
    _ = app.known_issues  # Opening them gives the search their index.
    if _has_embedding(app):
        app.search.index_all()


def _has_embedding(app: "App") -> bool:
    return app.embedder is not None and app.embedder.wait_until_ready()


async def _converse(app: "App") -> None:
    from chaos.cli.output import console
    from chaos.platforms.terminal import tried
    from chaos.workflows.inbox.local_chat import take_turn

    out = console()
    async with app.conversations() as conversations:
        out.print(app.wording.render("demo/conversation/opening"), style="dim")
        if not _has_embedding(app):
            out.print(app.wording.render("demo/conversation/no_embedding"), style="yellow")
        for user, line in enumerate(app.wording.render("demo/conversation/messages").splitlines()):
            out.print(f"\n user> {line}", style="bold")
            for item in (await take_turn(conversations, tried(line, f"user-{user}"))).said:
                out.print("chaos> " + "\n       ".join(filter(None, item.text.splitlines())))
        out.print(f"\n{app.wording.render('demo/conversation/closing')}", style="dim")
