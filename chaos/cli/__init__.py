"""The command line. Commands import what they need when they run, so that `--help` loads no SDK."""

import atexit
import gc
import os
import sqlite3
import sys

import typer

from chaos.cli import (
    cases,
    chat,
    chats,
    demo,
    digest,
    knowledge,
    memory,
    plugin,
    problems,
    replay,
    requests,
    service,
    setup,
    sync,
    triage,
    upkeep,
)
from chaos.domain.errors import ChaosError


def build() -> typer.Typer:
    program = typer.Typer(
        help="Chaos triages a product's user groups: it answers from evidence and drafts issues.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    for command in (
        demo.demo,
        service.listen,
        service.console,
        service.mcp,
        triage.once,
        chat.chat,
        cases.cases,
        replay.replay,
        setup.init,
        setup.doctor,
        sync.sync,
        digest.digest,
        memory.consolidate,
        upkeep.backup,
        upkeep.restore,
        upkeep.erase,
    ):
        program.command()(command)
    program.command("import")(knowledge.import_files)
    program.add_typer(chats.commands, name="chats")
    program.add_typer(memory.commands, name="memory")
    program.add_typer(requests.commands, name="requests")
    program.add_typer(problems.commands, name="problems")
    program.add_typer(plugin.commands, name="plugin")
    return program


def _leave_quickly() -> None:
    """Collect once, which closes the databases. Python would then walk all that is left several times over."""
    gc.collect()
    gc.freeze()


def main() -> None:
    os.umask(0o077)
    gc.set_threshold(20_000)  # At the default, what imports and messages create is walked again and again.
    atexit.register(_leave_quickly)
    try:
        build()(prog_name="chaos")
    except ChaosError as error:
        sys.exit(f"error: {error}")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            sys.exit("error: Another process has locked the database. Try again when it is done.")
        sys.exit(f"error: The database failed ({error}). Run `chaos doctor`, and check the disk.")
    except OSError as error:
        sys.exit(f"error: {error}")
